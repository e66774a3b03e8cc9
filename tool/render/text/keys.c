// SPDX-License-Identifier: GPL-2.0
/* The table of cgroups, pods or processes: who uses how much, and what holds each one up. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "render/text/sections.h"
#include "topdown/tree/row_summary.h"
#include "util/alloc.h"
#include "util/escape.h"

#define MIN_NAME 9
#define MAX_NAME 28
#define FIGURES 30 /* the columns between the name and the bottleneck */
#define NODE_PREFIX "tma_"
#define ROOM_FOR_PREFIX 32
#define NOTABLY_ESTIMATED 0.1 /* of the keys' cycles */

struct table {
	struct screen *screen;
	const struct breakdown *breakdown;
	int name_width;
	struct cell *names; /* of the rows, cut to that, and sorted */
	bool contention, cut;
};

static struct cell cell_figure(double value, int decimals, double most)
{
	if (isnan(value))
		return cell_format("-");
	return value > most ? cell_format("high") : cell_format("%.*f", decimals, fmax(value, 0));
}

/* Two columns each. What rounds to 100% is shown as 99. */
static struct cell cell_level_1(const struct row_summary *summary)
{
	struct cell cells[BRANCH_OTHER];

	for (int i = 0; i < BRANCH_OTHER; i++) {
		double share = summary->shares[i];

		cells[i] = share > 100.5 ? cell_format("++") :
					   cell_figure(share > 99 ? 99 : share, 0, 99);
	}
	return cell_format("%3s%3s%3s%3s", cells[BRANCH_FRONTEND].text,
			   cells[BRANCH_SPECULATION].text, cells[BRANCH_BACKEND].text,
			   cells[BRANCH_RETIRING].text);
}

/* The value stays whole. */
static struct cell cell_bottleneck(const struct model *model, const struct row *row, int width)
{
	struct cell verdict = cell_verdict(model, row);
	char *value = strrchr(verdict.text, ' ');

	if (((int)strlen(verdict.text) <= width && width >= ROOM_FOR_PREFIX) ||
	    strncmp(verdict.text, NODE_PREFIX, strlen(NODE_PREFIX)) != 0)
		return verdict;
	*value++ = '\0';
	return cell_format(
		"%s %s",
		cell_name(verdict.text + strlen(NODE_PREFIX), width - 1 - (int)strlen(value)).text,
		value);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static bool is_repeated(const struct table *table, const struct cell *name)
{
	size_t nr = table->breakdown->rows.nr;
	const struct cell *found = bsearch(name, table->names, nr, sizeof(*name), by_text);

	return found && ((found > table->names && !by_text(found - 1, name)) ||
			 (found + 1 < table->names + nr && !by_text(found + 1, name)));
}

/* A name that is no longer the only one once it is cut gets a line to itself. */
static void add_row(struct table *table, const struct row *row, double share)
{
	const struct model *model = table->breakdown->model;
	struct row_summary summary = row_summary_of(model, row);
	struct cell name = cell_key(row, table->name_width);
	AUTO_FREE char *whole = escape_ascii(row_label(row));
	bool contended = row_is_contended(model, row);
	enum ink ink = row->idle ? INK_FAINT : contended ? INK_WARNING : INK_PLAIN;

	if (strcmp(name.text, whole) != 0 && is_repeated(table, &name)) {
		screen_text(table->screen, RANK_ALWAYS, ink, NULL, "%s", whole);
		name.text[0] = '\0';
	}
	table->cut |= name.text[0] && strcmp(name.text, whole) != 0;
	table->contention |= contended;
	screen_line(table->screen, RANK_ALWAYS, ink, "%-*s %5s %4s %4s%s %c%s", table->name_width,
		    name.text, cell_figure(share, 1, 101).text,
		    cell_traffic(row_traffic(model, row)).text,
		    cell_figure(summary.ipc, 2, 9.99).text, cell_level_1(&summary).text,
		    contended ? '!' : ' ',
		    cell_bottleneck(model, row, SCREEN_WIDTH - table->name_width - FIGURES).text);
}

static void cut_names(struct table *table)
{
	const struct rows *rows = &table->breakdown->rows;

	table->name_width = MIN_NAME;
	for (size_t i = 0; i < rows->nr; i++)
		table->name_width =
			MAX(table->name_width,
			    (int)strlen(cell_name(row_label(&rows->at[i]), MAX_NAME).text));
	for (size_t i = 0; i < rows->nr; i++)
		table->names[i] = cell_key(&rows->at[i], table->name_width);
	qsort(table->names, rows->nr, sizeof(*table->names), by_text);
}

static void explain_columns(const struct table *table, bool all)
{
	const struct breakdown *breakdown = table->breakdown;
	int node = breakdown->model->info[MODEL_INFO_TRAFFIC];
	enum value_state state =
		node == MODEL_NONE ? VALUE_OK : breakdown->whole->values[node].state;

	screen_text(table->screen, RANK_ALWAYS, INK_FAINT, "Columns",
		    "Share is %% of all cycles, and GB/s the memory traffic caused%s. Frontend "
		    "bound, bad speculation, backend bound and retiring are %% of slots. "
		    "?\ais\atentative%s.%s",
		    breakdown->counts->printed_by ? ", which was not printed" :
		    node == MODEL_NONE		  ? ", which this CPU's model lacks" :
		    state == VALUE_UNPLANNED || state == VALUE_UNCOUNTED ?
					 ", which was not counted" :
					 "",
		    table->contention ? "; !\aflags\acontention" : "",
		    table->cut && !all ? " --all has the whole names." : "");
}

static void explain_estimates(struct screen *screen, const struct counts *counts)
{
	double estimated = 0, weight = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		if (counts->scopes[i].of.kind == SCOPE_CPU)
			continue;
		estimated += counts->scopes[i].estimated;
		weight += counts->scopes[i].weight;
	}
	if (estimated > NOTABLY_ESTIMATED * weight)
		screen_text(
			screen, RANK_ALWAYS, INK_FAINT, "Note",
			"These took turns on a CPU so fast that %.0f%% of their cycles are "
			"estimated from a sample of the turns. --format json has the intervals.",
			100 * estimated / weight);
}

void section_keys(struct screen *screen, const struct breakdown *breakdown, bool all)
{
	AUTO_FREE struct cell *names = xcalloc(breakdown->rows.nr + 1, sizeof(*names));
	struct table table = { screen, breakdown, .names = names };
	size_t nr_idle = 0;

	cut_names(&table);
	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%-*s share GB/s  IPC fe bs be re  bottleneck",
		    table.name_width, "scope");
	add_row(&table, breakdown->whole, breakdown->whole->cycles > 0 ? 100 : NAN);
	for (const struct row *row = breakdown->rows.at;
	     row < breakdown->rows.at + breakdown->rows.nr; row++) {
		if (all || !row->idle || row->no_data)
			add_row(&table, row, row->share);
		else
			nr_idle++;
	}
	screen_blank(screen, RANK_ALWAYS);
	if (nr_idle)
		screen_text(screen, RANK_ALWAYS, INK_FAINT, "Idle", "%zu more", nr_idle);
	explain_columns(&table, all);
	explain_estimates(screen, breakdown->counts);
}
