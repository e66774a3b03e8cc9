# SPDX-License-Identifier: GPL-2.0
"""Loads for pmu-load whose level 1 is known."""

from collections.abc import Sequence


def rates(shares: Sequence[float]) -> dict[int, float]:
    """For Sapphire Rapids, from the percentages of front end, speculation, back end, retiring."""
    fields = zip([0x8200, 0x8100, 0x8300, 0x8000], shares)
    return {0xc0: 1, 0x300: 1, 0x400: 6, **{code: 0.06 * share for code, share in fields}}
