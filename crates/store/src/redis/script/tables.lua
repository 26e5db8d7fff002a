-- The files of this folder are joined into one script, which mirrors ../../memory.
--
-- Redis does not undo a script that fails. So steps change only a cache of the tables, and `flush`
-- writes it out between steps: a failure leaves no step half done.
--
-- A record that another points to may be missing, if Redis evicted its table. That must not stop
-- the rest.
--
-- Times are microseconds. A Lua number holds them exactly, but `..` and `tostring` round them.

local token, given_time, pending_timeout, assigned_timeout, ticket_lifetime, backfill_lifetime,
  ended_age, match_age, log_age, cooldown_steps, offence_age, max_tickets_told,
  max_unavailable_regions, logged_assignment_bytes = unpack(cmsgpack.unpack(ARGV[1]))

local LOG, DEADLINES, TURNS, LISTINGS = KEYS[2], KEYS[3], KEYS[4], KEYS[15]

-- The steps, by the names that operation.rs gives them.
local steps = {}

-- Each run makes every function anew, which costs as much as a few steps. So the parts that a plain
-- ticket never needs are made when they are first called for.
local parts = {}

local function on_demand(make)
  local made
  parts[#parts + 1] = function()
    made = made or make() or true
    return made
  end
  return parts[#parts]
end

-- A run has few different times, and formatting one is slow.
local spelt = {}

local function digits(number)
  local text = spelt[number] or string.format('%d', number)
  spelt[number] = text
  return text
end

-- A new list of the items that pass a test.
local function those(list, test)
  local passed = {}
  for _, item in ipairs(list) do
    if test(item) then passed[#passed + 1] = item end
  end
  return passed
end

-- Adds to a list, which may be absent.
local function extended(list, more)
  list = list or {}
  for place = 1, #more do list[#list + 1] = more[place] end
  return list
end

-- `unpack` fails near 8,000 items. The slice is even, so pairs stay together.
local function call_in_slices(command, key, arguments)
  for first = 1, #arguments, 4000 do
    redis.call(command, key, unpack(arguments, first, math.min(first + 3999, #arguments)))
  end
end

local hashes = {}

-- A hash of strings or, given `fields`, of records. A record is stored as the list of its fields,
-- so a later version may add some at the end; this one carries those along.
local function hash(key, fields)
  local made = { key = key, fields = fields, cache = {}, changed = false }
  hashes[#hashes + 1] = made
  return made
end

local function decode(from, stored)
  if stored and from.decode then return from.decode(stored) end
  if not (stored and from.fields) then return stored end
  local values, fields = cmsgpack.unpack(stored), from.fields
  local record = { stored = values }
  for place = 1, #fields do
    if values[place] then record[fields[place]] = values[place] end
  end
  return record
end

local function encode(into, value)
  if into.encode then return into.encode(value) end
  if not into.fields then return value end
  local values, fields = value.stored or {}, into.fields
  for place = 1, #fields do values[place] = value[fields[place]] or false end
  return cmsgpack.pack(values)
end

-- Gives false for what is absent.
local function get(from, name)
  local value = from.cache[name]
  if value == nil then
    value = decode(from, redis.call('HGET', from.key, name))
    from.cache[name] = value
  end
  return value
end

-- Reads up to 4,000 ahead in one call, which costs half as much as a call for each.
local function prefetch(from, names)
  if #names < 2 or #names > 4000 then return end
  local cache, found = from.cache, redis.call('HMGET', from.key, unpack(names))
  for place = 1, #names do
    local name = names[place]
    if cache[name] == nil then cache[name] = decode(from, found[place]) end
  end
end

-- Putting false removes.
local function put(into, name, value)
  into.cache[name] = value
  local changed = into.changed
  if changed then changed[name] = true else into.changed = { [name] = true } end
end

-- Removes a pointer to a record that is going, unless it has moved on to a newer one.
local function unlink(links, name, target)
  if get(links, name) == target then put(links, name, false) end
end

local function write_hash(changed)
  local cache, kept, count, removed = changed.cache, {}, 0, {}
  for name in pairs(changed.changed) do
    local value = cache[name]
    if value then
      kept[count + 1] = name
      kept[count + 2] = encode(changed, value)
      count = count + 2
    else
      removed[#removed + 1] = name
    end
  end
  call_in_slices('HSET', changed.key, kept)
  call_in_slices('HDEL', changed.key, removed)
  changed.changed = false
end

