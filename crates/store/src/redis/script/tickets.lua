local function remove_ticket(id, ticket)
  log_ticket(id, ticket, GONE, 'removed')
  count(ticket.state, -1)
  for _, player in ipairs(ticket.players) do unlink(player_tickets, player, id) end
  if ticket.key then unlink(idempotency_keys, ticket.key, id) end
  if ticket.state == ASSIGNED then put(assignments, id, false) end
  remove_record(TICKET, tickets, id)
  put(ticket_bodies, id, false)
end

local function ticket_is_due(id, ticket)
  if is_finished(ticket) then return remove_ticket(id, ticket) end
  if ticket.match then return pull_into(id, EXPIRED, 'vanished', 'other_left') end
  enter(id, SEARCHING, 'lapsed')
end

local function is_searching(id, revision)
  local ticket = get(tickets, id)
  return ticket and ticket.state == SEARCHING and (not revision or revision == ticket.revision)
end

function steps.get_ticket(id)
  local ticket = id and get(tickets, id)
  if not (ticket and get(ticket_bodies, id)) then return false end
  local waited = math.max(0, (is_finished(ticket) and ticket.since or now) - ticket.created)
  return {
    id, ticket.state, ticket.sequence, ticket.revision, ticket.created, waited, get(ticket_bodies, id),
    ticket.state == ASSIGNED and get(assignments, id), ticket.match or false, ticket.reason or false,
    ticket.version, ticket.ending or false, ticket.state == CONFIRMING and checks().shown_check(id, ticket),
  }
end

-- `meta.cooling` is the end of the last cooldown. It spares a read where there are none.
local function anyone_cools() return (meta.cooling or 0) > now end

local function unfinished() return meta.searching + meta.proposed + (meta.confirming or 0) end

function steps.create_ticket(new, capacity)
  local id, body, players, key, repeats_ended, heartbeat_timeout, queue = unpack(new)
  local first = key and get(idempotency_keys, key)
  local shown = steps.get_ticket(first)
  if shown and (repeats_ended or not has_ended(get(tickets, first))) then return { 'repeated', shown } end
  local cooling
  for _, player in ipairs(players) do
    local other = get(player_tickets, player)
    local waiting = other and get(tickets, other)
    if waiting and not is_finished(waiting) and get(ticket_bodies, other) then return { 'busy', { player, other } } end
    -- The longest, because that is when the party can queue.
    local left = anyone_cools() and by_player().cooldown_left(player)
    if left and (not cooling or left >= cooling[2]) then cooling = { player, left } end
  end
  if cooling then return { 'cooling', cooling } end
  if capacity then
    if unfinished() >= capacity[1] then return { 'tickets', capacity[1] } end
    if not has_room(RECORD_BYTES + #body, capacity[2]) then return { 'bytes', capacity[2] } end
  end

  for _, player in ipairs(players) do put(player_tickets, player, id) end
  if key then put(idempotency_keys, key, id) end
  put(ticket_bodies, id, body)
  local ticket = {
    state = SEARCHING, sequence = next_sequence(), revision = 1, version = 1, created = now, since = now,
    players = players, key = key, queue = queue, expires = ticket_lifetime and now + ticket_lifetime,
    heartbeat_timeout = heartbeat_timeout, vanishes = heartbeat_timeout and now + heartbeat_timeout,
  }
  set_size(ticket, RECORD_BYTES + #body)
  count(SEARCHING, 1)
  log_ticket(id, ticket, SEARCHING, 'created')
  await_ticket(id, ticket)
  return { 'new', now }
end

local function replace_body(id, ticket, body)
  ticket.version = ticket.version + 1
  set_size(ticket, RECORD_BYTES + #body + (ticket.attached or 0))
  put(tickets, id, ticket)
  put(ticket_bodies, id, body)
end

function steps.edit_ticket(id, version, body)
  local ticket = get(tickets, id)
  if not is_searching(id) or ticket.version ~= version then return false end
  ticket.revision = ticket.revision + 1
  replace_body(id, ticket, body)
  log_ticket(id, ticket, SEARCHING, 'edited')
  return steps.get_ticket(id)
end

-- Starts an unfinished ticket's heartbeat timeout afresh.
local function hear_from(id, ticket)
  if not ticket.heartbeat_timeout then return end
  ticket.vanishes = now + ticket.heartbeat_timeout
  await_ticket(id, ticket)
end

function steps.heartbeat(id, refresh)
  local ticket, beat = get(tickets, id), 'heard'
  if not (ticket and get(ticket_bodies, id)) then return false end
  if is_finished(ticket) then return { 'finished', steps.get_ticket(id) } end
  hear_from(id, ticket)
  if refresh and refresh[1] ~= ticket.version then
    beat = 'stale'
  elseif refresh then
    replace_body(id, ticket, refresh[2])
    -- In any other state no index holds it, and its return will be logged.
    if ticket.state == SEARCHING then log_ticket(id, ticket, SEARCHING, 'refreshed') end
  end
  return { beat, steps.get_ticket(id) }
end

local function withdraw(id, ticket)
  if ticket.state == CONFIRMING and checks().decline(id, ticket) then return end
  pull_into(id, CANCELLED, 'cancelled', 'other_left')
end

function steps.cancel_ticket(id)
  local ticket = get(tickets, id)
  if ticket and not is_finished(ticket) then withdraw(id, ticket) end
  return steps.get_ticket(id)
end

function steps.delete_ticket(id)
  local ticket = get(tickets, id)
  if ticket and not has_ended(ticket) then withdraw(id, ticket) end
end

function steps.give_up_ticket(id, revision, reason)
  if not is_searching(id, revision) then return false end
  enter(id, EXPIRED, 'gave_up', { reason = reason })
  return true
end

function steps.count_tickets()
  return { meta.searching, meta.proposed, meta.confirming or 0, meta.assigned }
end

function steps.measure() return { unfinished(), meta.bytes or 0 } end

-- Reads only what an index needs, and past the cache: it does so for every ticket.
function steps.get_searching(ids)
  flush()
  local records = redis.call('HMGET', tickets.key, unpack(ids))
  local bodies, found = redis.call('HMGET', ticket_bodies.key, unpack(ids)), {}
  for place, stored in ipairs(records) do
    if stored and bodies[place] then
      local _, state, sequence, revision, created = cmsgpack.unpack_limit(stored, 4, LIST_HEAD)
      if state == SEARCHING then found[#found + 1] = { ids[place], sequence, revision, created, bodies[place] } end
    end
  end
  return found
end

function steps.scan_searching(from)
  local found = {}
  local rest = scan(tickets, from, function(id, ticket)
    local body = ticket.state == SEARCHING and get(ticket_bodies, id)
    if body then found[#found + 1] = { id, ticket.sequence, ticket.revision, ticket.created, body } end
  end)
  return { found, rest }
end

