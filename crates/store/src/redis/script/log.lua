-- The change log: a stream with one entry for each flush, holding a token, a time and the changes.

local GONE, BACKFILL_CHANGED = 0, 100
local MAX_ENTRIES, ENTRIES_PER_READ, PAGE_BYTES, NAMES_PER_SCAN = 500000, 32, 500000, 500

local changes = {}
local wrote = false

-- A full Redis refuses a script's writes that add data, but only until it has taken another. So a
-- write that changes nothing shows whether it is full, and a removal then lets the store drain.
local probe = redis.pcall('ZADD', TURNS, 'XX', 0, '')
local is_full = type(probe) == 'table' and string.find(probe.err, 'OOM') ~= nil

local function log_ticket(id, ticket, code, cause, match, assignment)
  changes[#changes + 1] = {
    id, code, cause, match or false, #ticket.players > 0, ticket.queue or false, assignment or false,
  }
end

local function log_backfill(id)
  changes[#changes + 1] = { id, BACKFILL_CHANGED, '', false, false, false, false }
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

-- The page after a reader's own entry, unless that is gone or is no longer the same.
local function page_after(cursor)
  local id = digits(cursor[1]) .. '-' .. digits(cursor[2])
  local entries = redis.call('XRANGE', LOG, id, '+', 'COUNT', ENTRIES_PER_READ)
  local last = table.remove(entries, 1)
  if not (last and last[1] == id and last[2][2] == cursor[3]) then return end
  local unread, bytes, caught_up = {}, 0, #entries + 1 < ENTRIES_PER_READ
  while true do
    for _, entry in ipairs(entries) do
      if bytes >= PAGE_BYTES then return { false, unread, false, now, cursor_at(last) } end
      unread[#unread + 1], bytes, last = entry[2][4], bytes + #entry[2][4], entry
    end
    if caught_up then return { false, unread, true, now, cursor_at(last) } end
    entries = redis.call('XRANGE', LOG, '(' .. last[1], '+', 'COUNT', ENTRIES_PER_READ)
    caught_up = #entries < ENTRIES_PER_READ
  end
end

function steps.read_log(after)
  flush()
  local page = after and page_after(after)
  if page then return page end
  if not newest_entry('+') then append_entry() end
  return { true, {}, true, now, cursor_at(newest_entry('+')) }
end

function steps.tidy()
  flush()
  local old = digits(math.max(0, math.floor((now - log_age) / 1000) - 1))
  -- Asked backwards for what precedes its first entry, Redis would walk the whole stream.
  if redis.call('XRANGE', LOG, '-', old, 'COUNT', 1)[1] then
    -- The newest of the old entries stays: a reader that has missed nothing still stands on it.
    redis.call('XTRIM', LOG, 'MINID', newest_entry(old)[1])
  end
  redis.call('ZREMRANGEBYSCORE', TURNS, '-inf', digits(now))
  return now
end

