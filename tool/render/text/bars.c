// SPDX-License-Identifier: GPL-2.0
/* Draws a row's tree: a line for each node, with its value, interval, unit and bar. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/text/sections.h"
#include "util/alloc.h"

#define INDENT 2
#define MIN_NAME 26
#define MAX_BAR 20
#define MARGIN 2
#define FIGURES 25 /* the columns between a name and its bar */
#define WORTH_A_LINE 0.5
#define WORTH_ROOM 5
#define MARK " <- bottleneck"
#define HIDDEN (-1)

struct drawing {
	struct screen *screen;
	const struct breakdown *breakdown;
	const struct row *row;
	enum detail detail;
	int bottleneck;
	int *ranks; /* by node */
	int name_width;
	int bar_width;
};

/* A node never outranks its parent, so it is never left on the screen without it. */
static int opened_rank(const struct drawing *drawing, const struct model_node *node)
{
	const struct model *model = drawing->breakdown->model;
	const struct value *values = drawing->row->values;

	if (node->level == 1 || node_is_within(model, drawing->bottleneck, node->index))
		return RANK_ALWAYS;
	if (drawing->ranks[node->parent] == HIDDEN || !values[node->parent].over ||
	    values[node->index].state != VALUE_OK)
		return HIDDEN;
	if (values[node->index].over)
		return RANK_OVER_THRESHOLD + node->level;
	if (node->level > 2 && values[node->index].value < WORTH_A_LINE)
		return HIDDEN;
	if (node_is_within(model, drawing->bottleneck, node->parent) &&
	    values[node->index].value >= WORTH_ROOM)
		return RANK_BESIDE_PATH + node->level;
	return RANK_DETAIL;
}

static void rank_nodes(struct drawing *drawing)
{
	const struct model *model = drawing->breakdown->model;

	for (int i = 0; i < model->nr_nodes; i++)
		drawing->ranks[i] = drawing->detail == DETAIL_ALL ?
					    RANK_ALWAYS :
					    opened_rank(drawing, &model->nodes[i]);
	for (int i = 0; drawing->detail == DETAIL_MEASURED && i < model->nr_nodes; i++)
		if (drawing->row->values[i].state == VALUE_OK ||
		    drawing->row->values[i].state == VALUE_IMPOSSIBLE)
			for (int node = i; node != MODEL_NONE; node = model->nodes[node].parent)
				drawing->ranks[node] = RANK_ALWAYS;
}

static int indent_of(const struct model_node *node)
{
	return INDENT * (node->level - 1);
}

static const char *remark(const struct drawing *drawing, int node)
{
	const struct value *value = &drawing->row->values[node];

	if (node == drawing->bottleneck)
		return MARK;
	if (value->clamped)
		return " (clamped)";
	if (value->simplified)
		return " (simplified)";
	return value->of_core ? " (whole core)" : "";
}

/* The scale is the widest that leaves each bar room for what follows it. */
static void set_widths(struct drawing *drawing)
{
	const struct model *model = drawing->breakdown->model;
	double room, scale;

	drawing->name_width = MIN_NAME;
	for (int i = 0; i < model->nr_nodes; i++) {
		int width = indent_of(&model->nodes[i]) + (int)strlen(model->nodes[i].name);

		if (drawing->ranks[i] != HIDDEN && width > drawing->name_width)
			drawing->name_width = width;
	}
	room = SCREEN_WIDTH - MARGIN - drawing->name_width - FIGURES;
	scale = fmin(room, MAX_BAR);
	for (int i = 0; i < model->nr_nodes; i++) {
		double share = drawing->row->values[i].value / 100;

		if (drawing->ranks[i] != HIDDEN && share > 0)
			scale = fmin(scale,
				     (room - (double)strlen(remark(drawing, i))) / fmin(share, 1));
	}
	drawing->bar_width = (int)fmax(scale, 1);
}

static const char *unit_word(enum model_unit unit)
{
	switch (unit) {
	case MODEL_UNIT_CORE_CYCLES:
		return "core cyc";
	case MODEL_UNIT_CYCLES_ESTIMATE:
	case MODEL_UNIT_SLOTS_ESTIMATE:
		return "estimate";
	default:
		return model_unit_name(unit);
	}
}

/* Only shares of slots are parts of their parent; the others overlap, and get other strokes. */
static void draw_bar(char *bar, int width, enum model_unit unit, double percent)
{
	char stroke = unit == MODEL_UNIT_SLOTS ? '#' : model_unit_is_estimate(unit) ? '~' : '=';
	int length = (int)round(fmin(fmax(percent, 0), 100) * width / 100);

	memset(bar, stroke, length);
	bar[length] = '\0';
	if (percent > 100.05)
		bar[width - 1] = '>';
}

/* Fills five columns. */
static void format_figure(char text[16], double figure)
{
	if (fabs(figure) < 0.05)
		figure = 0;
	if (figure > -99.95 && figure < 999.95)
		snprintf(text, 16, "%.1f", figure);
	else if (figure > -9999 && figure < 99999)
		snprintf(text, 16, "%.0f", figure);
	else
		snprintf(text, 16, "%s", figure > 0 ? ">1e5" : "<-1e4");
}

static void draw_value(const struct drawing *drawing, const struct model_node *node)
{
	const struct value *value = &drawing->row->values[node->index];
	bool over = verdict_flags(drawing->breakdown->model, drawing->row, node->index);
	bool marked = node->index == drawing->bottleneck;
	char figure[16], error[16] = "?", interval[20] = "printed", bar[MAX_BAR + 1];

	format_figure(figure, value->value);
	if (isfinite(value->error))
		format_figure(error, value->error);
	if (!value->printed || isfinite(value->error))
		snprintf(interval, sizeof(interval), "+-%s", error);
	draw_bar(bar, drawing->bar_width, node->unit, value->value);
	screen_line(drawing->screen, drawing->ranks[node->index],
		    marked ? INK_ALARM :
		    over   ? INK_WARNING :
			     INK_PLAIN,
		    "%c %*s%-*s %5s%% %-7s %-8s|%s%s", over ? '*' : ' ', indent_of(node), "",
		    drawing->name_width - indent_of(node), node->name, figure, interval,
		    unit_word(node->unit), bar, remark(drawing, node->index));
}

/* A long list of missing events goes on below. */
static void draw_reason(const struct drawing *drawing, const struct model_node *node)
{
	char buffer[REASON_SIZE];
	const char *reason =
		row_reason(drawing->breakdown->counts, drawing->row, node->index, buffer);
	int room = SCREEN_WIDTH - MARGIN - drawing->name_width - 1,
	    rank = drawing->ranks[node->index];
	bool fits = (int)strlen(reason) <= room;
	int length = fits ? room : (int)fmin((double)strcspn(reason, ":"), room);

	screen_line(drawing->screen, rank, INK_FAINT, "%*s%-*s %.*s", MARGIN + indent_of(node), "",
		    drawing->name_width - indent_of(node), node->name, length, reason);
	if (!fits && (drawing->detail == DETAIL_ALL ||
		      (drawing->detail == DETAIL_MEASURED && node->level == 1)))
		screen_text(drawing->screen, rank, INK_FAINT, "", "%s",
			    reason + length + strspn(reason + length, ": "));
}

void section_tree(struct screen *screen, const struct breakdown *breakdown, const struct row *row,
		  enum detail detail)
{
	const struct model *model = breakdown->model;
	struct drawing drawing = {
		.screen = screen,
		.breakdown = breakdown,
		.row = row,
		.detail = detail,
		.bottleneck = verdict_of(model, row).bottleneck,
		.ranks = xcalloc(model->nr_nodes, sizeof(int)),
	};

	rank_nodes(&drawing);
	set_widths(&drawing);
	if (model->nr_nodes)
		screen_line(screen, RANK_ALWAYS, INK_FAINT, "* %-*s  share 95%% CI  unit    0%*s",
			    drawing.name_width, "= over threshold", drawing.bar_width, "100%");
	for (int i = 0; i < model->nr_nodes; i++) {
		if (drawing.ranks[i] == HIDDEN)
			continue;
		if (row->values[i].state == VALUE_OK)
			draw_value(&drawing, &model->nodes[i]);
		else
			draw_reason(&drawing, &model->nodes[i]);
	}
	free(drawing.ranks);
}
