// SPDX-License-Identifier: GPL-2.0
/*
 * The report as JSON, a row to a line. What every row has is streamed, since jansson would take
 * longer over it than all the rest of a report. jansson encodes other people's text, and the rest.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/decimal.h"
#include "render/json/traffic.h"
#include "render/json/values.h"
#include "render/render.h"
#include "render/words.h"
#include "topdown/model/printed.h"
#include "topdown/tree/bottlenecks.h"
#include "util/alloc.h"
#include "util/json.h"

#define DIGITS 15
/* Up to here, DIGITS digits have room for four decimals. */
#define LARGEST_PLAIN 1e11

static const char *node_name(const struct model *model, int node)
{
	return node == MODEL_NONE ? NULL : model->nodes[node].name;
}

/* Writes @json, which it frees: of an object, only the members. */
static void put_json(FILE *out, json_t *json)
{
	json_dumpf(json, out, JSON_EMBED | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
	json_decref(json);
}

static void put_members(FILE *out, json_t *object)
{
	fputs_unlocked(", ", out);
	put_json(out, object);
}

/* @word is our own, and needs no escapes; or NULL. */
static void put_word(FILE *out, const char *before, const char *word)
{
	fputs_unlocked(before, out);
	if (word)
		putc_unlocked('"', out);
	fputs_unlocked(word ?: "null", out);
	if (word)
		putc_unlocked('"', out);
}

static void put_cpus(FILE *out, const char *before, const struct cpuset *cpus)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	put_word(out, before, list);
}

static void put_rounded(FILE *out, double value)
{
	if (fabs(value) < LARGEST_PLAIN)
		decimal_put(out, value);
	else
		put_json(out, json_of_rounded(value));
}

static void put_whole(FILE *out, double value)
{
	if (fabs(value) < LARGEST_PLAIN)
		decimal_put(out, round(value));
	else
		put_json(out, json_of_number(round(value)));
}

static void put_groups(FILE *out, const struct model *model, const struct cpu_groups *groups)
{
	for (size_t i = 0; i < groups->nr; i++) {
		const struct cpu_group *group = &groups->at[i];

		put_word(out, i ? ", {\"node\": " : "{\"node\": ", node_name(model, group->node));
		put_cpus(out, ", \"cpus\": ", &group->cpus);
		fputs_unlocked(", \"value\": ", out);
		put_rounded(out, group->node == MODEL_NONE ? NAN : group->value);
		putc_unlocked('}', out);
	}
}

static json_t *key_json(const struct row *row)
{
	json_t *key = json_pack("{s:o, s:o}", "name", json_of_text(row->label), "share",
				json_of_rounded(row->share));
	struct cgroup_path path = cgroup_path_parse(row->scope.name);

	if (scope_keys(row->scope.kind) == KEYS_CGROUP)
		json_object_update_new(key,
				       json_pack("{s:o, s:o, s:s?, s:o, s:s?}", "namespace",
						 json_of_text(row->names.pod_namespace), "pod",
						 json_of_text(row->names.pod), "pod_uid",
						 path.pod_end ? path.pod_uid : NULL, "container",
						 json_of_text(row->names.container), "container_id",
						 path.container_end ? path.container_id : NULL));
	return key;
}

static json_t *leader_json(const struct leader *leader)
{
	if (!leader->row)
		return json_null();
	return json_pack("{s:o, s:o, s:o, s:b}", "scope", json_of_text(leader->row->scope.name),
			 "name", json_of_text(leader->row->label), "percent",
			 json_of_rounded(leader->percent), "stands_out", leader->stands_out);
}

json_t *leaders_json(const struct model *model, const struct leaders *leaders)
{
	return json_pack("{s:s?, s:o, s:o}", "node",
			 leaders->cost.row ? node_name(model, leaders->node) : NULL, "cost",
			 leader_json(&leaders->cost), "memory_traffic",
			 leader_json(&leaders->traffic));
}

static void put_scope(FILE *out, const struct scope *scope)
{
	const char *name = scope->name;

	if (!name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789")]) {
		put_word(out, "{\"scope\": ", name);
		return;
	}
	fputs_unlocked("{\"scope\": ", out);
	put_json(out, json_of_text(name));
}

static void put_verdict(FILE *out, const struct model *model, const struct row *row,
			const struct verdict *verdict)
{
	const char *separator = "";

	put_word(out, ", \"bottleneck\": ", node_name(model, verdict->bottleneck));
	put_word(out, ", \"verdict\": ", words_verdict(verdict->kind));
	fputs_unlocked(verdict->tentative ? ", \"tentative\": true" : ", \"tentative\": false",
		       out);
	fputs_unlocked(", \"contention\": [", out);
	for (int i = 0; i < model->nr_nodes; i++) {
		if (!verdict_contended(model, row, i))
			continue;
		put_word(out, separator, node_name(model, i));
		separator = ", ";
	}
	putc_unlocked(']', out);
}

static void put_flaws(FILE *out, const struct model *model, const struct row *row)
{
	char text[REASON_SIZE];

	if (row->flaw.kind)
		put_word(out, ", \"reason\": ", flaw_text(model, &row->flaw, text));
	else if (row->no_data)
		put_word(out, ", \"reason\": ", "no counters were held");
	if (row->left_out.nr && cpuset_count(&row->left_out.cpus))
		put_cpus(out, ", \"implausible_cpus\": ", &row->left_out.cpus);
}

/* What only the row of the whole has. */
static void put_comparison(FILE *out, const struct breakdown *part, const struct verdict *verdict)
{
	static const struct cpuset none;

	put_members(out, json_pack("{s:s, s:s}", "model", part->model->name, "formulas",
				   counts_formulas(part->counts)));
	put_cpus(out, ", \"bottleneck_cpus\": ",
		 verdict->kind == VERDICT_BOTTLENECK ? &part->carriers.cpus : &none);
	fputs_unlocked(", \"stand_out\": [", out);
	put_groups(out, part->model, &part->outliers);
	fputs_unlocked("], \"contended_cpus\": [", out);
	put_groups(out, part->model, &part->contended);
	putc_unlocked(']', out);
}

static void put_row_head(FILE *out, const struct breakdown *part, const struct row *row)
{
	struct verdict verdict = verdict_of(part->model, row);

	put_scope(out, &row->scope);
	put_verdict(out, part->model, row, &verdict);
	put_cpus(out, ", \"cpus\": ", &row->cpus);
	put_cpus(out, ", \"busy_cpus\": ", &row->busy);
	fputs_unlocked(", \"cycles\": ", out);
	put_whole(out, row->cycles);
	if (row->label)
		put_members(out, key_json(row));
	if (row == part->whole && counts_are_named_by(part->counts, part->per))
		put_members(out, json_pack("{s:o}", "leaders",
					   leaders_json(part->model, &part->leaders)));
	put_flaws(out, part->model, row);
	if (row == part->whole)
		put_comparison(out, part, &verdict);
}

static void put_bottlenecks(FILE *out, const struct model *model, struct values_writer *values,
			    const struct row *row)
{
	fputs_unlocked("}, \"bottlenecks\": {", out);
	values_write(values, out, row, model->first_bottleneck, model->nr_values);
	fputs_unlocked("}, \"max_speedups\": {", out);
	for (int i = model->first_bottleneck; i < model->nr_values; i++) {
		put_word(out, i > model->first_bottleneck ? ", " : "", model->nodes[i].name);
		fputs_unlocked(": ", out);
		put_rounded(out, bottleneck_speedup(&model->nodes[i], &row->values[i]));
	}
}

static void put_row(FILE *out, const struct breakdown *part, struct values_writer *values,
		    const struct row *row, bool first)
{
	fputs_unlocked(first ? "\n" : ",\n", out);
	put_row_head(out, part, row);
	fputs_unlocked(", \"metrics\": {", out);
	values_write(values, out, row, 0, part->model->nr_nodes);
	fputs_unlocked("}, \"info\": {", out);
	values_write(values, out, row, part->model->nr_nodes, part->model->first_bottleneck);
	if (model_has_bottlenecks(part->model))
		put_bottlenecks(out, part->model, values, row);
	fputs_unlocked("}}", out);
}

static void put_rows(FILE *out, const struct report *report)
{
	struct values_writer *values[READING_MAX_PARTS];
	const struct breakdown *parts = report->parts;

	for (size_t i = 0; i < report->nr_parts; i++) {
		values[i] = values_writer_new(parts[i].counts);
		put_row(out, &parts[i], values[i], parts[i].whole, i == 0);
	}
	for (size_t i = 0; i < report->nr_parts; i++) {
		for (size_t r = 0; r < parts[i].rows.nr; r++)
			put_row(out, &parts[i], values[i], &parts[i].rows.at[r], false);
		values_writer_free(values[i]);
	}
}

static json_t *report_head(const struct report *report)
{
	static const char *const privileges[] = { "all", "user", "kernel" };
	const struct counts *counts = report->parts->counts;
	__attribute__((cleanup(notes_free))) struct notes notes = { 0 };

	for (size_t i = 0; i < report->nr_parts; i++)
		notes_add_all(&notes, &report->parts[i].notes);
	return json_pack("{s:s, s:o?, s:o*, s:o?, s:s, s:s*, s:o}", "model",
			 words_model(report->parts, report->nr_parts), "seconds",
			 counts->seconds > 0 ? json_real(counts->seconds) : NULL, "start_time",
			 counts->start_time > 0 ? json_real(counts->start_time) : NULL, "smt",
			 model_is_printed(counts->model) ? NULL : json_boolean(counts->model->smt),
			 "privilege", privileges[counts->privilege], "printed_by",
			 counts->printed_by, "notes", json_of_notes(&notes));
}

void render_json(FILE *out, const struct report *report, json_t *extra)
{
	json_t *head = json_with_schema(report_head(report));

	traffic_json_add(head, &report->parts->counts->traffic);
	if (extra)
		json_object_update_missing(head, extra);
	fputc('{', out);
	put_json(out, head);
	fputs(", \"rows\": [", out);
	put_rows(out, report);
	fputs("\n]}\n", out);
}
