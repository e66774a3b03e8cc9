/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Catches the writes to one cache line with the CPU's four watchpoints, a quarter of the line at a
 * time. Each hit traps, perhaps inside a lock, so the kernel itself disarms a watchpoint after a
 * few.
 */
#ifndef SOURCE_SAMPLE_WATCHER_H
#define SOURCE_SAMPLE_WATCHER_H

#include "source/common/evsel.h"
#include "source/source.h"

#define WATCHER_SLOTS 4

/* Starts zeroed, but for its first three members. */
struct watcher {
	const struct evsel_target *where;
	struct watch_summary *summary;
	int callers;

	struct evsel slots[WATCHER_SLOTS];
	int nr_slots; /* 0 unless a line is being watched */
	uint64_t address, word_ns;
	int nr_words; /* that have been armed so far */
	/* The end of this round; once it is disarmed, when its last hit has been read. */
	uint64_t due;
	uint64_t armed_at, own_time; /* when this round began, and the thread's CPU time by then */
	bool armed;
};

/* The hits that one watchpoint takes on one CPU. */
int watcher_limit(int nr_cpus);

/* False if the kernel refuses. */
bool watcher_start(struct watcher *watcher, const struct line_watch *line);
/* Call it after draining the rings. Returns false once the line is done. */
bool watcher_step(struct watcher *watcher);
void watcher_stop(struct watcher *watcher);

/* False if @header is not a watchpoint's sample. */
bool watcher_parse(struct watcher *watcher, const struct perf_event_header *header,
		   struct record *record);

#endif
