# SPDX-License-Identifier: GPL-2.0
"""Writes perf.data files, and reads them with perf and with the tool's own reader."""
