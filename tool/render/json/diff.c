// SPDX-License-Identifier: GPL-2.0
/* A diff for programs, with every node. */
#include <string.h>

#include "analysis/diff/gate.h"
#include "render/json/sampled.h"
#include "source/window_sum.h"

static json_t *change_json(const struct change *change)
{
	json_t *significant = change->significance == CHANGE_UNKNOWN ?
				      json_null() :
				      json_boolean(change->significance == CHANGE_REAL);

	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "before",
			 json_of_number(change->value[BEFORE]), "after",
			 json_of_number(change->value[AFTER]), "change",
			 json_of_number(change->delta), "noise", json_of_number(change->noise),
			 "significant", significant);
}

static json_t *amount_json(const struct change *change)
{
	json_t *json = change_json(change);

	json_object_set_new(json, "percent", json_of_number(change_percent(change, change->delta)));
	return json;
}

static json_t *op_changes_json(const struct diff *diff)
{
	json_t *figures = json_object();

	for (size_t i = 0; i < diff->nr_per_op; i++) {
		json_t *json = amount_json(&diff->per_op[i].change);

		json_object_set_new(json, "unit", json_string(diff->per_op[i].figure->unit));
		json_object_set_new(figures, diff->per_op[i].figure->name, json);
	}
	return figures;
}

static json_t *side_json(const struct side *side)
{
	json_t *json = json_pack("{s:o, s:s, s:o, s:s*}", "file", json_of_text(side->name), "model",
				 side->reading->part[0].model->name, "formulas",
				 json_of_text(side_formulas(side, 0)), "printed_by",
				 side->reading->part[0].printed_by);

	if (side->window)
		json_object_update_new(json, window_json(side->window));
	return json;
}

static json_t *pairing_json(const struct diff *diff, const struct pairing *pairing)
{
	const char *before = pairing_bottleneck(pairing, BEFORE);
	const char *after = pairing_bottleneck(pairing, AFTER);
	json_t *metrics = json_object(), *info = json_object(), *bottlenecks = json_object();
	bool judged = diff->counted && !pairing->whole[BEFORE]->flaw.kind &&
		      !pairing->whole[AFTER]->flaw.kind;
	char buffer[REASON_SIZE];

	for (size_t i = 0; i < pairing->nr_nodes; i++) {
		const struct node_change *node = &pairing->nodes[i];
		const struct model_node *own = node_change_node(node);
		json_t *json = change_json(&node->change);

		json_object_update_new(json,
				       json_pack("{s:s, s:s*}", "unit", model_unit_name(own->unit),
						 "reason", pairing_reason(pairing, node, buffer)));
		if (node->printed)
			json_object_set_new(json, "printed", json_true());
		json_object_set_new(own->level		? metrics :
				    own->in_bottlenecks ? bottlenecks :
							  info,
				    own->name, json);
	}
	if (!json_object_size(bottlenecks)) {
		json_decref(bottlenecks);
		bottlenecks = NULL;
	}
	return json_pack("{s:s, s:{s:s?, s:s?, s:b}, s:o, s:o, s:o*}", "scope",
			 pairing->whole[AFTER]->scope.name, "bottleneck", "before", before, "after",
			 after, "moved",
			 judged && (before || after) && !pairing_same_bottleneck(pairing),
			 "metrics", metrics, "info", info, "bottlenecks", bottlenecks);
}

static json_t *gates_json(const struct gate *gates, size_t nr)
{
	static const char *const results[] = {
		[GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_BLIND] = "unknown"
	};
	json_t *list = json_array();

	for (size_t i = 0; i < nr; i++)
		json_array_append_new(list, json_pack("{s:s, s:s, s:o}", "condition", gates[i].text,
						      "result", results[gates[i].state], "change",
						      json_of_number(gates[i].change)));
	return list;
}

void render_diff_json(FILE *out, const struct diff *diff, const struct gate *gates, size_t nr_gates)
{
	json_t *rows = json_array(), *amounts = json_object(), *json;

	for (int i = 0; i < NR_AMOUNTS; i++)
		json_object_set_new(amounts, amount_kinds[i].name, amount_json(&diff->amounts[i]));
	for (int i = 0; i < diff->nr_pairings; i++)
		json_array_append_new(rows, pairing_json(diff, &diff->pairings[i]));
	json = json_pack("{s:o, s:o, s:o, s:b, s:o, s:o, s:o}", "before",
			 side_json(diff->side[BEFORE]), "after", side_json(diff->side[AFTER]),
			 "warnings", json_of_notes(&diff->warnings), "per_second", diff->per_second,
			 "amounts", amounts, "fail_on", gates_json(gates, nr_gates), "rows", rows);
	if (diff->nr_per_op)
		json_object_set_new(json, "per_operation", op_changes_json(diff));
	json_print_report(out, json, JSON_REAL_PRECISION(12));
}
