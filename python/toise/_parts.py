"""Turns estimators' parameters into toise's parts, and seeds and progress into a call's."""

from __future__ import annotations

import contextlib
import numbers
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from . import _core


def to_option(value: Any, kind: str | None) -> Any:
    """A parameter as toise takes it. A part may be an estimator, a name or an expression."""
    if hasattr(value, "_part"):
        return value._part()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [to_option(item, kind) for item in value]
    if kind and isinstance(value, str) and not value.isidentifier():
        return _core.parse(value if value.startswith(kind + ".") else f"{kind}.{value}")
    return value


def describe(learner: str) -> _core.Plugin:
    """A learner's help, options, flags and slots."""
    plugin = _core.describe("learner", learner)
    # A learner may have no stage of its own, and predict through the stages of others.
    with contextlib.suppress(ValueError):  # It may have required options.
        predicts = _core.abilities(_core.part("learner", learner, None))["predicts"]
        if predicts and not {"predict", "predict_numbers"} & set(plugin["traits"]):
            of_targets = "takes_targets" in plugin["traits"]
            plugin["traits"] += ["predict", "predict_numbers"] if of_targets else ["predict"]
    return plugin


def traits(learner: _core.Part) -> list[str]:
    """The names of a learner's flags and slots."""
    return describe(_core.unpack(learner)[1])["traits"]


def _inner_learners(part: _core.Part) -> list[_core.Part]:
    _, name, options = _core.unpack(part)
    found = []
    for option in describe(name)["options"]:
        if option["kind"] == "learner" and (value := options.get(option["name"])) is not None:
            found += value if isinstance(value, list) else [value]
    return found


def learners_in(part: _core.Part) -> Iterator[_core.Part]:
    """A learner, and all the learners inside it."""
    yield part
    for inner in _inner_learners(part):
        yield from learners_in(inner)


def takes_either(part: _core.Part) -> bool:
    """Whether a learner is supervised, and could be so by targets as well as by labels."""
    supervised = [own for own in map(traits, learners_in(part)) if "needs_labels" in own]
    return bool(supervised) and all("takes_targets" in own for own in supervised)


def to_seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return int(random_state) % 2**64
    return int(check_random_state(random_state).randint(2**31))


def show_progress(task: str, done: int, total: int) -> None:
    """Rewrites one line of standard error."""
    line = f"{task}: {done} of {total}"
    print(f"\r{line:<50}", end="\n" if done == total else "", file=sys.stderr, flush=True)
