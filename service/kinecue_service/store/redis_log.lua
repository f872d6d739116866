-- Sessions and the event log. ARGV[1] names the operation, and each does what its namesake in sqlite.py does.
-- Lua does not roll back, but a full Redis refuses only a script's first write, so a commit is whole or absent.
local meta, epochs, log, open, leases = unpack(KEYS)
local SAVED, TAKEN, LAPSED, PAGE = 0, 1, 2, 256
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Whatever is read may be damaged, and an error here would fail every session's commit for good.
local function whole(text)
  return text and #text < 16 and tonumber(string.match(text, '^%d+$') or '') or nil
end

local function key_of(session)
  return 'kinecue:session:' .. session
end

local function fields_of(session, ...)
  local values = redis.pcall('HMGET', key_of(session), ...)
  if not values.err then return values end
  redis.call('DEL', key_of(session)) -- It is of another type than a hash.
  return {}
end

-- A Redis that has restarted, or been emptied, may have lost anything, so it begins an epoch.
local function current_epoch()
  local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
  local epoch, known_run, last = unpack(redis.call('HMGET', meta, 'epoch', 'run', 'last'))
  if not (whole(last) and string.match(epoch or '', '^%w+$')) then epoch, last = nil, 0 end
  if epoch and known_run == run then return epoch end
  local new = string.sub(redis.sha1hex(run .. time[1] .. time[2]), 1, 12)
  redis.call('HSET', meta, 'epoch', new, 'run', run, 'last', last)
  if epoch then redis.call('HSET', epochs, epoch, last) else redis.call('DEL', epochs, log) redis.call('HDEL', meta, 'gap') end
  return new
end

local function append(session, captured, data)
  local position = redis.call('HINCRBY', meta, 'last', 1)
  local entry = {'XADD', log, position .. '-0', 'session', session, 'captured', captured, 'data', data, 'written', now}
  if redis.pcall(unpack(entry)).err then -- The log is ahead of its count. Readers will find the gap.
    redis.call('DEL', log)
    redis.call(unpack(entry))
  end
  if captured == '' then redis.call('HSET', meta, 'gap', position) end
end

-- Replies are packed, because redis-py takes far longer over many small values than over one.
local function page(epoch, after_epoch, after)
  local last, gap = unpack(redis.call('HMGET', meta, 'last', 'gap'))
  local ending = after_epoch == epoch and last or redis.call('HGET', epochs, after_epoch)
  local entries = {}
  if tonumber(last) > after then
    for i, entry in ipairs(redis.call('XRANGE', log, (after + 1) .. '-0', '+', 'COUNT', PAGE)) do
      entries[i] = {tonumber(string.match(entry[1], '%d+')), entry[2][2], entry[2][4] or '0', entry[2][6] or ''}
    end
  end
  return {epoch, whole(ending) or -1, tonumber(last), whole(gap) or 0, entries}
end

local function write(keep_ms, session, fence, number, logged, state, actions, owner, events, lease_ms, kind)
  local key = key_of(session)
  local old = fields_of(session, 'fence', 'number', 'logged', 'kind')
  local old_fence = whole(old[1]) or 0
  if old_fence > fence then return TAKEN end
  if old_fence == fence and old[4] == 'close' or old_fence < fence and kind ~= 'restore' then return LAPSED end
  if old_fence == fence and (whole(old[2]) or 0) >= number then return SAVED end
  redis.call('HSET', key, 'fence', fence, 'number', number, 'logged', logged, 'kind', kind, 'state', state,
    'owner', owner)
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
  if (whole(old[3]) or 0) + #events ~= logged then append(session, '', actions) end
  return SAVED
end

local function record(session)
  local old = fields_of(session, 'fence', 'number', 'logged', 'state', 'owner')
  local actions = redis.call('HGET', open, session) or ''
  return {session, whole(old[1]) or 0, whole(old[2]) or 0, whole(old[3]) or 0, old[4] or '', actions, whole(old[5]) or 0}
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
  elseif (whole(redis.call('HGET', epochs, after_epoch)) or after) < after then
    -- This replica has read entries that are now lost. Subscribers that had yet to read them must be told too.
    redis.call('HDEL', epochs, after_epoch)
    append('', '', '')
  end
  return {outcomes, page(epoch, after_epoch, after)}
end

function operations.claim(session, proof, lease_ms, keep_ms)
  current_epoch()
  local key = key_of(session)
  local claimed = record(session)
  if proof > 0 and claimed[7] > proof then return {} end
  local fence = math.max(claimed[2] + 1, now)
  claimed[2], claimed[3] = fence, 0
  redis.call('HSET', key, 'fence', fence, 'number', 0, 'kind', 'save', 'owner', proof > 0 and proof or fence)
  if redis.call('HEXISTS', open, session) == 1 then
    redis.call('ZADD', leases, now + lease_ms, session)
  else
    redis.call('PEXPIRE', key, lease_ms + keep_ms)
  end
  return claimed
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
  local last = whole(redis.call('HGET', meta, 'last')) or 0
  local first, beyond = math.max(last - redis.call('XLEN', log), 0) + 1, last + 1
  while first < beyond do
    local middle = math.floor((first + beyond) / 2)
    local entry = redis.call('XRANGE', log, middle .. '-0', '+', 'COUNT', 1)[1]
    if entry and (whole(entry[2][8]) or 0) < now - keep_ms then first = middle + 1 else beyond = middle end
  end
  redis.call('XTRIM', log, 'MINID', first .. '-0')
  local endings = redis.call('HGETALL', epochs)
  for i = 1, #endings, 2 do
    if (whole(endings[i + 1]) or -1) < first - 1 then redis.call('HDEL', epochs, endings[i]) end
  end
  return 0
end

return cmsgpack.pack(operations[ARGV[1]](unpack(cmsgpack.unpack(ARGV[2]))))
