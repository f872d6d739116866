-- Tries each command that the store needs on a scratch key. Returns the first that Redis refuses, and its reason.
-- The deletion comes first, after which even a full Redis lets the script write.
local key = KEYS[1]
for _, command in ipairs({
  {'TIME'}, {'INFO', 'server'}, {'DEL', key},
  {'HSET', key, 'a', 1}, {'HGET', key, 'a'}, {'HMGET', key, 'a'}, {'HGETALL', key}, {'HEXISTS', key, 'a'},
  {'HINCRBY', key, 'a', 1}, {'PEXPIRE', key, 1000}, {'PERSIST', key}, {'HDEL', key, 'a'},
  {'ZADD', key, 1, 'a'}, {'ZRANGEBYSCORE', key, 0, 1}, {'ZREM', key, 'a'},
  {'XADD', key, '1-0', 'a', 1}, {'XRANGE', key, '-', '+'}, {'XLEN', key}, {'XTRIM', key, 'MINID', '2-0'}, {'DEL', key},
}) do
  local reply = redis.pcall(unpack(command))
  if type(reply) == 'table' and reply.err and not string.find(reply.err, 'OOM') then
    redis.pcall('DEL', key)
    return {command[1], reply.err}
  end
end
return {}
