# SPDX-License-Identifier: GPL-2.0
"""tmactl and perf side by side in the emulated machine: `make bench`."""
