# SPDX-License-Identifier: GPL-2.0
"""Where the tests find the checkout, what it builds, and the data that lies outside it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# The tool as users get it, and the same under ASan and UBSan.
TOOL = BUILD / "tmactl"
CHECKED = BUILD / "checked"
CHECKED_TOOL = CHECKED / "tmactl"
# Other people's files, such as Intel's tables and captures from real CPUs. It may be absent.
SHARED = ROOT.parent / "shared"
