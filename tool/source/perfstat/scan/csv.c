// SPDX-License-Identifier: GPL-2.0
/*
 * The format of "perf stat -x", which quotes nothing, not even an event with commas in it:
 *
 *	[time,] [CPU3, | S0,cpus,] count,unit,event, [cgroup,] [spread%,] run time,share,figure,name
 *
 * A count's other figures, and those of a group whose counts are hidden, have lines of their own.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "source/perfstat/scan/scanner.h"

#define MAX_NAME_FIELDS 4 /* of a thread's name that has the separator in it */

/* With -x, in a locale whose decimal mark is the comma, 49,61 looks like two fields. */
static void rejoin_decimals(struct fields *fields, int at)
{
	const char *next = fields->at[at + 1];

	if (fields->separator == ',' && is_digits(fields->at[at]) &&
	    strspn(next, "0123456789") == 2 && (!next[2] || !strcmp(next + 2, "%")))
		fields_rejoin(fields, at, ',');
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

/* Whether field @at ends a thread's label: it has the pid, and a count or a figure follows. */
static bool ends_thread(const struct fields *fields, int at)
{
	const char *pid = strrchr(fields->at[at], '-'), *next = fields->at[at + 1];

	return pid && is_digits(pid + 1) && at + 2 < fields->nr && (!*next || is_count(next));
}

/* "-108" is a thread without a name, unless a unit and an event follow it. */
static bool is_negative_count(const struct fields *fields, int at)
{
	char *const *field = fields->at + at;

	return label_is_nameless(field[0]) &&
	       (!ends_thread(fields, at) || (!field[1][0] && is_event(field[2])));
}

int csv_take_label(struct fields *fields, int at, struct entry *entry)
{
	char **field = fields->at;
	int more = 0;

	while (more < MAX_NAME_FIELDS && field[at + more][0] && !ends_thread(fields, at + more))
		more++;
	if (more < MAX_NAME_FIELDS && field[at + more][0])
		while (more--)
			fields_rejoin(fields, at, fields->separator);
	if (label_kind(field[at]) == PLACE_TOTAL || is_negative_count(fields, at))
		return at;
	entry->label = field[at++];
	/* A core of -A's "percore" events comes without its CPUs, and is followed by the unit. */
	return at + (label_has_cpus(entry->label) && is_digits(field[at]) &&
		     (is_count(field[at + 1]) || !is_event(field[at + 2])));
}

/* Returns the field that the count should be in. */
static int take_prefix(struct fields *fields, struct entry *entry)
{
	char *const *field = fields->at;
	int at = 0;

	/* A spreadsheet drops a timestamp's last zeroes, so it is known by what follows it. */
	if (!strcmp(field[0], "summary"))
		at++;
	else if (!isnan(number_decimal(field[0])) &&
		 (label_kind(field[1]) != PLACE_TOTAL ||
		  (is_count(field[1]) && strcmp(field[2], "msec") != 0) ||
		  (is_timestamp(field[0]) && field[1][0]) || (!field[1][0] && !is_event(field[2]))))
		entry->time = field[at++];
	return csv_take_label(fields, at, entry);
}

static bool is_spread(const char *text)
{
	return isdigit((unsigned char)*text) && text[strlen(text) - 1] == '%';
}

/* A cgroup's name may be a number too. Then the run time is where its share would be. */
static bool is_cgroup(const struct fields *fields, int at)
{
	char *const *field = fields->at + at;

	if (isnan(number_decimal(field[0])))
		return !is_spread(field[0]);
	if (is_spread(field[1]))
		return fields->separator != ',' || strchr(field[1], '.');
	return number_decimal(field[1]) > 100 || is_spread(field[2]) ||
	       (!strcmp(field[1], "0") && number_decimal(field[2]) == 100);
}

/* Its name may have the separator in it. Only a number follows it. */
static const char *join_cgroup(struct fields *fields, int at)
{
	char **field = fields->at;

	while (at + 3 < fields->nr && field[at + 1][0] && !is_spread(field[at + 1]) &&
	       isnan(number_decimal(field[at + 1])))
		fields_rejoin(fields, at, fields->separator);
	return field[at];
}

/* Returns the field of the count's figure. */
static int take_suffix(struct fields *fields, int at, struct entry *entry)
{
	char **field = fields->at;

	if (!field[at][0])
		at++;
	else if (is_cgroup(fields, at))
		entry->cgroup = join_cgroup(fields, at++);
	if (is_spread(field[at + 1]))
		rejoin_decimals(fields, at);
	at += is_spread(field[at]);
	if (at + 1 >= fields->nr)
		return fields->nr;
	rejoin_decimals(fields, at + 1);
	entry->run_ns = field[at];
	entry->percent = field[at + 1];
	return at + 2;
}

static bool take_count(struct scanner *scanner, struct fields *fields, int at, struct entry *entry)
{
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
		fields_rejoin(fields, at, has_open_terms(field[at]) ? ',' : ':');
	at = take_suffix(fields, at + 1, entry);
	scanner_add_count(scanner, entry);
	scanner_add_figure(scanner, entry, field[at + 1], field[at]);
	return true;
}

static bool is_grade(const char *text)
{
	return !strcmp(text, "good") || !strcmp(text, "bad") || !strcmp(text, "less good") ||
	       !strcmp(text, "nearly bad") || !strcmp(text, "unknown");
}

/* Versions differ in the empty fields that they pad with, so the line is read from both ends. */
static bool take_figure(struct scanner *scanner, struct fields *fields, int at,
			const struct entry *entry)
{
	char **field = fields->at;
	int last = fields->nr - 1, share = at;

	while (last > at && (!field[last][0] || is_grade(field[last])))
		last--;
	if (last < at + 3 || field[at][0] || !isnan(number_decimal(field[last])))
		return false;
	/* A decimal comma. */
	if (fields->separator == ',' && !field[last - 3][0] && field[last - 2][0] &&
	    is_digits(field[last - 1]))
		fields_rejoin(fields, --last - 1, ',');
	if (is_group_name(field[last]))
		scanner_start_group(scanner, field[last]);
	while (share < last && (!field[share][0] || is_spread(field[share])))
		share++;
	if (++share < last - 1 && !isnan(number_share(field[share])))
		scanner->running = number_share(field[share]);
	return is_group_name(field[last]) ||
	       scanner_add_figure(scanner, entry, field[last], field[last - 1]);
}

/* A line that has perf's shape around its event must not be lost for a spoilt number. */
static bool take_spoilt(struct scanner *scanner, const struct fields *fields)
{
	char *const *field = fields->at;

	for (int at = 2; at + 2 < fields->nr; at++) {
		if (field[at - 1][0] || !is_event(field[at]) || !is_digits(field[at + 1]))
			continue;
		scanner_add_count(
			scanner,
			&(struct entry){ .count = field[is_count(field[at - 2]) ? 0 : at - 2],
					 .event = field[at],
					 .spoilt = true });
		return true;
	}
	return false;
}

bool scan_csv(struct scanner *scanner, struct fields *fields)
{
	struct entry entry = { 0 };
	int at = take_prefix(fields, &entry);

	return take_count(scanner, fields, at, &entry) || take_spoilt(scanner, fields) ||
	       (fields->separator != scanner->columns.separator &&
		take_figure(scanner, fields, at, &entry));
}
