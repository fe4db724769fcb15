"""An estimator for each learner that toise finds, made when it is first asked for."""

from . import _core, _parts, _schema
from ._estimator import Estimator


def __getattr__(name: str) -> type[Estimator]:
    for entry in _core.plugins("learner"):
        stem = _schema.class_name(entry["name"])
        if name in (stem, stem + "Classifier", stem + "Regressor"):
            plugin = _parts.describe(entry["name"])
            if parent := _schema.variants(plugin).get(name):
                made = _schema.make_class(name, plugin, parent)
                found: type[Estimator] = globals().setdefault(name, made)
                return found
    raise AttributeError(f"toise has no {name!r}: dir(toise) lists its estimators")


def __dir__() -> list[str]:
    # Python cannot run the plugins that are written in Lua.
    compiled = (e for e in _core.plugins("learner") if not (e["path"] or "").endswith(".lua"))
    plugins = (_parts.describe(entry["name"]) for entry in compiled)
    return [name for plugin in plugins for name in _schema.variants(plugin)]
