"""RGML in vectorised NumPy, as the baseline for its speed, and what the peers share.

Every learner takes (x, y) and returns a function that embeds rows.
"""

from pathlib import Path

import numpy as np

DATA = Path(__file__).resolve().parent.parent / "data"

LOSSES = {  # (t, dimension) -> rho(t), rho'(t)
    "gaussian": lambda t, p: (t, np.ones_like(t)),
    "tyler": lambda t, p: (p * np.log(t), p / t),
    "student": lambda t, p: ((3 + p) * np.log1p(t / 3), (3 + p) / (3 + t)),
}


def load(name):
    cells = np.loadtxt(DATA / f"{name}.csv", delimiter=",", skiprows=1, dtype=str)
    return cells[:, :-1].astype(float), np.unique(cells[:, -1], return_inverse=True)[1]


def spectral(a, f):
    w, v = np.linalg.eigh(a)
    return (v * f(w)[..., None, :]) @ v.mT


def linear(components):
    return lambda rows: rows @ components


def scale(x, y, spread=1):
    mean, sd = x.mean(0), x.std(0)
    return lambda rows: (rows - mean) / (spread * np.where(sd > 0, sd, np.inf))


def class_differences(x, y, pairs, rng):
    """Classes x pairs x p differences, padded to one length, and each one's weight in its class."""
    classes, out = y.max() + 1, []
    for c in range(classes):
        rows = x[y == c]
        if pairs == "all":
            i, j = np.triu_indices(len(rows), 1)
        else:
            i, j = rng.integers(len(rows), size=(2, 2 * pairs // classes))
        d = rows[i] - rows[j]
        out.append(d[d.any(1)][: None if pairs == "all" else pairs // classes])
    longest = max(map(len, out))
    weights = np.array([np.arange(longest) < len(d) for d in out]) / np.array(
        [[len(d)] for d in out]
    )
    return np.array([np.resize(d, (longest, x.shape[1])) for d in out]), weights


def lbfgs(evaluate, factors, scaling, tolerance, memory=8):
    """Points are factors (A = F F^T) and tangents live in F's frame, so transport is the identity."""
    cost, gradient = evaluate(factors)
    history = []
    for _ in range(1000):
        if np.linalg.norm(gradient) <= tolerance:
            break
        d, alphas = gradient.copy(), []
        for s, g in reversed(history):
            alphas.append((s * d).sum() / (s * g).sum())
            d -= alphas[-1] * g
        d *= scaling
        if history:
            s, g = history[-1]
            d *= (s * g).sum() / (g * scaling * g).sum()
        for (s, g), alpha in zip(history, reversed(alphas)):
            d += s * (alpha - (g * d).sum() / (s * g).sum())
        step = min(1.0, 2 / np.abs(d).max())
        while True:
            trial = factors @ spectral(-step * d / 2, np.exp)
            new_cost, new_gradient = evaluate(trial)
            if (
                new_cost <= cost - 1e-4 * step * (gradient * d).sum() + 1e-14 * abs(cost)
                or step < 1e-12
            ):
                break
            step /= 2
        if (-step * d * (new_gradient - gradient)).sum() > 0:
            history = (history + [(-step * d, new_gradient - gradient)])[-memory:]
        factors, cost, gradient = trial, new_cost, new_gradient
    return factors


def rgml(x, y, loss="tyler", lam=0.05, pairs="all", shrinkage=0.0, tolerance=1e-8, rng=None):
    varying = np.ptp(x, axis=0) > 0
    s, weights = class_differences(x[:, varying], y, pairs, rng)
    sizes, p, rho, unit = np.bincount(y), s.shape[2], LOSSES[loss], loss == "tyler"
    share, eye = sizes / len(y), np.eye(p)
    delta = p / (p + sizes) if shrinkage == "auto" else np.full(len(sizes), shrinkage)
    d3, floor = delta[:, None, None], 1e-8 * (delta > 0)
    scatter = (s * weights[..., None]).mT @ s
    target = np.diag(np.tensordot(share, scatter, 1))
    scatter = (1 - d3) * scatter + d3 * np.diag(target)
    pooled = np.tensordot(share, scatter, 1)
    start = np.linalg.cholesky(np.concatenate([[pooled], scatter + 1e-6 * pooled]))
    if unit:
        start /= np.exp(np.linalg.slogdet(start)[1] / p)[:, None, None]

    def evaluate(factors):
        inverse = np.linalg.inv(factors)
        z = s @ inverse[1:].mT
        prior = (inverse[1:] * target) @ inverse[1:].mT
        trace = np.trace(prior, axis1=1, axis2=2)
        value, slope = rho((z * z).sum(2) + (floor * trace)[:, None], p)
        prior_value, prior_slope = rho(trace, p)
        fit = (
            (1 - delta) * (weights * value).sum(1)
            + delta * prior_value
            + 2 * np.linalg.slogdet(factors[1:])[1]
        )
        prior_weight = delta * prior_slope + (1 - delta) * floor * (weights * slope).sum(1)
        pull = (1 - d3) * ((z * (weights * slope)[..., None]).mT @ z) + prior_weight[
            :, None, None
        ] * prior
        u, singular, vt = np.linalg.svd(inverse[0] @ factors[1:])
        logs = 2 * np.log(singular)
        centre = -2 * lam * np.tensordot(share, (u * logs[:, None]) @ u.mT, 1)
        blocks = share[:, None, None] * (eye - pull + 2 * lam * (vt.mT * logs[:, None]) @ vt)
        gradient = np.concatenate([[centre], blocks])
        if unit:
            gradient -= np.trace(gradient, axis1=1, axis2=2)[:, None, None] / p * eye
        return share @ (fit + lam * (logs**2).sum(1)), gradient

    scaling = 1 / np.concatenate([[2 * lam], share * (1 + 2 * lam)])[:, None, None]
    components = np.linalg.inv(lbfgs(evaluate, start, scaling, tolerance)[0]).T
    return lambda rows: rows[:, varying] @ components


def class_points(x, y):
    return np.eye(y.max() + 1)[y]
