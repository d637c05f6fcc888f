"""Check the scan on a CUDA card against the CPU's, and time it against a blocked bf16 product with top-k.

    python benchmarks/gpu.py

It exits with status 1 if any result differs from the CPU's. Each time is the best of --repeats, with compiled
code warm. "whole call" starts from a bool array in the host's memory. "on the card" leaves out the packing of
the scan, and the upload of the product.
"""

import argparse
import sys
import time
from functools import partial
from math import comb
from unittest.mock import patch

import numpy as np

from walshfit import scan
from walshfit.search import backend, gpu
from walshfit.search.centred import top_interactions
from walshfit.search.engine import thread_count
from walshfit.search.packing import pack_columns
from walshfit.search.simd import usable_paths

try:
    gpu.require_cuda()
except ValueError as error:
    sys.exit(str(error))

import torch
import triton

from walshfit.search import gpu_card, gpu_runner

TOP, BLOCK, TARGET = 100, 8192, 2.0


def matmul_pairs(X, y, laps):
    """The top pairs from the blocks on and above the diagonal of Xᵀ diag(y) X."""
    bits, y = torch.from_numpy(X).to(gpu_card.DEVICE), torch.from_numpy(y).to(gpu_card.DEVICE, torch.bfloat16)
    start = time.perf_counter()
    x = bits.to(torch.bfloat16).mul_(2).sub_(1)
    sizes, pairs = [], []
    for i in range(0, x.shape[1], BLOCK):
        left = (x[:, i : i + BLOCK] * y[:, None]).T
        for j in range(i, x.shape[1], BLOCK):
            block = left @ x[:, j : j + BLOCK]
            block = block.triu_(1) if i == j else block
            # The top entries lie in the top rows, which spares topk a pass over the whole block.
            rows = torch.linalg.vector_norm(block, torch.inf, dim=1).topk(min(TOP, len(block))).indices
            near = block[rows].abs().ravel()
            size, place = near.topk(min(TOP, len(near)))
            sizes.append(size)
            pairs.append(torch.stack([i + rows[place // block.shape[1]], j + place % block.shape[1]], dim=1))
    best = torch.cat(pairs)[torch.cat(sizes).topk(TOP).indices].tolist()  # this waits for the card
    laps.append(time.perf_counter() - start)
    return set(map(tuple, best))


def card_pairs(X, y, laps):
    scan_on_card = gpu_runner.scan_on_card

    def timed(*arguments):
        start = time.perf_counter()
        entries = scan_on_card(*arguments)
        laps.append(time.perf_counter() - start)
        return entries

    with patch.object(gpu_runner, "scan_on_card", timed):
        return scan(X, y, 2, TOP, device="cuda")


def plain(X, y, degree, device):
    return scan(X, y, degree, TOP, device=device).to_numpy().tolist()


def centred(X, y, degree, device):
    terms, _ = top_interactions(
        pack_columns(X), y, groups=np.arange(X.shape[1]) // 2, degree=degree, top=TOP, fewest=5,
        threads=thread_count(-1), path=usable_paths()[0], backend=backend.Backend(device),
    )  # fmt: skip
    return terms.tolist()


def checks(X, y, rng):
    """Every kernel, on part of the data. Yield each case's name, and whether it matched the CPU."""
    rows, n = X.shape
    wide, narrow = X[:, : n // 10].copy(), X[:, : max(12, n // 200)].copy()
    lopsided = rng.random(wide.shape, np.float32) < rng.uniform(0.05, 0.5, wide.shape[1])
    cases = {
        "Cauchy outcome": partial(plain, wide, rng.standard_cauchy(rows), 2),
        "one huge outlier": partial(plain, wide, y + 1e11 * (np.arange(rows) == 0), 2),
        "outcome of two values": partial(plain, wide, (y > 0.5) - np.pi / 10, 2),
        "triples": partial(plain, narrow, y, 3),
        "centred pairs": partial(centred, lopsided, y, 2),
        "centred triples": partial(centred, lopsided[:, : narrow.shape[1]], y, 3),
    }
    for name, case in cases.items():
        yield name, case("cuda") == case("cpu")
    with patch.object(gpu_card, "free_bytes", lambda: wide.size):  # columns may fill half, at a byte a cell
        yield "columns in blocks", plain(wide, y, 2, "cuda") == plain(wide, y, 2, "cpu")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=4096)
    parser.add_argument("--variables", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(args.rows, args.variables), dtype=bool), rng.normal(size=args.rows)
    print(f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}; Triton {triton.__version__}")
    print(
        f"{args.rows:,} rows; pairs of {args.variables:,} variables; top {TOP}; {thread_count(-1)} threads\n"
    )

    matches = {}
    for name, same in checks(X, y, rng):
        matches[name] = same
        print(f"{name:26}{'same as the CPU' if same else 'DIFFERENT'}", flush=True)
    start = time.perf_counter()
    wanted = scan(X, y, 2, TOP)
    cpu_seconds = time.perf_counter() - start

    jobs = {"scan": card_pairs, "bf16 matmul": matmul_pairs}
    whole, on_card, results = {name: [] for name in jobs}, {name: [] for name in jobs}, {}
    for _ in range(1 + args.repeats):  # the first round compiles
        for name, job in jobs.items():
            start = time.perf_counter()
            results[name] = job(X, y, on_card[name])
            whole[name].append(time.perf_counter() - start)
        matches["timed"] = matches.get("timed", True) and results["scan"].equals(wanted)
    print(f"{'the timed scan':26}{'same as the CPU' if matches['timed'] else 'DIFFERENT'}\n")

    print(f"{'':26}{'whole call':>12}{'on the card':>14}")
    seconds = {name: np.array([min(whole[name][1:]), min(on_card[name][1:])]) for name in jobs}
    for name, (call, card) in seconds.items():
        rate = args.rows * comb(args.variables, 2) / card
        print(f"{name:26}{call:10.3f} s{card:12.3f} s{rate:11.2e} terms x rows / s")
    print(f"{'scan on the CPU, once':26}{cpu_seconds:10.3f} s")
    call, card = seconds["bf16 matmul"] / seconds["scan"]
    print(f"{'speed, scan / matmul':26}{call:10.2f} x{card:12.2f} x    target {TARGET:g} x")
    print(f"pairs that both found     {len(results['bf16 matmul'] & set(wanted.term))} of {TOP}")
    return 0 if all(matches.values()) else 1


if __name__ == "__main__":
    with patch.object(backend, "_CARD_WORK", 0):  # a small scan would stay on the CPU, and check nothing
        sys.exit(main())
