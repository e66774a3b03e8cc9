/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the system call in which a thread sleeps to what it waits for. BPF code includes this too.
 */
#ifndef SOURCE_WAITS_CALLS_H
#define SOURCE_WAITS_CALLS_H

#include <linux/futex.h>

#include "source/wait.h"

#ifndef FUTEX_LOCK_PI2
#define FUTEX_LOCK_PI2 13
#endif

#define NR_CALLS 512

enum call_class {
	CALL_IDLE, /* poll, wait, pause and all the rest */
	CALL_FUTEX,
	CALL_SLEEP,
	CALL_READ, /* these two take a descriptor first */
	CALL_WRITE,
	CALL_FILE_LOCK,
	CALL_ASYNC_IO,
	CALL_NONE, /* a page fault */
};

enum file_class {
	FILE_OTHER,
	FILE_PIPE,
	FILE_SOCKET,
	FILE_SERVER_SOCKET, /* it listens, or was accepted */
};

/* By the call's number. */
extern const __u8 call_classes[NR_CALLS];

/*
 * Only the expected value tells a lock from a condition variable. A contended mutex holds 2 in
 * glibc and in Rust. The two words of glibc's rwlock, 8 and 12 bytes into it, hold 2 or 3. Robust
 * mutexes, musl's and Rust's RwLock set one of the top bits beside others; std::future sets one
 * alone. A stack may correct this later.
 */
static inline struct wait_on wait_on_futex(__u64 address, __u32 operation, __u32 value)
{
	__u32 command = operation & FUTEX_CMD_MASK;
	struct wait_on on = { address, WAIT_FUTEX,
			      operation & FUTEX_PRIVATE_FLAG ? 0 : WAIT_SHARED };

	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
	    (value & ~FUTEX_TID_MASK && value & FUTEX_TID_MASK && value != ~0U &&
	     command != FUTEX_WAIT_REQUEUE_PI))
		on.traits |= WAIT_OWNER_IN_WORD;
	else if (command == FUTEX_WAIT_BITSET && value == 3)
		on.object &= ~7ULL;
	else if (value != 2 || command == FUTEX_WAIT_REQUEUE_PI)
		return (struct wait_on){ 0, WAIT_FUTEX, WAIT_FOR_WORK };
	return on;
}

/* A server reads to get its next request. Anyone else may be waiting for an answer. */
static inline struct wait_on wait_on_file(enum call_class call, enum file_class file)
{
	struct wait_on on = { 0, file == FILE_PIPE ? WAIT_PIPE : WAIT_NETWORK, 0 };

	if (file == FILE_OTHER)
		return (struct wait_on){ 0, WAIT_OTHER, WAIT_FOR_WORK };
	if (call == CALL_READ)
		on.traits = file == FILE_SERVER_SOCKET ? WAIT_FOR_WORK : WAIT_PERHAPS_FOR_WORK;
	return on;
}

/* For the calls whose arguments make no difference. */
static inline struct wait_on wait_on_call(enum call_class call)
{
	if (call == CALL_SLEEP)
		return (struct wait_on){ 0, WAIT_TIMER, WAIT_PERHAPS_FOR_WORK };
	return (struct wait_on){ 0, WAIT_OTHER,
				 call == CALL_FILE_LOCK || call == CALL_NONE ? 0 : WAIT_FOR_WORK };
}

#endif
