/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Singles out a process and its descendants in the events of whole CPUs, by BPF programs that read
 * those at context switches. So it needs no events for each thread, and leaves the process where it
 * is.
 */
#ifndef SOURCE_PERF_PROCESS_FILTER_H
#define SOURCE_PERF_PROCESS_FILTER_H

#include "source/perf/evlist.h"

struct process_filter;

/*
 * @pid is the kernel's own number, and @evlists are on different CPUs. From now on their groups
 * give the process's counts, as of the last process_filter_show(). After a failure or the close,
 * they can only be closed.
 */
struct process_filter *process_filter_open(pid_t pid, struct evlist *const *evlists, size_t nr,
					   struct error *err);
/* Takes NULL. */
void process_filter_close(struct process_filter *filter);

/* Brings the counts of @cpu up to date, at the cost of an IPI. */
void process_filter_show(const struct process_filter *filter, int cpu);

#endif
