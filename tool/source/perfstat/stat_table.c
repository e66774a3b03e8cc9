// SPDX-License-Identifier: GPL-2.0
/* Turns entries into samples, and keeps each name and place once. */
#include "source/perfstat/stat_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/cpuset.h"

#define DIGITS "0123456789"

void sheet_init(struct sheet *sheet, const char *file)
{
	*sheet = (struct sheet){ .file = file,
				 .name_index = json_object(),
				 .place_index = json_object() };
	(void)APPEND(sheet->runs, sheet->nr_runs);
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr_places; i++)
		free(sheet->places[i].name);
	for (size_t i = 0; i < sheet->nr_runs; i++)
		free(sheet->runs[i].target);
	json_decref(sheet->name_index);
	json_decref(sheet->place_index);
	free(sheet->samples);
	free(sheet->names);
	free(sheet->places);
	free(sheet->runs);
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
static int intern(struct sheet *sheet, json_t *index, const char *key, size_t next, size_t limit)
{
	json_t *known = json_object_get(index, key);

	if (known)
		return (int)json_integer_value(known);
	if (next == limit) {
		sheet->overflowed = true;
		return -1;
	}
	json_object_set_new_nocheck(index, key, json_integer((json_int_t)next));
	return (int)next;
}

static struct sheet_place place_from(const char *label, const char *cgroup)
{
	struct sheet_place place = { cgroup ? PLACE_CGROUP : label_kind(label), -1, NULL };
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

static int find_place(struct sheet *sheet, const struct entry *entry)
{
	const char *label = entry->label ? entry->label : "";
	char key[1024];
	int place;

	snprintf(key, sizeof(key), "%s\n%s", label, entry->cgroup ? entry->cgroup : "");
	place = intern(sheet, sheet->place_index, key, sheet->nr_places, SHEET_MAX_PLACES);
	if (place == (int)sheet->nr_places)
		*APPEND(sheet->places, sheet->nr_places) = place_from(label, entry->cgroup);
	return place;
}

static int find_name(struct sheet *sheet, const char *event)
{
	int name = intern(sheet, sheet->name_index, event, sheet->nr_names, SHEET_MAX_NAMES);

	if (name == (int)sheet->nr_names)
		spelling_parse(&APPEND(sheet->names, sheet->nr_names)->spelling, event);
	return name;
}

static void keep_first(struct bad_number *bad, const char *text, int line)
{
	if (bad->line)
		return;
	bad->line = line;
	snprintf(bad->text, sizeof(bad->text), "%s", text);
}

static double read_count(struct sheet *sheet, struct sheet_name *name, const struct entry *entry,
			 int line)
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
		sheet->groups_with[number.group_mark] = true;
	/* The clocks are in nanoseconds, unless they say otherwise. */
	return entry->unit && !strcmp(entry->unit, "msec") ? number.value * 1e6 : number.value;
}

void sheet_add(struct sheet *sheet, const struct entry *entry, int line)
{
	int name = find_name(sheet, entry->event), place = find_place(sheet, entry);

	if (name < 0 || place < 0)
		return;
	*APPEND(sheet->samples, sheet->nr_samples) = (struct sample){
		.count = read_count(sheet, &sheet->names[name], entry, line),
		.running = 1,
		.run_ns = number_decimal(entry->run_ns),
		.time = number_decimal(entry->time),
		.name = name,
		.place = place,
		.run = (int)sheet->nr_runs - 1,
		.line = line,
	};
	sheet->runs[sheet->nr_runs - 1].has_samples = true;
	sheet_set_running(sheet, entry->percent);
}

void sheet_set_running(struct sheet *sheet, const char *percent)
{
	double share = number_decimal(percent) / 100;

	if (!percent || !sheet->nr_samples || !(share >= 0 && share <= 1))
		return;
	/* perf rounds a very short turn down to 0.00%. */
	sheet->samples[sheet->nr_samples - 1].running = fmax(share, 0.00005);
	sheet->decimals_with[MARK_POINT] |= strchr(percent, '.') != NULL;
	sheet->decimals_with[MARK_COMMA] |= strchr(percent, ',') != NULL;
}

void sheet_start_run(struct sheet *sheet, const char *target, int line)
{
	struct sheet_run *run = &sheet->runs[sheet->nr_runs - 1];

	if (run->has_samples)
		run = APPEND(sheet->runs, sheet->nr_runs);
	free(run->target);
	*run = (struct sheet_run){ .target = target ? xstrdup(target) : NULL, .line = line };
}
