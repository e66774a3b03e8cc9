// SPDX-License-Identifier: GPL-2.0
/* The calls of a function as JSON. */
#include <math.h>

#include "render/json/sampled.h"
#include "render/text/latency.h"

static const char *const measure_names[NR_MEASURES] = { "nanoseconds", "cycles", "instructions" };

static json_t *whole_json(double value)
{
	return fabs(value) < 0x1p62 ? json_integer((json_int_t)round(value)) : json_null();
}

static json_t *distribution_json(const struct distribution *own)
{
	json_t *histogram;

	if (!own->count)
		return json_null();
	histogram = json_array();
	for (int i = 0; i < NR_BUCKETS; i++)
		if (own->buckets[i])
			json_array_append_new(histogram,
					      json_pack("{s:o, s:o, s:I}", "from",
							whole_json(bucket_start(i)), "below",
							whole_json(bucket_start(i + 1)), "count",
							(json_int_t)own->buckets[i]));
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:o}", "min",
			 whole_json(own->min), "p50", whole_json(own->p50), "p90",
			 whole_json(own->p90), "p99", whole_json(own->p99), "p999",
			 whole_json(own->p999), "max", whole_json(own->max), "mean",
			 whole_json(own->sum / (double)own->count), "count", (json_int_t)own->count,
			 "histogram", histogram);
}

static json_t *add_figures(json_t *object, const struct call_figures *figures)
{
	static const char *const parts[NR_CALL_PARTS] = {
		[PART_PREEMPTED] = "preempted", [PART_THROTTLED] = "throttled",
		[PART_BLOCKED] = "blocked",	[PART_WAKING] = "waking",
		[PART_FAULTS] = "page_faults",	[PART_INTERRUPTS] = "interrupts",
	};
	json_t *time = json_pack("{s:o}", "own", whole_json(figures->own_ns));

	for (int i = 0; i < NR_MEASURES; i++)
		json_object_set_new(object, measure_names[i], whole_json(figures->measures[i]));
	for (int i = 0; i < NR_CALL_PARTS; i++)
		json_object_set_new(time, parts[i], whole_json(figures->part_ns[i]));
	json_object_update_new(object,
			       json_pack("{s:o, s:o, s:o, s:o, s:o}", "parts", time, "page_faults",
					 json_of_rounded(figures->faults), "major_faults",
					 json_of_rounded(figures->major_faults), "interrupts",
					 json_of_rounded(figures->interrupts), "sibling_percent",
					 json_of_percent(figures->sibling)));
	return object;
}

static json_t *blame_json(const struct blame *blame)
{
	return json_pack("{s:s?, s:o, s:o, s:o?}", "cause", slowness_name(blame->slowness), "by",
			 json_of_text(blame->by), "by_process", json_of_text(blame->process),
			 "by_pid", blame->pid ? json_integer(blame->pid) : NULL);
}

static json_t *causes_json(const struct latency *latency)
{
	json_t *rows = json_array();

	for (const struct tail_cause *cause = latency->causes;
	     cause < latency->causes + latency->nr_causes; cause++) {
		json_t *row = blame_json(&cause->blame);

		json_object_set_new(row, "share", json_of_percent(cause->share));
		json_object_set_new(row, "wait",
				    cause->blame.wait ? wait_json(cause->blame.wait) : json_null());
		json_array_append_new(rows, add_figures(row, &cause->mean));
	}
	return rows;
}

static json_t *worst_json(const struct latency *latency)
{
	json_t *rows = json_array();
	char began[WHEN_SIZE];

	for (const struct worst_call *worst = latency->worst;
	     worst < latency->worst + latency->nr_worst; worst++) {
		json_t *row =
			json_pack("{s:s, s:o, s:o, s:i, s:i, s:o?}", "began",
				  latency->recorded ? cell_began(latency, worst).text :
						      when_iso(worst->began, began),
				  "process", json_of_text(worst->process), "thread",
				  json_of_text(worst->thread), "pid", worst->pid, "tid", worst->tid,
				  "cpu", worst->cpu < 0 ? NULL : json_integer(worst->cpu));

		json_object_update_new(row, blame_json(&worst->blame));
		json_array_append_new(rows, add_figures(row, &worst->figures));
	}
	return rows;
}

static json_t *roots_json(const struct latency *latency)
{
	json_t *roots = latency->nr_roots ? json_object() : json_null();

	for (const struct root_shares *root = latency->roots;
	     root < latency->roots + latency->nr_roots; root++)
		json_object_set_new(roots, root->node->name,
				    json_pack("{s:o, s:o}", "median", json_of_rounded(root->median),
					      "stalling", json_of_rounded(root->slow)));
	return roots;
}

static json_t *probes_json(const struct latency *latency)
{
	static const char *const endings[] = { [END_AT_EXITS] = "returns",
					       [END_BY_RETURN_PROBE] = "return_probe",
					       [END_AT_PROBE] = "until" };
	const struct call_summary *summary = &latency->summary;
	const struct probe_cost *cost = &summary->cost;
	double whole = (double)(summary->end - summary->start);
	double counted = summary->nr_events ? 1 : NAN;

	return json_pack("{s:s, s:{s:o, s:o, s:o}, s:o, s:o, s:o, s:I, s:I, s:I}", "ends_by",
			 endings[latency->ending], "subtracted", "nanoseconds",
			 whole_json(cost->ns), "cycles",
			 whole_json(counted * cost->counts[CALL_CYCLES]), "instructions",
			 whole_json(counted * cost->counts[CALL_INSTRUCTIONS]), "cost_nanoseconds",
			 whole_json(cost->whole_ns), "cost_percent",
			 json_of_percent((double)summary->probes_ns / whole), "measured_percent",
			 json_of_percent((double)summary->measuring_ns / whole), "abandoned",
			 (json_int_t)summary->abandoned, "unfinished",
			 (json_int_t)summary->unfinished, "lost", (json_int_t)summary->lost);
}

static json_t *traced_json(const struct traced_call *call)
{
	json_t *paths = json_array();

	for (const struct path_row *row = call->rows; row < call->rows + call->nr_rows; row++)
		json_array_append_new(
			paths,
			json_pack("{s:o, s:i, s:o, s:I, s:o, s:o}", "function",
				  json_of_text(row->function), "depth", row->depth, "nanoseconds",
				  whole_json(row->ns), "calls", (json_int_t)row->calls,
				  "median_nanoseconds", whole_json(row->median_ns), "median_calls",
				  whole_json(isnan(row->median_ns) ? NAN :
								     (double)row->median_calls)));
	return json_pack(
		"{s:i, s:i, s:o, s:o, s:o, s:o}", "pid", call->pid, "tid", call->tid, "nanoseconds",
		whole_json(call->ns), "covered_percent", json_of_percent(call->covered), "extra_in",
		json_of_text(call->culprit ? call->culprit->function : NULL), "paths", paths);
}

static json_t *traces_json(const struct call_traces *traces)
{
	json_t *rows = traces->nr_slow ? json_array() : json_null();

	for (int i = 0; i < traces->nr_slow; i++)
		json_array_append_new(rows, traced_json(&traces->slow[i]));
	return rows;
}

void render_latency_json(FILE *out, const struct latency *latency)
{
	const struct distribution *all = latency->distributions;
	json_t *report = json_pack(
		"{s:o, s:o, s:o, s:o, s:I, s:I}", "function", json_of_text(latency->function),
		"until", json_of_text(latency->until), "object",
		json_of_text(latency->recorded ? NULL : latency->file), "seconds",
		json_of_number(latency->seconds), "count", (json_int_t)all[MEASURE_NS].count,
		"threads", (json_int_t)latency->nr_threads);
	STRBUF(summary);
	STRBUF(advice);

	latency_verdict(&summary, latency);
	latency_advice(&advice, latency);
	json_object_update_new(report, blame_json(&latency->blame));
	json_object_set_new(report, "summary", json_of_text(summary.text));
	json_object_set_new(report, "advice", json_of_text(advice.length ? advice.text : NULL));
	for (int i = 0; i < NR_MEASURES; i++)
		json_object_set_new(report, measure_names[i], distribution_json(&all[i]));
	json_object_update_new(
		report,
		json_pack("{s:o?, s:o?, s:o, s:o, s:o, s:o, s:o?, s:o}", "constant_cycles",
			  all[MEASURE_CYCLES].count ? json_boolean(latency->constant_cycles) : NULL,
			  "median_call",
			  all[MEASURE_NS].count ? add_figures(json_object(), &latency->median) :
						  NULL,
			  "causes", causes_json(latency), "level_1", roots_json(latency), "worst",
			  worst_json(latency), "traces", traces_json(&latency->traces), "probes",
			  latency->recorded ? NULL : probes_json(latency), "notes",
			  json_of_notes(&latency->notes)));
	json_print_report(out, report, SAMPLED_LAYOUT);
}
