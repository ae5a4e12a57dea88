-- Runs commands if the log's head and some hash fields are as expected.
-- ARGV: the head; the number of conditions, then each as key, field and value
-- ("" for absent, otherwise "=" and the value); then each command, after its length.
local head = redis.call('HGET', KEYS[1], 'head') or ''
if head ~= ARGV[1] then
  return {'moved', head}
end

local at = 3
for _ = 1, tonumber(ARGV[2]) do
  local value = redis.call('HGET', ARGV[at], ARGV[at + 1])
  if (value and '=' .. value or '') ~= ARGV[at + 2] then
    return {'conflict'}
  end
  at = at + 3
end

while at <= #ARGV do
  local length = tonumber(ARGV[at])
  redis.call(unpack(ARGV, at + 1, at + length))
  at = at + length + 1
end
return {'done'}
