// SPDX-License-Identifier: GPL-2.0
/* Tables that have a column for each figure: --topdown, --metric-only, PerfSpect's intervals. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "source/perfstat/figure_name.h"
#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

#define MIN_TOPDOWN_COLUMNS 3

void columns_start(struct columns *columns, char separator)
{
	while (columns->nr)
		free(columns->names[--columns->nr]);
	free(columns->names);
	*columns = (struct columns){ .separator = separator, .fresh = true };
}

void columns_add(struct columns *columns, const char *name)
{
	*APPEND(columns->names, columns->nr) = xstrdup(name);
}

/*
 * On a hybrid CPU, the columns of one core type follow those of the other, under the same names.
 * Returns the first of the second type, or @nr.
 */
static size_t second_type(char *const *names, size_t nr)
{
	size_t first = 0;

	while (first < nr && !figure_name_is_upper(names[first]))
		first++;
	for (size_t i = first + 1; i < nr; i++)
		for (size_t k = first; k < i; k++)
			if (!strcmp(names[k], names[i]) && figure_name_is_upper(names[i]))
				return i;
	return nr;
}

bool columns_add_row(struct scanner *scanner, const struct entry *where, char *const *names,
		     char *const *values, size_t nr)
{
	size_t second = second_type(names, nr);
	struct stat_table *table = scanner->table;
	double value;

	for (size_t i = 0; i < nr; i++)
		if (!number_figure(values[i], &value))
			return false;
	/* perf repeats the heading among its intervals. */
	if (scanner->columns.fresh && !where->time)
		stat_table_next_run(table, scanner->line);
	scanner->columns.fresh = false;
	table->bare_figures = true;
	table->untyped_cores |= second < nr;
	for (size_t i = 0; i < nr; i++) {
		struct figure figure = { names[i], values[i], .running = NAN };

		if (second < nr)
			figure.core = i < second ? CORE_BIG : CORE_SMALL;
		/* Before level 1, the other metrics of the two types are mixed. */
		if (second < nr && !figure_name_is_topdown(names[i]))
			figure.core = CORE_ANY;
		if (names[i][0])
			stat_table_add_figure(table, where, &figure, scanner->line);
	}
	return true;
}

static size_t copy_filled(char **to, char *const *from, size_t nr)
{
	size_t filled = 0;

	for (size_t i = 0; i < nr; i++)
		if (from[i][0])
			to[filled++] = from[i];
	return filled;
}

/* perf adds an empty cell for an event that was not counted, whether or not that has a column. */
bool columns_add_cells(struct scanner *scanner, const struct entry *where, char *const *values,
		       size_t nr)
{
	const struct columns *columns = &scanner->columns;
	char *names[MAX_FIELDS], *cells[MAX_FIELDS];
	size_t nr_names = copy_filled(names, columns->names, columns->nr);
	size_t nr_cells = copy_filled(cells, values, nr);

	if (nr_cells == nr_names)
		return columns_add_row(scanner, where, names, cells, nr_names);
	if (nr == columns->nr)
		return columns_add_row(scanner, where, columns->names, values, nr);
	if (!nr_cells) {
		for (size_t i = 0; i < nr_names; i++)
			cells[i] = (char *)"";
		return columns_add_row(scanner, where, names, cells, nr_names);
	}
	line_tally_add(&scanner->table->uneven, "", scanner->line);
	return false;
}

static bool says_where(const char *name)
{
	static const char *const names[] = { "#",    "time",	 "core",   "cpus",  "cpu",
					     "die",  "socket",	 "node",   "cache", "cluster",
					     "ctrs", "comm-pid", "cgroup", "+" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(name, names[i]))
			return true;
	return false;
}

/* Takes over @found, which replaces the last heading if it is one of top-down. */
static bool adopt_heading(struct scanner *scanner, struct columns *found)
{
	size_t topdown = 0;

	for (size_t i = 0; i < found->nr; i++)
		topdown += figure_name_is_topdown(found->names[i]);
	if (!topdown || (topdown < MIN_TOPDOWN_COLUMNS && 2 * topdown < found->nr) ||
	    found->nr > MAX_FIELDS) {
		columns_start(found, '\0');
		return false;
	}
	columns_start(&scanner->columns, '\0');
	scanner->columns = *found;
	scanner->table->heading_line = scanner->line;
	return true;
}

/*
 * Names have spaces in them, and a long one has a single space before it. A newer perf's is a unit,
 * two spaces and a word with underscores. @next follows @name after @gap spaces.
 */
static bool name_goes_on(const char *name, size_t gap, const char *next)
{
	size_t length = strcspn(next, BLANKS);

	if (!*next || *next == '%' || strchr(name, '_') || figure_name_is_upper(name))
		return false;
	if (!strcmp(name, "%"))
		return true;
	if (gap == 2)
		return memchr(next, '_', length);
	if (!strncmp(next, "retiring", strlen("retiring")) ||
	    !strncmp(next + length, " of all", strlen(" of all")))
		return false;
	return gap == 1 && !memchr(next, '_', length);
}

/* "core bound", "CPUs utilized" and "CPUs  CPUs_utilized" begin as the columns that say where. */
static bool ends_metric(const char *word)
{
	return !strncasecmp(word, "bound", strlen("bound")) ||
	       memmem(word, strcspn(word, BLANKS), "utilized", strlen("utilized"));
}

/* Returns what follows the name. */
static const char *copy_name(const char *text, char name[256])
{
	const char *end = text, *next = text;

	do {
		end = next + strcspn(next, BLANKS);
		next = end + strspn(end, BLANKS);
		snprintf(name, 256, "%.*s", (int)(end - text), text);
	} while (end - text < 256 && (!says_where(name) || ends_metric(next)) &&
		 name_goes_on(name, next - end, next));
	return next;
}

static bool take_text_heading(struct scanner *scanner, const char *text)
{
	struct columns found = { .separator = ' ', .fresh = true };
	char name[256];

	for (const char *word = text; *word; word += strspn(word, BLANKS)) {
		if (isdigit((unsigned char)word[*word == '-']) || !strncmp(word, "nan ", 4) ||
		    *word == '<')
			return false;
		word += strcspn(word, BLANKS);
	}
	if (strstr(text, "nan %"))
		return false;
	while (*text) {
		text = copy_name(text, name);
		if (found.nr || !says_where(name))
			columns_add(&found, name);
	}
	return adopt_heading(scanner, &found);
}

/* Returns how many @values the row has, or -1 if it is none. */
static int split_text_row(char *line, struct entry *where, char *values[MAX_FIELDS])
{
	char *text = text_take_prefix(line, where);
	double value;
	int nr = 0;

	while (*text && nr < MAX_FIELDS) {
		values[nr] = cut_word(&text);
		if (is_timestamp(values[nr]))
			return -1;
		if (number_figure(values[nr], &value))
			nr++;
		else if (nr || where->cgroup || *values[nr] == '#')
			return -1;
		else
			where->cgroup = values[nr];
	}
	return !nr && (where->cgroup || (!where->time && !where->label)) ? -1 : nr;
}

int columns_lacking(const struct columns *columns, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	char *values[MAX_FIELDS];
	int nr =
		columns->separator == ' ' ? split_text_row(copy, &(struct entry){ 0 }, values) : -1;

	return nr < 0 ? -1 : (int)columns->nr - nr;
}

/* "-5" is a value, and no thread without a name, if the row's @nr other cells are one too few. */
static bool label_is_first_cell(const struct columns *columns, const struct entry *where, int nr)
{
	return label_is_nameless(where->label) && nr + 1 == (int)columns->nr;
}

static bool take_text_row(struct scanner *scanner, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	struct entry where = { 0 };
	char *values[MAX_FIELDS];
	int nr = split_text_row(copy, &where, values);

	if (nr >= 0 && nr < MAX_FIELDS && label_is_first_cell(&scanner->columns, &where, nr)) {
		memmove(values + 1, values, nr++ * sizeof(*values));
		values[0] = (char *)where.label;
		where.label = NULL;
	}
	return nr >= 0 && columns_add_cells(scanner, &where, values, nr);
}

bool scan_columns_text(struct scanner *scanner, const char *text)
{
	return (scanner->columns.separator == ' ' && take_text_row(scanner, text)) ||
	       take_text_heading(scanner, text);
}

/* Whatever the separator, perf puts commas after the first names, and 6.1 forgets one. */
static const char *skip_where(const char *name, struct columns *found)
{
	char first[16];

	for (;;) {
		size_t length = strcspn(name, ",");

		snprintf(first, sizeof(first), "%.*s", (int)length, name);
		found->timed |= !strcasecmp(first, "time");
		if (!says_where(first))
			return name + (strncmp(name, "cpus", strlen("cpus")) ? 0 : strlen("cpus"));
		name += length + (name[length] == ',');
	}
}

static bool take_csv_heading(struct scanner *scanner, const struct fields *fields)
{
	struct columns found = { .separator = fields->separator, .fresh = true };
	bool by_perfspect = !strcmp(fields->at[0], "TS") && !strcmp(fields->at[3], "CID");

	for (int i = 0; i < fields->nr; i++)
		if (isdigit((unsigned char)fields->at[i][fields->at[i][0] == '-']))
			return false;
	/* The first names may have the only commas. */
	if (fields->separator == ',' && strpbrk(fields->at[fields->nr - 1], ";\t|"))
		return false;
	for (int i = by_perfspect ? 4 : 0; i < fields->nr; i++) {
		const char *name = found.nr ? fields->at[i] : skip_where(fields->at[i], &found);

		if (*name || (found.nr && i + 1 < fields->nr))
			columns_add(&found, name);
	}
	found.numbered = by_perfspect;
	if (!adopt_heading(scanner, &found))
		return false;
	if (by_perfspect || !strncmp(found.names[0], "metric_", strlen("metric_")))
		scanner->table->tool = TOOL_PERFSPECT;
	return true;
}

/* PerfSpect's rows begin with the time, the socket's number, the CPU's and the cgroup. */
static int take_numbered(char *const *field, struct entry *where, char label[32])
{
	snprintf(label, 32, field[2][0] ? "CPU%.8s" : "S%.8s", field[2][0] ? field[2] : field[1]);
	where->time = field[0];
	where->label = label_kind(label) == PLACE_TOTAL ? NULL : label;
	where->cgroup = field[3][0] ? field[3] : NULL;
	return 4;
}

static int take_where(const struct columns *columns, struct fields *fields, struct entry *where)
{
	char **field = fields->at;
	int at = columns->timed || is_timestamp(field[0]);
	double value;

	where->time = at ? field[0] : NULL;
	at = csv_take_label(fields, at, where);
	if (label_is_first_cell(columns, where, fields->nr - at - !field[fields->nr - 1][0])) {
		where->label = NULL;
		at--;
	}
	if (!number_figure(field[at], &value))
		where->cgroup = field[at++];
	return at;
}

static bool take_csv_row(struct scanner *scanner, struct fields *fields)
{
	const struct columns *columns = &scanner->columns;
	struct entry where = { 0 };
	char label[32];
	int at = columns->numbered ? take_numbered(fields->at, &where, label) :
				     take_where(columns, fields, &where);
	int nr = fields->nr - at;
	double value;

	if (nr <= 0 || !number_figure(fields->at[at], &value))
		return false;
	nr -= nr > (int)columns->nr && !fields->at[fields->nr - 1][0];
	return columns_add_cells(scanner, &where, fields->at + at, nr);
}

bool scan_columns_csv(struct scanner *scanner, struct fields *fields)
{
	return take_csv_heading(scanner, fields) ||
	       (scanner->columns.separator == fields->separator && take_csv_row(scanner, fields));
}
