"""The table of what a scan costs: one warm `wf.scan` of each size on 4,096 rows, smallest first.

python benchmarks/costs.py [--device cuda] [--seconds 150]

A size that would take longer than --seconds at the best rate so far is projected from that rate instead.
"""

import argparse
import time
from math import comb, inf

import numpy as np

from walshfit import scan

ROWS = 4096
SIZES = [(20_000, 2), (5_000, 3), (319_000, 2), (1_000_000, 2), (20_000, 3), (5_000, 4)]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=150)
    options = parser.parse_args()
    rng, rate = np.random.default_rng(0), 0.0
    y = rng.normal(size=ROWS)
    scan(rng.integers(2, size=(ROWS, 20_000), dtype=bool), y, device=options.device)
    for n, degree in SIZES:
        work, label = ROWS * comb(n, degree), f"{n:>9,} variables, degree {degree}:"
        if rate and work / rate > options.seconds:
            print(f"{label} {work / rate:9.3f} s, projected")
            continue
        X = rng.integers(2, size=(ROWS, n), dtype=bool)
        started = time.perf_counter()
        scan(X, y, degree, device=options.device, max_hours=inf)
        seconds = time.perf_counter() - started
        rate = max(rate, work / seconds)
        print(f"{label} {seconds:9.3f} s, {work / seconds:.2e} terms × rows a second", flush=True)
