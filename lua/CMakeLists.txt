# The Lua module and the toise program.
