"""The GPU's runner against the CPU's. Without a card, Triton's interpreter runs the same kernels."""

import os
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import walshfit as wf
from walshfit.search import backend, engine, gpu
from walshfit.search.centred import top_interactions
from walshfit.search.packing import pack_columns
from walshfit.search.simd import usable_paths

torch = pytest.importorskip("torch")
HAS_CARD = torch.cuda.is_available()
if not HAS_CARD:
    os.environ["TRITON_INTERPRET"] = "1"  # Triton reads it on import
pytest.importorskip("triton")

from walshfit.search import gpu_card, gpu_runner  # noqa: E402

CUDA = backend.Backend("cuda")
OUTCOMES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "cauchy": lambda rng, rows: rng.standard_cauchy(rows) ** 3,
    "outlier": lambda rng, rows: rng.normal(size=rows) + 1e11 * (np.arange(rows) == 5),
    "signs": lambda rng, rows: rng.choice([-1.0, 1.0], rows),
    "two values": lambda rng, rows: (rng.random(rows) < 0.3) - np.pi / 10,
    "zero": lambda rng, rows: np.zeros(rows),
}


@pytest.fixture(autouse=True)
def launches(monkeypatch):
    """Send every job to the card, and list each launch's margin, block and hits (None if they overflowed)."""
    monkeypatch.setattr(backend, "_CARD_WORK", 0)
    monkeypatch.setattr(gpu_runner, "_FASTEST_GROWTH", 4)  # or these few stems would be one launch
    monkeypatch.setattr(engine, "binned_work", lambda rows, n: np.inf)
    if not HAS_CARD:
        monkeypatch.setattr(gpu, "require_cuda", lambda: None)
        monkeypatch.setattr(gpu_card, "DEVICE", "cpu")
        monkeypatch.setattr(gpu_card, "free_bytes", lambda: 2**30)
    seen, sift = [], gpu_card.Card._sift

    def recorded(card, kernel, stems, firsts, block, *own):
        hits = sift(card, kernel, stems, firsts, block, *own)
        seen.append((card.levels.margin, block, None if hits is None else len(hits)))
        return hits

    monkeypatch.setattr(gpu_card.Card, "_sift", recorded)
    yield seen
    assert seen


def same_as_cpu(bits, y, **options):
    terms, means = engine.top_terms(bits, y, backend=CUDA, **options)
    wanted_terms, wanted_means = engine.top_terms(bits, y, **options)
    assert terms == wanted_terms
    assert means.tobytes() == wanted_means.tobytes()
    return terms


def data(rows, n, outcome="normal"):
    rng = np.random.default_rng([rows, n])
    return rng.random((rows, n)) < 0.5, OUTCOMES[outcome](rng, rows)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_pairs_of_any_outcome(outcome, launches):
    assert len(same_as_cpu(*data(200, 131, outcome), degrees=[1, 2], top=20)) == 20
    assert sum(hits for *_, hits in launches) < 131 * 130 / 2 / 8


def test_higher_degrees_in_groups_match_brute_force():
    (bits, y), groups = data(70, 13), np.array([0, 0, 0, 1, 2, 2, 3, 4, 4, 4, 5, 6, 6])
    terms = [t for d in (1, 3, 4) for t in combinations(range(13), d) if len(set(groups[list(t)])) == d]
    terms.sort(key=lambda term: -abs(y @ (2 * bits[:, term] - 1).prod(axis=1)))
    assert same_as_cpu(bits, y, degrees=[1, 3, 4], top=10_000, groups=groups) == terms


def test_terms_closer_than_the_margin_are_ranked_exactly():
    """Every size rounds to the same weight, so the card alone cannot order terms with equal counts."""
    bits, signs = data(16, 60, "signs")
    same_as_cpu(bits, signs * (1 + 1e-5 * np.random.default_rng(0).normal(size=16)), degrees=[2], top=12)


def test_several_bands_of_stems(monkeypatch):
    monkeypatch.setattr(gpu_card, "_BAND", 2)
    same_as_cpu(*data(60, 41), degrees=[3], top=3000)


def test_hits_that_overflow_the_buffer_are_found_again(monkeypatch, launches):
    monkeypatch.setattr(gpu_card, "CAPACITY", 48)
    bits, y = data(100, 40)
    bits[:, 22:] = (y > 0)[:, None] ^ (np.random.default_rng(0).random((100, 18)) < 0.05)
    same_as_cpu(bits, np.abs(y), degrees=[2], top=4)
    assert None in [hits for *_, hits in launches]


@pytest.mark.parametrize("memory", [2**30, 30_000])
def test_a_flood_of_ties_stays_on_the_card(memory, monkeypatch, launches):
    """On an orthogonal design, most terms are zero up to rounding, and the earliest fill the list."""
    monkeypatch.setattr(gpu_card, "CAPACITY", 128)
    monkeypatch.setattr(gpu_card, "free_bytes", lambda: memory)
    cube = np.array(list(product([0, 1], repeat=7)))
    bits = (cube @ cube[1:].T % 2).astype(bool)
    y = np.where(bits[:, [3, 50, 90]], 1, -1) @ np.array([np.pi, np.e, 0.1])
    same_as_cpu(bits[:, 63:], y, degrees=[2], top=100)
    assert launches[0][0] > 0
    assert launches[-1][0] == 0
    assert len(launches[0][1]) == 64
    assert (len(launches[-1][1]) < 64) == (memory < 2**30)  # exact sums take more memory a column
    assert sum(hits or 0 for *_, hits in launches) < 64 * 63 / 2 / 3


def test_columns_that_outgrow_the_card_come_in_blocks(monkeypatch, launches):
    monkeypatch.setattr(gpu_card, "free_bytes", lambda: 8_000)
    same_as_cpu(*data(60, 60), degrees=[1, 2], top=200)
    assert len({block for _, block, _ in launches}) > 1


@pytest.mark.parametrize(
    ("degree", "n", "capacity", "outlier"),
    [(2, 140, 2**20, 0), (3, 20, 2**20, 0), (3, 20, 2**20, 2**20 - 999), (3, 9, 6, 0)],
)
def test_centred_score(degree, n, capacity, outlier, monkeypatch, launches):
    monkeypatch.setattr(gpu_card, "CAPACITY", capacity)
    rng = np.random.default_rng(degree)
    bits, y = rng.random((200, n)) < rng.uniform(0.1, 0.8, n), rng.exponential(size=200) - 1
    bits[:, 4] = True
    if outlier:  # on a row of rare bits, where a centred product is at its largest
        bits[0], y[0] = bits.mean(axis=0) < 0.5, outlier
    options = {"groups": np.arange(n) // 2, "degree": degree, "top": 12, "fewest": 2, "threads": 1}
    options |= {"columns": pack_columns(bits), "residual": y, "path": usable_paths()[0]}
    (terms, sizes), wanted = top_interactions(**options, backend=CUDA), top_interactions(**options)
    assert sizes.all()
    assert terms.tolist() == wanted[0].tolist()
    assert sizes.tolist() == wanted[1].tolist()
    assert sum(hits or 0 for *_, hits in launches) < 600


def test_the_cpu_finishes_a_scan_that_the_card_began_and_the_reverse(tmp_path, monkeypatch):
    monkeypatch.setattr(backend, "CHECKPOINT_SECONDS", 0.0)
    monkeypatch.setattr(gpu_runner, "_FIRST_WORK", 1.0)
    monkeypatch.setattr("walshfit.search.tiles._SMALLEST_WORK", 1.0)
    (bits, y), save = data(100, 100), backend.Checkpoint.save

    def save_and_stop(checkpoint, job, position, best):
        save(checkpoint, job, position, best)
        if position > 1:
            raise KeyboardInterrupt

    for first, second in [("cuda", "cpu"), ("cpu", "cuda")]:
        options = {"top": 30, "checkpoint": tmp_path / first}
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(backend.Checkpoint, "save", save_and_stop)
            wf.scan(bits, y, device=first, **options)
        found = wf.scan(bits, y, device=second, **options)
        pd.testing.assert_frame_equal(found, wf.scan(bits, y, top=30), check_exact=True)


def test_a_fit_finds_the_same_model():
    bits, noise = data(80, 20)
    y = np.where(bits[:, 3] ^ bits[:, 17], 1, -1) + 0.1 * noise
    found, wanted = (wf.WalshRegressor(degree=2, device=device).fit(bits, y) for device in ("cuda", "cpu"))
    assert found.score(bits, y) > 0.9
    assert found.predict(bits).tolist() == wanted.predict(bits).tolist()


def test_a_wrong_sum_from_the_card_is_an_error(monkeypatch):
    expand = gpu_card.Card._expand
    monkeypatch.setattr(gpu_card.Card, "_expand", lambda *arguments: expand(*arguments) // 2)
    with pytest.raises(RuntimeError, match="wrong sum"):
        wf.scan(*data(100, 30), device="cuda")
