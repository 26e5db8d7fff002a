-- Applies due deadlines, then takes each request's steps in order.

local DEADLINES_PER_RUN = 1000

local ON_DEADLINE = {
  [TICKET] = { tickets, ticket_is_due },
  [MATCH] = { matches, remove_match },
  [BACKFILL] = { backfills, steps.delete_backfill },
}

local due = redis.call('ZRANGEBYSCORE', DEADLINES, '-inf', digits(now), 'LIMIT', 0, DEADLINES_PER_RUN)
for _, name in ipairs(due) do
  local records, apply = unpack(ON_DEADLINE[string.sub(name, 1, 1)])
  local id = string.sub(name, 2)
  local record = get(records, id)
  if not record then
    moved_deadlines[name] = false
  elseif record.due and record.due <= now then
    -- Checked again because an earlier deadline may have moved this one.
    apply(id, record)
  end
end
if #due == DEADLINES_PER_RUN then
  -- More may be due, and no step may see them unapplied. The caller comes straight back.
  flush()
  return false
end

local answers = {}
for request = 2, #ARGV do
  local outputs = {}
  for place, step in ipairs(cmsgpack.unpack(ARGV[request])) do
    outputs[place] = steps[step[1]](unpack(step, 2)) or false
  end
  answers[request - 1] = cmsgpack.pack(outputs)
end
flush()
return { wrote and 1 or 0, answers }
