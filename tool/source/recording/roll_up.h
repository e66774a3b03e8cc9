/* SPDX-License-Identifier: GPL-2.0 */
/* Replaces a recording by one of the same time and counts, in longer intervals. */
#ifndef SOURCE_RECORDING_ROLL_UP_H
#define SOURCE_RECORDING_ROLL_UP_H

#include "util/when.h"

/* A file that would not become this many times smaller is not worth the loss of its detail. */
#define ROLL_UP_LEAST_GAIN 4

struct roll_up {
	const char *path;
	const struct span *kept; /* times whose intervals stay as they are */
	size_t nr_kept;
	uint64_t max_size; /* of the result */
};

/*
 * The new file takes the old one's name in one step, once it is on the disk. So whenever this is
 * cut off, and after any failure, exactly one of the two is there. err->code is ERANGE if the
 * result would be too large.
 */
int roll_up(const struct roll_up *request, struct error *err);

#endif
