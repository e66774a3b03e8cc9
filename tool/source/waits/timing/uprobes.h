/* SPDX-License-Identifier: GPL-2.0 */
/* The probes at the two ends of a call, in some processes or in all. */
#ifndef SOURCE_WAITS_TIMING_UPROBES_H
#define SOURCE_WAITS_TIMING_UPROBES_H

#include "source/call_request.h"
#include "source/waits/probes.h"

#define EVERY_PROCESS (-1)

/* Starts zeroed. */
struct uprobes {
	struct uprobe *at;
	size_t nr;
};

/* Adds those of the process that has the thread @tid. One that has ended is no failure. */
int uprobes_add(struct uprobes *uprobes, const struct probes *probes,
		const struct call_request *request, pid_t tid, struct error *err);
/*
 * Restores the code. The kernel takes some tens of milliseconds over each probe, and twice that if
 * they @are_met by running threads. Returns for how long each still trapped without its program.
 */
uint64_t uprobes_remove(struct uprobes *uprobes, bool are_met);

#endif
