-- Open Match's backfills.

local backfilling = on_demand(function()
  local function renew_backfill(id, backfill)
    set_deadline(BACKFILL, id, backfill, now + backfill_lifetime)
    put(backfills, id, backfill)
  end

  local function weigh(backfill) set_size(backfill, RECORD_BYTES + #backfill.body[1] + #backfill.body[2]) end

  local function rewrite_backfill(id, backfill, body)
    backfill.generation, backfill.body = backfill.generation + 1, body
    weigh(backfill)
    put(backfills, id, backfill)
    log_backfill(id)
  end

  -- Empties a backfill's list, and gives the tickets that still wait on it.
  local function take_waiting(id, backfill)
    local waiting = {}
    for _, joined in ipairs(backfill.joined) do
      local ticket = get(tickets, joined)
      if ticket and ticket.backfill == id then waiting[#waiting + 1] = joined end
    end
    backfill.joined = {}
    return waiting
  end

  local function release_waiting(id, backfill)
    for _, ticket in ipairs(take_waiting(id, backfill)) do enter(ticket, SEARCHING, 'backfill_closed') end
  end

  function steps.get_backfill(id)
    local backfill = get(backfills, id)
    return backfill and { id, backfill.sequence, backfill.generation, backfill.created, backfill.body }
  end

  function steps.create_backfill(id, body)
    local backfill = { sequence = next_sequence(), generation = 1, created = now, joined = {}, body = body }
    weigh(backfill)
    renew_backfill(id, backfill)
    log_backfill(id)
    return steps.get_backfill(id)
  end

  -- A claim's part in its backfill. False, with nothing changed, when that has moved on.
  local function join_backfill(claim, versions)
    local id, seen, body = unpack(claim)
    if seen then
      local stored = get(backfills, id)
      if not stored or stored.generation ~= seen then return false end
      rewrite_backfill(id, stored, { body[1], stored.body[2] })
    else
      steps.create_backfill(id, body)
    end
    local backfill = get(backfills, id)
    -- The newcomers are still searching here, so one that joined before is not listed twice.
    local joined = take_waiting(id, backfill)
    for _, version in ipairs(versions) do joined[#joined + 1] = version[1] end
    backfill.joined = joined
    return true
  end

  function steps.update_backfill(id, body)
    local backfill = get(backfills, id)
    if not backfill then return false end
    release_waiting(id, backfill)
    rewrite_backfill(id, backfill, body)
    return steps.get_backfill(id)
  end

  function steps.delete_backfill(id)
    local backfill = get(backfills, id)
    if not backfill then return end
    release_waiting(id, backfill)
    remove_record(BACKFILL, backfills, id)
    log_backfill(id)
  end

  function steps.acknowledge_backfill(id, assignment)
    local backfill = get(backfills, id)
    if not backfill then return false end
    renew_backfill(id, backfill)
    local BODY = 7
    local assigned = {}
    for place, ticket in ipairs(take_waiting(id, backfill)) do
      local edit = get(edits, ticket)
      enter(ticket, ASSIGNED, 'assigned', { assignment = assignment })
      assigned[place] = steps.get_ticket(ticket)
      if edit then assigned[place][BODY] = edit end
    end
    return { steps.get_backfill(id), assigned }
  end

  function steps.scan_backfills(from)
    local found = {}
    local rest = scan(backfills, from, function(id) found[#found + 1] = steps.get_backfill(id) end)
    return { found, rest }
  end

  return { join_backfill = join_backfill }
end)

