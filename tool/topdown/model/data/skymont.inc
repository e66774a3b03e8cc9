# SPDX-License-Identifier: GPL-2.0
# What Skymont and Darkmont change in Crestmont: eight slots, and architectural events for level 1.
# perf prefers fixed counters for three of those; the module keeps them on its lanes.

include SRF

source Intel E-core TMA 4.0
width 8

event TOPDOWN_BE_BOUND.ALL_P 0x02a4
event TOPDOWN_FE_BOUND.ALL_P 0x019c
event TOPDOWN_RETIRING.ALL_P 0x02c2 precise

slots = 8 * clks
