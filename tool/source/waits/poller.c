// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the snapshots from /proc, where a sleeping thread shows its system call and its stack
 * pointer. Each stands for the time since the one before, so the totals are estimates.
 */
#include "source/waits/poller.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "os/process.h"
#include "source/waits/calls.h"
#include "source/waits/names.h"
#include "source/waits/pace.h"
#include "source/waits/remote.h"
#include "util/alloc.h"
#include "util/order.h"
#include "util/statfile.h"

#define STACKS 12 /* in each snapshot */
#define OWNERS 32
/* Of /proc's stat, from the state on. */
#define COLUMN_MAPPED 20
#define COLUMN_CPU 36

/* What a snapshot leaves for the next, beside the thread's state. */
struct polled {
	struct thread_state state;
	double ran, queued, slices, mapped;
	bool has_stack;
};

struct poller {
	struct source source;
	pid_t root;
	struct snapshot_pace pace;
	struct polled *threads; /* by tid */
	size_t nr;
	const struct sink *sink; /* of the snapshot at hand, like the next two */
	uint64_t now;
	int stacks_left;
};

struct call {
	long number; /* -1 outside any */
	uint64_t arguments[6];
	struct user_stack registers;
};

/* "NUMBER ARGUMENT... SP IP", or "-1 SP IP", or "running". */
static bool read_call(struct thread_id id, struct call *call)
{
	AUTO_FREE char *text = statfile_read("/proc/%d/task/%d/syscall", id.pid, id.tid);
	char *at = text;

	*call = (struct call){ .number = text ? strtol(text, &at, 10) : 0 };
	if (at == text)
		return false;
	for (size_t i = 0; call->number >= 0 && i < ARRAY_SIZE(call->arguments); i++)
		call->arguments[i] = strtoull(at, &at, 16);
	call->registers.lacks_fp = true;
	call->registers.sp = strtoull(at, &at, 16);
	call->registers.ip = strtoull(at, &at, 16);
	return true;
}

static enum file_class class_of(struct thread_id id, uint64_t fd)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/fd/%" PRIu64, id.pid, id.tid, fd);
	char link[sizeof("socket:")] = "";

	/* To follow the link would be to wait for a file system that hangs. */
	if (readlink(path, link, sizeof(link) - 1) < 0)
		return FILE_OTHER;
	return !strcmp(link, "socket:")			? FILE_SOCKET :
	       !strncmp(link, "pipe:", strlen("pipe:")) ? FILE_PIPE :
							  FILE_OTHER;
}

static bool waits_for_disk(struct thread_id id)
{
	static const char *const parts[] = { "wait_bit", "page_bit", "on_buffer", "bio_wait",
					     "blk",	 "_dio_",    "rq_qos",	  "io_schedule" };
	AUTO_FREE char *function = statfile_read("/proc/%d/task/%d/wchan", id.pid, id.tid);

	for (size_t i = 0; function && i < ARRAY_SIZE(parts); i++)
		if (strstr(function, parts[i]))
			return true;
	return false;
}

static struct wait_on sleep_of(struct thread_id id, char state, const struct call *call)
{
	enum call_class class = call->number < 0	? CALL_NONE :
				call->number < NR_CALLS ? call_classes[call->number] :
							  CALL_IDLE;

	if (state == 'D')
		return (struct wait_on){ .kind = waits_for_disk(id) ? WAIT_DISK : WAIT_OTHER };
	if (state != 'S')
		return wait_on_call(CALL_IDLE);
	if (class == CALL_FUTEX)
		return wait_on_futex(call->arguments[0], call->arguments[1], call->arguments[2]);
	if (class == CALL_READ || class == CALL_WRITE)
		return wait_on_file(class, class_of(id, call->arguments[0]));
	return wait_on_call(class);
}

/* Returns the thread's state, or 0 if it is gone. */
static char read_stat(struct thread_id id, struct polled *polled)
{
	AUTO_FREE char *stat = statfile_read("/proc/%d/task/%d/stat", id.pid, id.tid);
	AUTO_FREE char *times = statfile_read("/proc/%d/task/%d/schedstat", id.pid, id.tid);
	const char *open = stat ? strchr(stat, '(') : NULL,
		   *close = open ? strrchr(open, ')') : NULL;

	if (!close || !close[1] || !times || close[2] == 'Z' || close[2] == 'X')
		return 0;
	snprintf(polled->state.thread.name, WAIT_NAME_SIZE, "%.*s", (int)(close - open - 1),
		 open + 1);
	polled->state.cpu = (uint32_t)text_column(close + 2, COLUMN_CPU);
	polled->mapped = text_column(close + 2, COLUMN_MAPPED);
	polled->ran = text_column(times, 0);
	polled->queued = text_column(times, 1);
	polled->slices = text_column(times, 2);
	return close[2];
}

static int by_tid(const void *left, const void *right)
{
	return ORDER(((const struct polled *)left)->state.thread.tid,
		     ((const struct polled *)right)->state.thread.tid);
}

static void send(const struct poller *poller, enum record_kind kind, struct wait_total total)
{
	struct record record = { kind, poller->now, (pid_t)total.thread.pid,
				 (pid_t)total.thread.tid, .total = total };

	poller->sink->record(&record, poller->sink->context);
}

static void send_totals(const struct poller *poller, const struct polled *now,
			const struct polled *before)
{
	const struct thread_state *state = &now->state;

	send(poller, RECORD_WAIT_TOTAL,
	     (struct wait_total){ state->thread, .on.kind = WAIT_RUN_QUEUE,
				  .ns = (uint64_t)(now->queued - before->queued),
				  .ran_ns = (uint64_t)(now->ran - before->ran) });
	if (state->on.kind != WAIT_NONE)
		send(poller, RECORD_WAIT_TOTAL,
		     (struct wait_total){ state->thread, state->on,
					  poller->now - poller->source.waits.end,
					  .worst_ns = poller->now - state->since });
	if (before->state.on.kind != WAIT_NONE && before->state.since != state->since)
		send(poller, RECORD_WAIT_TOTAL,
		     (struct wait_total){ state->thread, before->state.on,
					  .ended = (uint64_t)(now->slices - before->slices) });
}

/* A thread that has not run since is still in the same wait. */
static bool poll_thread(struct poller *poller, struct thread_id id, struct polled *now)
{
	const struct polled *before =
		poller->nr ? bsearch(now, poller->threads, poller->nr, sizeof(*now), by_tid) : NULL;
	char state = read_stat(id, now);
	struct call call;
	bool sleeps = state && state != 'R' && read_call(id, &call);
	bool same = sleeps && before && before->slices == now->slices &&
		    before->state.on.kind != WAIT_NONE;

	if (!state)
		return false;
	now->state.on = same   ? before->state.on :
			sleeps ? sleep_of(id, state, &call) :
				 (struct wait_on){ .kind = WAIT_NONE };
	now->state.since = same ? before->state.since : poller->now;
	now->has_stack = same && before->has_stack;
	if (before && before->mapped != now->mapped)
		send(poller, RECORD_REMAP, (struct wait_total){ .thread = now->state.thread });
	if (sleeps && !now->has_stack && poller->stacks_left > 0) {
		remote_send_stack(&now->state, call.registers, NULL, 0, poller->sink);
		now->has_stack = true;
		poller->stacks_left--;
		poller->source.waits.stacks++;
	}
	if (before)
		send_totals(poller, now, before);
	return true;
}

/* Whether a sleeping thread has run since it was polled. */
static bool has_moved(const struct polled *polled)
{
	const struct wait_thread *thread = &polled->state.thread;
	AUTO_FREE char *times =
		polled->state.on.kind == WAIT_NONE ?
			NULL :
			statfile_read("/proc/%u/task/%u/schedstat", thread->pid, thread->tid);
	bool moved = times && text_column(times, 2) != polled->slices;

	return moved;
}

static void send_snapshot(const struct poller *poller, bool final)
{
	AUTO_FREE struct thread_state *states = xcalloc(poller->nr + 1, sizeof(*states));
	struct record record = { RECORD_SNAPSHOT, poller->now,
				 .snapshot = { states, poller->nr, .final = final } };
	size_t start = poller->nr ? (size_t)random() % poller->nr : 0, owners_left = OWNERS;

	for (size_t i = 0; i < poller->nr; i++)
		states[i] = poller->threads[i].state;
	for (size_t i = 0; i < poller->nr && owners_left; i++) {
		struct thread_state *state = &states[(start + i) % poller->nr];
		const struct thread_state *owner = NULL;

		if (state->on.kind == WAIT_FUTEX && state->on.object && owners_left--)
			owner = snapshot_find_owner(&record.snapshot, state, remote_owner(state));
		if (owner && !has_moved(&poller->threads[owner - states]))
			state->owner = owner->thread.tid;
	}
	poller->sink->record(&record, poller->sink->context);
}

static void take_snapshot(struct poller *poller, bool final)
{
	struct threads threads = process_threads(poller->root, true);
	struct polled *polled = xcalloc(threads.nr + 1, sizeof(*polled));
	size_t nr = 0, start = threads.nr ? (size_t)random() % threads.nr : 0;
	struct wait_thread process = { 0 };

	poller->now = clock_now();
	poller->stacks_left = STACKS;
	if (!poller->source.waits.snapshots)
		poller->source.waits.start = poller->now;
	for (size_t i = 0; i < threads.nr; i++) {
		struct thread_id id = threads.at[(start + i) % threads.nr];
		AUTO_FREE char *name = (pid_t)process.pid != id.pid ? process_name(id.pid) : NULL;

		if (name)
			snprintf(process.process, sizeof(process.process), "%s", name);
		process.pid = id.pid;
		process.tid = id.tid;
		polled[nr] = (struct polled){ .state = { process, .inner_tid = id.tid,
							 .flags = THREAD_TARGET } };
		nr += poll_thread(poller, id, &polled[nr]);
	}
	qsort(polled, nr, sizeof(*polled), by_tid);
	free(threads.at);
	free(poller->threads);
	poller->threads = polled;
	poller->nr = nr;
	send_snapshot(poller, final);
	poller->source.waits.end = poller->now;
	poller->source.waits.snapshots++;
}

static int drain(struct source *source, bool last __attribute__((unused)), const struct sink *sink,
		 struct error *err __attribute__((unused)))
{
	struct poller *poller = (struct poller *)source;
	uint64_t began = clock_thread();

	poller->sink = sink;
	take_snapshot(poller, false);
	source->waits.cpu_ns += clock_thread() - began;
	source->due = snapshot_due(&poller->pace, clock_thread() - began);
	return 1;
}

static void finish(struct source *source, const struct sink *sink)
{
	((struct poller *)source)->sink = sink;
	take_snapshot((struct poller *)source, true);
}

static char *name_wait(struct source *source __attribute__((unused)), const struct wait_on *on,
		       pid_t pid)
{
	return wait_name_here(on, pid);
}

static void close_poller(struct source *source)
{
	free(((struct poller *)source)->threads);
	free(source);
}

struct source *poller_open(const struct source_spec *spec, const struct error *no_bpf,
			   struct error *err)
{
	static const struct source_ops ops = {
		.drain = drain, .close = close_poller, .finish = finish, .name_wait = name_wait
	};
	pid_t pid = spec->target.pid;
	AUTO_FREE char *call = statfile_read("/proc/%d/syscall", process_living_thread(pid));
	struct poller *poller;

	if (!call && !spec->target.at_exec && !process_has_ended(pid)) {
		fail(err, EACCES, "%.300s, and neither is looking into process %d", no_bpf->message,
		     pid);
		remedy(err,
		       "Run it as root. Others can look only at their own processes, and with\nkernel.yama.ptrace_scope at 1 only at a -- COMMAND.");
		return NULL;
	}
	poller = xcalloc(1, sizeof(*poller));
	poller->root = pid;
	poller->source.ops = &ops;
	notes_add(
		&poller->source.notes,
		"The times are estimates from snapshots of /proc, since %s. The kernel's locks, disks and other processes have no names.",
		no_bpf->message);
	return &poller->source;
}
