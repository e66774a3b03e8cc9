/* SPDX-License-Identifier: GPL-2.0 */
/* Runs Intel PT on a process into buffers that it overwrites, and copies a call's part out. */
#ifndef SOURCE_WAITS_TIMING_RECORDER_H
#define SOURCE_WAITS_TIMING_RECORDER_H

#include "os/host.h"
#include "source/branch_trace.h"
#include "source/common/evsel.h"

struct pt_recorder;

/* It keeps @family. Fails with ENODEV where there is no PT. */
struct pt_recorder *pt_recorder_open(const struct host *host, struct family *family,
				     struct error *err);
/* Takes NULL. */
void pt_recorder_close(struct pt_recorder *recorder);

/* Fills in @trace, with its times by clock_now(). The buffers may no longer have all of the call.
 */
void pt_recorder_copy(struct pt_recorder *recorder, const struct timed_call *call,
		      struct branch_trace *trace);

#endif
