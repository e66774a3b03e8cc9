/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF programs, loaded and attached. Only descriptors hold them, so they go with the tool. */
#ifndef SOURCE_WAITS_PROBES_H
#define SOURCE_WAITS_PROBES_H

#include "source/common/evsel.h"
#include "source/waits/control.h"
#include "util/error.h"

struct bpf_link;
struct bpf_object;
struct bpf_program;

/* Starts zeroed. */
struct probes {
	struct bpf_object *object;
	struct control *control;
	struct bpf_link **links, *iterator;
	size_t nr_links;
	bool kernel_locks; /* their tracepoints exist */
	bool reads_times;  /* the programs can learn for how long an event had its counter */
	int nr_cpus;	   /* that are possible */
};

/* Makes room for a machine that has @nr_threads now. probes_close() follows, even a failure. */
int probes_load(struct probes *probes, size_t nr_threads, bool with_timing, struct error *err);
/* Once the first part of the control is set. @events and @stacks are opened on CPUs. */
int probes_attach(struct probes *probes, const struct evsel *events, const struct evsel *stacks,
		  struct error *err);
void probes_close(struct probes *probes);

int probes_map(const struct probes *probes, const char *name); /* its descriptor */
struct bpf_program *probes_program(const struct probes *probes, const char *name);
/* False if this kernel lacks the tracepoint. */
bool probes_attach_to(struct probes *probes, const char *name, const char *tracepoint);

/* What the iterator wrote. Its memory is used again by the next pass; the caller frees it. */
struct pass {
	char *bytes;
	size_t size, room;
};

int probes_iterate(const struct probes *probes, struct pass *pass, struct error *err);

/* Empties the table of totals that is not in use. */
void probes_take_totals(const struct probes *probes, unsigned int side,
			void (*take)(const struct wait_total *total, void *context), void *context);

/* The longest of all CPUs'. */
struct run_delay probes_worst_delay(const struct probes *probes);

/* Has the thread's stack sent, if it is still running on @cpu. */
void probes_sample_holder(const struct probes *probes, int cpu, pid_t tid);
/* Sets control->lock_home and control->lock_name. */
void probes_name_lock(const struct probes *probes, uint64_t address);

#endif
