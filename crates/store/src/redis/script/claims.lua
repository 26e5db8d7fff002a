-- Open Match's claims, which have a holder and a timeout but no record of their own.

local function can_claim(versions)
  local seen = {}
  for _, version in ipairs(versions) do
    local id = version[1]
    if seen[id] or not is_searching(id, version[2]) then return false end
    seen[id] = true
  end
  return true
end

function steps.claim_tickets(claim)
  local holder, versions, backfill = unpack(claim)
  if not can_claim(versions) then return false end
  local edited = {}
  if backfill then
    if not backfilling().join_backfill(backfill, versions) then return false end
    for _, edit in ipairs(backfill[4]) do edited[edit[1]] = edit[2] end
  end
  for _, version in ipairs(versions) do
    local id = version[1]
    enter(id, PROPOSED, 'claimed', { holder = holder, backfill = backfill and backfill[1], edit = edited[id] })
  end
  return { now }
end

function steps.assign_tickets(groups, all_or_none)
  local present, gone = {}, {}
  for _, group in ipairs(groups) do
    local with = { assignment = group[2] }
    for _, id in ipairs(group[1]) do
      local ticket = get(tickets, id)
      if ticket and not has_ended(ticket) then present[#present + 1] = { id, with } else gone[#gone + 1] = id end
    end
  end
  if #gone == 0 or not all_or_none then
    for _, each in ipairs(present) do pull_into(each[1], ASSIGNED, 'assigned', 'other_left', each[2]) end
  end
  return gone
end

function steps.release_ticket(id, only)
  local ticket = get(tickets, id)
  if ticket and ticket.holder and (not only or only == ticket.holder) then enter(id, SEARCHING, 'released') end
end

function steps.release_all(from, claimed_by)
  local rest = scan(tickets, from, function(id, ticket)
    if ticket.holder and ticket.since <= claimed_by then enter(id, SEARCHING, 'released') end
  end)
  return { false, rest }
end

