-- Lets `require "toise"` work where package.path has ?.lua but not ?/init.lua.
return (require "toise.init")
