// SPDX-License-Identifier: GPL-2.0
/*
 * The report as JSON, a row to a line. jansson encodes all but the values, which are streamed: as
 * objects, those of 512 CPUs would take several times as long as the whole report may.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/decimal.h"
#include "render/render.h"
#include "render/words.h"
#include "topdown/model/printed.h"
#include "util/alloc.h"
#include "util/json.h"

/* Of a node's member, less its name: the rest is under 200 bytes of our own words. */
#define MAX_MEMBER (REASON_SIZE + 3 * DECIMAL_SIZE + 256)

static const char *node_name(const struct model *model, int node)
{
	return node == MODEL_NONE ? NULL : model->nodes[node].name;
}

/* Writes @object, which it frees, without its closing brace. */
static void open_object(FILE *out, json_t *object)
{
	fputc('{', out);
	json_dumpf(object, out, JSON_EMBED | JSON_REAL_PRECISION(15));
	json_decref(object);
}

static char *write_measured(char *at, const struct value *value)
{
	at = decimal_write(at, value->value);
	at = stpcpy(at, ", \"error\": ");
	at = isfinite(value->error) ? decimal_write_up(at, value->error) : stpcpy(at, "null");
	at = stpcpy(at, ", \"coverage\": ");
	return isnan(value->coverage) ? stpcpy(at, "null") : decimal_write_up(at, value->coverage);
}

/* Names, units and reasons are made of our own words and the model's, and need no escapes. */
static char *write_member(char *at, const struct breakdown *part, const struct row *row, int i)
{
	const struct model_node *node = &part->model->nodes[i];
	const struct value *value = &row->values[i];
	char reason[REASON_SIZE];

	at = stpcpy(stpcpy(stpcpy(at, "\""), node->name), "\": {\"value\": ");
	if (value->state == VALUE_OK) {
		at = write_measured(at, value);
	} else {
		at = stpcpy(at, "null, \"reason\": \"");
		at = stpcpy(stpcpy(at, row_reason(part->counts, row, i, reason)), "\"");
	}
	at = stpcpy(stpcpy(stpcpy(at, ", \"unit\": \""), model_unit_name(node->unit)), "\"");
	if (verdict_flags(part->model, row, i))
		at = stpcpy(at, ", \"over_threshold\": true");
	if (value->clamped)
		at = stpcpy(at, ", \"clamped\": true");
	if (value->simplified)
		at = stpcpy(at, ", \"simplified\": true");
	if (value->of_core)
		at = stpcpy(at, ", \"of_core\": true");
	if (value->printed)
		at = stpcpy(at, ", \"printed\": true");
	return stpcpy(at, "}");
}

static void put_values(FILE *out, const struct breakdown *part, const struct row *row, int first,
		       int end)
{
	size_t size = 1;
	char *text, *at;

	for (int i = first; i < end; i++)
		size += strlen(part->model->nodes[i].name) + MAX_MEMBER;
	at = text = xreallocarray(NULL, size, 1);
	for (int i = first; i < end; i++)
		at = write_member(i == first ? at : stpcpy(at, ", "), part, row, i);
	fwrite_unlocked(text, 1, at - text, out);
	free(text);
}

static json_t *group_list(const struct model *model, const struct cpu_groups *groups)
{
	json_t *list = json_array();

	for (const struct cpu_group *group = groups->at; group < groups->at + groups->nr; group++) {
		double value = group->node == MODEL_NONE ? NAN : group->value;

		json_array_append_new(list, json_pack("{s:s?, s:o, s:o}", "node",
						      node_name(model, group->node), "cpus",
						      json_of_cpus(&group->cpus), "value",
						      json_of_rounded(value)));
	}
	return list;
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

static json_t *row_head(const struct breakdown *part, const struct row *row)
{
	struct verdict verdict = verdict_of(part->model, row);
	json_t *contention = json_array(), *head;
	char text[REASON_SIZE];

	for (int i = 0; i < part->model->nr_nodes; i++)
		if (verdict_contended(part->model, row, i))
			json_array_append_new(contention, json_string(node_name(part->model, i)));
	head = json_pack("{s:o, s:s?, s:s, s:b, s:o, s:o, s:o}", "scope",
			 json_of_text(row->scope.name), "bottleneck",
			 node_name(part->model, verdict.bottleneck), "verdict",
			 words_verdict(verdict.kind), "tentative", verdict.tentative, "contention",
			 contention, "cpus", json_of_cpus(&row->cpus), "busy_cpus",
			 json_of_cpus(&row->busy));
	json_object_set_new(head, "cycles", json_of_number(round(row->cycles)));
	if (row->label)
		json_object_update_new(head, key_json(row));
	if (row == part->whole && counts_are_named_by(part->counts, part->per))
		json_object_set_new(head, "leaders", leaders_json(part->model, &part->leaders));
	if (row->no_data)
		json_object_set_new(head, "reason", json_string("no counters were held"));
	if (row->flaw.kind)
		json_object_set_new(head, "reason",
				    json_string(flaw_text(part->model, &row->flaw, text)));
	if (cpuset_count(&row->left_out.cpus))
		json_object_set_new(head, "implausible_cpus", json_of_cpus(&row->left_out.cpus));
	if (row == part->whole)
		json_object_update_new(
			head,
			json_pack("{s:s, s:s, s:o, s:o, s:o}", "model", part->model->name,
				  "formulas", counts_formulas(part->counts), "bottleneck_cpus",
				  json_of_cpus(verdict.kind == VERDICT_BOTTLENECK ?
						       &part->carriers.cpus :
						       &(struct cpuset){ 0 }),
				  "stand_out", group_list(part->model, &part->outliers),
				  "contended_cpus", group_list(part->model, &part->contended)));
	return head;
}

static void put_row(FILE *out, const struct breakdown *part, const struct row *row, bool first)
{
	fputs(first ? "\n" : ",\n", out);
	open_object(out, row_head(part, row));
	fputs(", \"metrics\": {", out);
	put_values(out, part, row, 0, part->model->nr_nodes);
	fputs("}, \"info\": {", out);
	put_values(out, part, row, part->model->nr_nodes, part->model->nr_values);
	fputs("}}", out);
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

	if (extra)
		json_object_update_missing(head, extra);
	open_object(out, head);
	fputs(", \"rows\": [", out);
	for (size_t i = 0; i < report->nr_parts; i++)
		put_row(out, &report->parts[i], report->parts[i].whole, i == 0);
	for (size_t i = 0; i < report->nr_parts; i++)
		for (size_t r = 0; r < report->parts[i].rows.nr; r++)
			put_row(out, &report->parts[i], &report->parts[i].rows.at[r], false);
	fputs("\n]}\n", out);
}
