-- A standard normal number from math.random, by the method of Box and Muller.
return function()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end
