local toise = require "toise"

-- Calls `check` under each instruction set that this processor has, and then restores the setting.
return function(check)
  local usual = require("toise.core").limits().isa
  for _, isa in ipairs{ "reference", "baseline", "avx2", "avx512" } do
    if pcall(toise.configure, { isa = isa }) then
      check()
    else
      assert(isa:find("^avx") and isa ~= usual, "cannot choose " .. isa)
    end
  end
  toise.configure{ isa = usual }
end
