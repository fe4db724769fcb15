-- Writes the files of docs/search.md in the current folder. A query is its document's vector, with
-- noise, and with a style that says nothing of what it asks for.
local toise = require "toise"

local DOCUMENTS, WIDTH, STYLES = 600, 64, 12
local documents, styles = toise.randn(DOCUMENTS, WIDTH, 1), toise.randn(STYLES, WIDTH, 2)
documents:save("documents.npy")

local function write_queries(prefix, first, last, seed)
  local wanted, lines = {}, { "query\tdocument\trelevance" }
  for document = first, last do
    wanted[#wanted + 1] = document
    lines[#lines + 1] = ("%d\t%d\t1"):format(#wanted, document)
  end
  local queries = documents:rows(wanted) + toise.randn(#wanted, STYLES, seed) * styles
    + toise.randn(#wanted, WIDTH, seed + 1)
  queries:save(prefix .. "queries.npy")
  local file <close> = assert(io.open(prefix .. "qrels.tsv", "w"))
  assert(file:write(table.concat(lines, "\n"), "\n"))
end

write_queries("", 1, 400, 3)
write_queries("new_", 401, DOCUMENTS, 5)
