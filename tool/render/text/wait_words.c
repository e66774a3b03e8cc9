// SPDX-License-Identifier: GPL-2.0
/* A wait in plain words: who waits for what, who holds them up, and what to try. */
#include <string.h>

#include "analysis/waits/waits.h"
#include "render/text/sections.h"

#define NAME(name) (cell_phrase(name, 48).text)
#define MAIN_HOLDER 0.5

static void say_thing(struct strbuf *buf, enum wait_kind kind, const char *name, bool for_work)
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
	else if (name && wait_kind_is_lock(kind))
		strbuf_add(buf, "the kernel's %s", NAME(name));
	else if (name && kind == WAIT_DISK)
		strbuf_add(buf, "the disk %s", NAME(name));
	else if (name && kind == WAIT_THROTTLED)
		strbuf_add(buf, "the CPU quota of %s", NAME(name));
	else if (name && kind == WAIT_OTHER)
		strbuf_add(buf, "the kernel's %s", NAME(name));
	else
		strbuf_add(buf, "%s", things[kind]);
}

void wait_say_site(struct strbuf *buf, const struct wait_site *site)
{
	if (!site->function)
		return;
	strbuf_add(buf, " in %s", NAME(site->function));
	if (site->user_function)
		strbuf_add(buf, " (from %s)", NAME(site->user_function));
	else if (site->source.file)
		strbuf_add(buf, " (%s:%d)", NAME(names_base(site->source.file)), site->source.line);
}

static bool one_process(const struct wait *wait)
{
	for (int i = 1; i < wait->nr_waiters; i++)
		if (wait->waiters[i].process != wait->waiters->process)
			return false;
	return true;
}

void wait_say_waiters(struct strbuf *buf, const struct wait *wait)
{
	bool one = wait->nr_threads == 1;

	strbuf_add(buf, "%d thread%s%s %s%s %s %.0f%% of %s time for ", wait->nr_threads,
		   plural(wait->nr_threads), one_process(wait) ? " of" : ", mostly of",
		   NAME(wait->waiters->process), one_process(wait) ? "" : ",",
		   wait->kind == WAIT_SPINLOCK ? one ? "spins" : "spin" :
		   one			       ? "waits" :
						 "wait",
		   100 * wait->their_share, one ? "its" : "their");
	say_thing(buf, wait->kind, wait->name, wait->for_work || wait->for_signal);
	if (wait->waiters->site.function)
		strbuf_add(buf, ",");
	wait_say_site(buf, &wait->waiters->site);
	strbuf_add(buf, ".");
}

static bool holds_lock(const struct wait *wait, int index)
{
	const struct wait_link *before = index ? &wait->chain[index - 1] : NULL;

	return before ? wait_kind_is_lock(before->kind) && !before->for_work :
			wait_kind_is_lock(wait->kind) && !wait->for_signal;
}

static void say_link(struct strbuf *buf, const struct wait *wait, int index)
{
	enum wait_kind awaited = index ? wait->chain[index - 1].kind : wait->kind;
	const struct wait_link *link = &wait->chain[index];
	const struct wait_party *holder = &link->holder;
	bool is_lock = holds_lock(wait, index);

	strbuf_join(buf, " ", "%s", "");
	if (!index && holder->share < MAIN_HOLDER && wait->end < CHAIN_DEADLOCK)
		strbuf_add(buf, "For %.0f%% of that, ", 100 * holder->share);
	strbuf_add(buf, "%s", NAME(holder->thread));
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
	say_thing(buf, link->kind, link->name, link->for_work);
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
	if (wait->end == CHAIN_DEADLOCK)
		strbuf_join(buf, " ", "That is a deadlock.");
	else if (wait->end == CHAIN_EXITED)
		strbuf_join(buf, " ", "Its owner has exited without releasing it.");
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
	if (wait->kind != WAIT_FUTEX)
		return "Make the calls that hold this lock less often, or spread them over more files, folders or processes.";
	if (holder != WAIT_NONE)
		return "Do not sleep with the lock held: release it before the I/O, the sleep or the other lock, and work on a copy.";
	return "Hold the lock for less time: move work out from under it, or make that work faster. Or split it, so that threads take different locks.";
}

const char *wait_advice(const struct wait *wait)
{
	if (wait->for_signal)
		return "Others wait behind this thread, so make the one that it waits for answer sooner.";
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
	case WAIT_OTHER:
		return "That is a file lock, a driver, a journal or a network file system. 'tmactl waits --format folded' shows the whole path.";
	default:
		return lock_advice(wait);
	}
}
