// SPDX-License-Identifier: GPL-2.0
/* Puts into words why a node has no value. */
#include <math.h>
#include <string.h>

#include "topdown/tree/tree.h"

static const char *list_missing(const struct model *model, const struct row *row,
				const struct model_node *node, char *buffer)
{
	static const char more[] = " and more";
	const char *separator = " ";
	char *end = stpcpy(buffer, "not counted: needs");

	for (int i = 0; i < node->events.nr; i++) {
		const char *name = model->events[node->events.at[i]].name;

		if (!isnan(row->totals[node->events.at[i]]))
			continue;
		if (end - buffer + strlen(separator) + strlen(name) + sizeof(more) > REASON_SIZE) {
			memcpy(end, more, sizeof(more));
			break;
		}
		end = stpcpy(stpcpy(end, separator), name);
		separator = ", ";
	}
	return buffer;
}

/* Most nodes of most rows get this reason, too many for printf(). */
static const char *suggest_level(int level, char *buffer)
{
	char *end = stpcpy(buffer, "not in the plan: start with --level ");

	end[0] = (char)('0' + level);
	end[1] = '\0';
	return buffer;
}

const char *row_reason(const struct counts *counts, const struct row *row, int node,
		       char buffer[REASON_SIZE])
{
	const struct model_node *about = &counts->model->nodes[node];

	switch (row->values[node].state) {
	case VALUE_IDLE:
		return "idle";
	case VALUE_UNPLANNED:
		return about->level ? suggest_level(about->level, buffer) : "not in the plan";
	case VALUE_NO_TURN:
		return "no turn on the counters yet";
	case VALUE_UNCOUNTED:
		return list_missing(counts->model, row, about, buffer);
	case VALUE_NO_CONSTANT:
		if (counts->tsc_hz > 0)
			return "needs the time and number of CPUs";
		return counts->planned ? "needs the TSC's frequency" : "needs --tsc-ghz";
	case VALUE_UNDEFINED:
		return "undefined: it divides by a count of 0";
	default:
		return "";
	}
}
