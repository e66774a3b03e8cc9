// SPDX-License-Identifier: GPL-2.0
/* A wait in plain words: who waits for what, who holds them up, and what to try. */
#include <inttypes.h>
#include <string.h>

#include "analysis/waits/waits.h"
#include "render/text/sections.h"

#define NAME(name) (cell_phrase(name, 48).text)
#define MAIN_PARTY 0.5
#define NEARLY_ALL 0.8

static void say_thing(struct strbuf *buf, enum wait_kind kind, const char *name, bool for_work,
		      bool is_lock)
{
	static const char *const things[] = {
		[WAIT_FUTEX] = "a lock",
		[WAIT_MUTEX] = "a mutex in the kernel",
		[WAIT_RWSEM] = "an rwsem in the kernel",
		[WAIT_SPINLOCK] = "a spinlock in the kernel",
		[WAIT_DISK] = "a disk",
		[WAIT_NETWORK] = "a socket",
		[WAIT_PIPE] = "a pipe",
		[WAIT_TIMER] = "a timer",
		[WAIT_RUN_QUEUE] = "a CPU",
		[WAIT_THROTTLED] = "a CPU quota",
		[WAIT_OTHER] = "something in the kernel",
	};

	if (for_work && (kind == WAIT_FUTEX || kind == WAIT_OTHER))
		strbuf_add(buf,
			   kind == WAIT_FUTEX ? "a condition variable or the like" : "an event");
	else if (name && kind == WAIT_FUTEX)
		strbuf_add(buf, "%s%s", strncmp(name, "lock at", 7) ? "" : "the ", NAME(name));
	else if (name && kind == WAIT_OTHER && is_lock)
		strbuf_add(buf, "the %s", NAME(name));
	else if (name && (is_lock || kind == WAIT_OTHER))
		strbuf_add(buf, "the kernel's %s", NAME(name));
	else if (name && kind == WAIT_DISK)
		strbuf_add(buf, "the disk %s", NAME(name));
	else if (name && kind == WAIT_THROTTLED)
		strbuf_add(buf, "the CPU quota of %s", NAME(name));
	else
		strbuf_add(buf, "%s", things[kind]);
}

void wait_say_what(struct strbuf *buf, const struct wait *wait)
{
	say_thing(buf, wait->kind, wait->name, wait->for_work || wait->for_signal, wait->is_lock);
}

void wait_say_site(struct strbuf *buf, const struct wait_site *site)
{
	const struct source_line *source = &site->source;

	if (!site->function)
		return;
	strbuf_add(buf, " in %s", NAME(site->function));
	if (site->address)
		strbuf_add(buf, "+0x%" PRIx64, site->address);
	if (site->user_function)
		strbuf_add(buf, " (from %s)", NAME(site->user_function));
	else if (source->file && source->function && source->function != site->function)
		strbuf_add(buf, " (%s, %s:%d)", NAME(source->function),
			   NAME(names_base(source->file)), source->line);
	else if (source->file)
		strbuf_add(buf, " (%s:%d)", NAME(names_base(source->file)), source->line);
}

/* The shares of the first waiter's process, and of its function. */
static void weigh_first(const struct wait *wait, double *process, double *function)
{
	double all = 0;

	*process = *function = 0;
	for (const struct wait_party *at = wait->waiters; at < wait->waiters + wait->nr_waiters;
	     at++) {
		all += at->share;
		*process += at->process == wait->waiters->process ? at->share : 0;
		*function += at->site.function == wait->waiters->site.function ? at->share : 0;
	}
	*process /= all;
	*function /= all;
}

static bool is_named_after(const struct wait *wait, const char *function)
{
	const char *last_word = wait->name ? strstr(wait->name, " in ") : NULL;

	return last_word && !strcmp(last_word + strlen(" in "), function);
}

void wait_say_waiters(struct strbuf *buf, const struct wait *wait)
{
	const struct wait_site *site = &wait->waiters->site;
	bool one = wait->nr_threads == 1;
	double process, function;

	weigh_first(wait, &process, &function);
	if (wait->end == CHAIN_DEADLOCK)
		strbuf_add(buf, "There is a deadlock. ");
	strbuf_add(buf,
		   one || process >= NEARLY_ALL ? "%d thread%s of %s " :
						  "%d thread%s, such as %s's, ",
		   wait->nr_threads, plural(wait->nr_threads), NAME(wait->waiters->process));
	strbuf_add(buf, "%s%s ", wait->kind == WAIT_SPINLOCK ? "spin" : "wait", one ? "s" : "");
	if (wait->their_share < 0.01)
		strbuf_add(buf, "under 1%%");
	else
		strbuf_add(buf, "%.0f%%", 100 * wait->their_share);
	strbuf_add(buf, " of %s time for ", one ? "its" : "their");
	wait_say_what(buf, wait);
	if (site->function && function >= MAIN_PARTY && !is_named_after(wait, site->function)) {
		strbuf_add(buf, function >= NEARLY_ALL ? "," : ", mostly");
		wait_say_site(buf, site);
	}
	strbuf_add(buf, ".");
}

static bool holds_lock(const struct wait *wait, int index)
{
	return index ? wait->chain[index - 1].is_lock : wait->is_lock;
}

static void say_link(struct strbuf *buf, const struct wait *wait, int index)
{
	enum wait_kind awaited = index ? wait->chain[index - 1].kind : wait->kind;
	const struct wait_link *link = &wait->chain[index];
	const struct wait_party *holder = &link->holder;
	bool is_lock = holds_lock(wait, index);

	strbuf_join(buf, " ", "%s", "");
	if (!index && holder->share < MAIN_PARTY && wait->end < CHAIN_DEADLOCK)
		strbuf_add(buf, "For %.0f%% of that, ", 100 * holder->share);
	strbuf_add(buf, "%s%s", NAME(holder->thread), holder->is_pool ? ", one at a time," : "");
	if (holder->process != wait->waiters->process &&
	    strcmp(holder->process, holder->thread) != 0)
		strbuf_add(buf, " of %s", NAME(holder->process));
	if (is_lock)
		strbuf_add(buf, index ? " holds that" : " holds it");
	else if (awaited == WAIT_RUN_QUEUE)
		strbuf_add(buf, " has the CPU%s", holder->site.function ? "," : "");
	else
		strbuf_add(buf, " is the one waited for, and %s",
			   link->kind == WAIT_NONE ? "runs" : "is");
	wait_say_site(buf, &holder->site);
	if (link->kind == WAIT_NONE)
		return;
	strbuf_add(buf, !is_lock		 ? " waiting for " :
			link->kind == WAIT_TIMER ? ", and sleeps there on " :
						   ", and waits there for ");
	say_thing(buf, link->kind, link->name, link->for_work, link->is_lock);
}

void wait_say_chain(struct strbuf *buf, const struct wait *wait, const char *running)
{
	for (int i = 0; i < wait->nr_links; i++) {
		say_link(buf, wait, i);
		if (wait->chain[i].kind == WAIT_NONE && running)
			strbuf_add(buf, ", which is %s", running);
		else if (wait->chain[i].kind == WAIT_NONE && holds_lock(wait, i))
			strbuf_add(buf, ", and runs");
		strbuf_add(buf, ".");
	}
	if (wait->end == CHAIN_EXITED)
		strbuf_join(buf, " ", "Its owner has exited without releasing it.");
}

void wait_say_thread(struct strbuf *buf, const char *thread, const char *process, pid_t pid)
{
	strbuf_add(buf, "%s", NAME(thread));
	if (strcmp(process, thread) != 0)
		strbuf_add(buf, " of %s", NAME(process));
	if (pid)
		strbuf_add(buf, " (process %d)", pid);
}

void wait_say_delay(struct strbuf *buf, const struct run_delay *delay)
{
	strbuf_join(buf, " ", "Its worst wait for a CPU took %s",
		    cell_nanoseconds((double)delay->ns).text);
	if (delay->kind == WAIT_THROTTLED) {
		strbuf_add(buf, ", until its quota was renewed");
	} else if (delay->by.name[0]) {
		strbuf_add(buf, ", behind ");
		wait_say_thread(buf, delay->by.name, delay->by.process, (pid_t)delay->by.pid);
	}
	strbuf_add(buf, ".");
}

void wait_say_running(struct strbuf *buf, const struct breakdown *holder)
{
	const struct model_node *node, *kind;

	if (holder->verdict.kind == VERDICT_BALANCED)
		strbuf_add(buf, "running without any notable stall");
	if (holder->verdict.kind != VERDICT_BOTTLENECK)
		return;
	kind = node = &holder->model->nodes[holder->verdict.bottleneck];
	while (kind->level > 2)
		kind = &holder->model->nodes[kind->parent];
	/* Intel's names for the kinds of stall read as English. */
	if (strstr(kind->name, "_bound"))
		strbuf_add(buf, "%.*s bound: ", (int)strcspn(kind->name + strlen("tma_"), "_"),
			   kind->name + strlen("tma_"));
	strbuf_add(buf, "%s (%s)", node->phrase, node->name);
}

static const char *lock_advice(const struct wait *wait)
{
	enum wait_kind holder = wait->nr_links ? wait->chain->kind : WAIT_NONE;

	if (wait->end == CHAIN_DEADLOCK)
		return wait->nr_links > 1 ?
			       "Have all threads take these locks in one order. Only a restart ends this one." :
			       "The thread locks what it already holds. Only a restart ends this.";
	if (wait->end == CHAIN_EXITED)
		return "Release the lock on every way out of its thread, or make it a robust mutex.";
	if (holder == WAIT_RUN_QUEUE)
		return "The holder is kept off its CPU. Run fewer threads than CPUs, or give it priority.";
	if (holder == WAIT_THROTTLED)
		return "The holder is stopped by its CPU quota with the lock held. Raise the quota, or run fewer threads in it.";
	if (wait->name && !strcmp(wait->name, "mmap_lock"))
		return "Map, unmap and protect memory less often, or in smaller pieces: reuse buffers, and keep the allocator from returning them. Separate processes each have their own mmap_lock.";
	if (wait->name && !strcmp(wait->name, "Python's GIL"))
		return "Only one thread runs Python at a time. Use processes, or move the work into code that releases the GIL.";
	if (wait->kind == WAIT_MUTEX || wait->kind == WAIT_RWSEM || wait->kind == WAIT_SPINLOCK)
		return "Make the calls that hold this lock less often, or spread them over more files, folders or processes.";
	if (holder != WAIT_NONE)
		return "Do not sleep with the lock held: release it before the I/O, the sleep or the other lock, and work on a copy.";
	return "Hold the lock for less time: move work out from under it, or make that work faster. Or split it, so that threads take different locks.";
}

const char *wait_advice(const struct wait *wait)
{
	if (wait->for_signal)
		return "Others wait behind this thread, so make the one that it waits for answer sooner.";
	if (wait->is_lock)
		return lock_advice(wait);
	switch (wait->kind) {
	case WAIT_DISK:
		return "Cache or batch the requests, keep more of them in flight, or use faster storage. 'iostat -x 1' shows whether the device is saturated.";
	case WAIT_NETWORK:
		return "Look at the peer and the network, or keep more requests in flight.";
	case WAIT_PIPE:
		return "The other end of the pipe sets the pace, so look at that process.";
	case WAIT_TIMER:
		return "The threads sleep by choice. If they are polling, wake them by an event instead.";
	case WAIT_RUN_QUEUE:
		return "Move the threads that have the CPUs elsewhere, or lower their priority; or run fewer at once. If other CPUs are idle, check affinities and cpusets.";
	case WAIT_THROTTLED:
		return "Raise the cgroup's CPU quota (the container's CPU limit), or run fewer threads in it.";
	default:
		return "That is a file lock, a driver, a journal or a network file system. 'tmactl waits --format folded' shows the whole path.";
	}
}
