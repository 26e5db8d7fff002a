-- The change log: a stream with one entry for each flush, holding a token, a time and the changes.

local GONE, BACKFILL_CHANGED = 0, 100
local MAX_ENTRIES, ENTRIES_PER_PAGE, NAMES_PER_SCAN = 500000, 256, 500

local changes = {}
local wrote = false

-- A full Redis refuses a script's writes that add data, but only until it has taken another. So a
-- write that changes nothing shows whether it is full, and a removal then lets the store drain.
local probe = redis.pcall('ZADD', TURNS, 'XX', 0, '')
local is_full = type(probe) == 'table' and string.find(probe.err, 'OOM') ~= nil

local function log_change(id, code, cause, match)
  local ticket = code ~= BACKFILL_CHANGED and get(tickets, id)
  changes[#changes + 1] = { id, code, cause or '', match or false, ticket and #ticket.players > 0 }
end

local function prepare_to_write()
  if is_full and not wrote then redis.call('HDEL', metas.key, '') end
  wrote = true
end

local function append_entry()
  prepare_to_write()
  meta.entries = meta.entries + 1
  save_meta()
  local id = digits(math.floor(now / 1000)) .. '-' .. digits(meta.entries)
  redis.call('XADD', LOG, 'MAXLEN', '~', MAX_ENTRIES, id, 'token', token, 'changes', cmsgpack.pack({ now, changes }))
  changes = {}
end

local function flush()
  if #changes > 0 then append_entry() end
  for _, each in ipairs(hashes) do
    if each.changed then
      prepare_to_write()
      write_hash(each)
    end
  end
  write_sorted(DEADLINES, moved_deadlines)
  write_sorted(LISTINGS, moved_listings)
end

-- Visits one part of a hash, and gives where the next starts, or false after the last.
local function scan(from, cursor, visit)
  flush()
  local part = redis.call('HSCAN', from.key, cursor or '0', 'COUNT', NAMES_PER_SCAN)
  local found = part[2]
  for place = 1, #found, 2 do
    local name = found[place]
    if from.cache[name] == nil then from.cache[name] = decode(from, found[place + 1]) end
    visit(name, from.cache[name])
  end
  return part[1] ~= '0' and part[1]
end

local function cursor_at(entry)
  local millis, number = string.match(entry[1], '(%d+)-(%d+)')
  return { tonumber(millis), tonumber(number), entry[2][2] }
end

local function newest_entry(up_to)
  return redis.call('XREVRANGE', LOG, up_to, '-', 'COUNT', 1)[1]
end

function steps.read_log(after)
  flush()
  if after then
    -- From the reader's own entry, to see that it is still there and still the same.
    local id = digits(after[1]) .. '-' .. digits(after[2])
    local entries = redis.call('XRANGE', LOG, id, '+', 'COUNT', ENTRIES_PER_PAGE + 1)
    if entries[1] and entries[1][1] == id and entries[1][2][2] == after[3] then
      local unread = {}
      for place = 2, #entries do unread[place - 1] = entries[place][2][4] end
      return { false, unread, #unread < ENTRIES_PER_PAGE, now, cursor_at(entries[#entries]) }
    end
  end
  if not newest_entry('+') then append_entry() end
  return { true, {}, true, now, cursor_at(newest_entry('+')) }
end

function steps.tidy()
  flush()
  -- The newest of the old entries stays: a reader that has missed nothing still stands on it.
  local old = newest_entry(digits(math.max(0, math.floor((now - log_age) / 1000) - 1)))
  if old then redis.call('XTRIM', LOG, 'MINID', old[1]) end
  redis.call('ZREMRANGEBYSCORE', TURNS, '-inf', digits(now))
  return now
end

