/* SPDX-License-Identifier: GPL-2.0 */
/* Which calls a source is to time, and what it says of them as a whole. */
#ifndef SOURCE_CALL_REQUEST_H
#define SOURCE_CALL_REQUEST_H

#include <stddef.h>
#include <stdint.h>

#include "source/call.h"

#define PROBED_BYTES 16
#define HITS_A_CALL 2

struct probe_site {
	int fd; /* of the file, which stays open as long as the source */
	uint64_t offset;
	uint64_t semaphore; /* the offset of a USDT probe's, or 0 */
};

struct probe_sites {
	struct probe_site *at;
	size_t nr;
};

struct call_request {
	struct probe_sites begins, ends; /* END_BY_RETURN_PROBE has no ends */
	enum call_ending ending;
	bool loops_to_entry; /* the first instruction can be reached again without a call */
	uint8_t first_instruction[PROBED_BYTES];
	bool with_trace; /* by Intel PT, if that can be had */
	double budget;	 /* the share of a CPU's time that the probes may take */
	uint64_t ns;	 /* for how long it is meant to run; may be FOREVER */
};

/* What the probes add to a call, by their effect on an empty function. */
struct probe_cost {
	double ns;		    /* to its measured time, */
	double counts[CALL_EVENTS]; /* and to its counts */
	double whole_ns;	    /* to its thread */
	double hit_ns;		    /* of one probe that begins or ends no measured call */
};

struct call_summary {
	struct probe_cost cost;
	int nr_events;		 /* that are read */
	int events[CALL_EVENTS]; /* in the source's model, or MODEL_NONE */
	bool virtual_machine;
	bool is_traced;
	uint64_t start, end;	  /* by clock_now() */
	uint64_t measuring_ns;	  /* in which the calls that began were measured */
	uint64_t probes_ns;	  /* that the probes took, on the CPU where they took most */
	uint64_t abandoned;	  /* calls that were left by a jump, an exception or an exit */
	uint64_t unfinished;	  /* that outlasted the probes */
	uint64_t longest_open_ns; /* of those, until then */
	uint64_t lost;		  /* for lack of room */
	uint64_t late_processes;  /* that ran for a moment before they had their probes */
	bool probed_everywhere;	  /* and not only in the target's processes */
};

#endif
