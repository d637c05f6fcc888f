"""The sparse Walsh polynomial that every learner returns."""

from __future__ import annotations

import operator
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from walshfit.core import basis, indices, transform
from walshfit.core.bits import Floats, Term, as_bits
from walshfit.core.evaluation import FlatTerms, evaluate, flatten
from walshfit.core.optimization import Optimum, highest
from walshfit.core.printing import formula
from walshfit.core.qubo import Qubo, to_qubo
from walshfit.core.terms import Terms, canonical, checked, product, refuse_too_many, terms_of_masks

Names = tuple[Hashable, ...]


class Polynomial:
    """An immutable sum of terms c·∏ x_i over `n` variables, each −1 ("off") or +1 ("on").

    `terms` maps tuples of 0-based indices to coefficients. `n` defaults to the number of `names`,
    or else to the fewest variables that hold the terms.

    >>> p = Polynomial({(): 0.5, (0, 3): -1.0}, n=5)
    >>> p
    Polynomial(0.5 - x0*x3, n=5)
    >>> p([[1, 0, 0, 1, 0], [1, 0, 0, 0, 0]]).tolist()
    [-0.5, 1.5]
    """

    _terms: dict[Term, float]
    _n: int
    _names: Names | None

    __array_ufunc__ = None  # a NumPy scalar on the left defers to the reflected operators

    def __init__(self, terms: Terms, n: int | None = None, names: Iterable[Hashable] | None = None) -> None:
        terms = checked(terms)
        self._names = None if names is None else _checked_names(names)
        needed = max((term[-1] + 1 for term in terms if term), default=0)
        if n is None:
            n = needed if self._names is None else len(self._names)
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a whole number of variables, not {n!r}.")
        if self._names is not None and len(self._names) != n:
            raise ValueError(f"There are {len(self._names):,} names for {n:,} variables. Give one each.")
        if needed > n:
            raise ValueError(f"A term holds variable {needed - 1}, but n is {n}. Indices start at 0.")
        self._n = operator.index(n)
        self._terms = canonical(terms)

    @classmethod
    def from_truth_table(
        cls, values: ArrayLike, *, names: Iterable[Hashable] | None = None, tolerance: float | None = None
    ) -> Polynomial:
        """The polynomial with these 2^n values, where bit i of the row number is variable i.

        Coefficients no larger than `tolerance` are dropped. By default that is the values' rounding error.
        The values are outcomes, so True and False count as 1 and 0.

        >>> print(Polynomial.from_truth_table([-1, -1, -1, 1, -1, 1, 1, 1]))
        0.5*x0 + 0.5*x1 + 0.5*x2 - 0.5*x0*x1*x2
        """
        table = np.asarray(values, dtype=np.float64)
        if not (finite := np.isfinite(table)).all():
            row = finite.argmin()
            raise ValueError(f"The truth table holds {table.flat[row]} in row {row}. Values must be finite.")
        coefficients = transform.walsh_coefficients(table)
        if tolerance is None:
            tolerance = 2 * np.finfo(np.float64).eps * max(table.max(), -table.min())
        masks = np.flatnonzero(np.abs(coefficients) > tolerance)
        refuse_too_many(len(masks))
        n = len(table).bit_length() - 1
        terms = dict(zip(terms_of_masks(masks, n), coefficients[masks].tolist(), strict=True))
        return cls({}, n, names)._with(terms)

    @classmethod
    def from_monomials(
        cls, monomials: Terms, n: int | None = None, names: Iterable[Hashable] | None = None
    ) -> Polynomial:
        """The polynomial equal to a sum of products of 0/1 variables.

        >>> print(Polynomial.from_monomials({(0, 1): 4}))
        1 + x0 + x1 + x0*x1
        """
        given = cls(monomials, n, names)
        return given._with(basis.from_monomials(given._terms))

    @property
    def terms(self) -> Terms:
        """A read-only map from term to non-zero coefficient, ordered by degree and then by index."""
        return MappingProxyType(self._terms)

    @property
    def n(self) -> int:
        """The number of variables, whether or not a term holds them."""
        return self._n

    @property
    def names(self) -> Names | None:
        return self._names

    @property
    def degree(self) -> int:
        """The most variables in one term; 0 for a constant."""
        return len(next(reversed(self._terms), ()))

    def __call__(self, X: ArrayLike) -> Any:
        """An array of values for (rows, n) inputs, or a float for one point of n inputs.

        If the variables have names, a DataFrame or Series is matched by name and needs only those in use.
        """
        if isinstance(X, pd.Series):
            return float(self(X.to_frame().T)[0])
        flat = self._flat
        if isinstance(X, pd.DataFrame) and self._names is not None:
            bits = as_bits(_columns_named(X, self._labels(flat.variables)))
            return evaluate(flat, bits, np.arange(len(flat.variables)))
        if np.ndim(X) == 1:
            return float(self(np.atleast_2d(X))[0])
        bits = as_bits(X)
        if bits.shape[1] != self._n:
            raise ValueError(
                f"X has {bits.shape[1]:,} columns, but the polynomial has {self._n:,} variables."
            )
        return evaluate(flat, bits, flat.variables)

    def truth_table(self) -> Floats:
        """All 2^n values, where bit i of the row number is variable i."""
        coefficients = np.zeros(transform.table_size(self._n))
        coefficients[transform.term_masks(self._terms)] = self._flat.coefficients
        return transform.truth_table(coefficients)

    def to_monomials(self) -> dict[Term, float]:
        """The coefficients of the same function over products of 0/1 variables."""
        return canonical(basis.to_monomials(self._terms))

    def to_frame(self) -> pd.DataFrame:
        """One row a term, largest first: `term` (indices), `variables` (names), `degree`, `coefficient`."""
        frame = pd.DataFrame(
            {
                "term": pd.Series(list(self._terms), dtype=object),
                "variables": pd.Series([self._labels(term) for term in self._terms], dtype=object),
                "degree": self._flat.degrees,
                "coefficient": self._flat.coefficients,
            }
        )
        return frame.sort_values("coefficient", key=lambda c: -c.abs(), kind="stable", ignore_index=True)

    def influences(self) -> Floats:
        """For each variable, the sum of the squared coefficients of the terms that hold it."""
        flat, influences = self._flat, np.zeros(self._n)
        influences[flat.variables] = np.bincount(flat.members, np.repeat(flat.coefficients**2, flat.degrees))
        return influences

    def weight_by_degree(self) -> Floats:
        """Entry d, from 0 to `degree`, is the sum of the squared coefficients of degree d."""
        return np.bincount(self._flat.degrees, self._flat.coefficients**2, minlength=1).astype(np.float64)

    def shapley_values(self) -> Floats:
        """Each variable's Shapley value. They sum to f(all on) − f(all off)."""
        return indices.shapley_values(self._flat, self._n)

    def banzhaf_values(self) -> Floats:
        """The mean change from turning each variable on, over all settings of the others."""
        return indices.banzhaf_values(self._flat, self._n)

    def interactions(self, index: str = "k-SII", order: int | None = None) -> dict[Term, float]:
        """An attribution index for each set of up to `order` variables, keyed by sorted indices.

        `index` is SV, BV, SII, k-SII, STII, FSII, BII, FBII or Moebius. `order` defaults to 2, or to 1 for
        SV and BV. Where there are over 2^20 such sets, those whose index is zero are left out.

        >>> Polynomial.from_monomials({(): 3, (0, 1): 2}).interactions()
        {(): 3.0, (0,): 0.0, (1,): 0.0, (0, 1): 2.0}
        """
        return indices.interactions(self._flat, self._n, index, order)

    def restrict(self, fixed: Mapping[Any, float]) -> Polynomial:
        """Fix some variables, given by name or index, to on or off. The others keep their indices.

        >>> print(Polynomial({(0, 1): 2, (1,): 1}).restrict({0: False}))
        -x1
        """
        on = self._by_index(fixed)
        terms: dict[Term, float] = defaultdict(float)
        for term, coefficient in self._terms.items():
            off = sum(not on[i] for i in term if i in on)
            terms[tuple(i for i in term if i not in on)] += -coefficient if off % 2 else coefficient
        return self._with(terms)

    def maximize(self, *, fixed: Mapping[Any, float] | None = None, time_limit: float = 10.0) -> Optimum:
        """The settings with the largest value, holding the `fixed` variables as `restrict` does.

        The search for a proof ends after `time_limit` seconds, and the result says whether it found one.

        >>> Polynomial({(0, 1): 2, (1,): 1}).maximize(fixed={0: False})
        Optimum(value=1, on=(), proven optimal)
        """
        return self._optimum(1, fixed, time_limit)

    def minimize(self, *, fixed: Mapping[Any, float] | None = None, time_limit: float = 10.0) -> Optimum:
        """The settings with the smallest value. See `maximize`."""
        return self._optimum(-1, fixed, time_limit)

    def to_qubo(self) -> Qubo:
        """The same function, of degree at most 2, as a quadratic form in 0/1 variables."""
        return to_qubo(self._terms, self._labels(range(self._n)))

    def __add__(self, other: Polynomial | float) -> Polynomial:
        if isinstance(other, Real):
            other = Polynomial({(): float(other)})
        if not isinstance(other, Polynomial):
            return NotImplemented
        sums = {term: self._terms.get(term, 0.0) + value for term, value in other._terms.items()}
        return self._wider(other)._with(self._terms | sums)

    def __mul__(self, other: Polynomial | float) -> Polynomial:
        if isinstance(other, Real):
            return self._with({term: value * float(other) for term, value in self._terms.items()})
        if not isinstance(other, Polynomial):
            return NotImplemented
        return self._wider(other)._with(product(self._terms, other._terms))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Polynomial:
        return self * -1

    def __sub__(self, other: Polynomial | float) -> Polynomial:
        # An unsigned NumPy integer would wrap round if negated as it is.
        return self + (-float(other) if isinstance(other, Real) else -other)

    def __rsub__(self, other: float) -> Polynomial:
        return -self + other

    def __truediv__(self, divisor: float) -> Polynomial:
        if not isinstance(divisor, Real):
            return NotImplemented
        return self._with({term: value / float(divisor) for term, value in self._terms.items()})

    def __pow__(self, exponent: int) -> Polynomial:
        if not isinstance(exponent, Integral) or exponent < 0:
            raise ValueError(f"The exponent must be a whole number from 0 up, not {exponent!r}.")
        result = self._with({(): 1.0})
        for _ in range(exponent):
            result *= self
        return result

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial):
            return NotImplemented
        return (self._n, self._names, self._terms) == (other._n, other._names, other._terms)

    def __hash__(self) -> int:
        return hash((self._n, tuple(self._terms.items())))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._terms, self._n, self._names)

    def __str__(self) -> str:
        return formula(self._terms, self._names)

    def __repr__(self) -> str:
        return f"Polynomial({self}, n={self._n})"

    @cached_property
    def _flat(self) -> FlatTerms:
        return flatten(self._terms)

    def _by_index(self, fixed: Mapping[Any, float]) -> dict[int, bool]:
        index_of = {name: i for i, name in enumerate(self._names or ())}
        on = {}
        for key, value in fixed.items():
            index = index_of.get(key, key)
            if not isinstance(index, Integral) or not 0 <= int(index) < self._n:
                raise ValueError(f"There is no variable {key!r}. Give a name or an index below {self._n}.")
            if value not in (1, 0, -1):
                raise ValueError(f"Variable {key!r} cannot be {value!r}. Fix it to a bool, 0/1 or ±1.")
            on[int(index)] = value == 1
        return on

    def _optimum(self, sign: int, fixed: Mapping[Any, float] | None, time_limit: float) -> Optimum:
        fixed = {} if fixed is None else fixed
        settings, proven = highest((sign * self.restrict(fixed))._terms, self._n, time_limit)
        for index, on in self._by_index(fixed).items():
            settings[index] = on
        return Optimum(settings, self._labels(np.flatnonzero(settings).tolist()), self(settings), proven)

    def _labels(self, variables: Iterable[int]) -> Names:
        return tuple(variables if self._names is None else map(self._names.__getitem__, variables))

    def _with(self, terms: Terms) -> Polynomial:
        """A polynomial in the same variables, from terms that need no checking."""
        result = object.__new__(type(self))
        result._terms, result._n, result._names = canonical(terms), self._n, self._names
        return result

    def _wider(self, other: Polynomial) -> Polynomial:
        """The operand whose variables cover those of both."""
        narrow, wide = sorted((self, other), key=lambda p: (p._n, p._names is not None))
        if narrow._names is not None and narrow._names != wide._names:
            raise ValueError("The polynomials name their variables differently. Give both the same names.")
        return wide


def _checked_names(given: Iterable[Hashable]) -> Names:
    names = tuple(given.tolist() if isinstance(given, np.ndarray) else given)
    if len(set(names)) < len(names):
        raise ValueError(f"The name {Counter(names).most_common(1)[0][0]!r} is repeated. Names must differ.")
    return names


def _columns_named(frame: pd.DataFrame, names: Names) -> pd.DataFrame:
    counts = Counter(frame.columns)
    for name in names:
        if counts[name] != 1:
            raise ValueError(
                f"X has {counts[name] or 'no'} columns named {name!r}, and the polynomial needs one. "
                "To match columns by position, pass an array."
            )
    return frame[list(names)]
