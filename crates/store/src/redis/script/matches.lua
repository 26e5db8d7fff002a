-- Native matches, held under a lease until they are assigned.

local function keep_match(id, match, duration)
  set_deadline(MATCH, id, match, now + duration)
  put(matches, id, match)
end

local function lease_state(lease)
  local match = get(matches, lease[1])
  if not match or match.token ~= lease[2] then return 'ended' end
  return match.assignment and 'assigned' or 'held'
end

-- Forgets a match, and releases the tickets that it still holds.
function remove_match(id)
  local match = get(matches, id)
  if not match then return end
  set_deadline(MATCH, id, match, false)
  put(matches, id, false)
  put(match_bodies, id, false)
  for _, player in ipairs(match.players) do unlink(player_matches, player, id) end
  for _, ticket in ipairs(match.tickets) do
    local held = get(tickets, ticket)
    if held and held.match == id then enter(ticket, SEARCHING) end
  end
end

function steps.claim_match(new)
  local lease, duration, versions, body = unpack(new)
  if not can_claim(versions) then return false end
  local id, match = lease[1], { token = lease[2], tickets = {}, players = {} }
  for place, version in ipairs(versions) do
    match.tickets[place] = version[1]
    for _, player in ipairs(get(tickets, version[1]).players) do match.players[#match.players + 1] = player end
    enter(version[1], PROPOSED, { match = id })
  end
  put(match_bodies, id, body)
  keep_match(id, match, duration)
  return true
end

function steps.renew_match(lease, duration)
  local state = lease_state(lease)
  if state == 'held' then keep_match(lease[1], get(matches, lease[1]), duration) end
  return state
end

function steps.assign_match(lease, assignment, region)
  if lease_state(lease) == 'held' then
    local id = lease[1]
    local match = get(matches, id)
    for _, player in ipairs(match.players) do put(player_matches, player, id) end
    for _, ticket in ipairs(match.tickets) do enter(ticket, ASSIGNED, { assignment = assignment, match = id }) end
    match.assignment, match.region, match.tickets = assignment, region, {}
    keep_match(id, match, match_age)
  end
  return lease_state(lease)
end

function steps.release_match(lease)
  if lease_state(lease) == 'held' then remove_match(lease[1]) end
  return lease_state(lease)
end

function steps.get_match(id)
  local match = id and get(matches, id)
  if not (match and match.assignment and get(match_bodies, id)) then return false end
  return { id, get(match_bodies, id), match.assignment, match.region }
end

function steps.take_turn(queue, tick)
  local left = (tonumber(redis.call('ZSCORE', TURNS, queue)) or now) - now
  -- More than a tick is left only when the tick was shortened since.
  if left > 0 and left <= tick then return left end
  prepare_to_write()
  redis.call('ZADD', TURNS, digits(now + tick), queue)
  return false
end

