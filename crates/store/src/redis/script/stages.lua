-- The states of a ticket, and the way from one to another. Causes go by their labels in causes.rs.

local SEARCHING, PROPOSED, CONFIRMING, ASSIGNED, CANCELLED, EXPIRED = 1, 2, 3, 4, 5, 6
local COUNTERS = { 'searching', 'proposed', 'confirming', 'assigned' }
local NOTHING = {}

-- In matches.lua and checks.lua.
local void_match, checks

local function is_finished(ticket) return ticket.state >= ASSIGNED end
local function has_ended(ticket) return ticket.state >= CANCELLED end
local function held_by(ticket) return not is_finished(ticket) and ticket.match end

local function running(id)
  local match = id and get(matches, id)
  return match and match.assignment and get(match_bodies, id) and match
end

-- Of two times, either of which may be absent.
local function earlier(a, b)
  if a and b then return math.min(a, b) end
  return a or b or false
end

local function count(state, by)
  local counter = COUNTERS[state]
  if counter then meta[counter] = math.max(0, (meta[counter] or 0) + by) end
end

-- Sets a ticket's deadline. A ready check has its own, so heartbeats do not count during one.
local function await_ticket(id, ticket)
  local state, due = ticket.state, false
  if state == SEARCHING then
    due = earlier(ticket.expires, ticket.vanishes)
  elseif state == PROPOSED then
    due = earlier(ticket.vanishes, not ticket.match and ticket.since + pending_timeout)
  elseif state == ASSIGNED then
    due = now + assigned_timeout
  elseif state ~= CONFIRMING then
    due = now + ended_age
  end
  set_deadline(TICKET, id, ticket, due)
  put(tickets, id, ticket)
end

-- The one place where a ticket changes state. `with` has what it keeps only while in that state.
local function enter(id, state, cause, with)
  local ticket = get(tickets, id)
  if not ticket then return end
  with = with or NOTHING
  local last_moment = state == SEARCHING and earlier(ticket.expires, ticket.vanishes)
  if last_moment and last_moment <= now then
    state, cause = EXPIRED, last_moment == ticket.expires and 'outlived' or 'vanished'
  end
  -- A ticket that leaves a match is logged with the match that it leaves.
  local inline = with.assignment and #with.assignment <= logged_assignment_bytes and not with.has_private
  log_ticket(id, ticket, state, cause, with.match or held_by(ticket), inline and with.assignment)

  if with.assignment or ticket.state == ASSIGNED then put(assignments, id, with.assignment or false) end
  if with.edit or ticket.backfill then put(edits, id, with.edit or false) end
  local attached = #(with.assignment or with.edit or with.reason or '')
  if attached > 0 or ticket.attached then
    grow(ticket, attached - (ticket.attached or 0))
    ticket.attached = attached > 0 and attached
  end
  if not is_finished(ticket) then ticket.since = now end
  count(ticket.state, -1)
  count(state, 1)
  ticket.state, ticket.ending, ticket.reason = state, state >= CANCELLED and cause, with.reason
  ticket.holder, ticket.backfill, ticket.match = with.holder, with.backfill, with.match
  ticket.checked = ticket.checked or state == CONFIRMING
  await_ticket(id, ticket)
end

-- Moves a ticket from outside its native match, which cannot go on without it.
local function pull_into(id, state, cause, setback, with)
  local holding = held_by(get(tickets, id))
  enter(id, state, cause, with)
  if holding then void_match(holding, setback) end
end

