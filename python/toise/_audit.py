"""Finds labels that look wrong, near-duplicate rows and outliers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch, check_array, check_consistent_length

from . import _core, _data, _labels, _parts

TYPES = {"score": np.float64, "suggested": np.int32, "duplicate_of": np.int64}


def audit(
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    id: str | Literal[False] | None = None,
    text: str | Sequence[str | int] | None = None,
    dates: str | Sequence[str | int] | None = None,
    day_first: bool | None = None,
    learner: Any = None,
    quick: bool = False,
    random_state: Any = 1,
    verbose: bool = False,
) -> Bunch:
    """Judges each row's label by the other rows.

    Parameters
    ----------
    X : an array, a sparse matrix, or a data frame, which may have text and gaps.
    y : each row's label.
    groups : each row's group. Rows of one group never vouch for each other.
    id : the column of a frame that names its rows and is no feature, or False for none.
    text, dates, day_first : how to read the columns of a frame, as in `fit`.
    learner : an estimator of toise or an expression, whose probabilities are weighed too.
    quick : does without the learners that take most of the time on a table.

    Returns
    -------
    A Bunch of arrays with an item for each row, so that `pandas.DataFrame(found)` is a table:

    label : its label in y.
    suggested : the label to give it.
    score : the probability that the label is wrong.
    suspect : whether it is worth a review.
    duplicate_of : the position of an earlier row that is nearly equal to it, or -1.
    outlier : whether it lies far from all other rows.
    judged : False where there is no evidence either way.
    conflict : whether its near-duplicates have other labels.
    """
    X, outcome = _data.flattened(_data.unmasked(X))[0], _labels.read(y)
    if _data.is_table(X):
        options = {"id": id, "text": text, "dates": dates, "day_first": day_first}
        data = _data.from_table(X, outcome, options)
    else:
        rows = check_array(X, ensure_all_finite="allow-nan", input_name="X", **_data.AS_THEY_CAME)
        data = _data.lend(_data.dense_doubles(rows) if _data.has_gaps(rows) else rows, None)
    check_consistent_length(X, y, groups)
    classes, labels, names = _labels.to_classes(outcome)
    data = _data.supervise(data, labels=labels, names=names, groups=groups)
    part = _core.parse(learner) if isinstance(learner, str) else _parts.to_option(learner, None)
    progress = _parts.show_progress if verbose else None
    arrays = _core.audit(data, _parts.to_seed(random_state), part, quick, progress)
    found = Bunch(label=classes[labels])
    for name, content in arrays.items():
        found[name] = np.frombuffer(content, TYPES.get(name, np.bool_)).copy()
    found.suggested = classes[found.suggested]
    return found
