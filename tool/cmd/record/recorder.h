/* SPDX-License-Identifier: GPL-2.0 */
/* The loop of "tmactl record": from the source, past the triggers, into files. */
#ifndef CMD_RECORD_RECORDER_H
#define CMD_RECORD_RECORDER_H

#include "cmd/record/trigger.h"
#include "source/source.h"

#define RECORDER_MAX_TRIGGERS 16

struct recorder_options {
	struct source_spec spec; /* its target, collector and length */
	struct request request;
	bool planned;	  /* the user chose CPUs or a plan */
	const char *file; /* or else: */
	const char *directory;
	uint64_t max_size;
	uint64_t interval_ns; /* whole seconds */
	struct trigger triggers[RECORDER_MAX_TRIGGERS];
	int nr_triggers;
	uint64_t cooldown_ns;
};

/* Returns when the time is up or a signal has come. */
int recorder_run(struct recorder_options *options, struct error *err);

#endif
