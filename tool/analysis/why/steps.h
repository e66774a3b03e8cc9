/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps of one investigation share. */
#ifndef ANALYSIS_WHY_STEPS_H
#define ANALYSIS_WHY_STEPS_H

#include "analysis/why/why.h"

/* Shares of the whole time. */
#define FIRST_ROUND 0.2
#define SHORTEST_ROUND 0.05
#define SAMPLING 0.3
#define LOCATING 0.2
#define WAITING 0.2
#define CLOCKING 0.4 /* without counters */

struct why_ctx {
	struct why *why;
	struct workload *workload;
	struct why_request request;
	struct host host;
	struct bus_ceilings ceilings;
	struct source *usage;
	struct source *counts; /* NULL without counters, or once they have failed */
	struct request plan;
	struct waits_job *waits; /* from the round after which threads seem to wait */
	uint64_t start, end, waits_since;
};

static inline uint64_t share(const struct why_ctx *ctx, double fraction)
{
	return (uint64_t)(fraction * (double)ctx->request.ns);
}

/* rounds.c: the first step. */

void rounds_begin(struct why_ctx *ctx);
/* @ns is the time of the first round. */
enum step_state rounds_run(struct why_ctx *ctx, uint64_t ns, struct error *err);
void rounds_stop_counting(struct why_ctx *ctx);

/* By the counts so far. */
bool rounds_suspect_contention(const struct why_ctx *ctx);
uint64_t rounds_time_after_lines(const struct why_ctx *ctx);

/* waits_steps.c */

bool waits_step_is_wanted(const struct why_ctx *ctx);
/* Begins to watch the waits beside the counters, if that is worth it by now. */
void waits_step_begin(struct why_ctx *ctx);
void waits_step_take(const struct record *record, void *ctx);
bool waits_step_is_begun(const struct why_ctx *ctx);
enum step_state waits_step_finish(struct why_ctx *ctx, uint64_t ns, struct error *err);
/* All at once, if the lines came first. */
enum step_state waits_step_take_late(struct why_ctx *ctx, uint64_t ns, struct error *err);

bool holder_step_is_wanted(const struct why_ctx *ctx);
enum step_state holder_step_count(struct why_ctx *ctx, uint64_t ns, struct error *err);

#endif
