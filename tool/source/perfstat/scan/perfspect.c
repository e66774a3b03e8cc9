// SPDX-License-Identifier: GPL-2.0
/*
 * PerfSpect's summary: a line for each metric. Its columns are the mean and other statistics, or
 * the means of each socket, CPU or cgroup.
 */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "source/perfstat/figure_name.h"
#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

static bool is_mean(const char *name)
{
	return !strcasecmp(name, "avg") || !strcasecmp(name, "mean");
}

static bool take_heading(struct scanner *scanner, const struct fields *fields)
{
	bool has_mean = false;
	int first = 0;

	while (first < 2 && strcasecmp(fields->at[first], "metric") != 0 &&
	       strcasecmp(fields->at[first], "metrics") != 0)
		first++;
	if (first == 2)
		return false;
	for (int i = 0; i < fields->nr; i++)
		has_mean |= is_mean(fields->at[i]);
	/* Only the columns that are read keep their names. */
	columns_start(&scanner->summary, fields->separator);
	for (int i = 0; i < fields->nr; i++) {
		const char *name = fields->at[i], *statistic = strrchr(name, '.');
		bool other = statistic && strstr(".p95.min.max.stddev", statistic);

		columns_add(&scanner->summary,
			    i > first && (has_mean ? is_mean(name) : !other) ? name : "");
	}
	scanner->summary.numbered = first;
	scanner->table->heading_line = scanner->line;
	snprintf(scanner->grouped_by, sizeof(scanner->grouped_by), "%s",
		 first && strstr("SKT CPU", fields->at[0]) ? fields->at[0] : "");
	/* The heading may come again for each group. */
	if (!first)
		stat_table_next_run(scanner->table, scanner->line);
	return true;
}

static struct entry place_of(const char *column, char label[32])
{
	if (is_mean(column))
		return (struct entry){ 0 };
	if (!strncmp(column, "SKT", strlen("SKT")))
		snprintf(label, 32, "S%s", column + strlen("SKT"));
	else if (!strncasecmp(column, "CPU", strlen("CPU")))
		snprintf(label, 32, "CPU%s", column + strlen("CPU"));
	else
		snprintf(label, 32, "%s", column);
	label[strcspn(label, ".")] = '\0';
	if (label_kind(label) == PLACE_CPU || label_kind(label) == PLACE_SOCKET)
		return (struct entry){ .label = label };
	return (struct entry){ .cgroup = column };
}

static bool add_figure(struct scanner *scanner, const char *column, const char *name,
		       const char *value)
{
	struct figure figure = { name, value, .running = NAN };
	char label[32];
	struct entry where = place_of(column, label);

	if (!stat_table_add_figure(scanner->table, &where, &figure, scanner->line))
		return false;
	if (figure_name_is_topdown(name)) {
		scanner->table->tool = TOOL_PERFSPECT;
		scanner->table->bare_figures = true;
	}
	return true;
}

/* Lines that were picked out with grep have no heading. Their mean comes first. */
static bool is_picked(const char *name)
{
	return (!strncmp(name, "metric_TMA", strlen("metric_TMA")) ||
		!strncmp(name, "TMA_", strlen("TMA_"))) &&
	       strstr(name, "(%)");
}

bool scan_perfspect(struct scanner *scanner, struct fields *fields)
{
	const struct columns *summary = &scanner->summary;
	const char *name = fields->at[summary->numbered];
	AUTO_FREE char *group = NULL;
	bool understood = true;
	double value;

	if (take_heading(scanner, fields))
		return true;
	if (summary->separator != fields->separator)
		return is_picked(fields->at[0]) &&
		       add_figure(scanner, "mean", fields->at[0], fields->at[1]);
	if (fields->nr != (int)summary->nr || number_figure(name, &value))
		return false;
	group = summary->numbered && fields->at[0][0] ?
			xasprintf("%s%s", scanner->grouped_by, fields->at[0]) :
			NULL;
	for (size_t i = 0; i < summary->nr; i++)
		if (summary->names[i][0])
			understood &= add_figure(scanner, group ?: summary->names[i], name,
						 fields->at[i]);
	return understood;
}
