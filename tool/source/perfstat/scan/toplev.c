// SPDX-License-Identifier: GPL-2.0
/*
 * toplev's text, and its -x. A line of either has one figure, named with all its ancestors:
 *
 *	[time] [CPUs] area name % unit value [<] [[share%]]
 *	[time,] [CPUs,] name,value,% unit [<],description,sample,deviation,share,bottleneck,idle
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "source/perfstat/figure_name.h"
#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

enum {
	CSV_NAME,
	CSV_VALUE,
	CSV_UNIT,
	CSV_SHARE = 6,
	CSV_IDLE = 8,
};

/* In the order of a file that has no heading. */
static const char *const column_names[] = { "Timestamp", "CPUs",	"Area",	  "Value",
					    "Unit",	 "Description", "Sample", "Stddev",
					    "Multiplex", "Bottleneck",	"Idle" };
#define WHERE_COLUMNS 2

/* "C3", "S0-C3" or "S0-C3-T1". Returns where the core's name ends, or NULL. */
static char *end_of_core(char *label)
{
	size_t socket = *label == 'S' ? 1 + strspn(label + 1, DIGITS) : 0;
	char *core = socket && label[socket] == '-' ? label + socket + 1 : label, *end;

	if (*core != 'C' || !isdigit((unsigned char)core[1]))
		return NULL;
	end = core + 1 + strspn(core + 1, DIGITS);
	return !*end || (!strncmp(end, "-T", 2) && is_digits(end + 2)) ? end : NULL;
}

/* Before Ice Lake, level 1 is a core's and deeper nodes are its threads', which then join it. */
static void take_core(const struct stat_table *table, char *label, char *end, struct entry *where)
{
	char after = *end;

	*end = '\0';
	if (!stat_table_has_label(table, label))
		*end = after;
	where->label = label;
	where->is_core = true;
}

/* Takes @word if it is one of those that say what a figure is of. */
static bool take_where(const struct stat_table *table, char *word, struct entry *where,
		       struct figure *figure)
{
	enum place_kind kind = label_kind(word);
	char *end = end_of_core(word);

	if (!where->time && !where->label && !isnan(number_decimal(word)))
		where->time = word;
	else if (!strcmp(word, "core") || !strcmp(word, "atom"))
		figure->core = *word == 'c' ? CORE_BIG : CORE_SMALL;
	else if (end)
		take_core(table, word, end, where);
	else if (kind == PLACE_CPU || kind == PLACE_SOCKET)
		where->label = word;
	else
		return !strcmp(word, "SUMMARY");
	return true;
}

static bool add_figure(struct scanner *scanner, const struct entry *where,
		       const struct figure *figure, bool low)
{
	struct stat_table *table = scanner->table;

	if (!stat_table_add_figure(table, where, figure, scanner->line))
		return false;
	table->tool = TOOL_TOPLEV;
	table->bare_figures = true;
	table->shows_low |= low;
	return true;
}

/* "BE/Mem" */
static bool is_area(const char *word)
{
	static const char *const areas[] = { "FE", "BAD", "BE", "RET" };
	size_t length = strcspn(word, "/");

	for (size_t i = 0; i < ARRAY_SIZE(areas); i++)
		if (length == strlen(areas[i]) && !strncmp(word, areas[i], length))
			return true;
	return false;
}

/* Older versions put the unit after the value. With --columns, there are several values. */
static bool take_value(char *text, struct figure *figure, bool *low)
{
	char *share = strchr(text, '[');
	double value;

	figure->running = 1;
	if (share) {
		*share++ = '\0';
		share[strcspn(share, "%")] = '\0';
		figure->running = number_share(share + strspn(share, " "));
	}
	figure->in_percent |= !!strchr(text, '%');
	*low = strstr(text, " < ") || strstr(text, "below");
	*strchrnul(text, '+') = '\0'; /* the deviation */
	while (*text) {
		char *word = cut_word(&text);

		*low |= !strcmp(word, "<") || !strcmp(word, "?");
		if (*word != '%' && strstr(word, "<=="))
			*strstr(word, "<==") = '\0';
		if (!*word || !number_figure(word, &value))
			continue;
		if (figure->value)
			return false;
		figure->value = word;
	}
	return figure->value && figure->in_percent;
}

bool scan_toplev_text(struct scanner *scanner, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	struct figure figure = { 0 };
	struct entry where = { 0 };
	char *text = copy, *word;
	bool low = false;

	do
		word = cut_word(&text);
	while (take_where(scanner->table, word, &where, &figure));
	/* Their unit is "Scaled_Slots", in percent but without the sign. */
	figure.in_percent = scanner->table->bottlenecks && !strcmp(word, "Bottleneck");
	if (!is_area(word) && !figure.in_percent)
		return scanner->after_toplev && (!strncmp(word, "Info", 4) || !strcmp(word, "MUX"));
	figure.name = cut_word(&text);
	if (!take_value(text, &figure, &low))
		return false;
	scanner->after_toplev = true;
	return add_figure(scanner, &where, &figure, low);
}

static int find_column(char *const *names, size_t nr, const char *name)
{
	for (size_t i = 0; i < nr; i++)
		if (!strcmp(names[i], name))
			return (int)i;
	return -1;
}

static bool take_heading(struct scanner *scanner, const struct fields *fields)
{
	if (find_column(fields->at, fields->nr, "Area") < 0 ||
	    find_column(fields->at, fields->nr, "Value") < 0)
		return false;
	columns_start(&scanner->toplev, fields->separator);
	for (int i = 0; i < fields->nr; i++)
		columns_add(&scanner->toplev, fields->at[i]);
	stat_table_next_run(scanner->table, scanner->line);
	scanner->table->heading_line = scanner->line;
	scanner->table->tool = TOOL_TOPLEV;
	return true;
}

/* Puts the fields of a row that fits the heading into the usual order. */
static bool arrange(const struct columns *heading, const struct fields *fields, char **arranged)
{
	if (heading->separator != fields->separator || (int)heading->nr != fields->nr)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(column_names); i++) {
		int at = find_column(heading->names, heading->nr, column_names[i]);

		if (i >= WHERE_COLUMNS || (at >= 0 && fields->at[at][0]))
			*arranged++ = fields->at[at < 0 ? fields->nr : at];
	}
	return true;
}

static bool take_row(struct scanner *scanner, char **field)
{
	struct figure figure = { 0 };
	struct entry where = { 0 };
	const char *unit;

	for (int i = 0; i <= WHERE_COLUMNS && take_where(scanner->table, *field, &where, &figure);
	     i++)
		field++;
	unit = field[CSV_UNIT];
	if (!isalpha((unsigned char)field[CSV_NAME][0]) || !field[CSV_VALUE][0])
		return false;
	if (scanner->table->tool != TOOL_TOPLEV &&
	    (*unit != '%' || !figure_name_is_upper(field[CSV_NAME])))
		return false;
	figure.name = field[CSV_NAME];
	figure.value = field[CSV_VALUE];
	figure.in_percent = *unit == '%';
	figure.running = number_share(field[CSV_SHARE]);
	figure.idle = !strcmp(field[CSV_IDLE], "Y");
	/* The share of the time comes once more, as a line of its own. */
	return !strcmp(figure.name, "MUX") ||
	       add_figure(scanner, &where, &figure, strpbrk(unit, "<?") || strstr(unit, "below"));
}

bool scan_toplev_csv(struct scanner *scanner, struct fields *fields)
{
	char *arranged[FIELDS_AHEAD];

	if (take_heading(scanner, fields))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(arranged); i++)
		arranged[i] = fields->at[fields->nr];
	return fields->nr > CSV_UNIT &&
	       take_row(scanner,
			arrange(&scanner->toplev, fields, arranged) ? arranged : fields->at);
}
