-- Changes blobs, all or none. Each change has two keys, its space's metas and data, and six arguments.
-- A full Redis refuses only a script's first write, and never a deletion.
local changes = {}
for i = 1, #KEYS / 2 do
  local name, meta, has_data, data, compares, expected = unpack(ARGV, 6 * i - 5, 6 * i)
  local metas, blobs = KEYS[2 * i - 1], KEYS[2 * i]
  local old = redis.call('HGET', metas, name) or ''
  if compares == '1' and old ~= expected then return 0 end
  changes[i] = {metas, blobs, name, meta, (has_data == '1' or old == '') and data}
end
local changed = 0
for _, change in ipairs(changes) do
  local metas, blobs, name, meta, data = unpack(change)
  if meta == '' then
    redis.call('HDEL', blobs, name)
    changed = math.max(changed, redis.call('HDEL', metas, name))
  else
    if data then redis.call('HSET', blobs, name, data) end
    redis.call('HSET', metas, name, meta)
    changed = 1
  end
end
return changed
