"""Makes an estimator class of a learner's option schema, so that a new plugin needs no Python."""

from __future__ import annotations

import inspect
import keyword
from typing import Any

from . import _core, _parts
from ._estimator import Classifier, Estimator, Regressor

# Other words of up to four letters are taken for acronyms: rgml is RGML.
SPELLINGS = {word.lower(): word for word in ["Auto", "Chi2", "KMeans", "One", "Out", "Tune"]}

COMMON = {
    "random_state": (1, "int, RandomState or None", "The seed"),
    "verbose": (False, "bool", "Shows progress on standard error"),
}


def class_name(learner: str) -> str:
    words = learner.split("_")
    return "".join(SPELLINGS.get(w, w.upper() if len(w) <= 4 else w.capitalize()) for w in words)


def parameter_name(option: _core.Option) -> str:
    name = option["name"]
    return name + "_" if keyword.iskeyword(name) or name in COMMON else name


def variants(plugin: _core.Plugin) -> dict[str, type[Estimator]]:
    """The classes of a learner by name, and the base of each."""
    name, traits = class_name(plugin["name"]), plugin["traits"]
    found: dict[str, type[Estimator]] = {name: Estimator}
    if "predict" in traits and "needs_labels" in traits:
        found[name + "Classifier"] = Classifier
    if "predict_numbers" in traits and "takes_targets" in traits:
        found[name + "Regressor"] = Regressor
    return found


def docstring(plugin: _core.Plugin) -> str:
    entries = {parameter_name(o): (o["default"], o["takes"], o["help"]) for o in plugin["options"]}
    lines = [plugin["help"] + ".", "", "Parameters", "----------"]
    for name, (default, takes, text) in (entries | COMMON).items():
        lines += [f"{name} : {takes}, default={default!r}", f"    {text}."]
    return "\n".join(lines)


def _with_parameter(method: Any, name: str) -> property:
    """For an option that has a method's name, as `calibrate` has. The attribute gives the method,
    and get_params the option."""
    return property(method.__get__, lambda self, value: vars(self).update({name: value}))


def make_class(name: str, plugin: _core.Plugin, parent: type[Estimator]) -> type[Estimator]:
    options = {parameter_name(option): option for option in plugin["options"]}
    defaults = {key: option["default"] for key, option in options.items()}
    defaults |= {key: entry[0] for key, entry in COMMON.items()}
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for key, default in defaults.items():
        parameters.append(inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default))
    signature = inspect.Signature(parameters)
    shared = [key for key in options if inspect.isfunction(getattr(parent, key, None))]

    def __init__(self: Estimator, **given: Any) -> None:
        if unknown := sorted(given.keys() - defaults.keys()):
            raise TypeError(f"{name}() got an unexpected keyword argument {unknown[0]!r}")
        self.__dict__.update(defaults | given)

    def value_of(self: Estimator, key: str) -> Any:
        return vars(self).get(key, defaults[key]) if key in shared else getattr(self, key)

    def get_params(self: Estimator, deep: bool = True) -> dict[str, Any]:
        found = dict(parent.get_params(self, deep))
        return found | {key: value_of(self, key) for key in shared if key in found}

    def _part(self: Estimator) -> _core.Part:
        given = {
            o["name"]: _parts.to_option(value_of(self, k), o["kind"]) for k, o in options.items()
        }
        return _core.part("learner", plugin["name"], given)

    vars(__init__)["__signature__"] = signature
    # As attributes of the class, the defaults also serve a pickle from before an option existed.
    members = defaults | {"__init__": __init__, "_part": _part, "__doc__": docstring(plugin)}
    members |= {key: _with_parameter(getattr(parent, key), key) for key in shared}
    members["get_params"] = get_params
    members["_takes_weights"] = "takes_weights" in plugin["traits"]
    return type(name, (parent,), members | {"__module__": "toise.learners"})
