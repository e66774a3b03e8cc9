// SPDX-License-Identifier: GPL-2.0
/* Parses and judges --fail-on. */
#include "analysis/diff/gate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"

static const struct change no_change = { .delta = NAN };

static int amount_named(const char *name)
{
	for (int i = 0; i < NR_AMOUNTS; i++)
		if (!strcmp(name, amount_kinds[i].name))
			return i;
	return -1;
}

/* The length of the figure's name in "cycles_per_op" and the like; else 0. */
static int per_op_length(const char *name)
{
	int length = (int)strlen(name) - (int)strlen(PER_OP_SUFFIX);

	return length > 0 && !strcasecmp(name + length, PER_OP_SUFFIX) ? length : 0;
}

/* Switches and faults may be few or none, of which a percentage says little. */
static bool needs_percent(const char *name)
{
	int amount = amount_named(name);

	if (per_op_length(name))
		return true;
	return amount >= 0 && (amount_kinds[amount].in_seconds || amount_needs_counters(amount));
}

int gate_parse(struct gate *gate, const char *text, struct error *err)
{
	const struct comparison *comparison = &gate->comparison;
	const char *rest;

	*gate = (struct gate){ .text = text, .state = GATE_BLIND, .change = NAN };
	rest = comparison_parse(&gate->comparison, text);
	/* Without a sign it could as well be meant as a limit on the value. */
	if (!rest || *rest || !comparison->has_sign)
		fail_usage(err, "--fail-on takes a limit on a change, with its sign, not '%.100s'",
			   text);
	else if (needs_percent(comparison->name) && !comparison->has_percent)
		fail_usage(err, "--fail-on takes the change of %s in percent", comparison->name);
	else
		return 0;
	return remedy(err, "Write 'tma_frontend_bound>+5', 'tma_retiring<-2' or 'time>+10%%', in "
			   "quotes.");
}

static const char *noise_remark(const struct change *change)
{
	return change->significance == CHANGE_WITHIN_NOISE ? ", which is within the noise" : "";
}

/* Of a hybrid's core types, one that fails outweighs one that passes, and that one that is idle. */
static void judge(struct gate *gate, const char *name, const struct change *change,
		  const char *unit, const char *reason)
{
	bool relative = gate->comparison.has_percent;
	double delta = relative ? change_percent(change, change->delta) : change->delta;

	if (gate->state == GATE_FAILED || (isnan(delta) && gate->state == GATE_PASSED))
		return;
	if (isnan(delta)) {
		snprintf(gate->finding, sizeof(gate->finding), "%s cannot be compared (%s)", name,
			 reason ?: "it was zero before");
		return;
	}
	gate->change = delta;
	gate->state = comparison_holds(&gate->comparison, delta) ? GATE_FAILED : GATE_PASSED;
	snprintf(gate->finding, sizeof(gate->finding), "%s changed by %+.2f%s%s", name, delta,
		 relative ? "%" : unit, noise_remark(change));
}

/* Major faults and system time are often zero. A rise from there is past every percentage. */
static void judge_from_zero(struct gate *gate, const char *name, const struct change *change)
{
	bool rose = change->delta > 0;

	gate->change = rose ? NAN : 0;
	gate->state = comparison_holds(&gate->comparison, rose ? INFINITY : 0) ? GATE_FAILED :
										 GATE_PASSED;
	snprintf(gate->finding, sizeof(gate->finding), "%s %s zero%s", name,
		 rose ? "rose from" : "stayed at", noise_remark(change));
}

static void judge_amount(struct gate *gate, const struct diff *diff, int amount)
{
	const struct change *change = &diff->amounts[amount];
	const char *name = amount_kinds[amount].name;

	if (amount == AMOUNT_TIME && diff->per_second)
		judge(gate, "time", &no_change, "",
		      "it is only the length of a recording, not of a run");
	else if (amount_needs_counters(amount) && !diff->counted)
		judge(gate, name, &no_change, "", "it needs counters");
	else if (amount_is_rusage(amount) && gate->comparison.has_percent && change->delta >= 0 &&
		 !change->value[BEFORE])
		judge_from_zero(gate, name, change);
	else
		judge(gate, name, change, "",
		      isnan(change->delta) ? "one side does not have it" : NULL);
}

static int judge_per_op(struct gate *gate, const struct diff *diff, struct error *err)
{
	const char *name = gate->comparison.name;
	AUTO_FREE char *figure = xasprintf("%.*s", per_op_length(name), name);
	const struct node_change *node = pairing_find(diff->pairings, figure);
	const struct op_change *found =
		diff_find_per_op(diff, figure) ?:
			node ? diff_find_per_op(diff, node_change_node(node)->name) :
			       NULL;

	if (!diff->nr_per_op) {
		judge(gate, name, &no_change, "", "neither side is of 'tmactl run --ops N'");
	} else if (found) {
		judge(gate, name, &found->change, "",
		      isnan(found->change.delta) ? "one side does not have it" : NULL);
	} else {
		fail_usage(err, "there is no figure per operation '%s'", figure);
		return remedy(err,
			      "There are time, cpu_time, cycles, instructions and the nodes of\n"
			      "level 1, as in 'tma_backend_bound" PER_OP_SUFFIX ">+5%%'.");
	}
	return 0;
}

/* Unlike an idle core type, one whose counts cannot be true may hide a failure. */
static bool is_withheld(const struct pairing *pairing, const struct node_change *node)
{
	for (int s = 0; s < NR_SIDES; s++) {
		const struct value *value =
			node->node[s] ? &pairing->whole[s]->values[node->node[s]->index] : NULL;

		if (value &&
		    (value->state == VALUE_IMPLAUSIBLE || value->state == VALUE_IMPOSSIBLE))
			return true;
	}
	return false;
}

int gate_judge(struct gate *gate, const struct diff *diff, struct error *err)
{
	const char *name = gate->comparison.name;
	char reason[REASON_SIZE], doubt[REASON_SIZE] = "";

	if (per_op_length(name))
		return judge_per_op(gate, diff, err);
	if (amount_named(name) >= 0) {
		judge_amount(gate, diff, amount_named(name));
		return 0;
	}
	for (int i = 0; i < diff->nr_pairings; i++) {
		const struct node_change *found = pairing_find(&diff->pairings[i], name);
		const struct model_node *node = found ? node_change_node(found) : NULL;

		if (!node)
			continue;
		if (model_node_is_share(node) && gate->comparison.has_percent) {
			fail_usage(err, "a node's change is in points, not percent: '%.100s'",
				   gate->text);
			return remedy(
				err,
				"Leave the %% out: from 20%% to 25%% is +5. Amounts such as time,\n"
				"cpu_time, context_switches and faults do take percent.");
		}
		judge(gate, node->name, &found->change, model_node_is_share(node) ? " points" : "",
		      pairing_reason(&diff->pairings[i], found, reason));
		if (is_withheld(&diff->pairings[i], found))
			pairing_reason(&diff->pairings[i], found, doubt);
	}
	if (doubt[0] && gate->state == GATE_PASSED) {
		gate->state = GATE_BLIND;
		gate->change = NAN;
		judge(gate, name, &no_change, "", doubt);
	}
	if (gate->finding[0] || model_require_node(diff->pairings->counts[AFTER]->model, name, err))
		return 0;
	return -1;
}
