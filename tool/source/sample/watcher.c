// SPDX-License-Identifier: GPL-2.0
/* An entry's count is its hits so far, and its enabled time is when it was armed. */
#include "source/sample/watcher.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "source/common/perf_record.h"
#include "source/sample/events.h"
#include "util/clock.h"

#define MACHINE_HITS 1024 /* of one watchpoint */
#define FEWEST_HITS 4
#define MOST_HITS 32
#define CPU_ENTRY_AREA 0xfffffe0000000000ULL
#define SETTLE_NS (2 * NS_PER_MS)
#define LONGEST_DELAY_NS (100 * NS_PER_MS) /* of a round's end */

int watcher_limit(int nr_cpus)
{
	return MIN(MAX(MACHINE_HITS / nr_cpus, FEWEST_HITS), MOST_HITS);
}

static struct perf_event_attr attr_of(const struct watcher *watcher, uint64_t address)
{
	struct perf_event_attr attr = evsel_attr(PERF_TYPE_BREAKPOINT, 0);

	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = address;
	attr.bp_len = WATCHED_BYTES;
	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_ADDR;
	record_ask_for_callers(&attr, watcher->callers,
			       is_kernel_address(address) ? 0 :
							    events_stack_bytes(watcher->callers));
	attr.exclude_kernel = attr.exclude_hv = !is_kernel_address(address);
	return attr;
}

/* A writer can be anywhere, so it takes whole CPUs if that is permitted. */
static int open_slot(struct watcher *watcher, struct evsel *slot, int word)
{
	const struct evsel_target *where = watcher->where;
	struct evsel_target everywhere = { where->rings, .nr_rings = where->nr_rings };
	uint64_t line = watcher->address - watcher->address % LINE_SIZE;
	uint64_t first =
		watcher->address % LINE_SIZE / WATCHED_BYTES / WATCHER_SLOTS * WATCHER_SLOTS;
	int code;

	*slot = (struct evsel){ .attr = attr_of(watcher, line + (first + word) % LINE_WORDS *
									 WATCHED_BYTES) };
	for (size_t i = 0; i < where->nr_rings; i++)
		cpuset_add(&slot->cpus, where->rings[i].cpu);
	code = evsel_open(slot, &everywhere);
	if ((code == -EACCES || code == -EPERM) && where->family && !is_kernel_address(line))
		code = evsel_open(slot, where);
	return code;
}

static uint64_t round_ns(const struct watcher *watcher)
{
	return watcher->word_ns * watcher->nr_slots;
}

static void arm(struct watcher *watcher, struct evsel *slot)
{
	int limit = watcher_limit((int)slot->nr_fds);

	for (struct evsel_fd *entry = slot->fds; entry < slot->fds + slot->nr_fds; entry++) {
		entry->enabled = clock_now();
		ioctl(entry->fd, PERF_EVENT_IOC_REFRESH, limit);
	}
	watcher->summary->most_traps += limit * slot->nr_fds;
}

/* A debugger may hold some of the registers: the round then covers less. */
static bool start_round(struct watcher *watcher)
{
	int code = 0;

	while (!code && watcher->nr_slots < WATCHER_SLOTS && watcher->nr_words < LINE_WORDS) {
		code = open_slot(watcher, &watcher->slots[watcher->nr_slots], watcher->nr_words);
		watcher->nr_slots += !code;
		watcher->nr_words += !code;
	}
	if (!watcher->nr_slots) {
		watcher->summary->refusal = code == -ESRCH ? 0 : -code;
		return false;
	}
	for (int i = 0; i < watcher->nr_slots; i++)
		arm(watcher, &watcher->slots[i]);
	watcher->armed_at = clock_now();
	watcher->own_time = clock_thread();
	watcher->due = watcher->armed_at + round_ns(watcher);
	watcher->armed = true;
	return true;
}

/*
 * A trap on the data of the kernel's entry code can crash it. Linux 5.8 began to refuse such
 * watchpoints, and this asks for one, without arming it, to see whether the running kernel does.
 */
static bool guards_its_entry_data(const struct watcher *watcher)
{
	struct evsel_target one_cpu = { watcher->where->rings, .nr_rings = 1 };
	struct evsel probe = { .attr = attr_of(watcher, CPU_ENTRY_AREA) };
	int code;

	cpuset_add(&probe.cpus, one_cpu.rings->cpu);
	code = evsel_open(&probe, &one_cpu);
	evsel_close(&probe);
	return code;
}

bool watcher_start(struct watcher *watcher, const struct line_watch *line)
{
	if (is_kernel_address(line->address) && !guards_its_entry_data(watcher)) {
		watcher->summary->refusal = EOPNOTSUPP;
		return false;
	}
	watcher->address = line->address;
	watcher->word_ns = line->ns / LINE_WORDS;
	watcher->nr_words = 0;
	watcher->summary->words = 0;
	return start_round(watcher);
}

void watcher_stop(struct watcher *watcher)
{
	while (watcher->nr_slots)
		evsel_close(&watcher->slots[--watcher->nr_slots]);
}

/* A writer on this thread's CPU cannot write while it runs, so it must sleep for half a round. */
static uint64_t sleep_owed(const struct watcher *watcher)
{
	uint64_t enough = clock_thread() - watcher->own_time + round_ns(watcher) / 2;

	return clock_until(watcher->armed_at + MIN(enough, round_ns(watcher) + LONGEST_DELAY_NS));
}

bool watcher_step(struct watcher *watcher)
{
	if (clock_now() < watcher->due)
		return true;
	if (watcher->armed) {
		uint64_t owed = sleep_owed(watcher);

		if (owed) {
			watcher->due = clock_now() + owed;
			return true;
		}
		for (int i = 0; i < watcher->nr_slots; i++)
			evsel_enable(&watcher->slots[i], false);
		watcher->armed = false;
		watcher->due = clock_now() + SETTLE_NS;
		return true;
	}
	for (int i = 0; i < watcher->nr_slots; i++)
		watcher->summary->words |=
			1U << watcher->slots[i].attr.bp_addr % LINE_SIZE / WATCHED_BYTES;
	watcher_stop(watcher);
	return watcher->nr_words < LINE_WORDS && start_round(watcher);
}

/* The hit that disarms a watchpoint stands for all that the rest of the round would have had. */
static uint64_t weigh_hit(const struct watcher *watcher, const struct evsel *slot,
			  struct evsel_fd *entry, uint64_t time)
{
	uint64_t round = round_ns(watcher), taken = time - entry->enabled + 1;

	if (++entry->count != (uint64_t)watcher_limit((int)slot->nr_fds) || taken >= round)
		return 1;
	return 1 + entry->count * (round - taken) / taken;
}

bool watcher_parse(struct watcher *watcher, const struct perf_event_header *header,
		   struct record *record)
{
	for (struct evsel *slot = watcher->slots; slot < watcher->slots + watcher->nr_slots;
	     slot++) {
		struct evsel_fd *entry = evsel_find(slot, record_event_id(header));

		if (!entry || header->type != PERF_RECORD_SAMPLE ||
		    !record_parse(header, &slot->attr, record))
			continue;
		record->sample.mem = MEM_WATCHED;
		record->sample.address = slot->attr.bp_addr;
		record->sample.period = weigh_hit(watcher, slot, entry, record->time);
		watcher->summary->traps++;
		return true;
	}
	return false;
}
