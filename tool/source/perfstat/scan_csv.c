// SPDX-License-Identifier: GPL-2.0
/*
 * The format of "perf stat -x", which quotes nothing, not even an event with commas in it:
 *
 *	[time,] [CPU3, | S0,cpus,] count,unit,event, [cgroup,] [spread%,] run time,share, ...
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "source/perfstat/scan.h"

#define SEPARATORS ",;\t|:"
#define MAX_FIELDS 32

struct fields {
	char text[SCAN_MAX_LINE];
	char *at[MAX_FIELDS + 4]; /* empty past the last, so that looking ahead is safe */
	char separator;
	int nr;
};

/* Copies one field, without a spreadsheet's quotes and the spaces around it. */
static const char *copy_field(const char *from, char **to, char separator)
{
	char *start = *to;
	bool quoted = false;

	for (; *from && (quoted || *from != separator); from++) {
		if (*from == '"')
			quoted = !quoted;
		else if (*from != ' ' || *to > start)
			*(*to)++ = *from;
	}
	while (*to > start && (*to)[-1] == ' ')
		--*to;
	*(*to)++ = '\0';
	return from;
}

static void split(struct fields *fields, const char *text, char separator)
{
	char *to = fields->text;

	fields->separator = separator;
	fields->nr = 0;
	do {
		fields->at[fields->nr++] = to;
		text = copy_field(text, &to, separator);
	} while (*text++ && fields->nr < MAX_FIELDS);
	for (int i = fields->nr; i < MAX_FIELDS + 4; i++)
		fields->at[i] = to - 1;
}

/* Undoes the split after field @at. */
static void rejoin(struct fields *fields, int at, char with)
{
	if (at + 1 >= fields->nr)
		return;
	fields->at[at + 1][-1] = with;
	memmove(&fields->at[at + 1], &fields->at[at + 2], (MAX_FIELDS + 2 - at) * sizeof(char *));
	fields->nr--;
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* With -x, in a locale whose decimal mark is the comma, 49,61 looks like two fields. */
static void rejoin_decimals(struct fields *fields, int at)
{
	const char *next = fields->at[at + 1];

	if (fields->separator == ',' && is_digits(fields->at[at]) &&
	    strspn(next, "0123456789") == 2 && (!next[2] || !strcmp(next + 2, "%")))
		rejoin(fields, at, ',');
}

static bool is_count(const char *text)
{
	if (text[0] == '<')
		return strncmp(text, "<not ", strlen("<not ")) == 0 && strchr(text, '>') &&
		       !strchr(text, '>')[1];
	return isdigit((unsigned char)text[text[0] == '-']) &&
	       !text[strspn(text, "0123456789.,' Ee+-")];
}

static bool has_open_terms(const char *event)
{
	const char *slash = strchr(event, '/');

	return slash && slash == strrchr(event, '/');
}

static bool is_event(const char *text)
{
	const char *space = strpbrk(text, " \t");

	return isalpha((unsigned char)text[0]) && (!space || space[1] == '[');
}

/* Returns the field that the count should be in. */
static int take_prefix(const struct fields *fields, struct entry *entry)
{
	char *const *field = fields->at;
	enum place_kind kind;
	int at = 0;

	/* A spreadsheet drops a timestamp's last zeroes, so it is known by what follows it. */
	if (!strcmp(field[0], "summary"))
		at++;
	else if (!isnan(number_decimal(field[0])) &&
		 (label_kind(field[1]) != PLACE_TOTAL ||
		  (is_count(field[1]) && strcmp(field[2], "msec") != 0) ||
		  (is_timestamp(field[0]) && field[1][0])))
		entry->time = field[at++];
	kind = label_kind(field[at]);
	if (kind == PLACE_TOTAL)
		return at;
	entry->label = field[at++];
	return at + (kind != PLACE_CPU && kind != PLACE_THREAD && is_count(field[at + 1]));
}

static void take_suffix(struct fields *fields, int at, struct entry *entry)
{
	char **field = fields->at;

	if (field[at][0] && !isdigit((unsigned char)field[at][0]))
		entry->cgroup = field[at++];
	else if (!field[at][0])
		at++;
	if (strchr(field[at + 1], '%'))
		rejoin_decimals(fields, at);
	at += strchr(field[at], '%') != NULL;
	if (at + 1 >= fields->nr)
		return;
	rejoin_decimals(fields, at + 1);
	entry->run_ns = field[at];
	entry->percent = field[at + 1];
}

static bool take_entry(struct fields *fields, struct entry *entry)
{
	int at = take_prefix(fields, entry);
	char **field = fields->at;

	if (!strcmp(field[at + 2], "msec"))
		rejoin_decimals(fields, at);
	if (!is_count(field[at]) || !is_event(field[at + 2]) ||
	    strpbrk(field[at + 1], "0123456789 "))
		return false;
	entry->count = field[at++];
	entry->unit = field[at++];
	entry->event = field[at];
	while (at + 1 < fields->nr &&
	       (has_open_terms(field[at]) ||
		(fields->separator == ':' && isalpha((unsigned char)field[at + 1][0]))))
		rejoin(fields, at, has_open_terms(field[at]) ? ',' : ':');
	take_suffix(fields, at + 1, entry);
	return true;
}

/* A line that has perf's shape around its event must not be lost for a spoilt number. */
static bool take_spoilt(const struct fields *fields, struct entry *entry)
{
	char *const *field = fields->at;

	for (int at = 2; at + 2 < fields->nr; at++) {
		if (field[at - 1][0] || !is_event(field[at]) || !is_digits(field[at + 1]))
			continue;
		*entry = (struct entry){ .count = field[is_count(field[at - 2]) ? 0 : at - 2],
					 .event = field[at],
					 .spoilt = true };
		return true;
	}
	return false;
}

bool scan_csv(const char *text, struct stat_table *table, int line)
{
	struct fields fields;

	for (const char *separator = SEPARATORS; *separator; separator++) {
		struct entry entry = { 0 };

		if (!strchr(text, *separator))
			continue;
		split(&fields, text, *separator);
		if (take_entry(&fields, &entry) || take_spoilt(&fields, &entry)) {
			stat_table_add(table, &entry, line);
			return true;
		}
	}
	return false;
}
