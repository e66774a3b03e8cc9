/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a plan on one CPU. All calls but the last are from task context, under the module's lock. */
#ifndef TMA_RUNNER_H
#define TMA_RUNNER_H

#include "collection.h"

/* What a CPU counts, and where its slices go. */
struct tma_job {
	struct tma_cpu_data *data;   /* NULL: nothing */
	struct tma_history *history; /* the standing collection's, also under a lease; or NULL */
};

/*
 * @on_damage is called, in any context, when a CPU needs its counters claimed anew. It is @urgent
 * if nothing suggests that someone else still wants them.
 */
int tma_runners_init(void (*on_damage)(bool urgent));
void tma_runners_exit(void);

/* @cpu is online and has no job. On failure it holds nothing. */
int tma_runner_start(int cpu, struct tma_job job, bool check, struct netlink_ext_ack *extack);
/* Ends the open slice and releases the counters, if there is a job. */
void tma_runner_stop(int cpu);
struct tma_job tma_runner_job(int cpu);
bool tma_runner_damaged(int cpu);
/* For how long the slice of @cpu, which has a job, has been open. */
u64 tma_runner_open_ns(int cpu);

/* Ends the open slice, if it goes to @data. */
void tma_runner_flush(int cpu, const struct tma_cpu_data *data);

/* Consistent copies of what @cpu may be writing. @data and @history need not be in use. */
void tma_runner_read_sums(int cpu, const struct tma_cpu_data *data, struct tma_sums *sums);
struct tma_view tma_runner_view(int cpu, const struct tma_history *history);

/* From the context switch to @next, with interrupts off. */
void tma_runner_switch(struct task_struct *next);

#endif
