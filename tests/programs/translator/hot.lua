-- A loop that is compiled, and then leaves its trace for a new one.
local sum = 0
for i = 1, 3000000 do
    sum = (sum * 31 + (i > 2000000 and i % 7 or i)) % 1000003
end
print(sum)
