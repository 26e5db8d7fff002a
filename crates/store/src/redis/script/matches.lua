-- Native matches, held under a lease until they are assigned.
--
-- One with a `lease_end` is held, one with an `assignment` is running, and one with a `setback` has
-- ended. One with none of them entered a running match, and is kept so that this is safe to repeat.

-- When a match's ready check fails, if it is under way.
local function runs_out(match)
  local check = match.check
  return check and check.missing > 0 and check.deadline
end

-- A held match is due when its lease ends or its check runs out, whichever is first.
local function await_held(id, match)
  set_deadline(MATCH, id, match, earlier(match.lease_end, runs_out(match)))
  put(matches, id, match)
end

local function match_of(lease)
  local match = get(matches, lease[1])
  return match and match.token == lease[2] and match
end

local function held_match(lease)
  local match = match_of(lease)
  return match and match.lease_end and match
end

-- An ended lease goes by its setback, for as long as that is known.
local function lease_state(lease)
  local match = match_of(lease)
  if not match then return 'ended' end
  if not match.lease_end then return match.setback or 'assigned' end
  return match.check and match.check.missing > 0 and 'confirming' or 'held'
end

-- Moves a held match on, for so long, and gives its tickets and players.
local function settle(id, match, duration)
  local held, players = match.tickets, match.players
  match.lease_end, match.check, match.joins, match.tickets, match.players = false, false, false, false, false
  set_deadline(MATCH, id, match, now + duration)
  put(matches, id, match)
  return held, players
end

-- Ends a held match, and gives back the tickets and seats that it still holds.
function void_match(id, setback)
  local match = get(matches, id)
  if not (match and match.lease_end) then return end
  if match.joins then seating().free_seats(id, match.joins) end
  match.setback, match.traits = setback, false
  set_size(match, RECORD_BYTES)
  put(match_bodies, id, false)
  for _, ticket in ipairs((settle(id, match, ended_age))) do
    local held = get(tickets, ticket)
    if held and held_by(held) == id then enter(ticket, SEARCHING, setback) end
  end
end

function steps.claim_match(new)
  local lease, duration, versions, body, traits, ready_check, joins = unpack(new)
  local id = lease[1]
  if not can_claim(versions) or joins and not seating().take_seats(id, joins, versions) then return false end
  local match = {
    token = lease[2], tickets = {}, players = {}, lease_end = now + duration, traits = traits, joins = joins,
    check = false, size = false, due = false,
  }
  local with = { match = id }
  for place, version in ipairs(versions) do
    match.tickets[place] = version[1]
    extended(match.players, get(tickets, version[1]).players)
    enter(version[1], PROPOSED, 'claimed', with)
  end
  match.check = ready_check and checks().new_check(ready_check, match.tickets)
  set_size(match, RECORD_BYTES + #body + #traits)
  put(match_bodies, id, body)
  await_held(id, match)
  return true
end

function steps.get_held_match(lease)
  local match = held_match(lease)
  local body = match and get(match_bodies, lease[1])
  return body and { body, match.joins and match.joins[1] or false }
end

function steps.renew_match(lease, duration)
  local match = held_match(lease)
  if match then
    match.lease_end = now + duration
    await_held(lease[1], match)
  end
  return lease_state(lease)
end

-- Assigns a claim's tickets to a running match.
local function seat(id, held, players, private, cause)
  local match = get(matches, id)
  match.players, match.private = extended(match.players, players), extended(match.private, private)
  for _, entry in ipairs(private) do grow(match, #entry[3]) end
  put(matches, id, match)
  for _, player in ipairs(players) do put(player_matches, player, id) end
  local with = { assignment = match.assignment, match = id, has_private = #private > 0 }
  for _, ticket in ipairs(held) do enter(ticket, ASSIGNED, cause, with) end
end

function steps.assign_match(given)
  local lease, assignment, region, private = unpack(given)
  if lease_state(lease) ~= 'held' then return lease_state(lease) end
  local id = lease[1]
  local match = get(matches, id)
  local joins = match.joins
  if joins and not (running(joins[1]) and get(openings, joins[1]) and get(match_bodies, id)) then
    void_match(id, 'backfill_closed')
    return lease_state(lease)
  end
  local held, players = settle(id, match, match_age)
  if joins then
    seating().fill_seats(id, joins, get(match_bodies, id))
    put(match_bodies, id, false)
    match.traits = false
    set_size(match, RECORD_BYTES)
    seat(joins[1], held, players, private, 'joined')
  else
    match.assignment, match.region, match.revision = assignment, region, 1
    grow(match, #assignment)
    seat(id, held, players, private, 'assigned')
  end
  return 'assigned'
end

function steps.release_match(lease)
  if held_match(lease) then void_match(lease[1], 'released') end
  return lease_state(lease)
end

local function remove_match(id, match)
  remove_record(MATCH, matches, id)
  if not match.assignment then return end
  put(match_bodies, id, false)
  for _, player in ipairs(match.players) do unlink(player_matches, player, id) end
  -- Only a match whose roster has changed can have had seats open.
  if match.revision > 1 then seating().close_seats(id) end
end

local function match_is_due(id, match)
  if not match.lease_end then return remove_match(id, match) end
  -- Players are blamed only if their director was there until the end.
  if runs_out(match) and runs_out(match) <= match.lease_end then return checks().fail_check(id, match) end
  void_match(id, 'lapsed')
end

function steps.get_match(id)
  local match = running(id)
  if not match then return false end
  local record = {
    id, get(match_bodies, id), match.assignment, match.region, match.private, match.traits, match.revision,
    match.finished or false,
  }
  return { record, match.joined or NOTHING }
end

