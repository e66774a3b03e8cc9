// SPDX-License-Identifier: GPL-2.0
/*
 * perf's default format:
 *
 *	[time] [CPU3 | S0 cpus | thread-pid] count [unit] event [cgroup] [# figure] [(share%)]
 *
 * A group whose counts are hidden has its name in place of the count and the event. More figures of
 * either follow on lines that have neither.
 */
#include <ctype.h>
#include <string.h>

#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

#define MAX_LABEL 72 /* a kernel worker's name has up to 63 bytes */

static void trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
}

/* Cuts "(49.61%)" off the end, and returns its number. "( +- 0.67% )" is the spread of -r. */
static const char *cut_percent(char *text)
{
	char *end = text + strlen(text), *start;

	if (end - text < 4 || end[-2] != '%' || !strchr(")]", end[-1]))
		return NULL;
	for (start = end - 2; start > text && strchr(DIGITS "., ", start[-1]); start--)
		;
	if (start == text || !strchr("([", start[-1]))
		return NULL;
	start[-1] = end[-2] = '\0';
	return start + strspn(start, " ");
}

/* The spread of -r, perf's notes, and what people write beside a count. */
static void cut_remarks(char *text)
{
	static const char *const starts[] = {
		"(msec)", "(scaled", "<-", "<=", "//", "\xe2\x86\x90"
	};
	char *spread = strstr(text, "( +-") ?: strstr(text, "(+-");

	if (spread)
		*spread = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(text, starts[i], strlen(starts[i])))
			*text = '\0';
	trim(text);
}

static bool starts_count(const char *text)
{
	return !strncmp(text, "<not ", strlen("<not ")) ||
	       isdigit((unsigned char)text[text[0] == '-']);
}

static bool starts_figures(const char *text)
{
	return *text == '#' || is_group_name(text);
}

static bool starts_value(const char *text)
{
	return starts_count(text) || !strncmp(text + (*text == '-'), "nan", strlen("nan"));
}

/*
 * A thread's name may have anything in it, so its label is known by its end: a pid, and then what
 * a line goes on with. Returns its length, or 0.
 */
static size_t thread_length(const char *text)
{
	/* "1000 cycles app-1 # 1.0 GHz" has a cgroup. */
	bool may_be_count = isdigit((unsigned char)*text) && text[strspn(text, DIGITS ".,")] == ' ';
	size_t length = 0;

	for (size_t i = 1; i < MAX_LABEL && text[i] && text[i] != '\t'; i++) {
		size_t end = i + 1 + strspn(text + i + 1, DIGITS), gap = strspn(text + end, BLANKS);

		if (text[i] == ' ' && text[i + 1] == ' ' && (may_be_count || length))
			break;
		if (text[i] == '-' && end > i + 1 && gap &&
		    (starts_value(text + end + gap) ||
		     (!may_be_count && starts_figures(text + end + gap))))
			length = end;
	}
	return length;
}

/* A core of -A's "percore" events comes without its number of CPUs. */
static char *skip_cpus(char *text)
{
	char *end = text + strspn(text, DIGITS), *next = end + strspn(end, BLANKS);

	return !*next || (next > end && (starts_value(next) || starts_figures(next))) ? next : text;
}

/* "-108" is a thread without a name only if a value follows. "-1 000 cycles" is one number. */
static bool is_negative_count(const char *label, const char *rest)
{
	const char *next = rest + strspn(rest, BLANKS);

	if (!label_is_nameless(label))
		return false;
	if (strlen(label) <= strlen("-999") && next == rest + 1 && strspn(next, DIGITS) == 3 &&
	    next[3] == ' ')
		return true;
	return !starts_value(next) && !starts_figures(next);
}

static char *take_label(char *text, struct entry *entry)
{
	size_t length = thread_length(text) ?: strcspn(text, BLANKS);
	char label[MAX_LABEL];

	snprintf(label, sizeof(label), "%.*s", (int)length, text);
	if (length >= sizeof(label) || !text[length] || label_kind(label) == PLACE_TOTAL ||
	    is_negative_count(label, text + length))
		return text;
	entry->label = text;
	text[length++] = '\0';
	text += length + strspn(text + length, BLANKS);
	return label_has_cpus(label) ? skip_cpus(text) : text;
}

char *text_take_prefix(char *text, struct entry *entry)
{
	char first[32];

	snprintf(first, sizeof(first), "%.*s", (int)strcspn(text, BLANKS), text);
	if (is_timestamp(first))
		entry->time = cut_word(&text);
	return *text ? take_label(text, entry) : text;
}

/* Cuts the figures off, and returns them or NULL. A cgroup's name may have a '#' too. */
static char *cut_figures(char *text)
{
	for (char *mark = strchr(text, '#'); mark; mark = strchr(mark + 1, '#')) {
		size_t digits = strspn(mark + 1, DIGITS);

		if (mark == text || strchr(BLANKS, mark[1]) ||
		    (digits && mark[1 + digits] && strchr(".,%", mark[1 + digits]))) {
			*mark = '\0';
			trim(text);
			return mark + 1;
		}
	}
	return NULL;
}

/* A count goes on past a space: "21 958 894", "<not counted>". */
static size_t count_length(const char *text)
{
	size_t length = strcspn(text, *text == '<' ? ">" : BLANKS);

	if (*text == '<')
		return length + (text[length] == '>');
	while (text[length] == ' ' && strspn(text, DIGITS " ") >= length) {
		size_t digits = strspn(text + length + 1, DIGITS);

		if (digits != 2 && digits != 3)
			break;
		length += 1 + strcspn(text + length + 1, BLANKS);
	}
	return length;
}

/* So does an event: "slots [cpu_core]". */
static char *cut_event(char **text)
{
	char *event = *text, *end = event + strcspn(event, BLANKS);

	if (strncmp(end, " [cpu", strlen(" [cpu")) != 0 &&
	    strncmp(end, " [armv", strlen(" [armv")) != 0)
		return cut_word(text);
	*text = end;
	cut_word(text);
	return event;
}

static bool is_unit(const char *word)
{
	static const char *const units[] = { "msec", "ns", "Joules", "MiB", "Bytes", "C", "us" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(word, units[i]))
			return true;
	return false;
}

static bool take_count(char *text, struct entry *entry)
{
	size_t length = count_length(text), gap = strspn(text + length, BLANKS);

	if (!starts_count(text) || !gap)
		return false;
	entry->count = text;
	text[length] = '\0';
	text += length + gap;
	entry->event = cut_event(&text);
	if (*text && is_unit(entry->event)) {
		entry->unit = entry->event;
		entry->event = cut_event(&text);
	}
	cut_remarks(text);
	entry->cgroup = *text ? text : NULL;
	/* Without perf's padding, several words after a number are someone's prose. */
	return isalpha((unsigned char)entry->event[0]) &&
	       (gap > 1 || *text == '(' || !strpbrk(text, BLANKS));
}

/* Some versions print two figures on a line. */
static bool take_figures(struct scanner *scanner, const struct entry *entry, char *text)
{
	bool understood = true;

	while (text) {
		char *name = strsep(&text, "#"), *value = cut_word(&name);

		*strchrnul(name, '(') = '\0';
		cut_remarks(name);
		if (starts_value(value))
			understood &= scanner_add_figure(scanner, entry, name, value);
	}
	return understood;
}

/* An event's share of the time follows the last of its figures, if it was not counted always. */
static void take_percent(struct scanner *scanner, const char *percent)
{
	if (!percent)
		return;
	stat_table_set_running(scanner->table, scanner->unmarked, percent);
	scanner->unmarked = scanner->table->nr_samples;
}

/* As left by someone who has cut a line at its '#'. */
static bool is_bare_figure(const char *text)
{
	const char *sign = text + strspn(text, DIGITS "-., ");

	return sign > text && *sign == '%' &&
	       !strncmp(sign + 1 + strspn(sign + 1, " "), "tma_", strlen("tma_"));
}

bool scan_text(struct scanner *scanner, char *text)
{
	struct entry entry = { 0 };
	const char *percent;
	char *figures;

	trim(text);
	percent = cut_percent(text);
	text = text_take_prefix(text, &entry);
	figures = is_bare_figure(text) ? text : cut_figures(text);
	if (is_group_name(text))
		scanner_start_group(scanner, text);
	else if (figures != text && take_count(text, &entry))
		scanner_add_count(scanner, &entry);
	else if (!figures || (*text && figures != text))
		return false;
	if (!take_figures(scanner, &entry, figures))
		return false;
	take_percent(scanner, percent);
	return true;
}
