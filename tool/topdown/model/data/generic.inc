# SPDX-License-Identifier: GPL-2.0
# What a CPU without a model of its own gets: no tree, and the metrics of architectural events.
# The models that include this are not listed, and are never guessed for a file.

source no top-down formulas
kernel 5.0
note There is no model for this CPU, and another CPU's events would give wrong numbers. A newer
	tmactl may know it.

drop itlb_mpki dtlb_mpki
