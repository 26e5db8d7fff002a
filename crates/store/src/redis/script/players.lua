-- What is kept by player: their latest ticket and match, and their cooldown.

local by_player = on_demand(function()
  local function penalise(player)
    if #cooldown_steps == 0 then return end
    local cooldown = get(cooldowns, player) or { offences = 0 }
    cooldown.offences = math.min(#cooldown_steps, cooldown.offences + 1)
    cooldown.ends = now + cooldown_steps[cooldown.offences]
    set_deadline(COOLDOWN, player, cooldown, cooldown.ends + offence_age)
    put(cooldowns, player, cooldown)
    meta.cooling = math.max(meta.cooling or 0, cooldown.ends)
  end

  local function cooldown_left(player)
    local cooldown = get(cooldowns, player)
    return cooldown and cooldown.ends > now and cooldown.ends - now
  end

  function steps.get_player(id)
    return { steps.get_ticket(get(player_tickets, id)), steps.get_match(get(player_matches, id)), cooldown_left(id) }
  end

  function steps.forget_player(id)
    local ticket_id, match_id = get(player_tickets, id), get(player_matches, id)
    local ticket, match = ticket_id and get(tickets, ticket_id), match_id and get(matches, match_id)
    if ticket and not is_finished(ticket) then pull_into(ticket_id, CANCELLED, 'cancelled', 'other_left') end
    if match and match.private then
      match.private = those(match.private, function(entry) return entry[2] ~= id end)
      put(matches, match_id, match)
    end
    put(player_tickets, id, false)
    put(player_matches, id, false)
    remove_record(COOLDOWN, cooldowns, id)
  end

  return { penalise = penalise, cooldown_left = cooldown_left }
end)

