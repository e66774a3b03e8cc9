// SPDX-License-Identifier: GPL-2.0
/* A diff for people: a sentence, then a table of the amounts and the tree. */
#include <math.h>
#include <string.h>

#include "render/text/diff.h"
#include "util/alloc.h"
#include "util/escape.h"

#define NAME_WIDTH 35
#define BOTTLENECK_WIDTH 42
#define ROW_FORMAT "%c %*s%-*s %8s %8s %8s %8s %s"
/* The least change, in points, for which a node under threshold gets a line. */
#define WORTH_A_LINE 1.0

struct line {
	int indent;
	int name_width; /* 0 for the usual */
	const char *name;
	struct cell value[NR_SIDES], delta, noise;
	enum significance significance;
	const char *remark;
};

static void put_line(struct screen *screen, const struct line *line)
{
	bool real = line->significance == CHANGE_REAL;

	screen_line(screen, RANK_ALWAYS, real ? INK_WARNING : INK_PLAIN, ROW_FORMAT,
		    real ? '!' : ' ', line->indent, "",
		    (line->name_width ?: NAME_WIDTH) - line->indent, line->name,
		    line->value[BEFORE].text, line->value[AFTER].text, line->delta.text,
		    line->noise.text, line->remark ?: "");
}

static bool rounds_to_zero(double value, int decimals)
{
	return fabs(value) < 0.5 / pow(10, decimals);
}

/* @unknown stands for NaN. No zero gets a minus. */
static struct cell figure(const char *prefix, double value, int decimals, const char *suffix,
			  const char *unknown)
{
	if (rounds_to_zero(value, decimals))
		value = 0;
	if (isnan(value))
		return cell_format("%s", unknown);
	return cell_format("%s%.*f%s", value < 0 ? "" : prefix, fabs(value) < 1000 ? decimals : 0,
			   value, suffix);
}

static void put_change(struct line *line, const struct change *change, bool relative, int decimals)
{
	double delta = relative ? change_percent(change, change->delta) : change->delta;
	double noise = relative ? change_percent(change, change->noise) : change->noise;

	line->delta = figure("+", delta, decimals, relative ? "%" : "", "-");
	line->noise = figure("+-", noise, decimals, relative ? "%" : "", isnan(delta) ? "" : "?");
	/* Exact counts have no noise to exceed, but a mark beside +0.00 would only puzzle. */
	line->significance =
		rounds_to_zero(delta, decimals) ? CHANGE_WITHIN_NOISE : change->significance;
}

bool diff_shows_amount(const struct diff *diff, enum amount amount)
{
	if (change_has_value(&diff->amounts[amount]))
		return true;
	return diff->counted && !amount_is_rusage(amount);
}

const char *diff_amount_name(const struct diff *diff, enum amount amount)
{
	static const char *const rates[] = { "time recorded", "cycles a second",
					     "instructions a second" };

	return diff->per_second && !amount_is_rusage(amount) ? rates[amount] :
							       amount_kinds[amount].name;
}

struct cell diff_amount(const struct diff *diff, enum amount amount, int side)
{
	double value = diff->amounts[amount].value[side];

	return amount_kinds[amount].in_seconds ? cell_elapsed(value) : cell_count(value, true);
}

static void put_amount(struct screen *screen, const struct diff *diff, enum amount amount)
{
	const struct change *change = &diff->amounts[amount];
	struct line line = { .indent = amount_kinds[amount].is_part,
			     .name = diff_amount_name(diff, amount) };

	for (int s = 0; s < NR_SIDES; s++)
		line.value[s] = isnan(change->value[s]) ? (struct cell){ "-" } :
							  diff_amount(diff, amount, s);
	if (amount != AMOUNT_TIME || !diff->per_second)
		put_change(&line, change, true, 1);
	put_line(screen, &line);
}

struct cell diff_per_op_name(const struct op_change *op)
{
	if (op->figure->is_node)
		return cell_format("%s %s per op", op->figure->name + strlen("tma_"),
				   op->figure->unit);
	return cell_format("%s per op", op->figure->name);
}

static void put_per_op(struct screen *screen, const struct op_change *op)
{
	struct cell name = diff_per_op_name(op);
	struct line line = { .name = name.text };

	for (int s = 0; s < NR_SIDES; s++)
		line.value[s] = isnan(op->change.value[s]) ?
					(struct cell){ "-" } :
					cell_per_op(op->figure, op->change.value[s]);
	put_change(&line, &op->change, true, 1);
	put_line(screen, &line);
}

bool diff_shows_bottlenecks(const struct pairing *pairing)
{
	return model_has_bottlenecks(pairing->counts[BEFORE]->model) ||
	       model_has_bottlenecks(pairing->counts[AFTER]->model);
}

int diff_bottleneck_sides(const struct pairing *pairing, const struct node_change *node)
{
	int where = 0;

	for (int s = 0; s < NR_SIDES; s++)
		if (node->node[s] && node->node[s]->index == pairing->verdict[s].bottleneck)
			where |= 1 << s;
	return where;
}

static void put_node(struct screen *screen, const struct pairing *pairing,
		     const struct node_change *node)
{
	static const char *const marks[] = { NULL, "<- was", "<- is", "<- is" };
	const struct model_node *own = node_change_node(node);
	bool percent = model_node_is_share(own) || own->unit == MODEL_UNIT_PERCENT;
	struct line line = { .indent = own->level ? own->level - 1 : 0,
			     .name_width = own->in_bottlenecks ? BOTTLENECK_WIDTH : 0,
			     .name = own->name,
			     .remark = marks[diff_bottleneck_sides(pairing, node)] };

	for (int s = 0; s < NR_SIDES; s++)
		line.value[s] = figure("", node->change.value[s], percent ? 1 : 2,
				       !percent				 ? "" :
				       model_unit_is_estimate(own->unit) ? "%~" :
									   "%",
				       "-");
	put_change(&line, &node->change, false, percent ? 1 : 2);
	put_line(screen, &line);
}

static bool has_value(const struct node_change *node)
{
	return change_has_value(&node->change);
}

static bool is_notable(const struct node_change *node)
{
	return (node_change_node(node)->level == 1 && node->node[AFTER]) || node->flagged[BEFORE] ||
	       node->flagged[AFTER] ||
	       (node->change.significance != CHANGE_WITHIN_NOISE &&
		fabs(node->change.delta) >= WORTH_A_LINE);
}

/* The later model's nodes are at their own indices. */
bool *diff_choose_nodes(const struct pairing *pairing, bool all)
{
	bool *shown = xcalloc(pairing->nr_nodes, sizeof(*shown));

	for (size_t i = pairing->nr_nodes; i--;) {
		const struct node_change *node = &pairing->nodes[i];

		if (!node_change_node(node)->level)
			continue;
		shown[i] |= all ? has_value(node) : is_notable(node);
		if (shown[i] && node->node[AFTER] && node->node[AFTER]->parent != MODEL_NONE)
			shown[node->node[AFTER]->parent] = true;
	}
	return shown;
}

/* Returns how many nodes that have a value are left out. */
static int put_tree(struct screen *screen, const struct pairing *pairing, bool all)
{
	const struct model *model = pairing->counts[AFTER]->model;
	AUTO_FREE bool *shown = diff_choose_nodes(pairing, all);
	int hidden = 0;

	for (size_t i = 0; i < pairing->nr_nodes; i++) {
		const struct node_change *node = &pairing->nodes[i];
		bool vital = (int)i == model->info[MODEL_INFO_IPC] ||
			     (int)i == model->info[MODEL_INFO_FREQUENCY];

		if (!model_node_is_share(node_change_node(node)) && has_value(node) &&
		    (all || vital))
			put_node(screen, pairing, node);
		hidden += node_change_node(node)->level && has_value(node) && !shown[i];
	}
	screen_blank(screen, RANK_ALWAYS);
	for (size_t i = 0; i < pairing->nr_nodes; i++)
		if (shown[i])
			put_node(screen, pairing, &pairing->nodes[i]);
	return hidden;
}

static void put_heading(struct screen *screen, char mark, const char *title, int width)
{
	screen_blank(screen, RANK_ALWAYS);
	screen_line(screen, RANK_ALWAYS, INK_FAINT, ROW_FORMAT, mark, 0, "", width, title, "before",
		    "after", "change", "noise", "");
}

static void put_bottlenecks(struct screen *screen, const struct pairing *pairing)
{
	const char *reason = NULL;
	char buffer[REASON_SIZE];

	put_heading(screen, ' ', "Bottlenecks view", BOTTLENECK_WIDTH);
	for (size_t i = 0; i < pairing->nr_nodes; i++) {
		const struct node_change *node = &pairing->nodes[i];

		if (!node_change_node(node)->in_bottlenecks)
			continue;
		put_node(screen, pairing, node);
		reason = reason ?: pairing_reason(pairing, node, buffer);
	}
	if (reason)
		screen_text(screen, RANK_ALWAYS, INK_FAINT, "No value", "%s", reason);
}

static const char *without_bottleneck(const struct verdict *verdict)
{
	if (verdict->kind == VERDICT_IMPLAUSIBLE)
		return "no verdict (implausible counts)";
	if (verdict->kind == VERDICT_BALANCED)
		return "no bottleneck";
	if (verdict->kind == VERDICT_NO_MODEL)
		return "no model of the CPU";
	return verdict->kind == VERDICT_IDLE ? "no load" : "too little data for a verdict";
}

static char *movement_of(const struct pairing *pairing)
{
	const char *before = pairing_bottleneck(pairing, BEFORE);
	const char *after = pairing_bottleneck(pairing, AFTER);
	const struct verdict *verdict = pairing->verdict;

	if (pairing_same_bottleneck(pairing))
		return xasprintf("The bottleneck is still %s.", pairing_same_bottleneck(pairing));
	if (before && after)
		return xasprintf(
			"The bottleneck %smoved from %s to %s.",
			verdict[BEFORE].tentative || verdict[AFTER].tentative ? "probably " : "",
			before, after);
	if (before)
		return xasprintf("The bottleneck was %s; now there is %s.", before,
				 without_bottleneck(&verdict[AFTER]));
	if (after)
		return xasprintf("There was %s; now the bottleneck is %s.",
				 without_bottleneck(&verdict[BEFORE]), after);
	return xasprintf("There was %s before, and there is %s after.",
			 without_bottleneck(&verdict[BEFORE]), without_bottleneck(&verdict[AFTER]));
}

static void say_speed(struct screen *screen, const struct diff *diff)
{
	const struct op_change *op = diff_find_per_op(diff, amount_kinds[AMOUNT_TIME].name);
	bool per_op = op && !isnan(op->change.delta);
	const struct change *time = per_op ? &op->change : &diff->amounts[AMOUNT_TIME];
	double percent = change_percent(time, time->delta);

	if (diff->per_second || isnan(percent))
		return;
	if (time->significance == CHANGE_WITHIN_NOISE)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "The time%s changed by %+.1f%%, which is within the noise.",
			    per_op ? " per operation" : "", percent);
	else
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s took %.1f%% %s time%s.",
			    per_op ? "An operation" : "It", fabs(percent),
			    percent < 0 ? "less" : "more",
			    time->significance == CHANGE_REAL ? "" : ", which may be noise");
}

static void say_movements(struct screen *screen, const struct diff *diff)
{
	for (int i = 0; i < diff->nr_pairings; i++) {
		AUTO_FREE char *movement = movement_of(&diff->pairings[i]);

		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s%s%s",
			    diff->nr_pairings > 1 ? diff->pairings[i].whole[AFTER]->scope.name : "",
			    diff->nr_pairings > 1 ? ": " : "", movement);
	}
}

static void say_no_counters(struct screen *screen, const struct diff *diff)
{
	const char *before = window_sum_no_counters(diff->side[BEFORE]->window);
	const char *after = window_sum_no_counters(diff->side[AFTER]->window);
	bool differ = before && after && strcmp(before, after) != 0;
	AUTO_FREE char *first = escape_ascii(before ?: after);
	AUTO_FREE char *second = escape_ascii(differ ? after : "");

	screen_say(screen, NULL,
		   "There were no counters %s, so no nodes are compared: %.512s%s%.512s.",
		   !after ? "before" :
		   before ? "on either side" :
			    "after",
		   first, differ ? "; after, " : "", second);
}

static void say_side(struct screen *screen, const char *label, const struct side *side)
{
	const struct counts *counts = side->reading->part;
	AUTO_FREE char *name = escape_ascii(side->name);

	if (counts->printed_by)
		screen_say(screen, label, "%s: as %s printed it", name, counts->printed_by);
	else
		screen_say(screen, label, "%s: %s, on %s", name,
			   side->window ? cell_window(side->window).text : "perf stat",
			   counts->model->name);
}

void section_diff_summary(struct screen *screen, const struct diff *diff)
{
	say_side(screen, "Before", diff->side[BEFORE]);
	say_side(screen, "After", diff->side[AFTER]);
	for (size_t i = 0; i < diff->warnings.nr; i++)
		screen_text(screen, RANK_ALWAYS, INK_ALARM, "Warning", "%s", diff->warnings.at[i]);
	screen_blank(screen, RANK_ALWAYS);
	say_speed(screen, diff);
	if (diff->counted)
		say_movements(screen, diff);
	else
		say_no_counters(screen, diff);
}

static void say_legend(struct screen *screen, const struct diff *diff, int hidden)
{
	screen_text(
		screen, RANK_ALWAYS, INK_FAINT, NULL, "%s",
		!diff->counted ?
			"- is no value." :
			"Nodes change in points. ~ is an estimate, - is no value, <- is the bottleneck.");
	if (hidden)
		screen_text(
			screen, RANK_ALWAYS, INK_FAINT, NULL,
			"%d more node%s changed by under a point or within the noise: see --all.",
			hidden, plural(hidden));
	if (isnan(diff->amounts[AMOUNT_TIME].noise))
		screen_text(screen, RANK_ALWAYS, INK_FAINT, NULL,
			    "%s. 'tmactl\arun\a-r\a5' adds how the work itself varies.",
			    diff->counted ? "The noise is that of measuring alone" :
					    "Single runs cannot tell the noise");
}

void render_diff_text(FILE *out, const struct diff *diff, bool all, bool colour)
{
	struct screen screen = { 0 };
	int hidden = 0;

	section_diff_summary(&screen, diff);
	put_heading(&screen, '!', "= exceeds the noise (95%)", NAME_WIDTH);
	for (size_t i = 0; i < diff->nr_per_op; i++)
		if (change_has_value(&diff->per_op[i].change))
			put_per_op(&screen, &diff->per_op[i]);
	if (diff->nr_per_op)
		screen_blank(&screen, RANK_ALWAYS);
	for (int i = 0; i < NR_AMOUNTS; i++)
		if (diff_shows_amount(diff, i))
			put_amount(&screen, diff, i);
	for (int i = 0; diff->counted && i < diff->nr_pairings; i++) {
		if (diff->nr_pairings > 1) {
			screen_blank(&screen, RANK_ALWAYS);
			screen_line(&screen, RANK_ALWAYS, INK_STRONG, "%s",
				    diff->pairings[i].whole[AFTER]->scope.name);
		}
		hidden += put_tree(&screen, &diff->pairings[i], all);
		if (diff_shows_bottlenecks(&diff->pairings[i]))
			put_bottlenecks(&screen, &diff->pairings[i]);
	}
	screen_blank(&screen, RANK_ALWAYS);
	say_legend(&screen, diff, hidden);
	screen_flush(&screen, out, colour);
}
