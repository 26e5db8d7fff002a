local SEARCHING, PROPOSED, ASSIGNED, CANCELLED, EXPIRED = 1, 2, 4, 5, 6
local COUNTERS = { [SEARCHING] = 'searching', [PROPOSED] = 'proposed', [ASSIGNED] = 'assigned' }
local OUTLIVED = "no match was found within the ticket's lifetime"

-- In matches.lua.
local remove_match

local function is_finished(ticket) return ticket.state >= ASSIGNED end
local function has_ended(ticket) return ticket.state >= CANCELLED end

local function count(state, by)
  local counter = COUNTERS[state]
  if counter then meta[counter] = math.max(0, meta[counter] + by) end
end

-- The one place where a ticket changes state. `with` has what it keeps only while in that state.
local function enter(id, state, with)
  local ticket = get(tickets, id)
  if not ticket then return end
  with = with or {}
  if state == SEARCHING and ticket.expires and ticket.expires <= now then
    state, with = EXPIRED, { reason = OUTLIVED }
  end
  local due = now + ended_ticket_age
  if state == SEARCHING then
    due = ticket.expires
  elseif state == PROPOSED then
    due = not with.match and now + pending_timeout
  elseif state == ASSIGNED then
    due = now + assigned_timeout
  end

  if with.assignment or ticket.state == ASSIGNED then put(assignments, id, with.assignment or false) end
  if with.edit or ticket.backfill then put(edits, id, with.edit or false) end
  if not is_finished(ticket) then ticket.since = now end
  count(ticket.state, -1)
  count(state, 1)
  ticket.state, ticket.reason = state, with.reason
  ticket.holder, ticket.backfill, ticket.match = with.holder, with.backfill, with.match
  set_deadline(TICKET, id, ticket, due)
  put(tickets, id, ticket)
  log_change(id, state)
end

-- Moves a ticket from outside its native match, which cannot go on without it.
local function pull_into(id, state, with)
  local ticket = get(tickets, id)
  local holding = not is_finished(ticket) and ticket.match
  enter(id, state, with)
  if holding then remove_match(holding) end
end

local function ticket_is_due(id, ticket)
  if not is_finished(ticket) then return enter(id, SEARCHING) end
  count(ticket.state, -1)
  for _, player in ipairs(ticket.players) do unlink(player_tickets, player, id) end
  if ticket.key then unlink(idempotency_keys, ticket.key, id) end
  if ticket.state == ASSIGNED then put(assignments, id, false) end
  set_deadline(TICKET, id, ticket, false)
  put(tickets, id, false)
  put(ticket_bodies, id, false)
  log_change(id, GONE)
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
  }
end

function steps.create_ticket(new)
  local id, body, players, key, repeats_ended = unpack(new)
  local first = key and get(idempotency_keys, key)
  local shown = steps.get_ticket(first)
  if shown and (repeats_ended or not has_ended(get(tickets, first))) then return { 'repeated', shown } end
  for _, player in ipairs(players) do
    local other = get(player_tickets, player)
    if steps.get_ticket(other) and not is_finished(get(tickets, other)) then return { 'busy', { player, other } } end
  end

  for _, player in ipairs(players) do put(player_tickets, player, id) end
  if key then put(idempotency_keys, key, id) end
  put(ticket_bodies, id, body)
  put(tickets, id, {
    state = SEARCHING, sequence = next_sequence(), revision = 1, created = now, players = players, key = key,
    expires = ticket_lifetime and now + ticket_lifetime,
  })
  count(SEARCHING, 1)
  enter(id, SEARCHING)
  return { 'new', now }
end

function steps.edit_ticket(id, revision, body)
  if not is_searching(id, revision) then return false end
  get(tickets, id).revision = revision + 1
  put(ticket_bodies, id, body)
  enter(id, SEARCHING)
  return steps.get_ticket(id)
end

function steps.cancel_ticket(id)
  local ticket = get(tickets, id)
  if ticket and not is_finished(ticket) then pull_into(id, CANCELLED) end
  return steps.get_ticket(id)
end

function steps.delete_ticket(id)
  local ticket = get(tickets, id)
  if ticket and not has_ended(ticket) then pull_into(id, CANCELLED) end
end

function steps.give_up_ticket(id, revision, reason)
  if not is_searching(id, revision) then return false end
  enter(id, EXPIRED, { reason = reason })
  return true
end

function steps.get_player(id)
  return { steps.get_ticket(get(player_tickets, id)), steps.get_match(get(player_matches, id)) }
end

function steps.count_tickets()
  return { meta.searching, meta.proposed, meta.assigned }
end

function steps.scan_searching(from)
  local found = {}
  local rest = scan(tickets, from, function(id, ticket)
    if ticket.state == SEARCHING then found[#found + 1] = steps.get_ticket(id) or nil end
  end)
  return { found, rest }
end

