/* SPDX-License-Identifier: GPL-2.0 */
/* A short top-down run that finds the bottleneck, drilling as "why" does. */
#ifndef ANALYSIS_PROFILE_SEARCH_H
#define ANALYSIS_PROFILE_SEARCH_H

#include "source/measure.h"
#include "topdown/tree/topdown.h"

/* Starts zeroed. */
struct search {
	struct measure *measure;
	struct request plan;
	struct topdown topdown;
	uint64_t round_end;
	int rounds;
};

int search_open(struct search *search, const struct target *target, struct error *err);
/* To be called every few tens of milliseconds, until it returns true. */
bool search_step(void *context);
/* Returns the bottleneck's name, which the caller frees, or NULL. */
char *search_close(struct search *search);

#endif
