"""Scorecards as scikit-learn estimators. A fitted one prints its rules, and its `agent_` goes to any export."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from kessler_agent.errors import InputError
from kessler_tuner.api.inference import infer_table
from kessler_tuner.exchange.cells import Cells
from kessler_tuner.exchange.description import scorecard_text
from kessler_tuner.exchange.tables import check_size
from kessler_tuner.exchange.words import word_key
from kessler_tuner.tasks.table.examples import MAX_CLASSES, Examples, as_name, read_inputs
from kessler_tuner.tasks.table.learning import learn

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    fix = "In the checkout, run with: uv run --extra sklearn. Elsewhere: pip install scikit-learn"
    raise ImportError(f"The estimators need scikit-learn 1.6 or later. {fix}") from error


class Scorecard(BaseEstimator):  # type: ignore[misc]
    """`max_rules` counts the rules of all classes together. `random_state` draws the sample of a long table."""

    def __init__(self, max_rules: int | None = None, random_state: Any = None) -> None:
        self.max_rules = max_rules
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __str__(self) -> str:
        return scorecard_text(self.agent_) if hasattr(self, "agent_") else repr(self)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """A data frame keeps its words and its names. The columns of an array are x0, x1 and so on."""
        if not isinstance(X, pd.DataFrame):
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan")
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(list(names), axis=1)

    def _target(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return np.asarray(column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True))

    def _learn(self, table: pd.DataFrame, name: object, wanted: NDArray[Any], classes: list[str]) -> None:
        check_consistent_length(table, wanted)
        check_size(*table.shape)
        if self.max_rules is not None and not (isinstance(self.max_rules, int | np.integer) and self.max_rules >= 0):
            raise InputError(f"Give a whole number or None, and not {self.max_rules!r}.", "max_rules")
        target = as_name(name if isinstance(name, str) and name.strip() else "y")
        while word_key(target) in map(word_key, table.columns):
            target += "_predicted"
        cells = Cells(table)
        columns, words = read_inputs(cells, list(map(as_name, table.columns)))
        self.notices_ = cells.notices
        examples = Examples(columns, words, target, wanted.astype(float), classes, np.arange(len(table)) + 1)
        self.agent_ = learn(examples, self.max_rules, check_random_state(self.random_state).randint(2**31 - 1))[-1]
        self.n_rules_ = sum(len(system.rules) for system in self.agent_.systems)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        """A column for each system. They are the last that `infer` adds."""
        check_is_fitted(self)
        inferred = infer_table(self.agent_, self._table(X, reset=False), None, explain=False)
        return inferred.iloc[:, -len(self.agent_.systems) :].to_numpy(float)


class FuzzyRegressor(RegressorMixin, Scorecard):  # type: ignore[misc]
    """Predicts a number: a baseline, plus each rule's points times its strength."""

    def fit(self, X: Any, y: Any) -> "FuzzyRegressor":
        self._learn(self._table(X, reset=True), getattr(y, "name", None), self._target(y), [])
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._scores(X)[:, 0]


class FuzzyClassifier(ClassifierMixin, Scorecard):  # type: ignore[misc]
    """Predicts the class whose scorecard is highest. The scores are log-odds."""

    def fit(self, X: Any, y: Any) -> "FuzzyClassifier":
        table, labels = self._table(X, reset=True), self._target(y)
        check_classification_targets(labels)
        self.classes_, wanted = np.unique(labels, return_inverse=True)
        words = [as_name(word_key(label) if isinstance(label, float) else label) for label in self.classes_]
        if len(words) > MAX_CLASSES or len(set(map(word_key, words)) - {""}) < len(words):
            raise InputError(
                f"Give at most {MAX_CLASSES} classes, none empty and no two that differ only in case.", "y"
            )
        self._learn(table, getattr(y, "name", None), wanted, words)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return np.asarray(softmax(self._scores(X), axis=1))

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
