// SPDX-License-Identifier: GPL-2.0
/* Cuts text into lines and JSON objects, offers each to the formats, and counts what none takes. */
#include "source/perfstat/scan/scan.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "source/perfstat/refusal.h"
#include "source/perfstat/scan/origins.h"
#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

#define FOOTER "seconds time elapsed"
#define SEPARATORS ",;\t|:"

struct walk {
	struct scanner scanner;
	bool within;	  /* a run's header or samples have come, and its footer has not */
	int sampled_line; /* the last that had a sample */
	struct line_tally doubtful; /* other text, unless more of the run follows it */
	char piece[SCAN_MAX_LINE], copy[SCAN_MAX_LINE];
	struct fields fields;
	struct origins *origins; /* NULL unless the lines have prefixes */
};

static bool has_any(const char *text, const char *const *phrases, size_t nr)
{
	while (nr--)
		if (strstr(text, phrases[nr]))
			return true;
	return false;
}

static void confirm_doubtful(struct walk *walk)
{
	struct line_tally *unread = &walk->scanner.table->unread;
	int nr = unread->nr + walk->doubtful.nr;

	if (walk->doubtful.nr && (!unread->nr || walk->doubtful.line < unread->line))
		*unread = walk->doubtful;
	unread->nr = nr;
	walk->doubtful.nr = 0;
}

static void start_run(struct walk *walk, const char *target)
{
	struct scanner *scanner = &walk->scanner;

	stat_table_start_run(scanner->table, target, scanner->line);
	columns_start(&scanner->columns, '\0');
	scanner->core = CORE_ANY;
	scanner->cgroup[0] = '\0';
	scanner->running = 1;
	scanner->unmarked = scanner->table->nr_samples;
	scanner->after_toplev = false;
	walk->doubtful.nr = 0;
	walk->within = target;
}

static bool scan_header(struct walk *walk, char *text)
{
	char *target = strstr(text, PERF_HEADER), *end;

	if (!target)
		return false;
	target += strlen(PERF_HEADER);
	end = strrchr(target, '\'');
	if (end)
		end[1] = '\0'; /* before "(5 runs):" */
	start_run(walk, target);
	return true;
}

static bool scan_footer(struct walk *walk, char *text)
{
	struct stat_table *table = walk->scanner.table;
	double seconds;

	if (!strstr(text, FOOTER))
		return false;
	seconds = number_decimal(cut_word(&text));
	if (seconds > 0)
		table->runs[table->nr_runs - 1].elapsed = table->last_elapsed = seconds;
	confirm_doubtful(walk);
	start_run(walk, NULL);
	return true;
}

static bool scan_separated(struct walk *walk, const char *text)
{
	struct scanner *scanner = &walk->scanner;
	struct fields *fields = &walk->fields;

	for (const char *separator = SEPARATORS; *separator; separator++) {
		if (!strchr(text, *separator))
			continue;
		fields_split(fields, text, *separator);
		if (scan_toplev_csv(scanner, fields) || scan_perfspect(scanner, fields) ||
		    scan_csv(scanner, fields))
			return true;
		fields_split(fields, text, *separator); /* scan_csv() may have joined some */
		if (scan_columns_csv(scanner, fields))
			return true;
	}
	return false;
}

/* "cycles: 768556 1000 1000", as -v prints each count before the table. */
static bool is_verbose(const char *text)
{
	const char *rest = text + strcspn(text, " ");
	int nr = 0;

	if (rest == text || rest[-1] != ':' || rest[strspn(rest, DIGITS " :-")])
		return false;
	for (; *rest; rest++)
		nr += *rest == ' ';
	return nr == 3 || nr == 4;
}

/* What perf prints after its footer, and what people put around a paste. */
static bool is_harmless(const char *text)
{
	static const char *const phrases[] = { " seconds user", " seconds sys", "```" };

	return !*text || has_any(text, phrases, ARRAY_SIZE(phrases)) || is_verbose(text) ||
	       (text[strlen(text) - 1] == '#' && (strstr(text, " (+") || strstr(text, " (-")));
}

static bool scan_line(struct walk *walk, char *text)
{
	struct scanner *scanner = &walk->scanner;

	if (!strncmp(text, "# started on", strlen("# started on"))) { /* by perf stat -o */
		start_run(walk, NULL);
		return true;
	}
	if (scan_header(walk, text) || scan_footer(walk, text) || is_harmless(text))
		return true;
	if (*text == '"' && strstr(text, "\"metric-unit\"")) /* perf 6.1 leaves out the brace */
		return scan_json(scanner, text);
	return scan_separated(walk, text) || scan_toplev_text(scanner, text) ||
	       scan_columns_text(scanner, text) || scan_text(scanner, text);
}

/* Whether @text would be a loss wherever it stands. */
static bool resembles_row(const struct walk *walk, const char *text)
{
	static const char *const names[] = { "cycles", "instructions", "slots",		"topdown-",
					     "tma_",   "_Bound",       "counter-value", "<not " };
	const char *number = text;

	/* toplev's descriptions are full of such words. */
	if (walk->scanner.after_toplev)
		return strstr(text, "  %") || strstr(text, "% Slots");
	if (walk->scanner.table->heading_line == walk->scanner.line - 1 && walk->scanner.line > 1)
		return strpbrk(text, DIGITS);
	if (isdigit((unsigned char)*text) && walk->sampled_line &&
	    walk->sampled_line == walk->scanner.line - 1)
		return true;
	while ((number = strpbrk(number, DIGITS)) && number > text &&
	       isalpha((unsigned char)number[-1]))
		number += strspn(number, DIGITS);
	return number && has_any(text, names, ARRAY_SIZE(names)) && !strstr(text, "perf ");
}

static void count_unread(struct walk *walk, const char *text)
{
	struct stat_table *table = walk->scanner.table;
	const char *advice = complaint_remedy(text);

	if (advice) {
		line_tally_add(&table->complaint, text, walk->scanner.line);
		table->complaint_remedy = table->complaint_remedy ?: advice;
	}
	if (resembles_row(walk, text))
		line_tally_add(&table->unread, text, walk->scanner.line);
	else if (walk->within && !walk->scanner.after_toplev)
		line_tally_add(&walk->doubtful, text, walk->scanner.line);
}

/* perf's objects are flat, and some versions leave one open at the end of its line. */
static size_t object_length(const char *text)
{
	size_t length = 1;
	const char *newline;
	bool quoted = false;

	for (; text[length] && length < SCAN_MAX_LINE; length++) {
		quoted = text[length] != '\n' && quoted ^ (text[length] == '"');
		/* A mailer may have wrapped a string. */
		if ((!quoted && strchr("{}", text[length])) || !strncmp(text + length, "}\n", 2))
			break;
	}
	if (text[length] == '}')
		return length + 1;
	newline = memchr(text, '\n', length);
	return newline ? (size_t)(newline - text) : length;
}

/* Up to 6.4, --metric-only prints a row as several objects on one line, some of them broken. */
static size_t json_length(const char *text)
{
	size_t length = object_length(text);

	if (!text[length] || !strchr("{\"", text[length]) ||
	    memmem(text, length, "\"event\"", strlen("\"event\"")))
		return length;
	return strcspn(text, "\n");
}

/* Without the quotes that a mail has put before each of its lines. */
static void copy_object(char *to, const char *text, size_t length)
{
	for (const char *end = text + length; text < end; text++) {
		*to++ = *text == '\n' ? ' ' : *text;
		if (*text == '\n')
			text += strspn(text + 1, BLANKS ">");
	}
	*to = '\0';
}

/* @text has been scanned, and the table had @before samples until then. */
static void follow_origin(struct walk *walk, const char *text, size_t before)
{
	const struct stat_table *table = walk->scanner.table;
	const char *header = memmem(text, strcspn(text, "\n"), PERF_HEADER, strlen(PERF_HEADER));
	int line = walk->scanner.line;

	if (header)
		origins_add(walk->origins, header, ORIGIN_HEADER, line);
	else if (table->nr_samples > before)
		origins_add(walk->origins, text, table->samples[before].name, line);
	else if (strstr(walk->piece, FOOTER))
		origins_add(walk->origins, text, ORIGIN_FOOTER, line);
}

/* Scans the line or object that @text starts with, and returns how much of it is done with. */
static size_t scan_piece(struct walk *walk, const char *text)
{
	bool object = *text == '{' && text[1 + strspn(text + 1, " \t\n")] == '"';
	size_t length = object ? json_length(text) : strcspn(text, "\n");
	struct scanner *scanner = &walk->scanner;
	size_t before = scanner->table->nr_samples;
	bool fits = length < SCAN_MAX_LINE;

	if (object || !fits)
		copy_object(walk->piece, text, fits ? length : SCAN_MAX_LINE - 1);
	else
		length = unwrap_line(&scanner->columns, text, length, walk->piece);
	memcpy(walk->copy, walk->piece, strlen(walk->piece) + 1);
	if (!fits || !(object ? scan_json(scanner, walk->copy) : scan_line(walk, walk->copy)))
		count_unread(walk, walk->piece);
	if (scanner->table->nr_samples > before) {
		confirm_doubtful(walk);
		walk->within = true;
		walk->sampled_line = scanner->line;
	}
	if (walk->origins)
		follow_origin(walk, text, before);
	return length;
}

static void scan_pieces(struct walk *walk, const char *text)
{
	while (*text && !walk->scanner.table->overflowed) {
		size_t gap, length;

		text += strspn(text, " \t>"); /* a mail's quotes too */
		gap = strspn(text, "[], \t"); /* what an array has around its objects */
		if (strchr("{\n", text[gap]))
			text += gap;
		length = scan_piece(walk, text);
		for (length += text[length] == '\n'; length; length--)
			walk->scanner.line += *text++ == '\n';
	}
	columns_start(&walk->scanner.columns, '\0');
	columns_start(&walk->scanner.summary, '\0');
	columns_start(&walk->scanner.toplev, '\0');
}

int scan(char *text, struct stat_table *table, struct error *err)
{
	AUTO_FREE struct walk *walk = xcalloc(1, sizeof(*walk));

	walk->scanner = (struct scanner){ .table = table, .line = 1, .running = 1 };
	join_soft_breaks(text);
	walk->origins = origins_take_prefixes(text);
	scan_pieces(walk, text);
	if (origins_finish(walk->origins, table, err))
		return -1;
	if (!table->overflowed)
		return 0;
	fail(err, E2BIG, "%.300s has more than %d events, or %d CPUs, threads or cgroups",
	     table->file, STAT_MAX_NAMES, STAT_MAX_PLACES);
	return remedy(err, "Cut it down to the output of one run of perf stat.");
}
