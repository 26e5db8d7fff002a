-- Applies due deadlines, then takes each request's steps in order.

local DEADLINES_PER_RUN = 1000

local function step_of(kind)
  for place = #parts, 1, -1 do
    if steps[kind] then break end
    parts[place]()
  end
  return steps[kind]
end

local due = redis.call('ZRANGEBYSCORE', DEADLINES, '-inf', digits(now), 'LIMIT', 0, DEADLINES_PER_RUN)
-- Each kind's table, and what its deadline does. With nothing to do, it removes the record.
local on_deadline = #due > 0 and {
  [TICKET] = { tickets, ticket_is_due },
  [MATCH] = { matches, match_is_due },
  [BACKFILL] = { backfills, function(id) step_of('delete_backfill')(id) end },
  [OPENING] = { openings, function(id) seating().close_seats(id) end },
  [COOLDOWN] = { cooldowns }, [OUTAGES] = { outages }, [NOTE] = { notes },
}
if #due > 1 then
  local ids = {}
  for _, name in ipairs(due) do
    if string.sub(name, 1, 1) == TICKET then ids[#ids + 1] = string.sub(name, 2) end
  end
  prefetch(tickets, ids)
end
for _, name in ipairs(due) do
  local kind, id = string.sub(name, 1, 1), string.sub(name, 2)
  local records, apply = unpack(on_deadline[kind] or NOTHING)
  local record = records and get(records, id)
  if not records then
    -- A later version's, during an upgrade. It is put off, so that it cannot crowd out ours.
    moved_deadlines[name] = now + 1000000
  elseif not record then
    moved_deadlines[name] = false
  elseif record.due and record.due <= now then
    -- Checked again because an earlier deadline may have moved this one.
    if apply then apply(id, record) else remove_record(kind, records, id) end
  end
end
if #due == DEADLINES_PER_RUN then
  -- More may be due, and no step may see them unapplied. The caller comes straight back.
  flush()
  return false
end

-- What a step adds by copying an assignment to tickets that only the store can count.
local function copied(kind, first, second)
  if kind == 'acknowledge_backfill' then
    local backfill = get(backfills, first)
    return backfill and #backfill.joined * #second or 0
  end
  local match = kind == 'assign_match' and held_match(first[1])
  if not match then return 0 end
  local joined = match.joins and running(match.joins[1])
  return #match.tickets * #(joined and joined.assignment or first[2])
end

-- Takes a step if there is room for it. The list is empty if there is not.
function steps.within(step, bytes, ceiling)
  if not has_room(bytes + copied(unpack(step)), ceiling) then return {} end
  return { step_of(step[1])(unpack(step, 2)) or false }
end

local BRINGS_DATA = { create_ticket = true, create_backfill = true, open_seats = true, post_note = true }
local PROMISES_NOTHING = {
  get_ticket = true, get_player = true, get_match = true, get_backfill = true, count_tickets = true,
  get_searching = true, scan_searching = true, scan_backfills = true, read_log = true, tidy = true, take_turn = true,
  get_held_match = true, get_opening = true, scan_openings = true, get_regions = true, get_note = true,
  heartbeat = true, measure = true,
}

-- Fetches together the records that a request's steps will each ask for.
local reading_ahead = on_demand(function()
  local function add(list, name) list[#list + 1] = name end
  local function add_versions(ids, versions)
    for _, version in ipairs(versions) do add(ids, version[1]) end
  end
  local function add_match(ids, lease)
    local match = get(matches, lease[1])
    extended(ids, match and match.tickets or NOTHING)
  end
  local tickets_of = {
    get_ticket = add, cancel_ticket = add,
    claim_tickets = function(ids, claim) add_versions(ids, claim[2]) end,
    claim_match = function(ids, new) add_versions(ids, new[3]) end,
    assign_match = function(ids, given) add_match(ids, given[1]) end,
    assign_tickets = function(ids, groups)
      for _, group in ipairs(groups) do extended(ids, group[1]) end
    end,
  }
  return function(kind, request)
    local gather, ids = tickets_of[kind], {}
    if not gather then return end
    for _, step in ipairs(request) do gather(ids, (step[1] == 'within' and step[2] or step)[2]) end
    prefetch(tickets, ids)
    if kind == 'get_ticket' then prefetch(ticket_bodies, ids) end
  end
end)

-- All the steps of a request are of one kind.
local function answer(request)
  local first = request[1]
  local kind = first[1] == 'within' and first[2][1] or first[1]
  if is_full and BRINGS_DATA[kind] then return false end
  -- Even a repeat that changes nothing writes, so that waiting for replicas covers the original.
  if not PROMISES_NOTHING[kind] then save_meta() end
  if #request > 1 then reading_ahead()(kind, request) end
  local outputs, take = {}, step_of(first[1])
  for place, step in ipairs(request) do outputs[place] = take(unpack(step, 2)) or false end
  return outputs
end

local answers = {}
for place = 2, #ARGV do answers[place - 1] = cmsgpack.pack(answer(cmsgpack.unpack(ARGV[place]))) end
flush()
return { wrote and 1 or 0, answers }
