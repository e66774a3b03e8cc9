/* SPDX-License-Identifier: GPL-2.0 */
/* The probes at the two ends of a call, in some processes or in all. */
#ifndef SOURCE_WAITS_TIMING_UPROBES_H
#define SOURCE_WAITS_TIMING_UPROBES_H

#include "source/call_request.h"
#include "source/waits/probes.h"

#define EVERY_PROCESS (-1)

/* Starts zeroed. */
struct uprobes {
	struct bpf_link **links;
	size_t nr_links;
};

/* Adds those of the process that has the thread @tid. One that has ended is no failure. */
int uprobes_add(struct uprobes *uprobes, const struct probes *probes,
		const struct call_request *request, pid_t tid, struct error *err);
/* Restores the code. The kernel takes some tens of milliseconds over each probe. */
void uprobes_remove(struct uprobes *uprobes);

#endif
