/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a wait's stack by the names of its functions. Each function takes a NULL trace. */
#ifndef ANALYSIS_WAITS_FRAMES_H
#define ANALYSIS_WAITS_FRAMES_H

#include "analysis/waits/ledger.h"
#include "analysis/waits/waits.h"

enum stack_hint {
	HINT_NONE,
	HINT_FOR_WORK,
	HINT_LOCK, /* as are all that follow */
	HINT_RWLOCK,
	HINT_GIL,
	HINT_MONITOR,
};

/* What the frames in user mode say of a futex. */
enum stack_hint frames_futex_hint(struct symbols *symbols, const struct trace *trace);
/* WAIT_MUTEX or WAIT_RWSEM if the kernel's frames show one, and else WAIT_OTHER. */
enum wait_kind frames_kernel_lock(struct symbols *symbols, const struct trace *trace);

/* Without the frames of the tracing, the scheduler and the interrupt that took the stack. */
const struct trace *frames_trimmed(struct symbols *symbols, const struct trace *trace,
				   enum wait_kind kind);
bool frames_reach_user(const struct trace *trace);
const char *frames_label(struct symbols *symbols, const struct trace *frame);

/*
 * The frame that matters in a wait of this @kind, or in holding such a lock: the kernel's own for
 * its locks, and otherwise the program's. NULL if there is none.
 */
const struct trace *frames_pick(struct symbols *symbols, const struct trace *trace,
				enum wait_kind kind);
/* The next of the same sort: of the program, or of the kernel short of its entry code; or NULL. */
const struct trace *frames_caller(struct symbols *symbols, const struct trace *frame);
/* The first that is the kernel's, and not lock code. */
const char *frames_kernel_function(struct symbols *symbols, const struct trace *trace);
struct wait_site frames_site(struct symbols *symbols, const struct trace *picked);

#endif
