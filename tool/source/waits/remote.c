// SPDX-License-Identifier: GPL-2.0
/* process_vm_readv() neither stops a thread nor attaches to it. */
#include "source/waits/remote.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/uio.h>

#define STACK_BYTES (16 << 10)

/* What follows the futex in glibc's two locks. */
union lock_words {
	struct {
		uint32_t word, count, owner, users;
	} mutex;
	struct {
		uint32_t phase, writers, padding[2], writer;
	} rwlock;
};

static size_t read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	ssize_t got = process_vm_readv(tid, &(struct iovec){ bytes, size }, 1,
				       &(struct iovec){ (void *)address, size }, 1, 0);

	return got > 0 ? got : 0;
}

uint32_t remote_owner(const struct thread_state *waiter)
{
	union lock_words lock = { .rwlock = { 0 } };
	uint32_t in_word;

	read_memory((pid_t)waiter->thread.tid, waiter->on.object, &lock, sizeof(lock));
	in_word = lock.mutex.word & FUTEX_TID_MASK;
	if (waiter->on.traits & WAIT_OWNER_IN_WORD)
		return in_word == lock.mutex.owner ? in_word : 0;
	if (lock.mutex.owner || lock.mutex.users)
		return lock.mutex.word == 2 && lock.mutex.count <= UINT16_MAX && lock.mutex.users &&
				       lock.mutex.users <= UINT16_MAX ?
			       lock.mutex.owner :
			       0;
	return lock.rwlock.phase & 1 && lock.rwlock.writers ? lock.rwlock.writer : 0;
}

const struct thread_state *snapshot_find_owner(const struct thread_snapshot *snapshot,
					       const struct thread_state *waiter,
					       uint32_t inner_tid)
{
	const struct thread_state *stranger = NULL;

	for (const struct thread_state *state = snapshot->threads;
	     state < snapshot->threads + snapshot->nr; state++) {
		if (state->inner_tid != inner_tid)
			continue;
		if (state->thread.pid == waiter->thread.pid)
			return state;
		/*
		 * Containers use the same ids. A sibling's was most likely made near the waiter's.
		 */
		if (waiter->on.traits & WAIT_SHARED &&
		    (!stranger || labs((long)state->thread.tid - waiter->thread.tid) <
					  labs((long)stranger->thread.tid - waiter->thread.tid)))
			stranger = state;
	}
	return stranger;
}

void remote_send_stack(const struct thread_state *state, struct user_stack registers,
		       const __u64 *frames, size_t nr_frames, const struct sink *sink)
{
	struct record record = { RECORD_WAIT_EVENT,
				 clock_now(),
				 (pid_t)state->thread.pid,
				 (pid_t)state->thread.tid,
				 { state->thread, state->on, state->since, .type = WAIT_LASTS },
				 .sample = { .user = registers } };
	struct sample *sample = &record.sample;
	char bytes[STACK_BYTES];

	sample->ip = nr_frames ? frames[0] - 1 : registers.ip;
	for (size_t i = 1; i < nr_frames; i++)
		sample->callers[sample->nr_callers++] = frames[i] - 1;
	if (registers.ip) {
		if (nr_frames)
			sample->callers[sample->nr_callers++] = registers.ip;
		sample->user.bytes = bytes;
		sample->user.size = read_memory(record.tid, registers.sp, bytes, sizeof(bytes));
	}
	if (sample->ip)
		sink->record(&record, sink->context);
}
