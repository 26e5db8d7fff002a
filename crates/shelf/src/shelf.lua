-- The shelf's steps that take more than one command. Each answers 1, or 0 if it did nothing.

local steps = {}

-- Absence is false, as Redis has it.
local function optional(present, bytes)
  return present == '1' and bytes
end

function steps.swap_entry(had, old, has, new, name, stamp)
  if redis.call('HGET', KEYS[1], name) ~= optional(had, old) then return 0 end
  if has == '1' then
    redis.call('HSET', KEYS[1], name, new)
  else
    redis.call('HDEL', KEYS[1], name)
  end
  redis.call('SET', KEYS[2], stamp)
  return 1
end

function steps.swap_note(had, old, has, new, life)
  if redis.call('GET', KEYS[1]) ~= optional(had, old) then return 0 end
  if has == '1' and life == '0' then
    redis.call('SET', KEYS[1], new)
  elseif has == '1' then
    redis.call('SET', KEYS[1], new, 'PX', life)
  else
    redis.call('DEL', KEYS[1])
  end
  return 1
end

function steps.add_piece(piece, life)
  redis.call('RPUSH', KEYS[1], piece)
  redis.call('PEXPIRE', KEYS[1], life)
  return 1
end

function steps.finish_blob(pieces, life)
  if redis.call('LLEN', KEYS[1]) ~= tonumber(pieces) then return 0 end
  redis.call('RENAME', KEYS[1], KEYS[2])
  if life == '0' then
    redis.call('PERSIST', KEYS[2])
  else
    redis.call('PEXPIRE', KEYS[2], life)
  end
  return 1
end

return steps[ARGV[1]](unpack(ARGV, 2))
