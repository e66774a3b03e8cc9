/* SPDX-License-Identifier: GPL-2.0 */
/* The loops that reach a core's limits, for each instruction set that this CPU can run. */
#ifndef ANALYSIS_ROOFLINE_KERNELS_H
#define ANALYSIS_ROOFLINE_KERNELS_H

#include <stddef.h>

#define KERNELS_MAX 4
#define KERNEL_STREAMS 4
#define KERNEL_CHUNK 128 /* bytes that a turn reads from each stream */

enum precision {
	PRECISION_DOUBLE,
	PRECISION_SINGLE,
};

/* Every count of turns is at least 1. */
struct kernels {
	const char *name;
	int flops;			  /* a turn, in double precision; twice as many in single */
	void (*compute[2])(size_t turns); /* by precision */
	/* The streams start @gap bytes apart, and move on by @step each turn. All are aligned. */
	void (*read)(const char *start, size_t gap, size_t step, size_t turns);
};

/* The widest first. Returns how many there are. */
int kernels_available(const struct kernels *list[KERNELS_MAX]);

#endif
