"""An estimator for each learner that toise finds, made when it is first asked for."""

from . import _core, _parts, _schema
from ._estimator import Estimator


def _plugins() -> list[str]:
    return [entry["name"] for entry in _core.plugins("learner")]


def __getattr__(name: str) -> type[Estimator]:
    for learner in _plugins():
        if name.startswith(_schema.class_name(learner)):
            plugin = _parts.describe(learner)
            if parent := _schema.variants(plugin).get(name):
                made = _schema.make_class(name, plugin, parent)
                found: type[Estimator] = globals().setdefault(name, made)
                return found
    raise AttributeError(f"toise has no {name!r}: dir(toise) lists its estimators")


def __dir__() -> list[str]:
    plugins = (_parts.describe(learner) for learner in _plugins())
    return [name for plugin in plugins for name in _schema.variants(plugin)]
