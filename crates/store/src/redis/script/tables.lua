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
  max_unavailable_regions = unpack(cmsgpack.unpack(ARGV[1]))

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

local function digits(number)
  return string.format('%d', number)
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
  if not (stored and from.fields) then return stored end
  local values, fields = cmsgpack.unpack(stored), from.fields
  local record = { stored = values }
  for place = 1, #fields do
    if values[place] then record[fields[place]] = values[place] end
  end
  return record
end

local function encode(into, value)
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

-- Putting false removes.
local function put(into, name, value)
  into.cache[name] = value
  into.changed = into.changed or {}
  into.changed[name] = true
end

-- Removes a pointer to a record that is going, unless it has moved on to a newer one.
local function unlink(links, name, target)
  if get(links, name) == target then put(links, name, false) end
end

local function write_hash(changed)
  local kept, removed = {}, {}
  for name in pairs(changed.changed) do
    local value = changed.cache[name]
    if value then
      kept[#kept + 1] = name
      kept[#kept + 1] = encode(changed, value)
    else
      removed[#removed + 1] = name
    end
  end
  call_in_slices('HSET', changed.key, kept)
  call_in_slices('HDEL', changed.key, removed)
  changed.changed = false
end

local metas = hash(KEYS[1], {
  'now', 'clock', 'sequence', 'entries', 'searching', 'proposed', 'assigned', 'confirming', 'cooling', 'bytes',
})
local tickets = hash(KEYS[5], {
  'state', 'sequence', 'revision', 'created', 'since', 'expires', 'due', 'players', 'key',
  'holder', 'backfill', 'match', 'reason', 'version', 'ending', 'heartbeat_timeout', 'vanishes', 'checked',
  'size', 'attached',
})
local ticket_bodies, assignments, edits = hash(KEYS[6]), hash(KEYS[7]), hash(KEYS[8])
local idempotency_keys, player_tickets, player_matches = hash(KEYS[9]), hash(KEYS[10]), hash(KEYS[11])
local matches = hash(KEYS[12], {
  'token', 'tickets', 'players', 'due', 'assignment', 'region', 'lease_end', 'check', 'joins', 'setback',
  'traits', 'private', 'joined', 'revision', 'finished', 'size',
})
local match_bodies = hash(KEYS[13])
local backfills = hash(KEYS[14], { 'sequence', 'generation', 'created', 'due', 'joined', 'body', 'size' })
local openings = hash(KEYS[16], { 'queue', 'generation', 'created', 'due', 'body', 'players', 'seats', 'size' })
local cooldowns = hash(KEYS[17], { 'offences', 'ends', 'due' })
local outages, notes = hash(KEYS[18], { 'regions', 'due' }), hash(KEYS[19], { 'body', 'due' })

local meta = get(metas, 'state')
  or { now = 0, clock = 0, sequence = 0, entries = 0, searching = 0, proposed = 0, assigned = 0 }

local clock = given_time
if not clock then
  local time = redis.call('TIME')
  clock = time[1] * 1000000 + time[2]
end
-- A clock that is set back must neither reorder anything nor stop all deadlines. So the store's
-- time goes on from where it was, a tenth slower, until the clock has caught up with it.
local elapsed = math.max(0, clock - meta.clock)
local now = math.max(clock, meta.now + elapsed - math.floor(elapsed / 10))

local function save_meta()
  meta.now, meta.clock = now, clock
  put(metas, 'state', meta)
end

if clock < meta.clock then save_meta() end

local function next_sequence()
  meta.sequence = meta.sequence + 1
  return meta.sequence
end

-- What each record counts for beside the data in it, as in capacity.rs.
local RECORD_BYTES = 512

-- Sets what a record counts for in the stored bytes.
local function set_size(record, size)
  local change = size - (record.size or 0)
  if change == 0 then return end
  record.size, meta.bytes = size, math.max(0, (meta.bytes or 0) + change)
  save_meta()
end

local function grow(record, by) set_size(record, math.max(0, (record.size or 0) + by)) end

-- There is always room for nothing.
local function has_room(bytes, ceiling) return bytes == 0 or (meta.bytes or 0) + bytes <= ceiling end

-- A deadline's name is one of these, then the record's id.
local TICKET, MATCH, BACKFILL, OPENING, COOLDOWN, OUTAGES, NOTE = 't', 'm', 'b', 'o', 'c', 'r', 'n'

-- What has yet to be written to each sorted set: a name's new score, or false to remove it.
local moved_deadlines, moved_listings = {}, {}

local function set_deadline(kind, id, record, due)
  if due or record.due then moved_deadlines[kind .. id] = due end
  record.due = due
end

-- Removes a record with its deadline, and gives it.
local function remove_record(kind, from, id)
  local record = get(from, id)
  if not record then return false end
  set_deadline(kind, id, record, false)
  set_size(record, 0)
  put(from, id, false)
  return record
end

local function write_sorted(key, moved)
  local kept, removed = {}, {}
  for name, score in pairs(moved) do
    if score then
      kept[#kept + 1] = digits(score)
      kept[#kept + 1] = name
    else
      removed[#removed + 1] = name
    end
    moved[name] = nil
  end
  call_in_slices('ZADD', key, kept)
  call_in_slices('ZREM', key, removed)
end

