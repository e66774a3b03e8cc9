/* SPDX-License-Identifier: GPL-2.0 */
/* The container, or other cgroup, that an answer about the whole machine points to. */
#ifndef ANALYSIS_WHY_WHOSE_H
#define ANALYSIS_WHY_WHOSE_H

#include "analysis/profile/profile.h"
#include "analysis/why/answer.h"

/* Its path and name are other people's text; both are NULL if none stands out. */
struct suspect {
	char *path, *name;
	double percent; /* NaN for a writer */
};

/* Starts zeroed. */
struct whose {
	struct rows rows;	/* by cgroup, if the module counted so */
	struct leaders leaders; /* only those that stand out */
	struct suspect sampled; /* failing that, the one with most of the profile's samples */
	struct suspect writer;	/* of the contended line */
};

/* @breakdown may be NULL, and @profile empty. */
void whose_find(struct whose *whose, const struct answer *answer, const struct breakdown *breakdown,
		const struct profile *profile);
void whose_free(struct whose *whose);

#endif
