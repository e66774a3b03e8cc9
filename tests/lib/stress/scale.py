# SPDX-License-Identifier: GPL-2.0
"""How hard to stress, and on which kernels. `make stress` sets STRESS_KERNELS."""
import os

FULL = "STRESS_KERNELS" in os.environ
KERNELS = os.environ.get("STRESS_KERNELS", "6.1 6.12").split()
# Linux 5.10 does not know Sapphire Rapids, so it is stressed on Ice Lake.
CPU = os.environ.get("STRESS_CPU", "spr")
# The one with KASAN, lockdep, kmemleak and fault injection is a directory.
DEBUG_KERNELS = [kernel for kernel in KERNELS if "/" in kernel]
SEED = int(os.environ.get("STRESS_SEED", "1"))
PERCENT = int(os.environ.get("STRESS_PERCENT", "100"))


def amount(short: int, full: int) -> int:
    return max(short, full * PERCENT // 100) if FULL else short
