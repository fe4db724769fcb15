"""Plugins that are written in Lua, which Python cannot run."""

import os

import numpy as np
from tap import FOLDER, command, fails

import toise

for path in FOLDER / "loss/mine.lua", FOLDER / "learner/k.lua":
    path.parent.mkdir()
    path.write_text("return nil")
os.environ["TOISE_PLUGIN_PATH"] = str(FOLDER)


def test_the_error_says_that_the_part_is_written_in_lua():
    with fails(ValueError, "loss.mine is written in Lua", str(FOLDER / "loss/mine.lua")):
        toise.RGML(loss="mine").fit(np.eye(4), [0, 0, 1, 1])
    with fails(ValueError, "learner.k is written in Lua"):
        toise.K()


def test_the_other_estimators_are_still_listed_and_found():
    assert "KNN" in dir(toise) and "K" not in dir(toise)
    assert toise.KNN(k=1).fit(np.eye(4), [0, 0, 1, 1]).predict(np.eye(4)).tolist() == [0, 0, 1, 1]


def test_a_model_says_which_learner_in_lua_it_needs():
    path = FOLDER / "halved.npz"
    script = f"""
        local toise = require "toise"
        local halved = toise.define.learner{{ name = "halved", fit = function() return {{}} end,
          transform = function(_, x) return x / 2 end }}
        halved():fit(toise.eye(4)):save("{path}")"""
    command("run", "-e", script)
    with fails(ValueError, "needs learner.halved, which is written in Lua", "Python cannot"):
        toise.load_model(path)
