-- Sessions and the event log. ARGV[1] names the operation, and each does what its namesake in sqlite.py does.
-- Lua does not roll back, but a full Redis refuses only a script's first write, so a commit is whole or absent.
local meta, epochs, log, open, leases = unpack(KEYS)
local SAVED, TAKEN, LAPSED, PAGE = 0, 1, 2, 256
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function key_of(session)
  return 'kinecue:session:' .. session
end

-- A Redis that has restarted, or been emptied, may have lost anything, so it begins an epoch.
local function current_epoch()
  local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
  local epoch, known_run, last = unpack(redis.call('HMGET', meta, 'epoch', 'run', 'last'))
  if known_run == run then return epoch end
  local new = string.sub(redis.sha1hex(run .. time[1] .. time[2]), 1, 12)
  redis.call('HSET', meta, 'epoch', new, 'run', run, 'last', last or 0)
  if epoch then redis.call('HSET', epochs, epoch, last) else redis.call('DEL', epochs, log) end
  return new
end

local function append(session, captured, data)
  local position = redis.call('HINCRBY', meta, 'last', 1)
  redis.call('XADD', log, position .. '-0', 'session', session, 'captured', captured, 'data', data, 'written', now)
  if captured == '' then redis.call('HSET', meta, 'gap', position) end
end

-- Replies are packed, because redis-py takes far longer over many small values than over one.
local function page(epoch, after_epoch, after)
  local last, gap = unpack(redis.call('HMGET', meta, 'last', 'gap'))
  local ending = after_epoch == epoch and last or redis.call('HGET', epochs, after_epoch) or -1
  local entries = {}
  if tonumber(last) > after then
    for i, entry in ipairs(redis.call('XRANGE', log, (after + 1) .. '-0', '+', 'COUNT', PAGE)) do
      entries[i] = {tonumber(string.match(entry[1], '%d+')), entry[2][2], entry[2][4], entry[2][6]}
    end
  end
  return {epoch, tonumber(ending), tonumber(last), tonumber(gap or 0), entries}
end

local function write(keep_ms, session, fence, number, logged, state, actions, events, lease_ms, kind)
  local key = key_of(session)
  local old = redis.call('HMGET', key, 'fence', 'number', 'logged', 'kind')
  local old_fence = tonumber(old[1] or 0)
  if old_fence > fence then return TAKEN end
  if old_fence == fence and old[4] == 'close' or old_fence < fence and kind ~= 'restore' then return LAPSED end
  if old_fence == fence and tonumber(old[2]) >= number then return SAVED end
  redis.call('HSET', key, 'fence', fence, 'number', number, 'logged', logged, 'kind', kind, 'state', state)
  if actions == '' then
    redis.call('HDEL', open, session)
    redis.call('ZREM', leases, session)
    redis.call('PEXPIRE', key, lease_ms + keep_ms)
  else
    redis.call('HSET', open, session, actions)
    redis.call('ZADD', leases, now + lease_ms, session)
    redis.call('PERSIST', key)
  end
  for _, event in ipairs(events) do append(session, event[1], event[2]) end
  if tonumber(old[3] or 0) + #events ~= logged then append(session, '', actions) end
  return SAVED
end

local function record(session)
  local fence, number, logged, state = unpack(redis.call('HMGET', key_of(session), 'fence', 'number', 'logged', 'state'))
  return {session, tonumber(fence or 0), tonumber(number or 0), tonumber(logged or 0), state or ''}
end

local operations = {}

function operations.head()
  return {current_epoch(), tonumber(redis.call('HGET', meta, 'last')), redis.call('HGETALL', open)}
end

function operations.read(after_epoch, after)
  return page(current_epoch(), after_epoch, after)
end

function operations.commit(expected_epoch, commits, after_epoch, after, keep_ms)
  local epoch, outcomes = current_epoch(), {}
  redis.call('HSET', meta, 'committed', now) -- So that a full Redis refuses even an empty batch.
  if epoch == expected_epoch then
    for i, commit in ipairs(commits) do outcomes[i] = write(keep_ms, unpack(commit)) end
  elseif tonumber(redis.call('HGET', epochs, after_epoch) or after) < after then
    -- This replica has read entries that are now lost. Subscribers that had yet to read them must be told too.
    redis.call('HDEL', epochs, after_epoch)
    append('', '', '')
  end
  return {outcomes, page(epoch, after_epoch, after)}
end

function operations.claim(session, lease_ms, keep_ms)
  current_epoch()
  local key = key_of(session)
  local fence = math.max(tonumber(redis.call('HGET', key, 'fence') or 0) + 1, now)
  redis.call('HSET', key, 'fence', fence, 'number', 0, 'kind', 'save')
  if redis.call('HEXISTS', open, session) == 1 then
    redis.call('ZADD', leases, now + lease_ms, session)
  else
    redis.call('PEXPIRE', key, lease_ms + keep_ms)
  end
  return record(session)
end

operations.record = record

function operations.lapsed()
  local records = {}
  for i, session in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now, 'LIMIT', 0, PAGE)) do
    records[i] = record(session)
  end
  return records
end

function operations.expire(most, keep_ms)
  redis.call('XTRIM', log, 'MAXLEN', most)
  -- Ids are positions, not times, so the first entry that is young enough is found by bisection.
  local last = tonumber(redis.call('HGET', meta, 'last') or 0)
  local first, beyond = last - redis.call('XLEN', log) + 1, last + 1
  while first < beyond do
    local middle = math.floor((first + beyond) / 2)
    local entry = redis.call('XRANGE', log, middle .. '-0', '+', 'COUNT', 1)[1]
    if entry and tonumber(entry[2][8]) < now - keep_ms then first = middle + 1 else beyond = middle end
  end
  redis.call('XTRIM', log, 'MINID', first .. '-0')
  local endings = redis.call('HGETALL', epochs)
  for i = 1, #endings, 2 do
    if tonumber(endings[i + 1]) < first - 1 then redis.call('HDEL', epochs, endings[i]) end
  end
  return 0
end

return cmsgpack.pack(operations[ARGV[1]](unpack(cmsgpack.unpack(ARGV[2]))))
