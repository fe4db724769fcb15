"""Metric learning as scikit-learn estimators: a distance learned from labelled data."""

from typing import TYPE_CHECKING

from . import _core, learners
from ._audit import audit as audit
from ._core import ToiseWarning as ToiseWarning
from ._learner import Learner as Learner
from ._learner import load_model as load_model

__version__ = _core.version


def configure(*, threads: int | None = None, memory: int | str | None = None) -> None:
    """Limits toise's threads, or its memory to some bytes or a size such as "8G"."""
    for name, limit in {"threads": threads, "memory": memory}.items():
        if limit is not None:
            _core.configure(name, str(limit))


if TYPE_CHECKING:
    from .learners import *  # noqa: F403
else:
    __getattr__ = learners.__getattr__

    def __dir__() -> list[str]:
        own = ["Learner", "ToiseWarning", "audit", "configure", "load_model"]
        return own + dir(learners)
