// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a test drive the collectors. Each line of input is a call, and is answered by a line of
 * JSON: open [--collector C] [--cpus LIST] [--pid PID [--at-exec]] [--empty] [REQUEST_OPTIONS]
 *   replan [--empty] [REQUEST_OPTIONS]
 *   total | delta | standing [--last TIME] | history | keys [--pid PID] [--cgroup PATH]
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "cmd/request_options.h"
#include "source/measure.h"
#include "source/module/history.h"
#include "util/parse.h"

#define MAX_WORDS 32
#define WINDOW_NS (100 * NS_PER_MS)

struct call {
	enum collector collector;
	struct target target;
	struct request request;
	bool empty;
	uint64_t last_ns;
	const char *cgroup;
};

static int take_option(struct call *call, int option, struct error *err)
{
	call->empty |= option == 'e';
	call->target.at_exec |= option == 'x';
	switch (option) {
	case 'e':
	case 'x':
		return 0;
	case 'c':
		return collector_parse(optarg, &call->collector, err);
	case 'C':
		return parse_cpus(optarg, &call->target.cpus, err);
	case 'p':
		return parse_int("--pid", optarg, 1, INT32_MAX, &call->target.pid, err);
	case 'g':
		call->cgroup = optarg;
		return 0;
	case 'l':
		return parse_duration("--last", optarg, &call->last_ns, err);
	default:
		return request_option(&call->request, option, optarg, err);
	}
}

static int parse_call(char *line, struct call *call, struct error *err)
{
	static const struct option longs[] = {
		{ "collector", required_argument, NULL, 'c' },
		{ "cpus", required_argument, NULL, 'C' },
		{ "pid", required_argument, NULL, 'p' },
		{ "last", required_argument, NULL, 'l' },
		{ "at-exec", no_argument, NULL, 'x' },
		{ "empty", no_argument, NULL, 'e' },
		{ "cgroup", required_argument, NULL, 'g' },
		REQUEST_OPTIONS,
		KEY_OPTIONS,
		{ 0 },
	};
	char *argv[MAX_WORDS + 1] = { 0 };
	int argc = 0, option;

	for (char *word = strtok(line, " \n"); word && argc < MAX_WORDS; word = strtok(NULL, " \n"))
		argv[argc++] = word;
	optind = 0;
	while ((option = next_option(argc, argv, "", longs, err)) != OPTIONS_END)
		if (take_option(call, option, err))
			return -1;
	return 0;
}

static json_t *tally_json(const struct tally *tally, const struct model *model)
{
	json_t *sums = json_object();

	for (int i = 0; i < tally->nr_events; i++) {
		const struct model_event *event;
		char code[64];

		if (tally->event[i] == MODEL_NONE)
			continue;
		event = &model->events[tally->event[i]];

		snprintf(code, sizeof(code), "%#llx %#llx%s", (unsigned long long)event->config,
			 (unsigned long long)event->config1, event->kernel_only ? " k" : "");
		json_object_set_new(sums, code, json_real(tally->sum[i]));
	}
	return json_pack("{s:f, s:f, s:b, s:o}", "weight", tally->weight, "slices", tally->slices,
			 "products", tally->products != NULL, "sums", sums);
}

static int add_counts(const struct counts *counts, void *list, struct error *err)
{
	json_t *scopes = json_array(), *notes = json_array();

	(void)err;
	for (size_t s = 0; s < counts->nr_scopes; s++) {
		const struct scope_counts *scope = &counts->scopes[s];
		json_t *tallies = json_array();

		for (size_t t = 0; t < scope->nr_tallies; t++)
			json_array_append_new(tallies,
					      tally_json(&scope->tallies[t], counts->model));
		json_array_append_new(scopes,
				      json_pack("{s:i, s:s?, s:f, s:f, s:o}", "cpu", scope->cpu,
						"name", scope->name, "seconds", scope->seconds,
						"weight", scope->weight, "tallies", tallies));
	}
	for (size_t i = 0; i < counts->nr_notes; i++)
		json_array_append_new(notes, json_string(counts->notes[i]));
	return json_array_append_new(
		list, json_pack("{s:s, s:s, s:f, s:f, s:f, s:o, s:o}", "model", counts->model->name,
				"mode", privilege_names[counts->privilege], "seconds",
				counts->seconds, "start", counts->start_time, "tsc_hz",
				counts->tsc_hz, "notes", notes, "sources", scopes));
}

static int read_measure(struct measure *measure, enum since since, json_t *list, struct error *err)
{
	struct reading reading;

	if (measure_read(measure, since, &reading, err))
		return -1;
	for (int i = 0; i < reading.nr_parts; i++)
		add_counts(&reading.part[i], list, err);
	reading_free(&reading);
	return 0;
}

static int read_standing(const struct call *call, bool keys, json_t *list, struct error *err)
{
	struct key_filter filter = { call->target.pid, call->cgroup };
	struct counts counts;

	if (keys ? module_read_keys(call->request.by, &filter, &counts, err) :
		   module_read(call->last_ns, &counts, err))
		return -1;
	add_counts(&counts, list, err);
	model_free(counts.model);
	counts_free(&counts);
	return 0;
}

static int read_history(json_t *list, struct error *err)
{
	struct history *history = history_open(err);
	struct history_span span;
	int result = history ? history_span(history, &span, err) : -1;

	if (!result)
		result = history_walk(history, span.from, span.now, WINDOW_NS, add_counts, list,
				      err);
	history_close(history);
	return result;
}

static int answer(char *line, struct measure **measure, json_t *list, struct error *err)
{
	struct call call = { 0 };
	const struct request *request;

	if (parse_call(line, &call, err))
		return -1;
	request = call.empty ? NULL : &call.request;
	if (!strcmp(line, "standing") || !strcmp(line, "keys"))
		return read_standing(&call, !strcmp(line, "keys"), list, err);
	if (!strcmp(line, "history"))
		return read_history(list, err);
	if (!strcmp(line, "open")) {
		measure_close(*measure);
		*measure = measure_open(call.collector, &call.target, request, err);
		return *measure ? 0 : -1;
	}
	if (!*measure)
		return fail_usage(err, "nothing is open");
	if (!strcmp(line, "replan"))
		return measure_replan(*measure, request, err);
	return read_measure(*measure, strcmp(line, "delta") ? SINCE_PLAN : SINCE_READ, list, err);
}

int main(void)
{
	struct measure *measure = NULL;
	char line[1024];

	while (fgets(line, sizeof(line), stdin)) {
		json_t *reply = json_array();
		struct error err = { 0 };

		if (answer(line, &measure, reply, &err)) {
			json_decref(reply);
			reply = json_pack("{s:s, s:s}", "error", err.message, "remedy", err.remedy);
		}
		json_dumpf(reply, stdout, JSON_COMPACT);
		json_decref(reply);
		putchar('\n');
		fflush(stdout);
	}
	measure_close(measure);
	return 0;
}
