/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what a snapshot lacks from the threads' own memory: owners of futexes, and stacks. */
#ifndef SOURCE_WAITS_REMOTE_H
#define SOURCE_WAITS_REMOTE_H

#include "source/source.h"

/* The id that the lock names, as its process knows that thread; 0 if it is free or names none. */
uint32_t remote_owner(const struct thread_state *waiter);

/*
 * The thread of the snapshot that knows itself by @inner_tid, and can hold @waiter's lock; or NULL.
 */
const struct thread_state *snapshot_find_owner(const struct thread_snapshot *snapshot,
					       const struct thread_state *waiter,
					       uint32_t inner_tid);

/*
 * Hands over the stack of a thread that is off its CPU. @frames are the kernel's return addresses.
 * Without an ip in @registers, the thread's memory is left alone.
 */
void remote_send_stack(const struct thread_state *state, struct user_stack registers,
		       const __u64 *frames, size_t nr_frames, const struct sink *sink);

#endif
