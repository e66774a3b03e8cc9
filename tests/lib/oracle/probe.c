// SPDX-License-Identifier: GPL-2.0
/*
 * Shows a built-in model to the tests, as JSON.
 *
 *   model-probe cpu VENDOR FAMILY MODEL STEPPING PMU   the name of that CPU's model
 *   model-probe describe NAME FLAGS                    its events and nodes
 *   model-probe evaluate NAME FLAGS                    for each array of totals on standard input,
 *                                                      followed by the TSC's Hz, seconds and CPUs,
 *                                                      the nodes' values
 */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/model/model.h"
#include "util/error.h"

static json_t *number(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

static json_t *describe_events(const struct model_event *events, int nr)
{
	json_t *list = json_array();

	for (const struct model_event *event = events; event < events + nr; event++)
		json_array_append_new(list,
				      json_pack("{ss sI sI sI si si sb sb sb}", "name", event->name,
						"config", (json_int_t)event->config, "config_alt",
						(json_int_t)event->config_alt, "config1",
						(json_int_t)event->config1, "extra_reg",
						event->extra_reg, "counters", event->counters,
						"kernel_only", event->kernel_only, "any_thread",
						event->any_thread, "precise", event->precise));
	return list;
}

static json_t *describe_node(const struct model *model, const struct model_node *node)
{
	json_t *events = json_array();

	for (int i = 0; i < node->events.nr; i++)
		json_array_append_new(events, json_integer(node->events.at[i]));
	return json_pack("{ss si ss? ss so so so}", "name", node->name, "level", node->level,
			 "parent", node->parent < 0 ? NULL : model->nodes[node->parent].name,
			 "unit", model_unit_name(node->unit), "threshold", number(node->threshold),
			 "events", events, "locate",
			 describe_events(node->locate, node->nr_locate));
}

static json_t *describe(const struct model *model)
{
	json_t *nodes = json_array();

	for (int i = 0; i < model->nr_values; i++)
		json_array_append_new(nodes, describe_node(model, &model->nodes[i]));
	return json_pack("{ss si so so}", "source", model->credit, "counters", model->nr_counters,
			 "events", describe_events(model->events, model->nr_events), "nodes",
			 nodes);
}

static json_t *evaluate_one(const struct model *model, struct model_eval *eval, json_t *input)
{
	double in[MODEL_MAX_EVENTS + 3];
	const double *rest = in + model->nr_events;
	const struct model_value *values;
	json_t *output = json_object();

	for (size_t i = 0; i < MODEL_MAX_EVENTS + 3; i++)
		in[i] = json_number_value(json_array_get(input, i));
	values = model_eval_run(eval, in, &(struct model_constants){ rest[0], rest[1], rest[2] });
	for (int i = 0; i < model->nr_values; i++)
		json_object_set_new(
			output, model->nodes[i].name,
			json_pack("[ob]", number(values[i].value), values[i].over == MODEL_OVER));
	return output;
}

static json_t *evaluate(const struct model *model)
{
	struct model_eval *eval = model_eval_new(model);
	json_t *inputs = json_loadf(stdin, 0, NULL);
	json_t *outputs = json_array();

	for (size_t i = 0; i < json_array_size(inputs); i++)
		json_array_append_new(outputs,
				      evaluate_one(model, eval, json_array_get(inputs, i)));
	json_decref(inputs);
	model_eval_free(eval);
	return outputs;
}

static json_t *name_cpu(char **words)
{
	struct model_cpu_id id = { atoi(words[0]), atoi(words[1]), atoi(words[2]), atoi(words[3]),
				   words[4] };

	return json_pack("s?", model_name_for_cpu(&id));
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	struct model *model = NULL;
	json_t *answer;

	if (argc == 7 && !strcmp(argv[1], "cpu")) {
		answer = name_cpu(argv + 2);
	} else if (argc == 4) {
		model = model_load(argv[2], atoi(argv[3]), &err);
		if (!model)
			return error_print(&err);
		answer = !strcmp(argv[1], "describe") ? describe(model) : evaluate(model);
	} else {
		return EXIT_USAGE;
	}
	json_dumpf(answer, stdout, JSON_ENCODE_ANY);
	json_decref(answer);
	model_put(model);
	return EXIT_SUCCESS;
}
