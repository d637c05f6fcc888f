"""What `walshfit probe` found, as JSON values and on one screen."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from walshfit.blackbox.program_flags import Flag, arguments
from walshfit.blackbox.result import Learned
from walshfit.core.bits import Bits
from walshfit.report import text
from walshfit.report.document import json_values

_NEIGHBOURS = 8
_SEARCH_SECONDS = 2.0
_SHOWN_FLAGS = 8
_SHOWN_TERMS = 5
_SHOWN_REASONS = 3


def probe_document(
    result: Learned, command: Sequence[str], flags: Sequence[Flag], notes: Mapping[bytes, str], measure: str
) -> dict[str, Any]:
    polynomial, masks, values = result.polynomial, result.masks, result.values
    failed = np.isnan(values)

    def settings(mask: Bits) -> dict[str, Any]:
        on = [flag.name for flag, chosen in zip(flags, mask, strict=True) if chosen]
        return {"on": on, "arguments": arguments(command, flags, mask)}

    def extreme(sign: int) -> dict[str, Any]:
        best = (sign * polynomial).maximize(time_limit=_SEARCH_SECONDS)
        distances = (masks != best.settings).sum(axis=1)
        tried = distances.min() == 0
        reach = 0 if tried else np.sort(distances)[:_NEIGHBOURS][-1]
        row = np.nanargmax(sign * values)
        return {
            "predicted": {
                "value": sign * best.value,
                **settings(best.settings),
                "proven": best.proven,
                "was_run": tried,
                "resembles_failures": failed[distances <= reach].any(),
            },
            "measured": {"value": values[row], **settings(masks[row])},
        }

    shapley = zip(flags, result.shapley_values(), result.shapley_errors, strict=True)
    terms = polynomial.to_frame().query("degree > 0")
    return json_values(
        {
            "command": command,
            "measure": measure,
            "runs": result.queries,
            "exact": result.stopped == "whole table",
            "r2": result.r2,
            "score": result.score and asdict(result.score),
            "baseline": result.baseline,
            "flags": [{"flag": flag.name, "shapley": s, "std_error": e} for flag, s, e in shapley],
            "constant": polynomial.terms.get((), 0.0),
            "terms": terms[["variables", "coefficient"]].to_dict("records"),
            "lowest": extreme(-1),
            "highest": extreme(1),
            "failures": [
                {"reason": notes.get(mask.tobytes(), "unknown"), **settings(mask)} for mask in masks[failed]
            ],
        }
    )


def probe_summary(found: dict[str, Any]) -> str:
    """The summary of a `probe_document`, 80 columns wide."""
    size = f"{text.count(found['runs'], 'run')} of {text.count(len(found['flags']), 'flag')}"
    lines = [*text.paragraph(f"{size}, measuring {text.short(found['measure'], 60)}"), _score(found)]
    lines += [*_failures(found), "", *_shapley(found), "", *_terms(found), ""]
    return "\n".join([*lines, *_extreme("Lowest", found["lowest"]), *_extreme("Highest", found["highest"])])


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.5g}"


def _score(found: dict[str, Any]) -> str:
    if found["exact"]:
        return "Every setting was run, so the model is exact."
    if score := found["score"]:
        poor = ": a poor fit, raise --budget" * (score["value"] < 0.5)
        return "Held-out R² {value:.3f} (95% interval {low:.3f} to {high:.3f})".format(**score) + poor
    return "No held-out score: the held-out runs were too few, or all gave one value."


def _failures(found: dict[str, Any]) -> list[str]:
    failures = found["failures"]
    if not failures:
        return []
    lines = [
        f"{text.count(len(failures), 'run')} failed; the model leaves them out and guesses their values:"
    ]
    # Reasons that quote a number or a file may all differ. Those are grouped by their kind.
    varied = len({run["reason"] for run in failures}) > _SHOWN_REASONS
    groups = defaultdict(list)
    for run in failures:
        groups[run["reason"].partition(": ")[0] if varied else run["reason"]].append(run)
    for runs in sorted(groups.values(), key=len, reverse=True)[:_SHOWN_REASONS]:
        reasons = Counter(run["reason"] for run in runs)
        like = "like" if len(reasons) > 1 else "×"
        lines.append(f"  {len(runs):,} {like} {text.short(reasons.most_common(1)[0][0], 68)}")
        times_on = Counter(name for run in runs for name in run["on"])
        state = {0: "off", len(runs): "on"}
        shared = [row["flag"] for row in found["flags"] if times_on[row["flag"]] in state]
        if shared and 2 ** len(runs) >= 8 * len(found["flags"]):  # fewer runs have much in common by chance
            lines += text.listing("    All had", [f"{text.short(x)} {state[times_on[x]]}" for x in shared])
    return lines


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    return [line for row in text.term_table(header, rows) for line in row]


def _shapley(found: dict[str, Any]) -> list[str]:
    rows = sorted(found["flags"], key=lambda row: -abs(row["shapley"]))[:_SHOWN_FLAGS]
    style = text.decimals_for(row["shapley"] for row in rows)
    start = found["baseline"]
    end = start + math.fsum(row["shapley"] for row in found["flags"])
    cells = [
        [
            text.printable(row["flag"]),
            f"{row['shapley']:+z{style}}",
            "unknown" if row["std_error"] is None else f"{row['std_error']:{style}}",
        ]
        for row in rows
    ]
    rest = f"; the top {len(rows)}" * (len(rows) < len(found["flags"]))
    title = f"Shares of the change from all off ({_number(start)}) to all on ({_number(end)}){rest}:"
    return [*text.paragraph(title), *_table(["flag", "Shapley value", "std. error"], cells)]


def _terms(found: dict[str, Any]) -> list[str]:
    terms = found["terms"][:_SHOWN_TERMS]
    if not terms:
        return ["No term was found: the model is a constant."]
    style = text.decimals_for(term["coefficient"] for term in terms)
    cells = [
        [text.product(map(text.printable, t["variables"])), f"{t['coefficient']:+{style}}"] for t in terms
    ]
    title = "Largest terms, with a flag as +1 when on and −1 when off (--json lists all):"
    return [title, *_table(["term", "coefficient"], cells)]


def _extreme(label: str, extreme: dict[str, Any]) -> list[str]:
    predicted, shown = extreme["predicted"], extreme["measured"]
    title = f"{label} measured: {_number(shown['value'])}."
    if predicted["resembles_failures"]:
        title += f" The model's {_number(predicted['value'])} is at or near flags that failed."
    elif not predicted["was_run"] and _number(predicted["value"]) != _number(shown["value"]):
        doubt = "not run" if predicted["proven"] else "not run, nor proven the model's best"
        title = f"{label} predicted: {_number(predicted['value'])} ({doubt}). {title}"
        shown = predicted
    on = " ".join(map(text.printable, shown["on"])) or "none"
    which = "Predicted" if shown is predicted else "Measured"
    return [*text.paragraph(title), *text.paragraph(f"  {which} with these on: {on}")]
