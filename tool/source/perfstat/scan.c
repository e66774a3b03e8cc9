// SPDX-License-Identifier: GPL-2.0
/* Cuts text into lines and JSON objects, and reads what perf prints around its counts. */
#include "source/perfstat/scan.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEADER "Performance counter stats for "
#define FOOTER "seconds time elapsed"
#define TIMESTAMP_DECIMALS 9

bool is_timestamp(const char *text)
{
	const char *mark = text + strspn(text, DIGITS);

	return !isnan(number_decimal(text)) && *mark && strlen(mark + 1) == TIMESTAMP_DECIMALS;
}

static bool scan_header(char *text, struct stat_table *table, int line)
{
	char *target = strstr(text, HEADER), *end;

	if (!target)
		return false;
	target += strlen(HEADER);
	end = strrchr(target, '\'');
	if (end)
		end[1] = '\0'; /* before "(5 runs):" */
	stat_table_start_run(table, target, line);
	return true;
}

static bool scan_footer(char *text, struct stat_table *table, int line)
{
	double seconds;

	if (!strstr(text, FOOTER))
		return false;
	text[strcspn(text, " \t")] = '\0';
	seconds = number_decimal(text);
	if (seconds > 0)
		table->runs[table->nr_runs - 1].elapsed = seconds;
	stat_table_start_run(table, NULL, line);
	return true;
}

static void scan_line(char *text, struct stat_table *table, int line)
{
	if (scan_header(text, table, line) || scan_footer(text, table, line))
		return;
	if (!strncmp(text, "# started on", strlen("# started on"))) /* by perf stat -o */
		stat_table_start_run(table, NULL, line);
	table->has_metrics |= strstr(text, "tma_") || strstr(text, "retiring");
	table->hides_counts |=
		!strncmp(text + strspn(text, " \t,;"), "TopdownL1", strlen("TopdownL1"));
	if (!scan_csv(text, table, line))
		scan_text(text, table, line);
}

/* perf's objects are flat, and some versions leave one open at the end of its line. */
static size_t object_length(const char *text)
{
	size_t length = 1 + strcspn(text + 1, "{}");
	const char *newline = memchr(text, '\n', length);

	if (text[length] == '}')
		return length + 1;
	return newline ? (size_t)(newline - text) : length;
}

/* Scans the line or object that @text starts with, and returns how much of it is done with. */
static size_t scan_piece(const char *text, struct stat_table *table, int line)
{
	bool object = *text == '{';
	size_t length = object ? object_length(text) : strcspn(text, "\n");
	char piece[SCAN_MAX_LINE];

	if (!length || length >= sizeof(piece) - 1)
		return object ? 1 : length;
	*(char *)mempcpy(piece, text, length) = '\0';
	if (object)
		return scan_json(piece, table, line) ? length : 1;
	scan_line(piece, table, line);
	return length;
}

int scan(const char *text, struct stat_table *table, struct error *err)
{
	int line = 1;

	while (*text && !table->overflowed) {
		size_t gap, length;

		text += strspn(text, " \t>"); /* a mail's quotes too */
		gap = strspn(text, "[, \t");
		if (text[gap] == '{')
			text += gap;
		length = scan_piece(text, table, line);
		for (length += text[length] == '\n'; length; length--)
			line += *text++ == '\n';
	}
	if (!table->overflowed)
		return 0;
	fail(err, E2BIG, "%.300s has more than %d events, or %d CPUs, threads or cgroups",
	     table->file, STAT_MAX_NAMES, STAT_MAX_PLACES);
	return remedy(err, "Cut it down to the output of one run of perf stat.");
}
