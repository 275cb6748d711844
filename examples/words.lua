-- A second or two of work for `make demo`: make up a text, count its words, and rank them.
math.randomseed(1)

local function make_text(word_count)
    local syllables = {"a", "ka", "lo", "mi", "nu", "re", "si", "to"}
    local words = {}
    for i = 1, word_count do
        local word = ""
        for _ = 1, math.random(6) do
            word = word .. syllables[math.random(#syllables)]
        end
        words[i] = word
    end
    return table.concat(words, " ")
end

local counts, ranking = {}, {}
for word in make_text(1500000):gmatch("%a+") do
    if not counts[word] then
        ranking[#ranking + 1] = word
    end
    counts[word] = (counts[word] or 0) + 1
end
table.sort(ranking, function(a, b) return counts[a] > counts[b] end)
print(("%d different words; the commonest is '%s'"):format(#ranking, ranking[1]))
