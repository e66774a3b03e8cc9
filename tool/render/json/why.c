// SPDX-License-Identifier: GPL-2.0
/* An investigation as JSON. */
#include <math.h>
#include <stdlib.h>

#include "analysis/lines/lines.h"
#include "analysis/profile/profile.h"
#include "analysis/why/why.h"
#include "render/json/sampled.h"
#include "render/json/traffic.h"
#include "render/text/sections.h"

static json_t *unless_empty(const char *text)
{
	return json_of_text(text && text[0] ? text : NULL);
}

static json_t *paragraph(void (*say)(struct strbuf *, const struct why *), const struct why *why)
{
	STRBUF(buf);

	say(&buf, why);
	return unless_empty(buf.text);
}

static json_t *verdict_json(const struct why *why)
{
	const struct answer *answer = &why->answer;
	const struct line *line = answer->line;
	const char *node = NULL;

	if (answer->where.node != MODEL_NONE)
		node = topdown_main(&why->topdown)->model->nodes[answer->where.node].name;
	return json_pack("{s:s, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, s:s?}", "kind",
			 answer_name(answer), "summary", paragraph(why_verdict, why), "advice",
			 paragraph(why_advice, why), "next", paragraph(why_next, why), "node", node,
			 "value", json_of_rounded(node ? answer->where.value : NAN), "cpus",
			 cpuset_count(&answer->where.cpus) ? json_of_cpus(&answer->where.cpus) :
							     json_null(),
			 "line", unless_empty(line ? line->title : NULL), "sharing",
			 line ? sharing_name(line->sharing) : NULL);
}

static json_t *suspect_json(const struct suspect *suspect)
{
	if (!suspect->path)
		return json_null();
	return json_pack("{s:o, s:o, s:o, s:b}", "scope", json_of_text(suspect->path), "name",
			 json_of_text(suspect->name), "percent", json_of_rounded(suspect->percent),
			 "stands_out", true);
}

static json_t *whose_json(const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);
	json_t *leaders = leaders_json(breakdown ? breakdown->model : NULL, &why->whose.leaders);

	json_object_set_new(leaders, "samples", suspect_json(&why->whose.sampled));
	json_object_set_new(leaders, "writer", suspect_json(&why->whose.writer));
	return leaders;
}

static json_t *contention_json(const struct contention *contention)
{
	static const char *const bases[] = {
		[CONTENTION_COUNTED] = "counts", [CONTENTION_SAMPLED] = "samples"
	};

	return json_pack("{s:s?, s:o, s:o, s:o, s:b}", "from", bases[contention->basis], "percent",
			 json_of_rounded(contention->percent), "error",
			 json_of_rounded(contention->error), "line",
			 unless_empty(contention->line ? contention->line->title : NULL), "diffuse",
			 contention->diffuse);
}

static json_t *bus_json(const struct why *why)
{
	static const char *const states[] = { "not_counted", "no_ceiling", "room", "busy", "full" };
	const struct bus *bus = &why->bus;
	const char *filler = bus->filler == FILLER_OTHERS ? "others" : NULL;

	if (bus->filler == FILLER_SUSPECT)
		filler = why->whose.leaders.traffic.row ? "leader" : "target";
	return json_pack("{s:s, s:o?, s:o, s:o, s:b, s:s?, s:s?}", "state", states[bus->state],
			 "socket", bus->state ? json_integer(bus->socket) : NULL, "percent",
			 json_of_percent(bus->load), "ceiling", json_of_number(round(bus->ceiling)),
			 "by_channel", bus->by_channel, "filled_by", filler, "reason",
			 traffic_lack_text(why->usage.traffic.sockets.lack));
}

static json_t *throttling_json(const struct throttling *throttling)
{
	bool any = throttling->cgroup[0];

	if (!throttling->known)
		return json_null();
	return json_pack("{s:o, s:o, s:o, s:o, s:b}", "cgroup", unless_empty(throttling->cgroup),
			 "quota_cpus", json_of_rounded(any ? throttling->quota : NAN),
			 "periods_percent", json_of_rounded(100 * throttling->periods),
			 "denied_cpus", json_of_rounded(throttling->denied), "complete",
			 !throttling->partial);
}

static json_t *system_json(const struct usage *usage, const struct troubles *troubles)
{
	const struct {
		const char *key;
		double value;
	} figures[] = {
		{ "running", usage->running },
		{ "running_in_kernel", usage->kernel },
		{ "queued", usage->queued },
		{ "io_wait", usage->io_wait },
		{ "blocked", usage->blocked },
		{ "steal_percent", 100 * usage->steal },
		{ "cpu_pressure_percent", 100 * usage->pressure[PRESSURE_CPU] },
		{ "memory_pressure_percent", 100 * usage->pressure[PRESSURE_MEMORY] },
		{ "io_pressure_percent", 100 * usage->pressure[PRESSURE_IO] },
		{ "swapped_bytes_per_second", usage->swapped },
		{ "major_faults_per_second", usage->major_faults },
		{ "oom_kills", usage->oom_kills },
	};
	json_t *found = json_array();
	json_t *object = json_pack("{s:o, s:o, s:i}", "troubles", found, "seconds",
				   json_of_rounded(usage->seconds), "nr_cpus", usage->nr_cpus);

	for (enum trouble trouble = 0; trouble < NR_TROUBLES; trouble++)
		if (troubles->gravity[trouble])
			json_array_append_new(found, json_string(trouble_name(trouble)));
	for (size_t i = 0; i < sizeof(figures) / sizeof(figures[0]); i++)
		json_object_set_new(
			object, figures[i].key,
			json_of_rounded(usage->seconds < USAGE_SHORTEST ? NAN : figures[i].value));
	json_object_set_new(object, "waits_in", unless_empty(usage->waits_in));
	json_object_set_new(object, "throttling", throttling_json(&usage->throttling));
	return object;
}

static json_t *step_json(const struct step *step)
{
	static const char *const states[] = { "skipped", "done", "failed" };

	return json_pack("{s:s, s:o*}", "state", states[step->state], "reason",
			 step->state == STEP_FAILED ? unless_empty(step->error.message) : NULL);
}

/* Returns the list, and leaves the rest of the report in the step. */
static json_t *split_report(json_t *report, const char *list, json_t *step)
{
	json_t *rows = json_incref(json_object_get(report, list));

	json_object_del(report, list);
	json_object_update_new(step, report);
	return rows;
}

static json_t *holder_json(const struct breakdown *holder)
{
	int node = holder ? holder->verdict.bottleneck : MODEL_NONE;

	if (!holder)
		return json_null();
	return json_pack(
		"{s:s, s:s?, s:o}", "verdict", words_verdict(holder->verdict.kind), "node",
		node == MODEL_NONE ? NULL : holder->model->nodes[node].name, "value",
		json_of_rounded(node == MODEL_NONE ? NAN : holder->whole->values[node].value));
}

static json_t *delay_json(const struct run_delay *delay)
{
	bool has_culprit = delay && delay->kind != WAIT_THROTTLED && delay->by.name[0];

	if (!delay)
		return json_null();
	return json_pack("{s:f, s:s, s:o, s:i, s:i, s:o, s:o, s:o?}", "seconds",
			 (double)delay->ns / NS_PER_S, "kind", wait_kind_name(delay->kind),
			 "thread", json_of_text(delay->thread.name), "tid", delay->thread.tid,
			 "cpu", delay->cpu, "by", json_of_text(has_culprit ? delay->by.name : NULL),
			 "by_process", json_of_text(has_culprit ? delay->by.process : NULL),
			 "by_pid",
			 has_culprit && delay->by.pid ? json_integer(delay->by.pid) : NULL);
}

static json_t *investigation_json(const struct why *why)
{
	static const char *const ends[] = {
		[WAKE_TIME] = "time", [WAKE_ENDED] = "exit", [WAKE_INTERRUPTED] = "signal"
	};
	json_t *steps = json_object(), *lines = json_null(), *waits = json_null();

	for (const struct step *step = why->steps; step < why->steps + NR_STEPS; step++)
		json_object_set_new(steps, step->name, step_json(step));
	json_object_set_new(json_object_get(steps, why->steps[STEP_TOP_DOWN].name), "plans",
			    json_integer(why->nr_plans));
	if (why->steps[STEP_LINES].state == STEP_DONE)
		lines = split_report(lines_json(&why->lines), "lines",
				     json_object_get(steps, why->steps[STEP_LINES].name));
	if (why->steps[STEP_WAITS].state == STEP_DONE)
		waits = split_report(waits_json(&why->waits), "waits",
				     json_object_get(steps, why->steps[STEP_WAITS].name));
	return json_pack("{s:o, s:{s:o?, s:o, s:o}, s:o, s:s, s:o, s:o, s:o, s:o}", "verdict",
			 verdict_json(why), "target", "pid",
			 why->target.pid ? json_integer(why->target.pid) : NULL, "process",
			 unless_empty(why->process), "cpus",
			 cpuset_count(&why->target.cpus) ? json_of_cpus(&why->target.cpus) :
							   json_null(),
			 "total_seconds", json_of_rounded(why->seconds + why->overhead), "ended_by",
			 ends[why->ended_by], "system", system_json(&why->usage, &why->troubles),
			 "steps", steps, "lines", lines, "waits", waits);
}

void render_why_json(FILE *out, const struct why *why)
{
	json_t *members = investigation_json(why), *report;

	json_object_set_new(json_object_get(members, "verdict"), "contention",
			    contention_json(&why->answer.contention));
	json_object_set_new(json_object_get(members, "verdict"), "leaders", whose_json(why));
	json_object_set_new(json_object_get(members, "verdict"), "wait",
			    why->answer.wait ? json_integer(why->answer.wait - why->waits.at) :
					       json_null());
	json_object_set_new(json_object_get(members, "verdict"), "holder",
			    holder_json(why_holder(why)));
	json_object_set_new(json_object_get(members, "verdict"), "memory_bus", bus_json(why));
	json_object_set_new(members, "worst_delay", delay_json(why_worst_delay(why)));
	traffic_json_add(members, &why->usage.traffic.sockets);
	json_object_update_new(json_object_get(members, "target"),
			       json_pack("{s:o, s:o}", "cgroup", json_of_text(why->target.cgroup),
					 "name", json_of_text(why->target.cgroup_name)));
	json_object_set_new(members, "profile",
			    why->steps[STEP_PROFILE].state == STEP_DONE ?
				    json_with_schema(profile_json(&why->profile)) :
				    json_null());
	if (why->topdown.nr_parts) {
		render_json(out, &(struct report){ why->topdown.breakdowns, why->topdown.nr_parts },
			    members);
		json_decref(members);
		return;
	}
	report = json_pack("{s:n, s:o, s:f, s:[]}", "model", "seconds",
			   json_of_rounded(why->seconds), "start_time", why->start_time, "rows");
	json_object_update_new(report, members);
	json_print_report(out, report, JSON_REAL_PRECISION(15));
}
