// SPDX-License-Identifier: GPL-2.0
/* Gives perf's figures the core type, cgroup and share of the time of the line that they follow. */
#include "source/perfstat/scan/scanner.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "source/perfstat/figure_name.h"

#define TIMESTAMP_DECIMALS 9

bool is_timestamp(const char *text)
{
	const char *mark = text + strspn(text, DIGITS);

	return !isnan(number_decimal(text)) && *mark && strlen(mark + 1) == TIMESTAMP_DECIMALS;
}

char *cut_word(char **text)
{
	char *word = *text + strspn(*text, BLANKS), *end = word + strcspn(word, BLANKS);

	*text = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

bool is_group_name(const char *text)
{
	return !strncasecmp(text, "TopdownL", strlen("TopdownL")) ||
	       !strncmp(text, "PipelineL", strlen("PipelineL")) ||
	       !strncmp(text, "Default", strlen("Default")) ||
	       /* one without a name */
	       !strncmp(text, "(cpu", strlen("(cpu")) ||
	       !strncmp(text, "(software)", strlen("(software)"));
}

void scanner_add_count(struct scanner *scanner, const struct entry *entry)
{
	struct stat_table *table = scanner->table;
	const struct stat_value *sample;
	enum core_type core;

	scanner->unmarked = table->nr_samples;
	stat_table_add(table, entry, scanner->line);
	if (table->overflowed)
		return;
	sample = &table->samples[scanner->unmarked];
	core = table->names[sample->name].spec.core;
	scanner->core = core == CORE_NONE ? CORE_ANY : core;
	scanner->running = sample->running;
	snprintf(scanner->cgroup, sizeof(scanner->cgroup), "%s", entry->cgroup ?: "");
}

void scanner_start_group(struct scanner *scanner, const char *name)
{
	scanner->core = strstr(name, "(cpu_core)") ? CORE_BIG :
			strstr(name, "(cpu_atom)") ? CORE_SMALL :
						     CORE_ANY;
	scanner->running = 1;
	scanner->unmarked = scanner->table->nr_samples;
	scanner->table->bare_figures = true;
}

bool scanner_add_figure(struct scanner *scanner, const struct entry *where, const char *name,
			const char *value)
{
	struct figure figure = { name, value, .core = scanner->core, .running = scanner->running };
	struct entry own = { .time = where->time, .label = where->label };

	if (!figure_name_is_topdown(name))
		return true;
	own.cgroup = scanner->cgroup[0] ? scanner->cgroup : NULL;
	return stat_table_add_figure(scanner->table, &own, &figure, scanner->line);
}
