// SPDX-License-Identifier: GPL-2.0
/* Turns entries into samples, and keeps each name and place once. */
#include "source/perfstat/stat_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/cpuset.h"

#define DIGITS "0123456789"

void stat_table_init(struct stat_table *table, const char *file)
{
	*table = (struct stat_table){ .file = file,
				      .name_index = json_object(),
				      .place_index = json_object() };
	(void)APPEND(table->runs, table->nr_runs);
}

void stat_table_free(struct stat_table *table)
{
	for (size_t i = 0; i < table->nr_places; i++)
		free(table->places[i].name);
	for (size_t i = 0; i < table->nr_runs; i++)
		free(table->runs[i].target);
	json_decref(table->name_index);
	json_decref(table->place_index);
	free(table->samples);
	free(table->names);
	free(table->places);
	free(table->runs);
}

/* Whether @text is @prefix and a number, up to the end or a hyphen. Then moves it past them. */
static bool take_numbered(const char **text, const char *prefix)
{
	size_t length = strlen(prefix), digits;

	if (strncmp(*text, prefix, length) != 0)
		return false;
	digits = strspn(*text + length, DIGITS);
	if (!digits || digits > 6 || !strchr("-", (*text)[length + digits]))
		return false;
	*text += length + digits;
	return true;
}

enum place_kind label_kind(const char *label)
{
	const char *rest = label, *pid = strrchr(label, '-');

	if (take_numbered(&rest, "CPU") && !*rest)
		return PLACE_CPU;
	rest = label;
	if (take_numbered(&rest, "N") && !*rest)
		return PLACE_OTHER;
	rest = label;
	if (take_numbered(&rest, "S")) {
		if (!*rest)
			return PLACE_SOCKET;
		take_numbered(&rest, "-D");
		if (take_numbered(&rest, "-C") && !*rest)
			return PLACE_CORE;
		if (!*rest || take_numbered(&rest, "-CLS") || take_numbered(&rest, "-L"))
			return PLACE_OTHER;
	}
	return pid && pid != label && take_numbered(&pid, "-") ? PLACE_THREAD : PLACE_TOTAL;
}

/* Returns the number of @key, which is @next if it is new, or -1 if that would pass @limit. */
static int intern(struct stat_table *table, json_t *index, const char *key, size_t next,
		  size_t limit)
{
	json_t *known = json_object_get(index, key);

	if (known)
		return (int)json_integer_value(known);
	if (next == limit) {
		table->overflowed = true;
		return -1;
	}
	json_object_set_new_nocheck(index, key, json_integer((json_int_t)next));
	return (int)next;
}

static struct stat_place place_from(const char *label, const char *cgroup)
{
	struct stat_place place = { cgroup ? PLACE_CGROUP : label_kind(label), -1, NULL };
	long cpu = place.kind == PLACE_CPU ? strtol(label + strlen("CPU"), NULL, 10) : CPUSET_MAX;

	if (cpu < CPUSET_MAX)
		place.cpu = (int)cpu;
	else if (cgroup)
		place.name = xasprintf("%s%s", cgroup[0] == '/' ? "" : "/", cgroup);
	else if (place.kind == PLACE_SOCKET)
		place.name = xasprintf("socket%s", label + 1);
	else if (place.kind != PLACE_TOTAL)
		place.name = xstrdup(label);
	if (place.kind == PLACE_THREAD)
		*strrchr(place.name, '-') = '/';
	return place;
}

static int find_place(struct stat_table *table, const struct entry *entry)
{
	const char *label = entry->label ? entry->label : "";
	char key[1024];
	int place;

	snprintf(key, sizeof(key), "%s\n%s", label, entry->cgroup ? entry->cgroup : "");
	place = intern(table, table->place_index, key, table->nr_places, STAT_MAX_PLACES);
	if (place == (int)table->nr_places)
		*APPEND(table->places, table->nr_places) = place_from(label, entry->cgroup);
	return place;
}

static int find_name(struct stat_table *table, const char *event)
{
	int name = intern(table, table->name_index, event, table->nr_names, STAT_MAX_NAMES);

	if (name == (int)table->nr_names)
		event_spec_parse(&APPEND(table->names, table->nr_names)->spec, event);
	return name;
}

static void keep_first(struct bad_number *bad, const char *text, int line)
{
	if (bad->line)
		return;
	bad->line = line;
	snprintf(bad->text, sizeof(bad->text), "%s", text);
}

static double read_count(struct stat_table *table, struct stat_name *name,
			 const struct entry *entry, int line)
{
	struct number number;

	if (entry->count[0] == '<') /* not counted, or not supported */
		return NAN;
	if (entry->spoilt || !number_parse(entry->count, &number)) {
		keep_first(&name->malformed, entry->count, line);
		return NAN;
	}
	if (number.doubtful)
		keep_first(&name->doubtful[number.group_mark], entry->count, line);
	else if (number.group_mark != MARK_NONE)
		table->groups_with[number.group_mark] = true;
	/* The clocks are in nanoseconds, unless they say otherwise. */
	return entry->unit && !strcmp(entry->unit, "msec") ? number.value * 1e6 : number.value;
}

void stat_table_add(struct stat_table *table, const struct entry *entry, int line)
{
	int name = find_name(table, entry->event), place = find_place(table, entry);

	if (name < 0 || place < 0)
		return;
	*APPEND(table->samples, table->nr_samples) = (struct stat_value){
		.count = read_count(table, &table->names[name], entry, line),
		.running = 1,
		.run_ns = number_decimal(entry->run_ns),
		.time = number_decimal(entry->time),
		.name = name,
		.place = place,
		.run = (int)table->nr_runs - 1,
		.line = line,
	};
	table->runs[table->nr_runs - 1].has_samples = true;
	stat_table_set_running(table, entry->percent);
}

void stat_table_set_running(struct stat_table *table, const char *percent)
{
	double share = number_decimal(percent) / 100;

	if (!percent || !table->nr_samples || !(share >= 0 && share <= 1))
		return;
	/* perf rounds a very short turn down to 0.00%. */
	table->samples[table->nr_samples - 1].running = fmax(share, 0.00005);
	table->decimals_with[MARK_POINT] |= strchr(percent, '.') != NULL;
	table->decimals_with[MARK_COMMA] |= strchr(percent, ',') != NULL;
}

void stat_table_start_run(struct stat_table *table, const char *target, int line)
{
	struct stat_run *run = &table->runs[table->nr_runs - 1];

	if (run->has_samples)
		run = APPEND(table->runs, table->nr_runs);
	free(run->target);
	*run = (struct stat_run){ .target = target ? xstrdup(target) : NULL, .line = line };
}
