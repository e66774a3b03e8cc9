// SPDX-License-Identifier: GPL-2.0
/* Puts into words why a node has no value, or a row no verdict. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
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

const char *flaw_text(const struct model *model, const struct flaw *flaw, char buffer[REASON_SIZE])
{
	const char *node = flaw->node == MODEL_NONE ? NULL : model->nodes[flaw->node].name;

	if (flaw->kind == FLAW_CYCLES && !flaw->figure)
		snprintf(buffer, REASON_SIZE, "the cycles are zero, though instructions retired");
	else if (flaw->kind == FLAW_CYCLES)
		snprintf(buffer, REASON_SIZE,
			 "there are more cycles than the time allows, at least %.6g GHz",
			 floor(flaw->figure));
	else if (flaw->kind == FLAW_SLOTS)
		snprintf(buffer, REASON_SIZE, "there are %.6g slots for each cycle",
			 round(flaw->figure));
	else if (flaw->kind == FLAW_ZERO)
		snprintf(buffer, REASON_SIZE, "%s %s zero, though %s",
			 node ?: "the events of level 1", node ? "is" : "are",
			 flaw->figure > 0 ? "instructions retired" : "the CPU ran");
	else if (flaw->kind == FLAW_RANGE)
		snprintf(buffer, REASON_SIZE, "%s comes to an impossible %.6g%%", node,
			 round(flaw->figure));
	else
		snprintf(buffer, REASON_SIZE, "level 1 adds up to %.6g%% of the slots",
			 round(flaw->figure));
	return buffer;
}

const char *flaw_advice(const struct counts *counts, const struct flaw *flaw)
{
	if (counts->printed_by)
		return "Such values come from events that took turns in a short, idle or changing run. Measure a steady load, for longer.";
	if (flaw->kind == FLAW_ZERO || (flaw->kind == FLAW_CYCLES && !flaw->figure))
		return "The counters may be faulty, or a hypervisor may filter these events. 'tmactl selftest' checks them.";
	if (counts->planned)
		return "Another tool may write the counters' registers. 'tmactl selftest' checks them.";
	return "Check --model and --smt, and that the counts are of one run. Then count again.";
}

const char *row_left_out(const struct model *model, const struct row *row, char buffer[REASON_SIZE])
{
	const struct left_out *left_out = &row->left_out;
	bool one = left_out->nr == 1;
	char who[128], flaw[REASON_SIZE], *cpus;

	if (!left_out->nr)
		return NULL;
	cpus = cpuset_format(&left_out->cpus);
	if (cpus[0] && strlen(cpus) < sizeof(who) / 2)
		snprintf(who, sizeof(who), "CPU%s %s", one ? "" : "s", cpus);
	else
		snprintf(who, sizeof(who), "%zu %s", left_out->nr,
			 cpus[0] ? "CPUs" : "of the rows");
	free(cpus);
	snprintf(buffer, REASON_SIZE, "%s %s left out of the total, as implausible: %s%.256s.", who,
		 one ? "is" : "are", one ? "" : "in the first, ",
		 flaw_text(model, &left_out->flaw, flaw));
	return buffer;
}

static bool lacks_offcore(const struct model *model, const struct model_node *node)
{
	for (int i = 0; model->flags & MODEL_NO_OFFCORE && i < node->events.nr; i++)
		if (model->events[node->events.at[i]].extra_reg == MODEL_EXTRA_OFFCORE)
			return true;
	return false;
}

const char *row_reason(const struct counts *counts, const struct row *row, int node,
		       char buffer[REASON_SIZE])
{
	const struct model_node *about = &counts->model->nodes[node];
	char flaw[REASON_SIZE];

	switch (row->values[node].state) {
	case VALUE_IDLE:
		return "idle";
	case VALUE_NO_DATA:
		return "no data: no counters were held";
	case VALUE_UNPLANNED:
		if (node == counts->model->info[MODEL_INFO_TRAFFIC] && !counts->keys)
			return "counted only for each cgroup or process";
		if (lacks_offcore(counts->model, about))
			return "needs an offcore register, and none could be had";
		if (about->in_bottlenecks)
			return counts->widened ?
				       "not in the plan: start with --bottlenecks" :
				       "not in the plan: no counter was to be had for an event";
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
	case VALUE_UNPRINTED:
		return "not printed";
	case VALUE_PART_PRINTED:
		return "printed in part: not for all of the time or CPUs";
	case VALUE_LOW:
		return "not printed: under its threshold";
	case VALUE_IMPLAUSIBLE:
		snprintf(buffer, REASON_SIZE, "implausible: %.256s",
			 flaw_text(counts->model, &row->flaw, flaw));
		return buffer;
	case VALUE_IMPOSSIBLE:
		snprintf(buffer, REASON_SIZE, "impossible: it comes to %.4g%s",
			 row->values[node].withheld,
			 model_unit_text(about->unit)[0] == '%' ? "%" : "");
		return buffer;
	default:
		return "";
	}
}
