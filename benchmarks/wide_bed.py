"""`walshfit scan` on a wide .bed file: peak memory, and how well its progress bar predicts the time left.

python benchmarks/wide_bed.py [--samples 5000] [--markers 200000] [--device cuda]
"""

import argparse
import contextlib
import os
import pty
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bed_reader import create_bed


def write_study(folder, samples, markers):
    """The first and the last marker interact."""
    rng, ends = np.random.default_rng(0), []
    ids = [f"s{i}" for i in range(samples)]
    with create_bed(folder / "study.bed", samples, markers, properties={"fid": ids, "iid": ids}) as bed:
        for j, frequency in enumerate(rng.uniform(0.05, 0.5, markers)):
            doses = (rng.random((2, samples), np.float32) < frequency).sum(axis=0, dtype=np.int8)
            bed.write(doses)
            if j in (0, markers - 1):
                ends.append((doses - doses.mean()) / doses.std())
    trait = 14 / samples**0.5 * ends[0] * ends[1] + rng.normal(size=samples)
    lines = [f"{i} {i} {value}" for i, value in zip(ids, trait, strict=True)]
    (folder / "trait.txt").write_text("\n".join(["FID IID y", *lines, ""]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--samples", type=int, default=5000)
    parser.add_argument("--markers", type=int, default=200_000)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), options.samples, options.markers)
        command = [sys.executable, "-m", "walshfit", "scan", "study.bed", "--degree=2", "--top=3"]
        command += ["--phenotypes", "trait.txt", "--device", options.device]
        screen, terminal = pty.openpty()
        started, shown = time.perf_counter(), []
        process = subprocess.Popen(command, cwd=folder, stderr=terminal, env=os.environ | {"TERM": "xterm"})
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux says that the terminal has closed
            while text := os.read(screen, 65536):
                for h, m, s in re.findall(rb"(\d+):(\d\d):(\d\d)", text):
                    shown.append((time.perf_counter() - started, 3600 * int(h) + 60 * int(m) + int(s)))
        process.wait()
        total = time.perf_counter() - started
    print(f"{total:.0f} s, peak {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.2f} GB")
    if errors := [left / (total - at) - 1 for at, left in shown if 60 <= at <= total - 30]:
        print(f"time left, from 60 s to the last 30 s: off by {min(errors):+.0%} to {max(errors):+.0%}")
