-- Checks and writes commits. What the records mean is decided elsewhere.
--
-- KEYS are the tables, sorted ones first, and then the meta record and the log. A commit is
-- {guards, writes, changes, their number, adds, raises, valid until, begins}. Guards and writes are
-- flat lists of table, name and value, where false is absence. Adds and raises are flat lists of a
-- meta field's place and a number.
--
-- Redis does not undo a script that fails, so nothing is written until every commit is judged.
-- Times are microseconds. A Lua number holds them exactly, but `..` and `tostring` round them.

local SORTED, META, LOG = 3, KEYS[#KEYS - 1], KEYS[#KEYS]
local NOW, CLOCK, ENTRIES, FIELDS = 1, 2, 4, 10
local APPLIED, CONFLICT, REFUSED = 0, 1, 2

local decided, clock, token, is_closed, commits = unpack(cmsgpack.unpack(ARGV[1]))

local is_readable, meta = pcall(cmsgpack.unpack, redis.call('HGET', META, 'state'))
if not is_readable or type(meta) ~= 'table' then meta = {} end
for field = 1, FIELDS do meta[field] = tonumber(meta[field]) or 0 end

if not clock then
  local time = redis.call('TIME')
  clock = time[1] * 1000000 + time[2]
end
-- After the clock is set back, time goes on a tenth slower until the clock has caught up.
local elapsed = math.max(0, clock - meta[CLOCK])
local now = math.max(clock, decided, meta[NOW] + elapsed - math.floor(elapsed / 10))
meta[NOW], meta[CLOCK] = now, clock

-- A full Redis refuses a script's writes that add data, but only until it has taken another. So a
-- write that changes nothing shows whether it is full, and a removal then lets the store drain.
local probe = redis.pcall('ZADD', KEYS[1], 'XX', 0, '')
local is_full = type(probe) == 'table' and string.find(probe.err, 'OOM') ~= nil
if is_full then redis.call('HDEL', META, '') end

-- `unpack` fails near 8,000 items. The slice is even, so pairs stay together.
local function call(command, key, arguments, into)
  for first = 1, #arguments, 4000 do
    local answers = redis.call(command, key, unpack(arguments, first, math.min(first + 3999, #arguments)))
    for place = 1, into and #answers or 0 do into[arguments[first + place - 1]] = answers[place] end
  end
end

local guarded, values, changed = {}, {}, {}
for _, commit in ipairs(commits) do
  local guards = commit[1]
  for place = 1, #guards, 3 do
    local names = guarded[guards[place]] or {}
    guarded[guards[place]], names[#names + 1] = names, guards[place + 1]
  end
end
for key, names in pairs(guarded) do
  values[key] = {}
  call(key <= SORTED and 'ZMSCORE' or 'HMGET', KEYS[key], names, values[key])
end

local function judge(guards, valid_until, begins)
  if valid_until and valid_until <= now then return CONFLICT end
  for place = 1, #guards, 3 do
    if values[guards[place]][guards[place + 1]] ~= guards[place + 2] then return CONFLICT end
  end
  return begins and (is_full or is_closed) and REFUSED or APPLIED
end

local verdicts, changes, count = {}, {}, 0
for number, commit in ipairs(commits) do
  local guards, writes, packed, logged, adds, raises, valid_until, begins = unpack(commit)
  verdicts[number] = judge(guards, valid_until, begins)
  if verdicts[number] == APPLIED then
    for place = 1, #writes, 3 do
      local key, name, value = writes[place], writes[place + 1], writes[place + 2]
      local new, known = changed[key] or {}, values[key]
      changed[key], new[name] = new, value
      if known then known[name] = value end
    end
    for at = 1, #adds, 2 do meta[adds[at]] = math.max(0, meta[adds[at]] + adds[at + 1]) end
    for at = 1, #raises, 2 do meta[raises[at]] = math.max(meta[raises[at]], raises[at + 1]) end
    changes[#changes + 1], count = packed, count + logged
  end
end

-- A reader of the log needs an entry to stand on, even an empty one.
if count > 0 or #commits == 0 and redis.call('XLEN', LOG) == 0 then
  meta[ENTRIES] = meta[ENTRIES] + 1
  local id = string.format('%d-%d', math.floor(now / 1000), meta[ENTRIES])
  local head = struct.pack('>BBI8BI4', 0x92, 0xcf, decided, 0xdd, count)
  redis.call('XADD', LOG, 'MAXLEN', '~', 500000, id, 'token', token, 'changes', head .. table.concat(changes))
end
for key, new in pairs(changed) do
  local is_sorted, kept, size, removed = key <= SORTED, {}, 0, {}
  for name, value in pairs(new) do
    if not value then
      removed[#removed + 1] = name
    elseif is_sorted then
      kept[size + 1], kept[size + 2], size = value, name, size + 2
    else
      kept[size + 1], kept[size + 2], size = name, value, size + 2
    end
  end
  call(is_sorted and 'ZADD' or 'HSET', KEYS[key], kept)
  call(is_sorted and 'ZREM' or 'HDEL', KEYS[key], removed)
end
-- Always, so that waiting for replicas covers all that the commits read.
local state = cmsgpack.pack(meta)
redis.call('HSET', META, 'state', state)
return { state, verdicts }
