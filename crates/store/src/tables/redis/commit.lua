-- Checks and writes commits. What the records mean is decided elsewhere.
--
-- KEYS are the tables, a sorted one first, and then the meta record and the log. A commit is
-- {guards, writes, number of changes, adds, raises, valid until, begins}. A write is a command:
-- {name, table, arguments...}. A guard is a command and the answers that it must give, where false
-- is absence. Adds and raises are flat lists of a meta field's place and a number. Each commit's
-- changes are an argument of their own, since Lua hashes a string again whenever it is copied.
--
-- Times are microseconds. A Lua number holds them exactly, but `..` and `tostring` round them.

local META, LOG = KEYS[#KEYS - 1], KEYS[#KEYS]
local NOW, CLOCK, ENTRIES, FIELDS = 1, 2, 4, 13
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

local function run(command)
  return redis.call(command[1], KEYS[command[2]], unpack(command, 3))
end

local function judge(guards, valid_until, begins)
  if valid_until and valid_until <= now then return CONFLICT end
  for _, guard in ipairs(guards) do
    local found, wanted = run(guard[1]), guard[2]
    for place = 1, #wanted do
      if found[place] ~= wanted[place] then return CONFLICT end
    end
  end
  return begins and (is_full or is_closed) and REFUSED or APPLIED
end

local verdicts, changes, count = {}, { '' }, 0
for number, commit in ipairs(commits) do
  local guards, writes, logged, adds, raises, valid_until, begins = unpack(commit)
  verdicts[number] = judge(guards, valid_until, begins)
  if verdicts[number] == APPLIED then
    for _, write in ipairs(writes) do run(write) end
    for at = 1, #adds, 2 do meta[adds[at]] = math.max(0, meta[adds[at]] + adds[at + 1]) end
    for at = 1, #raises, 2 do meta[raises[at]] = math.max(meta[raises[at]], raises[at + 1]) end
    changes[#changes + 1], count = ARGV[1 + number], count + logged
  end
end

-- A reader of the log needs an entry to stand on, even an empty one.
if count > 0 or #commits == 0 and redis.call('XLEN', LOG) == 0 then
  meta[ENTRIES] = meta[ENTRIES] + 1
  local id = string.format('%d-%d', math.floor(now / 1000), meta[ENTRIES])
  changes[1] = struct.pack('>BBI8BI4', 0x92, 0xcf, decided, 0xdd, count)
  local entry = table.concat(changes)
  local function log(call, as)
    return call('XADD', LOG, 'MAXLEN', '~', '500000', as, 'token', token, 'changes', entry)
  end
  -- Redis does not undo a script that fails, and refuses our id if the meta record has been lost.
  if type(log(redis.pcall, id)) == 'table' then log(redis.call, '*') end
end
-- Always, so that waiting for replicas covers all that the commits read.
local state = cmsgpack.pack(meta)
redis.call('HSET', META, 'state', state)
return { state, verdicts }
