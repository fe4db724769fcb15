std = "lua54"
max_line_length = 100
exclude_files = { "build*/**" }
-- One learner and its six distances stand on a line each.
files["tests/data/golden.lua"] = { max_line_length = false }
-- These only declare the functions that are written in C.
files["lua/types"] = { unused_args = false, ignore = { "241" } }
