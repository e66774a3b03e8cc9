# SPDX-License-Identifier: GPL-2.0
"""Compares tmactl's ceilings with likwid-bench's, on the same CPUs and working sets.

The two take turns, so that a noisy host disturbs both, and the best run of each counts.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

GOAL = 0.9
ROUNDS = 3
SECONDS = 0.2  # that each run of likwid-bench is sized for
# By the flag in /proc/cpuinfo, the widest first: likwid's kernels for the peak and for loads.
KERNELS = {"avx512f": ("peakflops_avx512_fma", "load_avx512"),
           "fma": ("peakflops_avx_fma", "load_avx"),
           "avx": ("peakflops_avx", "load_avx"),
           "sse2": ("peakflops_sse", "load_sse")}


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout


def likwid(cpus: str, kernel: str, threads: int, size: int, iterations: float, unit: str) -> float:
    text = output("taskset", "-c", cpus, "likwid-bench", "-t", kernel, "-i",
                  str(max(int(iterations), 10)), "-W", f"N:{size * threads // 1000}kB:{threads}")
    return 1e6 * float(re.findall(rf"^{unit}:\s+([\d.]+)", text, re.M)[0])


def one_round(tmactl: str, threads: int) -> dict[str, tuple[float, float]]:
    flags = Path("/proc/cpuinfo").read_text().split()
    peak, load = next(kernels for flag, kernels in KERNELS.items() if flag in flags)
    ours: dict[str, Any] = json.loads(
        output(tmactl, "roofline", "--threads", str(threads), "--format", "json"))["ceilings"]
    rate, size = ours["flops_per_second"], ours["levels"]["L1"]["working_set"]
    # Its peak kernels do at most 30 operations for each 8 bytes.
    pairs = {"GFLOP/s": (rate, likwid(ours["cpus"], peak, threads, size,
                                      SECONDS * rate / threads / (size / 8 * 30), "MFlops/s"))}
    for name, level in ours["levels"].items():
        rate, size = level["bytes_per_second"], level["working_set"]
        pairs[f"{name} GB/s"] = (rate, likwid(ours["cpus"], load, threads, size,
                                              SECONDS * rate / threads / size, "MByte/s"))
    return pairs


def main() -> int:
    missed = False
    print(f"{'threads':>7}  {'ceiling':<12} {'tmactl':>8} {'likwid':>8} {'ratio':>6}")
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        rounds = [one_round(sys.argv[1], threads) for _ in range(ROUNDS)]
        for name in rounds[0]:
            ours, theirs = (max(pairs[name][side] for pairs in rounds) for side in (0, 1))
            missed |= ours < GOAL * theirs
            print(f"{threads:>7}  {name:<12} {ours / 1e9:>8.1f} {theirs / 1e9:>8.1f} "
                  f"{ours / theirs:>6.0%}", flush=True)
    print(f"The goal of {GOAL:.0%} was {'MISSED' if missed else 'met'}. "
          f"Load average: {os.getloadavg()[0]:.1f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
