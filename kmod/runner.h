/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a job on one CPU. All calls but the last are from task context, under the module's lock. */
#ifndef TMA_RUNNER_H
#define TMA_RUNNER_H

#include "job.h"

/*
 * @on_damage is called, in any context, when a CPU needs its counters claimed anew. It is @urgent
 * if nothing suggests that someone else still wants them.
 */
int tma_runners_init(void (*on_damage)(bool urgent));
void tma_runners_exit(void);

/* @cpu is online and has no job. On failure it holds nothing. */
int tma_runner_start(int cpu, const struct tma_job *job, bool check,
		     struct netlink_ext_ack *extack);
/* Ends the open slice and releases the counters, if there is a job. */
void tma_runner_stop(int cpu);
const struct tma_job *tma_runner_job(int cpu);
/* Of its job; without one, it has no counters. */
const struct tma_layout *tma_runner_layout(int cpu);
bool tma_runner_damaged(int cpu);
/* For how long the slice of @cpu, which has a job, has been open. */
u64 tma_runner_open_ns(int cpu);

/* Ends the open slice, if @data has a part in it. */
void tma_runner_flush(int cpu, const struct tma_cpu_data *data);

/* Consistent copies of what @cpu may be writing. @data and @history need not be in use. */
void tma_runner_read_sums(int cpu, const struct tma_cpu_data *data, struct tma_sums *sums);
struct tma_view tma_runner_view(int cpu, const struct tma_history *history);

/* From the context switch to @next, with interrupts off. */
void tma_runner_switch(struct task_struct *next);

#endif
