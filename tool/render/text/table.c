// SPDX-License-Identifier: GPL-2.0
/* The table of --per: level 1 and the bottleneck of each row, on one line. */
#include <math.h>
#include <string.h>

#include "render/text/sections.h"
#include "util/alloc.h"
#include "util/escape.h"

#define MIN_SCOPE 5
#define MAX_SCOPE 9 /* a longer name gets a line to itself */

struct column {
	const char *heading;
	const char *node;
	int decimals;
};

static const struct column columns[] = {
	{ "util%", "utilisation", 0 },	      { "IPC", "ipc", 2 },
	{ "front", "tma_frontend_bound", 1 }, { "spec", "tma_bad_speculation", 1 },
	{ "back", "tma_backend_bound", 1 },   { "retir", "tma_retiring", 1 },
};

#define NR_COLUMNS (sizeof(columns) / sizeof(columns[0]))
#define COLUMN_WIDTH 6

struct table {
	struct screen *screen;
	const struct breakdown *breakdown;
	const struct model_node *nodes[NR_COLUMNS];
	int scope_width;
	bool contention; /* some row has the mark */
};

static void format_cell(char *cell, const struct value *value, int decimals)
{
	if (!value || value->state != VALUE_OK)
		snprintf(cell, COLUMN_WIDTH + 1, " %5s", "-");
	else if (value->value < -9.9 || value->value > (decimals == 2 ? 99 : 999))
		snprintf(cell, COLUMN_WIDTH + 1, " %5s", value->value < 0 ? "<-10" : "high");
	else
		snprintf(cell, COLUMN_WIDTH + 1, " %5.*f", decimals,
			 fabs(value->value) < 0.005 ? 0 : value->value);
}

struct cell cell_verdict(const struct model *model, const struct row *row)
{
	static const char *const words[] = {
		[VERDICT_BALANCED] = "none",
		[VERDICT_NO_MODEL] = "no model",
		[VERDICT_IDLE] = "idle",
		[VERDICT_NO_DATA] = "no data",
		[VERDICT_TOO_LITTLE] = "too little data",
		[VERDICT_IMPLAUSIBLE] = "implausible",
	};
	struct verdict verdict = verdict_of(model, row);

	if (verdict.kind != VERDICT_BOTTLENECK)
		return cell_format("%s", words[verdict.kind]);
	return cell_format("%s %.0f%%%s", model->nodes[verdict.bottleneck].name,
			   fmin(row->values[verdict.bottleneck].value, 99999),
			   verdict.tentative ? "?" : "");
}

bool row_is_contended(const struct model *model, const struct row *row)
{
	for (int i = 0; i < model->nr_nodes; i++)
		if (verdict_contended(model, row, i))
			return true;
	return false;
}

static void add_row(struct table *table, const struct row *row)
{
	const struct model *model = table->breakdown->model;
	char cells[NR_COLUMNS * COLUMN_WIDTH + 1];
	int room = SCREEN_WIDTH - table->scope_width - (int)NR_COLUMNS * COLUMN_WIDTH - 2;
	bool contended = row_is_contended(model, row);
	AUTO_FREE char *scope = escape_ascii(row->scope.name);

	for (size_t i = 0; i < NR_COLUMNS; i++)
		format_cell(cells + i * COLUMN_WIDTH,
			    table->nodes[i] ? &row->values[table->nodes[i]->index] : NULL,
			    columns[i].decimals);
	if (strlen(scope) > MAX_SCOPE) {
		screen_text(table->screen, RANK_ALWAYS, INK_PLAIN, NULL, "%s", scope);
		scope[0] = '\0';
	}
	screen_line(table->screen, RANK_ALWAYS,
		    row->idle ? INK_FAINT :
		    contended ? INK_WARNING :
				INK_PLAIN,
		    "%-*s%s %c%.*s", table->scope_width, scope, cells, contended ? '!' : ' ', room,
		    cell_verdict(model, row).text);
	table->contention |= contended;
}

static void add_heading(struct table *table)
{
	const struct breakdown *breakdown = table->breakdown;
	char headings[NR_COLUMNS * COLUMN_WIDTH + 1];

	table->scope_width = (int)fmax(MIN_SCOPE, (double)strlen(breakdown->whole->scope.name));
	for (size_t i = 0; i < breakdown->rows.nr; i++)
		table->scope_width =
			(int)fmax(table->scope_width,
				  (double)strnlen(breakdown->rows.at[i].scope.name, MAX_SCOPE));
	for (size_t i = 0; i < NR_COLUMNS; i++) {
		table->nodes[i] = model_find_node(breakdown->model, columns[i].node);
		snprintf(headings + i * COLUMN_WIDTH, COLUMN_WIDTH + 1, " %5s", columns[i].heading);
	}
	screen_line(table->screen, RANK_ALWAYS, INK_FAINT, "%-*s%s  bottleneck", table->scope_width,
		    "scope", headings);
}

static void add_idle(struct table *table, const struct cpuset *cpus, size_t nr_rows)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	if (list[0])
		screen_text(table->screen, RANK_ALWAYS, INK_FAINT, "Idle", "CPU%s %s",
			    plural(cpuset_count(cpus)), list);
	else if (nr_rows)
		screen_text(table->screen, RANK_ALWAYS, INK_FAINT, "Idle", "%zu more", nr_rows);
}

void section_table(struct screen *screen, const struct breakdown *breakdown, bool all)
{
	struct table table = { .screen = screen, .breakdown = breakdown };
	struct cpuset idle = { 0 };
	size_t nr_idle = 0;

	add_heading(&table);
	add_row(&table, breakdown->whole);
	for (size_t i = 0; i < breakdown->rows.nr; i++) {
		const struct row *row = &breakdown->rows.at[i];

		if (all || !row->idle || row->no_data || breakdown->per == SCOPE_SOCKET) {
			add_row(&table, row);
			continue;
		}
		idle = cpuset_or(&idle, &row->cpus);
		nr_idle++;
	}
	screen_blank(screen, RANK_ALWAYS);
	add_idle(&table, &idle, nr_idle);
	screen_text(screen, RANK_ALWAYS, INK_FAINT, "Columns",
		    "Frontend bound, bad speculation, backend bound and retiring are %% of %s. "
		    "?\ais\atentative%s.",
		    breakdown->model->core_slots && breakdown->per == SCOPE_CPU ?
			    "the whole core's slots" :
			    "slots",
		    table.contention ? "; !\aflags\acontention" : "");
}
