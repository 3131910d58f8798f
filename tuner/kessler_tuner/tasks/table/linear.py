"""The linear model that grown rules are set beside: least squares, or logistic regression for a class."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from kessler_spaces.growth.terms import Floats
from kessler_tuner.tasks.table.examples import Examples


def linear_answers(known: Examples, asked: Examples) -> Floats:
    """For each row that is asked, a number or the place of a class. It has scikit-learn's usual penalty."""
    inputs, new_inputs = features(known, known), features(asked, known)
    penalised = np.arange(inputs.shape[1]) > 0
    if not known.classes:
        return np.asarray(new_inputs @ np.linalg.solve(inputs.T @ inputs + np.diag(penalised), inputs.T @ known.wanted))
    wanted = known.wanted[:, None] == np.arange(len(known.classes))

    def loss_and_slope(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(inputs.shape[1], -1)
        logs, shrunk = log_softmax(inputs @ weights, axis=1), weights * penalised[:, None]
        return 0.5 * (shrunk**2).sum() - logs[wanted].sum(), (inputs.T @ (np.exp(logs) - wanted) + shrunk).ravel()

    start = np.zeros(inputs.shape[1] * len(known.classes))
    found = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return np.asarray((new_inputs @ found.x.reshape(inputs.shape[1], -1)).argmax(axis=1), float)


def features(examples: Examples, known: Examples) -> Floats:
    """A column of ones, one for each word, and each number in standard deviations from its mean."""
    columns = [np.ones(len(examples.wanted))]
    for name, values in examples.columns.items():
        usual = known.columns[name][~np.isnan(known.columns[name])]
        if name in examples.words:
            columns += [(values == code).astype(float) for code in np.unique(usual)]
        elif len(usual) and usual.std():
            columns.append(np.nan_to_num((values - usual.mean()) / usual.std()))
    return np.column_stack(columns)
