-- What the servers share about queues: whose turn it is, regions that are out, and notes.

on_demand(function()
  function steps.take_turn(queue, tick)
    local left = (tonumber(redis.call('ZSCORE', TURNS, queue)) or now) - now
    -- More than a tick is left only when the tick was shortened since.
    if left > 0 and left <= tick then return left end
    prepare_to_write()
    redis.call('ZADD', TURNS, digits(now + tick), queue)
    return false
  end

  function steps.report_region(queue, region, out_for)
    local out = get(outages, queue) or { regions = {} }
    local regions = those(out.regions, function(other) return other[1] ~= region and other[2] > now end)
    local taken = out_for == 0 or #regions < max_unavailable_regions
    if taken and out_for > 0 then regions[#regions + 1] = { region, now + out_for } end
    local last = false
    for _, each in ipairs(regions) do last = math.max(last or 0, each[2]) end
    out.regions = regions
    set_deadline(OUTAGES, queue, out, last)
    put(outages, queue, last and out)
    return taken
  end

  function steps.get_regions(queue)
    local out, names = get(outages, queue), {}
    for _, each in ipairs(out and out.regions or NOTHING) do
      if each[2] > now then names[#names + 1] = each[1] end
    end
    return names
  end

  function steps.post_note(name, body, ttl)
    local note = { body = body }
    set_deadline(NOTE, name, note, now + ttl)
    put(notes, name, note)
  end

  function steps.get_note(name)
    local note = get(notes, name)
    return note and note.body
  end
end)

