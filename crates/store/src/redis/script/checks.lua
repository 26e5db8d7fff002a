-- Ready checks.

checks = on_demand(function()
  local function new_check(window, ticket_ids)
    -- Who has yet to accept, by ticket. A ticket that names no players has one with no name.
    local awaited, players = {}, 0
    for _, id in ipairs(ticket_ids) do
      local party = get(tickets, id).players
      awaited[id] = #party > 0 and party or { '' }
      players = players + #awaited[id]
    end
    return { window = window, awaited = awaited, players = players, missing = players }
  end

  function steps.confirm_match(lease, duration)
    local match = held_match(lease)
    if match and match.check and not match.check.deadline then
      match.check.deadline = now + match.check.window
      local with = { match = lease[1] }
      for _, ticket in ipairs(match.tickets) do enter(ticket, CONFIRMING, 'check_started', with) end
    end
    return steps.renew_match(lease, duration)
  end

  -- The check that a ticket is in, with its match.
  local function check_of(ticket)
    local match = ticket.state == CONFIRMING and get(matches, ticket.match)
    return match and match.check, match
  end

  local function is_named(player) return player ~= '' end

  local function shown_check(id, ticket)
    local check, match = check_of(ticket)
    if not check then return false end
    local left = runs_out(match) and math.max(0, check.deadline - now)
    return { left, check.players, check.players - check.missing, those(check.awaited[id], is_named) }
  end

  local function accept(id, ticket, player)
    if ticket.checked and ticket.state == ASSIGNED and ticket.match then return 'repeated' end
    local check, match = check_of(ticket)
    if not check then return false end
    local before = check.awaited[id]
    local after = those(before, function(other) return player and player ~= other end)
    if #after == #before then return 'repeated' end
    check.awaited[id], check.missing = after, check.missing - (#before - #after)

    await_held(ticket.match, match)
    hear_from(id, ticket)
    log_ticket(id, ticket, CONFIRMING, 'accepted', ticket.match)
    if #match.tickets <= max_tickets_told or check.missing == 0 then
      prefetch(tickets, match.tickets)
      for _, other in ipairs(match.tickets) do
        local told = other ~= id and get(tickets, other)
        if told then log_ticket(other, told, CONFIRMING, 'other_accepted', ticket.match) end
      end
    end
    return 'taken'
  end

  -- Accepting does not make leaving free: until the deadline it still spoils the others' match.
  -- After that the game server is overdue, which is not the player's doing.
  local function decline(id, ticket, player)
    if ticket.ending == 'declined' then return 'repeated' end
    local check = check_of(ticket)
    if not check or check.deadline <= now then return false end
    for _, offender in ipairs(player and { player } or ticket.players) do by_player().penalise(offender) end
    pull_into(id, CANCELLED, 'declined', 'other_declined')
    return 'taken'
  end

  -- Takes a player's answer by `step`, unless they are a stranger to the ticket.
  local function take_answer(id, player, step)
    local ticket = get(tickets, id)
    if not (ticket and get(ticket_bodies, id)) then return false end
    local is_stranger = player and #those(ticket.players, function(other) return other == player end) == 0
    local outcome = is_stranger and 'stranger' or step(id, ticket, player) or ticket.checked and 'late' or 'no_check'
    return { outcome, steps.get_ticket(id) }
  end

  function steps.accept_match(id, player) return take_answer(id, player, accept) end
  function steps.decline_match(id, player) return take_answer(id, player, decline) end

  -- Ends the tickets of those who have not accepted, and returns the others.
  local function fail_check(id, match)
    for _, ticket in ipairs(match.tickets) do
      local absent = match.check.awaited[ticket]
      for _, player in ipairs(those(absent, is_named)) do by_player().penalise(player) end
      if #absent > 0 then enter(ticket, EXPIRED, 'no_show') end
    end
    void_match(id, 'other_no_show')
  end

  return { new_check = new_check, shown_check = shown_check, decline = decline, fail_check = fail_check }
end)

