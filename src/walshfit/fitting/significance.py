"""Test selected terms, with the family-wise error controlled over every term that could have been chosen."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from walshfit.core.bits import Floats, Term
from walshfit.fitting import saddlepoint
from walshfit.fitting.design import Design
from walshfit.fitting.linear_algebra import inverse_and_log_det
from walshfit.fitting.posterior import least_squares
from walshfit.fitting.pursuit import shadows
from walshfit.fitting.results import LEVEL
from walshfit.fitting.sample import EXACT, Indices, Rows, Sample
from walshfit.fitting.space import TermSpace
from walshfit.fitting.sweep import Sweep

_MOST_EXCESS = 1.5
_CHUNK_CELLS = 1 << 18  # the temporaries of one chunk stay in the cache


def selection_tests(
    rows: Rows, sample: Sample, space: TermSpace, terms: Sequence[Term]
) -> dict[Term, Floats]:
    """Each term's (coefficient, adjusted p-value), counting replicates only as far as they are independent.

    Replicates that agree better than different inputs do share part of their error. Then each distinct
    input counts once.
    """
    design = sample.design
    excess = 1.0 if rows.clusters is not None else _excess(sample, terms) if len(rows) > len(sample) else None
    if excess is None:
        return adjusted_tests(design, sample.y, space, terms)
    weights, covariates = rows.weights / rows.weights.max(), design.covariates[:, rows.input_ids]
    design, y = Design(rows.bits, weights, design.groups, covariates), (rows.y - sample.offset) / sample.scale
    return adjusted_tests(design, y, space, terms, excess=excess, clusters=rows.clusters)


def _excess(sample: Sample, terms: Sequence[Term]) -> float | None:
    """What to multiply variances by when replicates count as separate rows, or None if they should not."""
    design, y = sample.design, sample.y
    fit = least_squares(design, estimable(design, terms))
    misfit = float(design.weights @ (y - design.values(fit.prior.terms, fit.coefficients(y))) ** 2)
    freedom = max(sample.freedom - len(terms), 1)
    between, within = misfit / freedom, sample.pure_error / max(sample.replicates, 1)
    if sample.covers_cube or misfit <= EXACT * design.weights.sum() or between <= within:
        return 1.0
    if between > _MOST_EXCESS * within:
        return None
    return between * (freedom + sample.replicates) / (misfit + sample.pure_error)


def adjusted_tests(
    design: Design,
    y: Floats,
    space: TermSpace,
    terms: Sequence[Term],
    *,
    excess: float = 1.0,
    clusters: Indices | None = None,
) -> dict[Term, Floats]:
    """Each estimable term's least-squares (coefficient, adjusted p-value), given the others and the shadows.

    The p-value is the largest of three: the t test, the t test with errors that allow unequal variances
    (HC3), and the resampling test of `saddlepoint`. It is then divided by the term's share of the search.
    Variances are multiplied by `excess`. With `clusters`, errors may also be correlated within each.
    """
    repeats = np.unique(y, return_counts=True)[1]
    terms = _within_entropy(repeats, space, terms)
    model: list[Term] = [*design.base, *estimable(design, [*terms, *shadows(terms, design)])]
    wanted = set(terms)
    tested = np.array([k for k, term in enumerate(model) if term in wanted], np.intp)
    freedom = design.rows - len(model)
    if freedom < 1 or not len(tested):
        return {}
    inverse, _ = inverse_and_log_det(design.gram(model), 0.0)
    coefficients = inverse @ design.dot(model, design.weights * y)
    roots = np.sqrt(design.weights)
    residuals = roots * (y - design.values(model, coefficients))
    squares = max(float(residuals @ residuals), 1e-300)

    norms = np.sqrt(inverse.diagonal()[tested])
    scores = coefficients[tested] / norms  # the square root of what the fit loses without the term
    null_sizes = np.sqrt((squares + scores**2) / design.rows)
    robust = np.zeros(len(tested))
    members = None if clusters is None else np.unique(clusters, return_inverse=True)[1]
    by_cluster = np.zeros((0 if members is None else members.max() + 1, len(tested)), np.float32)
    multipliers, null_residuals = (saddlepoint.empty_histograms(len(tested)) for _ in range(2))
    step = 64 * max(1, _CHUNK_CELLS // (64 * len(model)))
    for start in range(0, design.rows, step):
        space.tick()
        chunk = slice(start, start + step)
        columns = design.columns(model, start, start + step) * roots[chunk]
        influence = inverse @ columns
        leverage = np.einsum("ij,ij->j", influence, columns)
        directions = influence[tested] / norms[:, None]  # each term's own part, of unit length
        without = residuals[chunk] + scores[:, None] * directions
        # A row of high leverage is fitted whatever its error, so its error without the term must count too.
        own = residuals[chunk] / np.maximum(1 - leverage, 1e-6)
        null = leverage * without / np.maximum(1 - leverage + directions**2, 1e-6)
        robust += np.einsum("ij,ij->i", directions**2, np.maximum(own**2, null**2))
        if members is not None:
            np.add.at(by_cluster, members[chunk], (directions * own).T)
        saddlepoint.add_to_histograms(directions * design.rows**0.5, multipliers)
        saddlepoint.add_to_histograms(without / null_sizes[:, None], null_residuals)

    variances = np.maximum(robust, squares / freedom)
    t = np.abs(scores) / np.sqrt(excess * variances)
    costs = space.costs([model[k] for k in tested])
    log_p = np.log(np.maximum(2 * special.stdtr(freedom, -t), 1e-300))
    if count := len(by_cluster):
        # A term that varies mostly between clusters also absorbs part of each cluster's error.
        left = max(
            count - len(tested) * float(np.mean(np.sum(by_cluster**2, axis=0) > 2 * variances)) - 2, 1e-3
        )
        t = np.abs(scores) / np.sqrt(
            np.sum(by_cluster.astype(np.float64) ** 2, axis=0) * (count / left) ** 2 + 1e-300
        )
        log_p = np.maximum(log_p, np.log(np.maximum(2 * special.stdtr(max(left, 1), -t), 1e-300)))
    # Residuals are smaller than errors, by the parameters fitted.
    statistics = np.abs(scores) / null_sizes * np.sqrt((freedom + 1) / excess)
    # An outcome of few values puts about as much probability on the observed statistic as beyond it.
    lattice = np.log(2) if 2 * len(repeats) < len(y) else 0.0
    for k in np.flatnonzero(log_p + costs < 0):
        resampled = saddlepoint.log_two_sided(statistics[k], multipliers[k], null_residuals[k])
        log_p[k] = max(log_p[k], resampled + lattice)
    results = np.c_[coefficients[tested], np.exp(np.minimum(log_p + costs, 0.0))]
    return {model[k]: result for k, result in zip(tested, results, strict=True)}


def _within_entropy(repeats: np.ndarray, space: TermSpace, terms: Sequence[Term]) -> Sequence[Term]:
    """The leading terms that take less to describe than the outcome itself does.

    An outcome of few values on few rows has so few arrangements that some set of terms fits it exactly.
    """
    entropy = special.gammaln(repeats.sum() + 1) - special.gammaln(repeats + 1).sum()
    count = len(terms)
    while count > 1 and space.description_length(terms[:count]) - np.log(LEVEL) > entropy:
        count -= 1
    return terms[:count]


def estimable(design: Design, terms: Sequence[Term]) -> list[Term]:
    """The terms that are no combination of the base terms and of shorter or earlier terms."""
    ordered: list[Term] = [*design.base, *sorted(terms, key=len)]
    sweep = Sweep(design.gram(ordered), np.zeros(len(ordered)), 0.0)
    for column in range(len(ordered)):
        sweep.add(column)
    return [
        term for term, inside in zip(ordered, sweep.inside, strict=True) if inside and term not in design.base
    ]
