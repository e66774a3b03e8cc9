// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a test drive the collectors. Each line of input is a call, and is answered by a line of
 * JSON: open [--collector C] [--cpus LIST] [--pid PID [--at-exec]] [--empty] [COUNTING_OPTIONS]
 *   replan [--empty] [COUNTING_OPTIONS]
 *   total | delta | history | standing [--last TIME] [--by WHAT [--pid PID] [--cgroup PATH]]
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "source/module/history.h"
#include "source/window_sum.h"
#include "util/clock.h"

#define MAX_WORDS 32
#define WINDOW_NS (100 * NS_PER_MS)

struct call {
	struct options options;
	bool empty, at_exec;
};

static int parse_call(char *line, struct call *call, struct error *err)
{
	const struct command command = {
		"driver", .options = OPTIONS(USE(COLLECTOR), USE(CPUS), USE(PID), USE(CGROUP),
					     USE(LAST), COUNTING_OPTIONS, USE(BY), USE(KEYS))
	};
	char *argv[MAX_WORDS + 1] = { 0 };
	int argc = 0;

	for (char *word = strtok(line, " \n"); word && argc < MAX_WORDS;
	     word = strtok(NULL, " \n")) {
		if (!strcmp(word, "--empty"))
			call->empty = true;
		else if (!strcmp(word, "--at-exec"))
			call->at_exec = true;
		else
			argv[argc++] = word;
	}
	return command_parse(&command, argc, argv, &call->options, err);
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

static void add_counts(const struct counts *counts, json_t *list)
{
	json_t *scopes = json_array(), *notes = json_array();

	for (size_t s = 0; s < counts->nr_scopes; s++) {
		const struct scope_counts *scope = &counts->scopes[s];
		json_t *tallies = json_array();

		for (size_t t = 0; t < scope->nr_tallies; t++)
			json_array_append_new(tallies,
					      tally_json(&scope->tallies[t], counts->model));
		json_array_append_new(scopes,
				      json_pack("{s:i, s:s?, s:f, s:f, s:o}", "cpu",
						scope_cpu(&scope->of), "name", scope->of.name,
						"seconds", scope->seconds, "weight", scope->weight,
						"tallies", tallies));
	}
	for (size_t i = 0; i < counts->notes.nr; i++)
		json_array_append_new(notes, json_string(counts->notes.at[i]));
	json_array_append_new(
		list, json_pack("{s:s, s:s, s:f, s:f, s:f, s:o, s:o}", "model", counts->model->name,
				"mode", privilege_names[counts->privilege], "seconds",
				counts->seconds, "start", counts->start_time, "tsc_hz",
				counts->tsc_hz, "notes", notes, "sources", scopes));
}

/* A source that is open, and the sum of its intervals since the plan. */
struct session {
	struct source *source;
	struct sum total;
	json_t *delta; /* gets the next interval, unless it is NULL */
};

static int list_interval(const struct interval *interval, void *list,
			 struct error *err __attribute__((unused)))
{
	for (int i = 0; list && i < interval->reading.nr_parts; i++)
		add_counts(&interval->reading.part[i], list);
	return 0;
}

static int take_interval(const struct interval *interval, void *context, struct error *err)
{
	struct session *session = context;

	list_interval(interval, session->delta, err);
	return sum_add(&session->total, &interval->reading, err);
}

static int read_own(struct session *session, bool delta, json_t *list, struct error *err)
{
	struct sink sink = { take_interval, .context = session };

	session->delta = delta ? list : NULL;
	if (source_drain(session->source, true, &sink, err))
		return -1;
	for (int i = 0; !delta && i < session->total.reading.nr_parts; i++)
		add_counts(&session->total.reading.part[i], list);
	return 0;
}

static int read_standing(const struct options *call, json_t *list, struct error *err)
{
	struct source_spec spec = { .when.last_ns = call->last_ns,
				    .keys = call->request.by,
				    .filter = { call->target.pid, call->target.cgroup } };
	struct window_sum window = { 0 };
	int result = window_sum_read(&window, &spec, NULL, NULL, err);

	if (!result)
		add_counts(window.sum.reading.part, list);
	window_sum_free(&window);
	return result;
}

static int read_history(json_t *list, struct error *err)
{
	struct history *history = history_open(err);
	struct history_span span;
	int result = history ? history_span(history, &span, err) : -1;

	if (!result)
		result = history_walk(history, span.from, span.now, WINDOW_NS, 0, list_interval,
				      list, err);
	history_close(history);
	return result;
}

static int answer(char *line, struct session *session, json_t *list, struct error *err)
{
	struct source_spec spec = { .data = SOURCE_MEASURE };
	struct call call = { 0 };

	if (parse_call(line, &call, err))
		return -1;
	spec.counts = call.empty ? NULL : &call.options.request;
	spec.collector = call.options.collector;
	spec.target = (struct target){ call.options.target.cpus, call.options.target.pid,
				       .at_exec = call.at_exec };
	if (!strcmp(line, "standing"))
		return read_standing(&call.options, list, err);
	if (!strcmp(line, "history"))
		return read_history(list, err);
	if (!strcmp(line, "open") || !strcmp(line, "replan"))
		sum_clear(&session->total);
	if (!strcmp(line, "open")) {
		source_close(session->source);
		session->source = source_open(&spec, err);
		return session->source ? 0 : -1;
	}
	if (!session->source)
		return fail_usage(err, "nothing is open");
	if (!strcmp(line, "replan"))
		return source_replan(session->source, spec.counts, err);
	return read_own(session, !strcmp(line, "delta"), list, err);
}

int main(void)
{
	struct session session = { 0 };
	char line[1024];

	while (fgets(line, sizeof(line), stdin)) {
		json_t *reply = json_array();
		struct error err = { 0 };

		if (answer(line, &session, reply, &err)) {
			json_decref(reply);
			reply = json_pack("{s:s, s:s}", "error", err.message, "remedy", err.remedy);
		}
		json_dumpf(reply, stdout, JSON_COMPACT);
		json_decref(reply);
		putchar('\n');
		fflush(stdout);
	}
	source_close(session.source);
	sum_clear(&session.total);
	return 0;
}
