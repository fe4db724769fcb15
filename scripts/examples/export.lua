-- toise run export.lua MODEL: saves a linear model as L.npy and b.npy, for x L + b.
local toise = require "toise"

local L, b = toise.load_model(arg[1]):components()
L:save("L.npy")
b:save("b.npy")
