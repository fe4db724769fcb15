"""What every estimator does: fit a learner of the C library, and predict with its model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import base, metrics
from sklearn.utils import (
    Bunch,
    ClassifierTags,
    RegressorTags,
    Tags,
    check_array,
    check_consistent_length,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from . import _cells, _columns, _core, _data, _labels, _parts, _sides, _weights
from ._columns import Column
from ._fitted import Fitted
from ._model import Model


class Estimator(Fitted):
    """A learner. It embeds rows, and predicts too if its model ends in a classifier.

    Attributes
    ----------
    classes_ : the labels, sorted, if it was fitted on labels and predicts them.
    report_ : what the learner said of the fit.
    """

    random_state: Any
    verbose: bool

    # What y holds. With "either", the data decide: see _holds_targets.
    _y_holds: Literal["labels", "targets", "either"] = "either"

    # Whether it honours weights with some options.
    _takes_weights = False

    # While fit_transform runs: where the fit writes the embedded training rows.
    _embedded: bytearray | None = None

    def _part(self) -> _core.Part:
        raise NotImplementedError

    def _honours_weights(self) -> bool:
        """Whether it does with the options that it has. If they are not valid, fit will say so."""
        try:
            return _core.abilities(self._part())["takes_weights"]
        except (TypeError, ValueError):
            return True

    def _traits(self) -> set[str]:
        """The flags and slots of the learner and of those inside it, if its options are valid."""
        try:
            learners = list(_parts.learners_in(self._part()))
        except ValueError:
            return set()
        traits = {trait for learner in learners for trait in _parts.traits(learner)}
        can = _core.abilities(learners[0])
        whole = {"takes_missing": can["takes_gaps"], "predict": can["predicts"]}
        return (traits - set(whole)) | {trait for trait, has in whole.items() if has}

    def __sklearn_tags__(self) -> Tags:
        tags, traits = super().__sklearn_tags__(), self._traits()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = "takes_missing" in traits
        tags.target_tags.required = tags.target_tags.required or "needs_labels" in traits
        if self._predicts_classes():
            tags.classifier_tags = ClassifierTags()
        if self._y_holds == "either" and self._predicts():
            self._tag_by_use(tags, traits)
        return tags

    def _tag_by_use(self, tags: Tags, traits: set[str]) -> None:
        """Until it is fitted, a learner that may predict labels is a classifier, so that
        scikit-learn stratifies its folds. Those fall back to plain folds if y has fractions."""
        if not self._predicts_classes():
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        elif "needs_labels" in traits:
            tags.estimator_type = "classifier"
            # This is how a classifier tells scikit-learn's checks that it does not refuse fractions.
            tags.no_validation = "takes_targets" in traits

    # ---- Fitting ----

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        similar: ArrayLike | None = None,
        dissimilar: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
        queries: Any = None,
        qrels: Any = None,
        target: bool | None = None,
        id: str | Literal[False] | None = None,
        time: str | int | Literal[False] | None = None,
        text: str | Sequence[str | int] | None = None,
        dates: str | Sequence[str | int] | None = None,
        day_first: bool | None = None,
    ) -> Self:
        """Learns from the rows of an array, a sparse matrix or a data frame. The rows of an array
        of shape (n, p, q) are matrices.

        Parameters
        ----------
        y : a label or a target for each row.
        sample_weight : a row of weight 2 counts as two rows. Not every learner takes weights.
        groups : a group for each row. The folds inside a learner keep each group whole.
        similar, dissimilar : pairs of row positions, of shape (n, 2), in place of y.
        triplets : the positions of an anchor, a nearer row and a farther one, of shape (n, 3).
        queries, qrels : with these, X holds documents. A row of qrels is the position of a query,
            that of a document, and optionally a grade. It may also be a file's path.
        target : whether y holds targets or labels, if the estimator's name leaves that open. By
            default the data decide.
        id : the column of a frame that names its rows. It is no feature, and the model file keeps
            it for `toise neighbors`. With False, no column of numbers is taken for an id.
        time : the column of a frame that has each row's time. The model is then judged on later
            rows. By default it is a date by which the rows are nearly sorted; False is none.
        text, dates : the columns of a frame to read so, where their types and content do not tell.
        day_first : whether "05/01/2024" is in January. By default each column's dates decide.
        """
        for name in ("_model", "classes_"):
            self.__dict__.pop(name, None)
        learner, traits = self._part(), self._traits()
        options = {"id": id, "time": time, "text": text, "dates": dates, "day_first": day_first}
        if queries is not None or qrels is not None:
            others = y, sample_weight, groups, similar, dissimilar, triplets
            if queries is None or qrels is None or any(other is not None for other in others):
                raise ValueError("queries and qrels go together, without y, weights or pairs")
            data = self._read_sides(X, queries, qrels, "takes_missing" in traits, options)
            self._adopt(self._fit_model(_core.prepare(learner, data), data), None)
            return self
        if "needs_labels" in traits and all(v is None for v in (y, similar, dissimilar, triplets)):
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        # A learner without labels may be handed several targets in a pipeline, and skips them.
        is_unused = y is None or ("needs_labels" not in traits and np.asarray(y).ndim > 1)
        outcome = None if is_unused else _labels.read(y)
        data = self._read_training_rows(X, outcome, "takes_missing" in traits, options)
        rows, _, _ = _core.inspect(data)
        check_consistent_length(np.empty(rows), y, groups)
        targets, classes, labels, names = self._read_y(outcome, target, data, traits)
        learner = _core.prepare(learner, data)
        data = _data.supervise(
            data,
            labels=labels,
            names=names,
            label_type=None if classes is None else _labels.type_name(classes),
            groups=groups,
            targets=targets,
            similar=similar,
            dissimilar=dissimilar,
            triplets=triplets,
            weights=_weights.read(sample_weight, rows),
        )
        model = self._fit_model(learner, data)
        model.was_given_y = y is not None
        if model.summary["classes"] != names:  # A class whose rows weigh nothing is left out.
            classes = _labels.select(model.summary["classes"] or [], None, classes)
        self._adopt(model, classes)
        return self

    if not TYPE_CHECKING:
        fit = _weights.ShownIfHonoured(fit)

    def fit_transform(self, X: Any, y: ArrayLike | None = None, **options: Any) -> Any:
        """Fits, and embeds the training rows. The codes of a frame's large categories and text
        hide each row's own y, so a later step learns from these, and not from transform(X)."""
        if options.get("queries") is not None:
            return self.fit(X, y, **options).transform(X, documents=True)
        if _data.flattened(X)[1] or not _data.is_table(X):
            return self.fit(X, y, **options).transform(X)
        self._embedded = embedded = bytearray()
        try:
            self.fit(X, y, **options)
        finally:
            del self._embedded
        return np.frombuffer(embedded).reshape(-1, self._model.summary["outputs"])

    def _fit_model(self, learner: _core.Part, data: _core.Data) -> Model:
        progress = _parts.show_progress if self.verbose else None
        seed = _parts.to_seed(self.random_state)
        return Model(_core.fit(learner, data, seed, progress, self._embedded))

    def _read_sides(
        self, documents: Any, queries: Any, qrels: Any, allow_nan: bool, options: dict[str, Any]
    ) -> _core.Data:
        """The queries are read last, since theirs are the columns that the estimator takes."""
        tables, own = (documents, queries), _sides.options(documents, queries, options)

        def read() -> list[_core.Data]:
            return [self._read_training_rows(x, None, allow_nan, o) for x, o in zip(tables, own)]

        offered, asked = read()
        if _sides.match_text([offered, asked], own):
            offered, asked = read()
        asked = _sides.match_columns(queries, asked, offered)
        counts = _core.inspect(asked)[0], _core.inspect(offered)[0]
        return _core.retrieval(offered, asked, _data.judgements(qrels, *counts))

    def _read_training_rows(
        self, X: Any, y: Column | None, allow_nan: bool, options: dict[str, Any]
    ) -> _core.Data:
        X, shape = _data.flattened(_data.unmasked(X))
        if not shape and _data.is_table(X):
            validate_data(self, X, skip_check_array=True)
            return _data.from_table(X, y, options)
        for option in "id", "time", "text", "dates":
            if options[option] is not None and options[option] is not False:
                name = options[option]
                raise ValueError(f"{option} names the column {name!r}, but X is not a data frame")
        # toise checks for NaN itself. Only if it finds one does scikit-learn check, for its message.
        rows = validate_data(
            self, X, ensure_all_finite=False, ensure_min_samples=2, **_data.AS_THEY_CAME
        )
        try:
            data = _data.lend(rows, _data.names_of(X), shape)
            if allow_nan or not _core.inspect(data)[1]:
                return data
        except ValueError:
            pass
        finite = "allow-nan" if allow_nan else True
        check_array(rows, accept_sparse=True, ensure_all_finite=finite, input_name="X")
        return _data.lend(_data.dense_doubles(rows), _data.names_of(X), shape)

    def _read_y(
        self, y: Column | None, target: bool | None, data: _core.Data, traits: set[str]
    ) -> tuple[Any, Any, Any, Any]:
        """The targets; or the classes, each row's position among them, and their names."""
        if y is None:
            return None, None, None, None
        if target is None:
            target = self._holds_targets(y, data, traits)
        elif self._y_holds == ("labels" if target else "targets"):
            raise ValueError(f"{type(self).__name__} takes {self._y_holds}, so not target={target}")
        if target:
            return _labels.to_targets(y), None, None, None
        return None, *_labels.to_classes(y)

    def _holds_targets(self, y: Column, data: _core.Data, traits: set[str]) -> bool:
        if self._y_holds != "either":
            return self._y_holds == "targets"
        kind = y.values.dtype.kind
        takes_only_labels = "needs_labels" in traits and "takes_targets" not in traits
        if not takes_only_labels and _labels.has_quantities(y):
            return True
        if y.is_categorical or kind not in "iufm" or takes_only_labels:
            return False
        if _labels.has_fractions(y):
            return True
        if not _parts.takes_either(self._part()) or _cells.count_codes(y):
            return False
        are_targets = _core.are_targets(data, _labels.to_targets(y))
        if are_targets is None:
            raise ValueError(
                "y has many whole numbers, and the rows do not show whether they are amounts or "
                "codes: give fit target=True to predict a number, as AutoRegressor does, or "
                "target=False for classes, as AutoClassifier does"
            )
        return are_targets

    @overload
    def novelty(self, X: Any, *, return_reasons: Literal[False] = False) -> NDArray[np.float64]: ...
    @overload
    def novelty(
        self, X: Any, *, return_reasons: Literal[True]
    ) -> tuple[NDArray[np.float64], Bunch]: ...
    def novelty(self, X: Any, *, return_reasons: bool = False) -> Any:
        """For each row, the share of left-out training rows that are less unusual. Above 0.99, do
        not trust the model's answer.

        With `return_reasons` it also gives a Bunch of two arrays: the `column` of each row that is
        most out of place, and the `cause`: "range", "gap", "category", "text" or "combination".
        """
        rows, count = self._read_rows(X)
        shares = np.empty(count)
        found: list[tuple[str, str]] | None = [] if return_reasons else None
        self._model.ask(lambda model, x, to: _core.novelty(model, x, to, found), rows, shares)
        if found is None:
            return shares
        column, cause = np.array(found, object).T
        return shares, Bunch(column=column, cause=cause)

    # ---- Predicting ----

    def _predicts(self) -> bool:
        if hasattr(self, "_model"):
            return self._model.summary["predicts"]
        return self._y_holds != "either" or "predict" in self._traits()

    def _predicts_classes(self) -> bool:
        if hasattr(self, "_model"):
            return hasattr(self, "classes_")
        return self._y_holds != "targets" and self._predicts()

    def _predicts_numbers(self) -> bool:
        if hasattr(self, "_model"):
            return self._predicts() and not hasattr(self, "classes_")
        return self._y_holds != "labels" and self._predicts()

    @available_if(_predicts)
    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label, in the type that y had, or its number."""
        rows, count = self._read_rows(X)
        if "classes_" not in vars(self):
            numbers = np.empty(count)
            self._model.ask(_core.predict_numbers, rows, numbers)
            return numbers
        positions = np.empty(count, np.int32)
        self._model.ask(_core.predict, rows, positions)
        return self._labels.take(positions)

    @available_if(_predicts_numbers)
    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """A lower and an upper bound for each row, of shape (n, 2), between which its target lies
        with the chance `level`."""
        rows, count = self._read_rows(X)
        bounds = np.empty((count, 2))
        self._model.ask(lambda model, x, to: _core.interval(model, x, to, level), rows, bounds)
        return bounds

    @available_if(_predicts_classes)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability for each row, in the order of classes_."""
        return self._ask_of_classes(_core.probabilities, X)

    @available_if(_predicts_classes)
    def votes(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the vote that decides `predict`, in the order of classes_."""
        return self._ask_of_classes(_core.votes, X)

    def _ask_of_classes(self, query: Callable[..., None], X: Any) -> NDArray[np.float64]:
        rows, count = self._read_rows(X)
        shares = np.empty((count, len(self._labels)))
        self._model.ask(query, rows, shares)
        return shares.take(self._order, axis=1)

    @available_if(_predicts)
    def contributions(self, X: Any) -> NDArray[np.float64]:
        """For each row, how far each column of X moved its prediction, and last the baseline.

        They are Shapley values, and add up to the prediction, or to the predicted class's
        probability.
        """
        rows, count = self._read_rows(X)
        used, given = _core.columns(self._model.handle), self._column_names()
        found = np.empty((count, len(used) + 1))
        self._model.ask(_core.contributions, rows, found)
        if len(used) == len(given):
            return found
        # The model left out some columns, such as ids. They get 0.
        remaining = iter(enumerate(given))
        places = [next(j for j, name in remaining if name == wanted) for wanted in used]
        result = np.zeros((count, len(given) + 1))
        result[:, [*places, -1]] = found
        return result

    def _scores(self) -> bool:
        """After fit(X, y), scikit-learn expects that `score` takes y, if there is such a method."""
        return self._predicts() or (hasattr(self, "_model") and not self._model.was_given_y)

    @available_if(_scores)
    def score(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        measure: str | None = None,
        qrels: Any = None,
        similar: ArrayLike | None = None,
        dissimilar: ArrayLike | None = None,
        triplets: ArrayLike | None = None,
    ) -> float:
        """The accuracy of the labels, or the r2 of the numbers; or how well a search does.

        Parameters
        ----------
        measure : another of toise's measures, such as "auc" or "recall{ k = 10, all = true }".
        qrels : as in `fit`, in place of y. X holds queries for the model's documents. Those with no
            relevant document are left out, with a warning that counts them. The measure is "ndcg"
            by default.
        similar, dissimilar, triplets : as in `fit`, in place of y.
        """
        has_tuples = any(given is not None for given in (similar, dissimilar, triplets))
        if (y is not None) + (qrels is not None) + has_tuples != 1 or (
            y is not None and not self._predicts()
        ):
            raise ValueError(
                "score takes y, if the model predicts; or else qrels, or pairs or triplets"
            )
        if y is not None and measure is None:
            return self._score(X, y, sample_weight)
        data, count = self._read_data(X)
        weights, judged = _weights.read(sample_weight, count), None
        if y is not None:
            data = self._with_outcomes(data, count, y, weights=weights)[0]
        else:
            data = _data.supervise(
                data, similar=similar, dissimilar=dissimilar, triplets=triplets, weights=weights
            )
        if qrels is not None:
            if (documents := self._model.summary["row_count"]) == 0:
                raise ValueError("the model has no documents to search, so qrels cannot score it")
            judged = _data.judgements(qrels, count, documents)
        return _core.score(self._model.handle, data, judged, _parts.to_option(measure, "measure"))

    def _score(self, X: Any, y: ArrayLike, weights: Any) -> float:
        predicted, truth = self.predict(X), _labels.read(y)
        weights = _weights.read(weights, len(predicted))
        if not self._predicts_classes():
            targets = _labels.to_targets(truth)
            return float(metrics.r2_score(targets, predicted, sample_weight=weights))
        check_consistent_length(truth.values, predicted, weights)
        # Labels are compared by name, as scikit-learn's measures take only some types.
        classes = [_cells.name(label) for label in self.classes_]
        names, codes = _cells.to_texts(_columns.column_of(truth.values), classes)
        if set(classes).isdisjoint(names) and truth.values.dtype.kind != predicted.dtype.kind:
            raise ValueError(f"y has labels such as {names[0]!r}, but the model has {classes[0]!r}")
        guesses = np.array(classes, object)[np.searchsorted(self.classes_, predicted)]
        return float(np.average(np.array(names, object)[codes] == guesses, weights=weights))


class Classifier(base.ClassifierMixin, Estimator):
    """A learner that predicts labels."""

    _y_holds = "labels"
    score = vars(Estimator)["score"]  # And not scikit-learn's.


class Regressor(base.RegressorMixin, Estimator):
    """A learner that predicts numbers."""

    _y_holds = "targets"
    score = vars(Estimator)["score"]
