"""What the user says of columns: covariates, categories and the reference."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from walshfit.core.arguments import is_integer
from walshfit.tables import levels
from walshfit.tables.cells import Name
from walshfit.tables.recognition import with_reference
from walshfit.tables.sequences import spell
from walshfit.tables.variable import Variable

Columns: TypeAlias = Iterable[Name] | Name | None
Reference: TypeAlias = str | Mapping[Any, Any] | None


def find_columns(option: str, chosen: Columns, names: Sequence[Name]) -> list[int]:
    """Positions. An integer that is a column's name means that column, as it does in pandas."""
    if chosen is None:
        return []
    place: dict[Any, int] = {name: position for position, name in enumerate(names)}
    positions = []
    for item in [chosen] if isinstance(chosen, str) or not isinstance(chosen, Iterable) else chosen:
        is_index = is_integer(item)
        if (is_index or isinstance(item, str)) and item in place:
            positions.append(place[item])
        elif is_index and 0 <= int(item) < len(names):
            positions.append(int(item))
        else:
            raise ValueError(
                f"{option} names {item!r}, but X has no such column. "
                f"Give a column's name, or a position from 0 to {len(names) - 1}."
            )
    return positions


def reference_by_column(reference: Reference, names: Sequence[Name]) -> dict[int, str]:
    """The levels that a mapping gives. Nothing for a sequence, which has yet to find its column."""
    if reference is None or isinstance(reference, str):
        return {}
    if not isinstance(reference, Mapping):
        raise ValueError(f"reference is {reference!r}. Give a sequence as text, or a dict of column: level.")
    positions = find_columns("reference", list(reference), names)
    return dict(zip(positions, map(levels.label, reference.values()), strict=True))


def apply_reference(variables: list[Variable], reference: Reference, names: Sequence[Name]) -> list[Variable]:
    given = reference_by_column(reference, names)
    if isinstance(reference, str):
        sequence = spell(reference.strip())
        given = {
            v.column: sequence
            for v in variables
            if v.length == len(sequence) and v.fill.isdigit() == sequence.isdigit()
        }
        if not given:
            return _one_letter_a_column(variables, sequence)
    several = len({v.column for v in variables if v.site and v.column in given}) > 1

    def referred(variable: Variable) -> Variable:
        if variable.column not in given:
            return variable
        if not variable.site:
            return with_reference(variable, given[variable.column])
        name, sequence = names[variable.column], spell(given[variable.column], variable.length)
        if len(sequence) != variable.length:
            raise ValueError(
                f"The reference has {len(sequence)} sites, but the sequences in {name!r} have "
                f"{variable.length}. Give the whole wild type."
            )
        letter = sequence[variable.site - 1]
        variable = with_reference(variable, letter, must_occur=False)
        return _as_mutation(variable, letter, variable.site, f"{name}:" * several)

    return [referred(variable) for variable in variables]


def _one_letter_a_column(variables: list[Variable], sequence: str) -> list[Variable]:
    sites = [
        place
        for place, v in enumerate(variables)
        if v.is_input and not v.site and all(len(level) <= 1 for level in v.levels)
    ]
    if len(sites) != len(sequence):
        sites = [place for place in sites if variables[place].fill.isdigit() == sequence.isdigit()]
    if len(sites) != len(sequence) or not sites:
        lengths = sorted({v.length for v in variables if v.site})
        found = f"sequences of {lengths[0]} sites" if lengths else f"{len(sites)} columns of single letters"
        raise ValueError(
            f"The reference has {len(sequence)} sites, but the table has {found}. "
            "Give the whole wild type, or a level for each column by name."
        )
    # Columns such as site39 and site41 carry their own numbering.
    named = [re.findall(r"\d+", name) if isinstance(name := variables[i].name, str) else [] for i in sites]
    numbers = [int(found[0]) for found in named if len(found) == 1]
    if len(set(numbers)) < len(sites) or 0 in numbers:
        numbers = list(range(1, len(sites) + 1))
    result = list(variables)
    for place, letter, number in zip(sites, sequence, numbers, strict=True):
        result[place] = _as_mutation(with_reference(variables[place], letter), letter, number)
    return result


def _as_mutation(variable: Variable, letter: str, site: int, prefix: str = "") -> Variable:
    return variable if letter.isdigit() else replace(variable, mutation=f"{prefix}{letter}{site}")
