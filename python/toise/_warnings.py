"""Gives toise's warnings at the line of the user's call."""

from __future__ import annotations

import inspect
import warnings

from . import _core

# scikit-learn's mixins and wrappers stand between the user and toise's own methods.
OWN_PACKAGES = ("toise", "sklearn")


def warn(message: str) -> None:
    """Issues a ToiseWarning. The C module calls this too."""
    frame, level = inspect.currentframe(), 1
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in OWN_PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, _core.ToiseWarning, stacklevel=level)
