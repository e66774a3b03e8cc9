/* SPDX-License-Identifier: GPL-2.0 */
/* How a sampling run went: what was sampled, how often, and what was missed. */
#ifndef SOURCE_SAMPLE_SUMMARY_H
#define SOURCE_SAMPLE_SUMMARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "source/record.h"
#include "util/notes.h"

#define SUMMARY_MAX_EVENTS 32
#define SAMPLE_DEFAULT_MEMORY ((size_t)64 << 20)
#define SAMPLE_FILE_MEMORY ((size_t)256 << 20) /* what is forgotten there cannot be read again */

/* @asked is 0 for the default. */
static inline size_t sample_memory(size_t asked, bool of_file)
{
	return asked ?: of_file ? SAMPLE_FILE_MEMORY : SAMPLE_DEFAULT_MEMORY;
}

/* What is sampled. Where a node or cycles cannot be, a source goes on down this list. */
enum sample_basis {
	BASIS_ACCESSES, /* each kind of enum mem_kind, and waits for kernel locks */
	BASIS_NODE,	/* the events that locate a node */
	BASIS_CYCLES,
	BASIS_CLOCK, /* the CPU clock, which needs no PMU */
	BASIS_EVENT, /* whichever a file has */
};

/* What takes the samples. The last two pick among all operations, so few of theirs are misses. */
enum op_sampler {
	SAMPLER_EVENTS,
	SAMPLER_IBS,
	SAMPLER_SPE,
};

#define NO_SAMPLE_KIND (-1)
#define ANY_SAMPLE_KIND (-2) /* each sample is classed by its data source */

struct event_summary {
	char name[80]; /* other people's text, in a file */
	bool opened;   /* an optional event may not be */
	bool unused;   /* a file has it, but the result is not of its samples */
	bool precise;  /* the samples name the very instruction */
	int kind;      /* an enum mem_kind, or one of the two above */
	uint64_t samples;
	uint64_t min_period, max_period; /* the period follows the event's rate in steps */
	double coverage;		 /* the share of the time for which it had a counter */
};

/* What the write watchpoints did. */
struct watch_summary {
	uint32_t words; /* of the latest line, a bit for each that has had its turn */
	uint64_t traps;
	uint64_t most_traps; /* that their limits allowed */
	int refusal;	     /* the errno with which the kernel last refused one, or 0 */
};

struct sample_summary {
	enum sample_basis basis;
	int node; /* that was asked for, in the machine's model; or MODEL_NONE */
	enum op_sampler sampler;
	bool recorded;	    /* it is a file's */
	bool classed;	    /* its accesses are of ANY_SAMPLE_KIND */
	bool by_time;	    /* their periods are cycles */
	bool tells_dies;    /* it is known whether a load came from another die */
	bool hides_updates; /* one that also writes passes for a load */
	bool branches;	    /* the last-branch records were asked for */
	bool locks;	    /* waits for kernel locks could be sampled */
	double seconds;	    /* this and the coverages are kept up to date during the run */
	int nr_cpus;	    /* this and that are 0 if a file does not say */
	bool user_only;	    /* sampling the kernel was not permitted */
	int nr_events;
	struct event_summary events[SUMMARY_MAX_EVENTS];
	uint64_t lost;	    /* records for which the kernel found the buffer full */
	uint64_t throttled; /* times that the kernel paused an event for interrupting too often */
	uint64_t dropped;   /* samples given up to stay within the memory limit */
	struct watch_summary watch;

	/* Whole sentences on all that limits the result, the above included. */
	struct notes notes;
};

static inline void event_summary_count(struct event_summary *event, uint64_t period)
{
	if (!event->samples++ || period < event->min_period)
		event->min_period = period;
	if (period > event->max_period)
		event->max_period = period;
}

/* Adds the notes on samples that were lost, throttled or dropped. */
void summary_note_gaps(struct sample_summary *summary);
/* Replaces @to, and leaves @from empty. */
void summary_move(struct sample_summary *to, struct sample_summary *from);
void summary_free(struct sample_summary *summary);

#endif
