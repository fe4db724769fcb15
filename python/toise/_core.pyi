"""The C module, from python/binding."""

from collections.abc import Callable
from typing import Any, NewType, TypedDict

import numpy as np
from numpy.typing import NDArray

Data = NewType("Data", object)
Part = NewType("Part", object)
Model = NewType("Model", object)
Doubles = NDArray[np.float64]
Texts = tuple[list[str], NDArray[np.int32]]
Progress = Callable[[str, int, int], None] | None

class Option(TypedDict):
    name: str
    help: str
    takes: str
    kind: str | None
    words: str | None
    types: int
    whole: bool
    default: Any

class Plugin(TypedDict):
    name: str
    help: str
    traits: list[str]
    options: list[Option]

class Summary(TypedDict):
    inputs: int
    outputs: int
    predicts: bool
    holds_rows: bool
    features: list[str] | None
    classes: list[str] | None
    schema: dict[str, Any] | None
    report: dict[str, Any]

class ToiseWarning(UserWarning): ...

version: str

def configure(name: str, text: str, /) -> None: ...
def plugins(kind: str, /) -> list[dict[str, str]]: ...
def describe(kind: str, name: str, /) -> Plugin: ...
def part(kind: str, name: str, options: object, /) -> Part: ...
def parse(expression: str, /) -> Part: ...
def unpack(part: Part, /) -> tuple[str, str, dict[str, Any]]: ...
def rows(
    values: NDArray[np.floating[Any]],
    names: list[str] | None,
    row_starts: NDArray[np.int64] | None = None,
    indices: NDArray[np.int32] | None = None,
    columns: int = 0,
    /,
) -> Data: ...
def table(
    rows: int,
    columns: list[Doubles | Texts],
    names: list[str] | None,
    options: dict[str, Any],
    outcome: Doubles | None,
    model: Model = ...,
    /,
) -> Data: ...
def supervise(
    data: Data,
    labels: NDArray[np.int32] | None,
    classes: list[str] | None,
    label_type: str | None,
    groups: NDArray[np.int32] | None,
    group_names: list[str] | None,
    targets: Doubles | None,
    similar: NDArray[np.int64] | None,
    dissimilar: NDArray[np.int64] | None,
    triplets: NDArray[np.int64] | None,
    /,
) -> Data: ...
def inspect(data: Data, /) -> tuple[int, bool, dict[str, Any] | None]: ...
def are_targets(data: Data, values: Doubles, /) -> bool | None: ...
def audit(
    data: Data, seed: int, learner: Part | None, quick: bool, progress: Progress, /
) -> dict[str, bytes]: ...
def fit(learner: Part, data: Data, seed: int, progress: Progress, /) -> Model: ...
def summary(model: Model, /) -> Summary: ...
def transform(model: Model, rows: Doubles | Data, result: Doubles, /) -> None: ...
def transform_data(model: Model, rows: Data, result: Doubles, /) -> None: ...
def probabilities(model: Model, rows: Doubles | Data, result: Doubles, /) -> None: ...
def predict(model: Model, rows: Doubles | Data, result: NDArray[np.int32], /) -> None: ...
def predict_numbers(model: Model, rows: Doubles | Data, result: Doubles, /) -> None: ...
def neighbors(
    model: Model, rows: Doubles | Data, distances: Doubles, found: NDArray[np.int64], /
) -> None: ...
def distance(
    model: Model, rows: Doubles | Data, result: Doubles, others: Doubles | Data, /
) -> None: ...
def components(model: Model, /) -> tuple[Doubles, Doubles, bool]: ...
def metric(model: Model, /) -> Doubles: ...
def importances(model: Model, /) -> dict[str, float]: ...
def save(model: Model, path: bytes, /) -> None: ...
def load(path: bytes, /) -> Model: ...
def to_bytes(model: Model, /) -> bytes: ...
def from_bytes(content: bytes, /) -> Model: ...
