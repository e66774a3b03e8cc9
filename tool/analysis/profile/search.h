/* SPDX-License-Identifier: GPL-2.0 */
/* A short top-down run that finds the bottleneck, drilling as "why" does. */
#ifndef ANALYSIS_PROFILE_SEARCH_H
#define ANALYSIS_PROFILE_SEARCH_H

#include "source/source.h"
#include "topdown/tree/topdown.h"

/* Starts zeroed. */
struct search {
	struct source *source;
	struct request plan;
	struct topdown topdown;
	int rounds;
	bool done;
};

int search_open(struct search *search, const struct target *target, struct error *err);

/* Takes each interval of its source, and sets search->done when it has seen enough. */
void search_step(struct search *search, const struct interval *interval);

/* Returns the bottleneck's name, which the caller frees, or NULL. */
char *search_close(struct search *search);

#endif
