-- What changes in a running native match: its open seats and its roster.
-- A seat is its index, its role and its holder.

local seating = on_demand(function()
  local INDEX, HOLDER = 1, 3

  -- A queue's openings lie side by side in a sorted set, under these names.
  local function listing(queue, id) return queue .. '\0' .. id end

  local function seat_name(index) return index[1] .. ' ' .. index[2] end

  local function save_opening(id, opening)
    opening.generation = next_sequence()
    save_meta()
    put(openings, id, opening)
  end

  -- False when the roster has changed since `revision`. The new one has the joiners in it.
  local function replace_roster(id, match, revision, roster)
    if match.revision ~= revision then return false end
    local replaced = #get(match_bodies, id)
    for _, joiners in ipairs(match.joined or NOTHING) do replaced = replaced + #joiners[1] end
    grow(match, #roster - replaced)
    match.revision, match.joined = revision + 1, false
    put(matches, id, match)
    put(match_bodies, id, roster)
    return true
  end

  function steps.open_seats(new)
    local id, revision, roster, queue, body, players, seats, lifetime = unpack(new)
    local match = running(id)
    if not match or match.finished or not replace_roster(id, match, revision, roster) then return false end

    local opening, known = get(openings, id) or { queue = queue, created = now, seats = {} }, {}
    for _, seat in ipairs(opening.seats) do known[seat_name(seat[INDEX])] = true end
    for _, seat in ipairs(seats) do
      local name = seat_name(seat[INDEX])
      if not known[name] then opening.seats[#opening.seats + 1] = { seat[INDEX], seat[2], false } end
      known[name] = true
    end
    if #opening.seats == 0 then return true end
    opening.body, opening.players = body, players
    set_size(opening, RECORD_BYTES + #body)
    set_deadline(OPENING, id, opening, now + lifetime)
    moved_listings[listing(opening.queue, id)] = 0
    save_opening(id, opening)
    return true
  end

  local function close_seats(id)
    local closed = remove_record(OPENING, openings, id)
    if not closed then return end
    moved_listings[listing(closed.queue, id)] = false
    for _, seat in ipairs(closed.seats) do
      if seat[HOLDER] then void_match(seat[HOLDER], 'backfill_closed') end
    end
  end

  steps.close_seats = close_seats

  -- A claim's part in an opening. False, with nothing changed, unless each of its players gets a
  -- free seat and is new to the match.
  local function take_seats(holder, joins, versions)
    local id, generation, seats = unpack(joins)
    local opening = get(openings, id)
    if not opening or opening.generation ~= generation then return false end
    local wanted, newcomers, joiners = {}, {}, 0
    for _, seat in ipairs(seats) do wanted[seat_name(seat[INDEX])], newcomers[seat[2]] = true, true end
    for _, version in ipairs(versions) do joiners = joiners + math.max(1, #get(tickets, version[1]).players) end
    for _, player in ipairs(opening.players) do
      if newcomers[player] then return false end
    end
    local found = those(opening.seats, function(seat) return not seat[HOLDER] and wanted[seat_name(seat[INDEX])] end)
    if #found ~= #seats or joiners == 0 or joiners > #seats then return false end

    for _, seat in ipairs(found) do seat[HOLDER] = holder end
    save_opening(id, opening)
    return true
  end

  local function free_seats(holder, joins)
    local opening = get(openings, joins[1])
    if not opening then return end
    for _, seat in ipairs(opening.seats) do
      if seat[HOLDER] == holder then seat[HOLDER] = false end
    end
    save_opening(joins[1], opening)
  end

  -- Adds a claim's players to the roster, and closes the seats that they take.
  local function fill_seats(holder, joins, body)
    local id, _, seats = unpack(joins)
    local match, opening, indexes = get(matches, id), get(openings, id), {}
    for place, seat in ipairs(seats) do
      indexes[place] = seat[INDEX]
      opening.players[#opening.players + 1] = seat[2]
    end
    match.revision, match.joined = match.revision + 1, extended(match.joined, { { body, indexes } })
    grow(match, #body)
    opening.seats = those(opening.seats, function(seat) return seat[HOLDER] ~= holder end)
    save_opening(id, opening)
    if #opening.seats == 0 then close_seats(id) end
  end

  function steps.get_opening(id)
    local opening = get(openings, id)
    return opening
      and { id, opening.generation, opening.created, opening.due, opening.body, opening.players, opening.seats }
  end

  function steps.scan_openings(queue, from)
    flush()
    local first = listing(queue, '')
    local after, before = '(' .. (from or first), '(' .. queue .. '\1'
    local names = redis.call('ZRANGEBYLEX', LISTINGS, after, before, 'LIMIT', 0, NAMES_PER_SCAN)
    local found = {}
    for _, name in ipairs(names) do
      local opening = steps.get_opening(string.sub(name, #first + 1))
      if opening then found[#found + 1] = opening else moved_listings[name] = false end
    end
    return { found, names[NAMES_PER_SCAN] or false }
  end

  function steps.erase_from_match(id, revision, roster, player)
    local match, opening = running(id), get(openings, id)
    if not (match and replace_roster(id, match, revision, roster)) then return false end
    local function is_other(name) return name ~= player end
    match.private = those(match.private, function(entry) return is_other(entry[2]) end)
    match.players = those(match.players, is_other)
    unlink(player_matches, player, id)
    if opening then
      opening.players = those(opening.players, is_other)
      save_opening(id, opening)
    end
    return true
  end

  function steps.finish_match(id)
    local match = running(id)
    if not match then return false end
    match.finished = true
    put(matches, id, match)
    close_seats(id)
    return steps.get_match(id)
  end

  return { take_seats = take_seats, free_seats = free_seats, fill_seats = fill_seats, close_seats = close_seats }
end)

