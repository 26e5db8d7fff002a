-- The tenant's tables, its clock, and the deadlines and sizes of its records.

local metas = hash(KEYS[1], {
  'now', 'clock', 'sequence', 'entries', 'searching', 'proposed', 'assigned', 'confirming', 'cooling', 'bytes',
})
local tickets, matches = hash(KEYS[5]), hash(KEYS[12])
local ticket_bodies, assignments, edits = hash(KEYS[6]), hash(KEYS[7]), hash(KEYS[8])
local idempotency_keys, player_tickets, player_matches = hash(KEYS[9]), hash(KEYS[10]), hash(KEYS[11])
local match_bodies = hash(KEYS[13])
local backfills = hash(KEYS[14], { 'sequence', 'generation', 'created', 'due', 'joined', 'body', 'size' })
local openings = hash(KEYS[16], { 'queue', 'generation', 'created', 'due', 'body', 'players', 'seats', 'size' })
local cooldowns = hash(KEYS[17], { 'offences', 'ends', 'due' })
local outages, notes = hash(KEYS[18], { 'regions', 'due' }), hash(KEYS[19], { 'body', 'due' })

-- Tickets and matches are stored like any other record, but are spelt out here: a table that is made
-- whole costs half of one that grows. `later` has the fields that a later version added.
local LIST_HEAD = 3

local function later_fields(stored, from)
  return from ~= -1 and { select(2, cmsgpack.unpack_limit(stored, 1000, from)) }
end

local function pack_record(values, later)
  return cmsgpack.pack(later and extended(values, later) or values)
end

function tickets.decode(stored)
  local rest, state, sequence, revision, created, since, expires, due, players, key, holder, backfill,
    match, reason, version, ending, heartbeat_timeout, vanishes, checked, size, attached, queue =
    cmsgpack.unpack_limit(stored, 21, LIST_HEAD)
  return {
    state = state, sequence = sequence, revision = revision, created = created, since = since,
    expires = expires, due = due, players = players, key = key, holder = holder, backfill = backfill,
    match = match, reason = reason, version = version, ending = ending,
    heartbeat_timeout = heartbeat_timeout, vanishes = vanishes, checked = checked, size = size,
    attached = attached, queue = queue, later = later_fields(stored, rest),
  }
end

function tickets.encode(it)
  return pack_record({
    it.state, it.sequence, it.revision, it.created, it.since, it.expires or false, it.due or false,
    it.players, it.key or false, it.holder or false, it.backfill or false, it.match or false,
    it.reason or false, it.version, it.ending or false, it.heartbeat_timeout or false,
    it.vanishes or false, it.checked or false, it.size or false, it.attached or false, it.queue or false,
  }, it.later)
end

function matches.decode(stored)
  local rest, token, held, players, due, assignment, region, lease_end, check, joins, setback, traits,
    private, joined, revision, finished, size = cmsgpack.unpack_limit(stored, 16, LIST_HEAD)
  local match = {
    token = token, tickets = held, players = players, due = due, assignment = assignment,
    region = region, lease_end = lease_end, check = check, joins = joins, setback = setback,
    traits = traits, private = private, joined = joined, revision = revision, finished = finished,
    size = size,
  }
  if rest ~= -1 then match.later = later_fields(stored, rest) end
  return match
end

function matches.encode(it)
  return pack_record({
    it.token, it.tickets or false, it.players or false, it.due or false, it.assignment or false,
    it.region or false, it.lease_end or false, it.check or false, it.joins or false, it.setback or false,
    it.traits or false, it.private or false, it.joined or false, it.revision or false,
    it.finished or false, it.size or false,
  }, it.later)
end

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
  if next(moved) == nil then return end
  local kept, count, removed = {}, 0, {}
  for name, score in pairs(moved) do
    if score then
      kept[count + 1] = digits(score)
      kept[count + 2] = name
      count = count + 2
    else
      removed[#removed + 1] = name
    end
    moved[name] = nil
  end
  call_in_slices('ZADD', key, kept)
  call_in_slices('ZREM', key, removed)
end

