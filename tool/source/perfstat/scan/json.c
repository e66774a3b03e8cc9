// SPDX-License-Identifier: GPL-2.0
/*
 * The format of "perf stat -j": an object for each count or figure, or with --metric-only for each
 * row. It is often not JSON: perf escapes no name, prints numbers in the user's locale and as
 * "nan", repeats keys, and loses braces. So only its strings are left to jansson.
 */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "source/perfstat/figure_name.h"
#include "source/perfstat/scan/scanner.h"
#include "util/alloc.h"

#define SPACES " \t\n"

struct members {
	char *keys[MAX_FIELDS], *values[MAX_FIELDS];
	size_t nr;
};

/* Decoding never makes a string longer. One that is not JSON stays as perf printed it. */
static void decode_string(char *open, char *close)
{
	json_t *string = memchr(open, '\\', close - open) ?
				 json_loadb(open, close + 1 - open, JSON_DECODE_ANY, NULL) :
				 NULL;

	*close = '\0';
	if (string)
		memcpy(open + 1, json_string_value(string), json_string_length(string) + 1);
	json_decref(string);
}

/* A quote ends the string only before what may follow one. */
static char *cut_string(char **text)
{
	char *open = *text, *close = open;

	while (*(close = strchrnul(close + 1, '"')))
		if (strchr(",:}", close[1 + strspn(close + 1, SPACES)]))
			break;
	*text = close + (*close != '\0');
	if (*close)
		decode_string(open, close);
	return open + 1;
}

static char *cut_value(char **text)
{
	char *value = *text + strspn(*text, SPACES ":"), *end = value;

	*text = value;
	if (*value == '"')
		return cut_string(text);
	while (*end &&
	       (!strchr(SPACES ",}", *end) || (*end == ',' && isdigit((unsigned char)end[1]))))
		end++;
	*text = end + (*end != '\0');
	*end = '\0';
	return strcmp(value, "null") != 0 ? value : end;
}

static void split(char *text, struct members *members)
{
	members->nr = 0;
	while (members->nr < MAX_FIELDS && (text = strchr(text, '"'))) {
		members->keys[members->nr] = cut_string(&text);
		members->values[members->nr++] = cut_value(&text);
	}
}

/* NULL if it is absent or empty. */
static const char *member(const struct members *members, const char *key)
{
	for (size_t i = 0; i < members->nr; i++)
		if (!strcmp(members->keys[i], key))
			return members->values[i][0] ? members->values[i] : NULL;
	return NULL;
}

static const char *const place_keys[] = { "core",   "cluster", "cache", "die",
					  "socket", "node",    "thread" };

static const char *label_of(const struct members *members, char *buffer, size_t size)
{
	double cpu = number_decimal(member(members, "cpu"));

	if (cpu >= 0) {
		snprintf(buffer, size, "CPU%.0f", cpu);
		return buffer;
	}
	for (size_t i = 0; i < ARRAY_SIZE(place_keys); i++)
		if (member(members, place_keys[i]))
			return member(members, place_keys[i]);
	return NULL;
}

static bool says_where(const char *key)
{
	static const char *const keys[] = { "interval", "cpu", "cgroup", "aggregate-number",
					    "counters" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(place_keys); i++)
		if (!strcmp(key, place_keys[i]))
			return true;
	return false;
}

/* Up to 6.4 a heading has the names, each as a "unit", and a row has only "metric-value"s. */
static bool take_row(struct scanner *scanner, struct members *members, const struct entry *where)
{
	struct columns *columns = &scanner->columns;
	bool topdown = false;
	size_t nr = 0;

	for (size_t i = 0; i < members->nr; i++) {
		if (says_where(members->keys[i]) || !strcmp(members->values[i], "sec"))
			continue;
		topdown |= figure_name_is_topdown(members->keys[i]);
		members->keys[nr] = members->keys[i];
		members->values[nr++] = members->values[i];
	}
	if (nr && !strcmp(members->keys[0], "unit")) {
		columns_start(columns, '{');
		for (size_t i = 0; i < nr; i++)
			columns_add(columns, members->values[i]);
		return true;
	}
	if (nr && !strcmp(members->keys[0], "metric-value"))
		return columns->separator == '{' &&
		       columns_add_cells(scanner, where, members->values, nr);
	columns->fresh = !where->label && !where->cgroup;
	return !nr ||
	       (topdown && columns_add_row(scanner, where, members->keys, members->values, nr));
}

bool scan_json(struct scanner *scanner, char *text)
{
	const char *group, *name;
	struct members members;
	struct entry entry;
	char label[64];

	split(text, &members);
	entry = (struct entry){
		.time = member(&members, "interval"),
		.label = label_of(&members, label, sizeof(label)),
		.count = member(&members, "counter-value"),
		.unit = member(&members, "unit"),
		.event = member(&members, "event"),
		.cgroup = member(&members, "cgroup"),
		.run_ns = member(&members, "event-runtime"),
		.percent = member(&members, "pcnt-running"),
	};
	group = member(&members, "metricgroup");
	name = member(&members, "metric-unit");
	if (entry.count && entry.event)
		scanner_add_count(scanner, &entry);
	else if (entry.count || entry.event)
		return false;
	else if (group)
		scanner_start_group(scanner, group);
	else if (!name && !entry.run_ns)
		return take_row(scanner, &members, &entry);
	if (!isnan(number_share(entry.percent)))
		scanner->running = number_share(entry.percent);
	return !name ||
	       scanner_add_figure(scanner, &entry, name, member(&members, "metric-value") ?: "");
}
