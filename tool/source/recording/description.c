// SPDX-License-Identifier: GPL-2.0
/* Writes descriptions, and matches one that was read against the built-in models. */
#include "source/recording/description.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "source/recording/boot.h"
#include "topdown/plan/request.h"
#include "util/alloc.h"
#include "util/cpuset.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/when.h"

#define MAX_WORDS 64 /* of a command; it only has to be recognised */
#define MAX_TSC_HZ 1e12

json_t *description_origin(char *const *command)
{
	json_t *words = command ? json_array() : NULL;
	struct utsname host = { 0 };
	char offset[WHEN_SIZE];

	uname(&host);
	for (int i = 0; command && command[i] && i < MAX_WORDS; i++)
		json_array_append_new(words, json_of_text(command[i]));
	return json_pack("{s:s, s:o, s:o, s:o, s:s, s:o*}", "writer", "tmactl " VERSION, "host",
			 json_of_text(host.nodename), "kernel", json_of_text(host.release),
			 "boot_id", json_of_text(boot_now().id), "utc_offset",
			 when_offset(when_now(), offset), "command", words);
}

static enum privilege mode_of(const struct model_event *event)
{
	if (event->user_only)
		return PRIVILEGE_USER;
	return event->kernel_only ? PRIVILEGE_KERNEL : PRIVILEGE_ALL;
}

static json_t *describe_events(const struct counts *counts)
{
	json_t *events = json_array();

	for (int i = 0; i < counts->model->nr_events; i++) {
		const struct model_event *event = &counts->model->events[i];

		json_array_append_new(
			events, json_pack("{s:s, s:o, s:o, s:s, s:b}", "name", event->name,
					  "config", json_sprintf("0x%" PRIx64, event->config),
					  "config1", json_sprintf("0x%" PRIx64, event->config1),
					  "mode", privilege_names[mode_of(event)], "planned",
					  !counts->planned || counts->planned[i]));
	}
	return events;
}

static json_t *describe_part(const struct counts *counts)
{
	const struct model *model = counts->model;
	json_t *cpus = json_array(), *part;

	for (int i = 0; i < counts->nr_places; i++)
		json_array_append_new(cpus, json_pack("[i, i]", counts->places[i].socket,
						      counts->places[i].core));
	part = json_pack("{s:s, s:s, s:b, s:b, s:s, s:s, s:I, s:o, s:o}", "model", model->name,
			 "formulas", model->credit, "smt", model->smt, "per_task",
			 !!(model->flags & MODEL_PER_TASK), "mode",
			 privilege_names[counts->privilege], "keys", key_kind_names[counts->keys],
			 "tsc_hz", (json_int_t)counts->tsc_hz, "cpus", cpus, "events",
			 describe_events(counts));
	if (model_has_bottlenecks(model))
		json_object_set_new(part, "bottlenecks", json_true());
	/* A reader that passes over this finds the usual formulas' events missing. */
	if (model->flags & MODEL_WITHOUT) {
		char *without = model_without_format(model->flags);

		json_object_set_new(part, "without", json_string(without));
		free(without);
	}
	return part;
}

json_t *description_of(const struct reading *reading, json_t *origin)
{
	json_t *description = origin ? json_copy(origin) : json_object(), *parts = json_array();

	for (int i = 0; i < reading->nr_parts; i++)
		json_array_append_new(parts, describe_part(&reading->part[i]));
	json_object_set_new(description, "parts", parts);
	return description;
}

static bool are_alike(const struct counts *a, const struct counts *b)
{
	if (a->model->flags != b->model->flags || strcmp(a->model->name, b->model->name) != 0)
		return false;
	if (a->privilege != b->privilege || a->keys != b->keys || a->tsc_hz != b->tsc_hz ||
	    a->nr_places != b->nr_places || !a->planned != !b->planned)
		return false;
	if (a->nr_places && memcmp(a->places, b->places, a->nr_places * sizeof(*a->places)) != 0)
		return false;
	return !a->planned ||
	       !memcmp(a->planned, b->planned, a->model->nr_events * sizeof(*a->planned));
}

bool description_is_alike(const struct reading *one, const struct reading *other)
{
	for (int i = 0; one->nr_parts == other->nr_parts && i < one->nr_parts; i++)
		if (!are_alike(&one->part[i], &other->part[i]))
			return false;
	return one->nr_parts == other->nr_parts;
}

json_t *description_anew(const struct reading *reading, json_t *recorded, json_t *origin)
{
	json_t *description = description_of(reading, recorded);

	json_object_update(description, origin);
	for (int i = 0; i < reading->nr_parts; i++)
		if (description_formulas(recorded, i))
			json_object_set_new(
				json_array_get(json_object_get(description, "parts"), i),
				"formulas", json_string(description_formulas(recorded, i)));
	return description;
}

const char *description_text(const json_t *description, const char *member)
{
	return json_string_value(json_object_get(description, member));
}

const char *description_formulas(const json_t *description, int part)
{
	return description_text(json_array_get(json_object_get(description, "parts"), part),
				"formulas");
}

void description_set_no_counters(json_t *origin, const struct error *cause)
{
	char remedy[sizeof(cause->remedy)];

	memcpy(remedy, cause->remedy, sizeof(remedy));
	for (char *end = remedy; (end = strchr(end, '\n'));)
		*end = ' ';
	json_object_set_new(origin, "no_counters",
			    json_pack("{s:o, s:o}", "reason", json_of_text(cause->message),
				      "remedy", json_of_text(remedy[0] ? remedy : NULL)));
}

struct no_counters description_no_counters(const json_t *description)
{
	const json_t *member = json_object_get(description, "no_counters");

	return (struct no_counters){ description_text(member, "reason"),
				     description_text(member, "remedy") };
}

static int malformed(struct error *err)
{
	return fail(err, EBADMSG, "its description is malformed");
}

static int find_name(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++)
		if (!strcmp(names[i], name))
			return i;
	return -1;
}

static const char *const stage_names[] = { "", "recent", "at_triggers", "rolled_up", NULL };

void description_set_stage(json_t *origin, enum stage stage)
{
	json_object_set_new(origin, "stage", json_string(stage_names[stage]));
}

enum stage description_stage(const json_t *description)
{
	int stage = find_name(stage_names, description_text(description, "stage") ?: "");

	return stage < 0 ? STAGE_FIXED : stage;
}

/*
 * By encoding: should a model's ever be corrected, the name would mean another event than it did.
 */
static int find_event(const struct model *model, uint64_t config, uint64_t config1, int mode)
{
	for (int i = 0; i < model->nr_events; i++) {
		const struct model_event *event = &model->events[i];

		if (event->config == config && event->config1 == config1 &&
		    (int)mode_of(event) == mode)
			return i;
	}
	return -1;
}

static int load_events(struct recording_header *header, int part, json_t *events, struct error *err)
{
	struct counts *counts = &header->blank.part[part];
	json_t *event;
	size_t i;

	if (!json_is_array(events) || json_array_size(events) > ARRAY_SIZE(header->event[part]))
		return malformed(err);
	counts->planned = xcalloc(counts->model->nr_events, sizeof(*counts->planned));
	json_array_foreach(events, i, event) {
		const char *config, *config1, *mode;
		int planned, own;

		if (json_unpack(event, "{s:s, s:s, s:s, s:b}", "config", &config, "config1",
				&config1, "mode", &mode, "planned", &planned))
			return malformed(err);
		own = find_event(counts->model, strtoull(config, NULL, 16),
				 strtoull(config1, NULL, 16), find_name(privilege_names, mode));
		header->event[part][i] = own;
		if (own >= 0 && planned)
			counts->planned[own] = true;
	}
	header->nr_events[part] = (int)json_array_size(events);
	return 0;
}

static bool is_place(json_int_t number)
{
	return number >= -1 && number < CPUSET_MAX;
}

static int load_places(struct counts *counts, json_t *cpus, struct error *err)
{
	json_int_t socket, core;
	json_t *cpu;
	size_t i;

	if (!json_is_array(cpus) || json_array_size(cpus) > CPUSET_MAX)
		return malformed(err);
	counts->nr_places = (int)json_array_size(cpus);
	counts->places = xcalloc(counts->nr_places, sizeof(*counts->places));
	json_array_foreach(cpus, i, cpu) {
		if (json_unpack(cpu, "[I, I]", &socket, &core) || !is_place(socket) ||
		    !is_place(core))
			return malformed(err);
		counts->places[i] = (struct cpu_place){ (int)socket, (int)core };
	}
	return 0;
}

static int too_new(struct error *err, const char *what, const char *name)
{
	char *text = escape_ascii(name);

	fail(err, ENOTSUP, "this version of tmactl does not know its %s '%.40s'", what, text);
	free(text);
	return remedy(err, "Open it with a later version.");
}

/* Compiling a model is slow, and the next description mostly has the same. */
static int load_model(struct counts *counts, const char *name, unsigned int flags,
		      struct error *err)
{
	if (counts->model && !strcmp(counts->model->name, name) && counts->model->flags == flags)
		return 0;
	model_put(counts->model);
	counts->model = model_load(name, flags, err);
	return counts->model ? 0 : too_new(err, "CPU model", name);
}

static int load_part(struct recording_header *header, int part, json_t *json, struct error *err)
{
	struct counts *counts = &header->blank.part[part];
	int smt, per_task, privilege;
	const char *model, *mode, *without = description_text(json, "without") ?: "";
	unsigned int flags;
	json_t *cpus, *events;

	if (json_unpack(json, "{s:s, s:b, s:b, s:s, s:F, s:o, s:o}", "model", &model, "smt", &smt,
			"per_task", &per_task, "mode", &mode, "tsc_hz", &counts->tsc_hz, "cpus",
			&cpus, "events", &events) ||
	    counts->tsc_hz < 0 || counts->tsc_hz > MAX_TSC_HZ)
		return malformed(err);
	privilege = find_name(privilege_names, mode);
	if (privilege < 0)
		return too_new(err, "mode", mode);
	counts->privilege = privilege;
	/* Named sources of a kind that came later are then never asked for. */
	counts->keys =
		MAX(find_name(key_kind_names, description_text(json, "keys") ?: ""), KEYS_NONE);
	flags = (smt ? MODEL_SMT : 0) | (per_task ? MODEL_PER_TASK : 0);
	if (json_is_true(json_object_get(json, "bottlenecks")))
		flags |= MODEL_BOTTLENECKS;
	if (!model_without_parse(without, &flags))
		return too_new(err, "formulas for a PMU without", without);
	if (load_model(counts, model, flags, err))
		return -1;
	return load_places(counts, cpus, err) ?: load_events(header, part, events, err);
}

/* Keeps the models. */
static void header_clear(struct recording_header *header)
{
	for (int i = 0; i < READING_MAX_PARTS; i++) {
		struct model *model = model_get(header->blank.part[i].model);

		counts_free(&header->blank.part[i]);
		header->blank.part[i].model = model;
	}
	header->blank.nr_parts = 0;
	json_decref(header->json);
	header->json = NULL;
}

static int load_parts(struct recording_header *header, json_t *parts, struct error *err)
{
	size_t nr = json_array_size(parts);

	if (!nr)
		return malformed(err);
	if (nr > READING_MAX_PARTS)
		return too_new(err, "kind of CPU,", "three core types or more");
	for (size_t i = 0; i < nr; i++)
		if (load_part(header, (int)i, json_array_get(parts, i), err))
			return -1;
	header->blank.nr_parts = (int)nr;
	return 0;
}

int recording_header_load(struct recording_header *header, const void *text, size_t size,
			  struct error *err)
{
	header_clear(header);
	/* Parsed, JSON can take fifty times its size. */
	header->json = size <= 2 << 20 ? json_loadb(text, size, 0, NULL) : NULL;
	if (!load_parts(header, json_object_get(header->json, "parts"), err))
		return 0;
	header_clear(header);
	return -1;
}

void recording_header_free(struct recording_header *header)
{
	header_clear(header);
	for (int i = 0; i < READING_MAX_PARTS; i++) {
		model_put(header->blank.part[i].model);
		header->blank.part[i].model = NULL;
	}
}
