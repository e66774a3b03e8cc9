# SPDX-License-Identifier: GPL-2.0
"""The emulated server that the tests run on; see docs/test-machine.md."""
