"""What the squared coefficients say: concentration, influence and noise."""

import math
from collections.abc import Iterable
from numbers import Real

import numpy as np

from walshfit import bounds
from walshfit.analysis.spectra import Function, spectrum
from walshfit.core.arguments import whole
from walshfit.core.bits import Floats, Term
from walshfit.core.terms import checked, refuse_too_many

# A tail that equals epsilon but for rounding, such as 0.1² against 0.01, counts as within it.
_SLACK = 1 + 1e-12


def within(name: str, value: float, low: float, high: float = math.inf) -> float:
    if not isinstance(value, Real) or not low <= value <= high:
        span = f"from {low} up" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be a number {span}, not {value!r}.")
    return float(value)


def degree(f: Function) -> int:
    """The most variables in one term."""
    return spectrum(f).degree


def relevant_variables(f: Function) -> tuple[int, ...]:
    """The indices of the variables that can change the value."""
    return tuple(spectrum(f).relevant.tolist())


def weight_by_degree(f: Function) -> Floats:
    """Entry d, from 0 to the degree, is the sum of the squared coefficients of degree d."""
    return spectrum(f).weights.copy()


def tail_weight(f: Function, degree: int) -> float:
    """The weight above `degree`, which is the squared error of the best polynomial of that degree.

    >>> tail_weight([0, 1, 1, 1], 1)
    0.25
    """
    return float(spectrum(f).weights[whole("degree", degree, 0) + 1 :].sum())


def l2_degree(f: Function, epsilon: float) -> int:
    """The least degree whose tail weight is at most `epsilon`."""
    tails = np.cumsum(spectrum(f).weights[:0:-1])
    return int(np.count_nonzero(tails > within("epsilon", epsilon, 0) * _SLACK))


def weight_outside(f: Function, family: Iterable[Iterable[int]]) -> float:
    """The weight of the terms that are not in `family`."""
    found = spectrum(f)
    terms = {term for given in family for term in checked({_hashable(given): 1.0})}
    if beyond := [term for term in terms if term and term[-1] >= found.n]:
        raise ValueError(f"The family holds the term {beyond[0]}, but n is {found.n}. Indices start at 0.")
    return float(np.sum(np.delete(found.coefficients, found.positions(terms)) ** 2))


def concentration_family(f: Function, epsilon: float) -> list[Term]:
    """The fewest terms that leave a weight of at most `epsilon` outside, largest first."""
    found = spectrum(f)
    squares = found.coefficients**2
    count = int(np.count_nonzero(np.cumsum(np.sort(squares)) > within("epsilon", epsilon, 0) * _SLACK))
    refuse_too_many(count)
    return found.terms(found.largest(count))


def influences(f: Function) -> Floats:
    """For each variable, the weight of its terms. For Boolean f, the chance that flipping it changes f."""
    return spectrum(f).influences()


def total_influence(f: Function) -> float:
    """The sum of the influences: Σ |S|·f̂(S)²."""
    weights = spectrum(f).weights
    return float(np.arange(len(weights)) @ weights)


def markov_tail(f: Function, degree: int) -> float:
    """Markov's bound on the tail weight: the total influence over `degree` + 1."""
    return bounds.markov_tail(total_influence(f), degree)


def markov_degree(f: Function, epsilon: float) -> int:
    """The least degree at which the total influence alone guarantees a tail of `epsilon`; at most n."""
    found = spectrum(f)
    influence = total_influence(found)
    if influence > within("epsilon", epsilon, 0) * found.n:
        return found.n
    return max(0, math.ceil(influence / (epsilon * _SLACK)) - 1) if influence else 0


def noise_stability(f: Function, rho: float) -> float:
    """E[f(x)·f(y)], where each y_i has correlation `rho` with x_i."""
    return float(np.polynomial.polynomial.polyval(within("rho", rho, -1, 1), spectrum(f).weights))


def noise_sensitivity(f: Function, flip: float) -> float:
    """E[(f(x) − f(y))²]/4, where y flips each bit with chance `flip`. For Boolean f, the chance of a change.

    >>> noise_sensitivity([0, 1], 0.25)
    0.25
    """
    weights = spectrum(f).weights
    rho = 1 - 2 * within("flip", flip, 0, 1)
    # (1 − ρ^k)/2 as a geometric sum, which does not cancel when flips are rare.
    return float(flip * np.cumsum(rho ** np.arange(len(weights) - 1)) @ weights[1:])


def spectral_sample(
    f: Function, size: int, *, random_state: int | np.random.Generator | None = 0
) -> list[Term]:
    """Independent terms, each drawn with a chance proportional to its squared coefficient."""
    found = spectrum(f)
    refuse_too_many(whole("size", size, 0))
    squares = found.coefficients**2
    if not len(squares):
        raise ValueError("The function is zero everywhere, so it has no term to draw.")
    rng = np.random.default_rng(random_state)
    return found.terms(rng.choice(len(squares), size, p=squares / squares.sum()))


def _hashable(term: Iterable[int]) -> Term:
    return tuple(term) if isinstance(term, Iterable) else term
