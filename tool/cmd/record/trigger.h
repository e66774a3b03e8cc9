/* SPDX-License-Identifier: GPL-2.0 */
/* A condition such as "contention_cost>15 for 3s", and how long it has held. */
#ifndef CMD_RECORD_TRIGGER_H
#define CMD_RECORD_TRIGGER_H

#include "topdown/counts/interval.h"
#include "topdown/tree/tree.h"
#include "util/comparison.h"

struct trigger {
	const char *text; /* not owned */
	struct comparison comparison;
	uint64_t for_ns;
	uint64_t held_ns;
	uint64_t blind_ns; /* for how long its node has had no turn */
	bool told_blind;
	int64_t seen; /* the end of the last interval */
};

int trigger_parse(struct trigger *trigger, const char *text, struct error *err);

/* Fails if no part of @reading has the trigger's node, or counts the events that it needs. */
int trigger_check(const struct trigger *trigger, const struct reading *reading, struct error *err);

/*
 * Takes in the next interval, whose parts have the values @wholes[]. Returns whether the condition
 * has now held for long enough. An interval in which the node merely had no turn changes nothing.
 */
bool trigger_step(struct trigger *trigger, const struct interval *interval,
		  const struct rows *wholes);

#endif
