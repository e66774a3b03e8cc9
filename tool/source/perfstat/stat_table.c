// SPDX-License-Identifier: GPL-2.0
/* Turns entries into samples, and keeps each name and place once. */
#include "source/perfstat/stat_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "source/perfstat/figure_name.h"
#include "source/perfstat/scan/fields.h"
#include "util/alloc.h"
#include "util/cpuset.h"

#define DIGITS "0123456789"
#define PID_DIGITS 7
#define KEY_SIZE 1024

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
	free(table->figures);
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
	if (!digits || digits > PID_DIGITS || !strchr("-", (*text)[length + digits]))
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
	return pid && take_numbered(&pid, "-") ? PLACE_THREAD : PLACE_TOTAL;
}

bool label_is_nameless(const char *label)
{
	return label && *label == '-' && is_digits(label + 1);
}

bool label_has_cpus(const char *label)
{
	enum place_kind kind = label_kind(label);

	return kind == PLACE_CORE || kind == PLACE_SOCKET || kind == PLACE_OTHER;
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
	struct stat_place place = { cgroup ? PLACE_CGROUP : label_kind(label), -1, NULL, -1 };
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
	char key[KEY_SIZE];
	int place;

	snprintf(key, sizeof(key), "%s\n%s", label, entry->cgroup ? entry->cgroup : "");
	place = intern(table, table->place_index, key, table->nr_places, STAT_MAX_PLACES);
	if (place != (int)table->nr_places)
		return place;
	*APPEND(table->places, table->nr_places) =
		entry->is_core ? (struct stat_place){ PLACE_CORE, -1, xstrdup(label), -1 } :
				 place_from(label, entry->cgroup);
	if (entry->cgroup && entry->cgroup[0] == '(') {
		int without = find_place(table, &(struct entry){ .label = entry->label });

		table->places[place].without_cgroup = without;
	}
	return place;
}

bool stat_table_has_label(const struct stat_table *table, const char *label)
{
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), "%s\n", label);
	return json_object_get(table->place_index, key);
}

static struct stat_name *add_name(struct stat_table *table, const char *text)
{
	struct stat_name *name = APPEND(table->names, table->nr_names);

	snprintf(name->text, sizeof(name->text), "%s", text);
	return name;
}

static int find_name(struct stat_table *table, const char *event)
{
	int name = intern(table, table->name_index, event, table->nr_names, STAT_MAX_NAMES);

	if (name == (int)table->nr_names)
		event_spec_parse(&add_name(table, event)->spec, event);
	return name;
}

static int find_figure(struct stat_table *table, const struct figure *figure)
{
	bool in_percent = figure->in_percent || strchr(figure->name, '%') ||
			  strchr(figure->value, '%') || strstr(figure->name, "percent ");
	struct stat_name *name;
	char key[KEY_SIZE];
	int found;

	snprintf(key, sizeof(key), "\n%d%d%s", figure->core, in_percent, figure->name);
	found = intern(table, table->name_index, key, table->nr_names, STAT_MAX_NAMES);
	if (found != (int)table->nr_names)
		return found;
	name = add_name(table, figure->name + strspn(figure->name, "% "));
	figure_name_plain(figure->name, name->spec.name, sizeof(name->spec.name));
	name->spec.core = figure->core;
	name->is_figure = true;
	name->in_percent = in_percent;
	return found;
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

	name->unsupported |= !strcmp(entry->count, "<not supported>");
	if (!strncmp(entry->count, "<not ", strlen("<not "))) /* counted, or supported */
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

static void add_sample(struct stat_table *table, const struct entry *entry,
		       struct stat_value sample)
{
	struct stat_name *name = &table->names[sample.name];

	sample.time = number_decimal(entry->time);
	sample.run = (int)table->nr_runs - 1;
	*APPEND(table->samples, table->nr_samples) = sample;
	table->runs[sample.run].has_samples = true;
	name->line = name->line ?: sample.line;
	if (!isnan(sample.count)) {
		name->nr_values++;
		name->sum += sample.count;
	}
}

void stat_table_add(struct stat_table *table, const struct entry *entry, int line)
{
	int name = find_name(table, entry->event), place = find_place(table, entry);

	if (name < 0 || place < 0)
		return;
	add_sample(
		table, entry,
		(struct stat_value){ .count = read_count(table, &table->names[name], entry, line),
				     .running = 1,
				     .run_ns = number_decimal(entry->run_ns),
				     .name = name,
				     .place = place,
				     .line = line });
	stat_table_set_running(table, table->nr_samples - 1, entry->percent);
}

bool stat_table_add_figure(struct stat_table *table, const struct entry *where,
			   const struct figure *figure, int line)
{
	struct stat_value sample = {
		.running = figure->running, .run_ns = NAN, .line = line, .idle = figure->idle
	};

	if (!number_figure(figure->value, &sample.count))
		return false;
	sample.name = find_figure(table, figure);
	sample.place = find_place(table, where);
	if (sample.name >= 0 && sample.place >= 0)
		add_sample(table, where, sample);
	return true;
}

void stat_table_set_running(struct stat_table *table, size_t first, const char *percent)
{
	double share = number_share(percent);

	if (isnan(share))
		return;
	for (size_t i = first; i < table->nr_samples; i++)
		table->samples[i].running = share;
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

void stat_table_next_run(struct stat_table *table, int line)
{
	if (table->runs[table->nr_runs - 1].has_samples)
		stat_table_start_run(table, NULL, line);
}

void line_tally_add(struct line_tally *tally, const char *text, int line)
{
	char *to = tally->text;

	if (tally->nr++)
		return;
	tally->line = line;
	/* perf's padding would fill the example. */
	for (; *text && to < tally->text + sizeof(tally->text) - 1; text++)
		if (!strchr(" \t\n", *text))
			*to++ = *text;
		else if (to > tally->text && !strchr(" \t\n", text[1]))
			*to++ = ' ';
	*to = '\0';
}
