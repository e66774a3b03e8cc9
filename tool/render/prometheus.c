// SPDX-License-Identifier: GPL-2.0
/* Turns rows into Prometheus's counters and gauges. */
#include "render/prometheus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/plan/request.h"
#include "topdown/tree/tree.h"
#include "topdown/tree/verdict.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/strbuf.h"

enum metric {
	CYCLES,
	INSTRUCTIONS,
	NODE_CYCLES,
	NODE_MEASURED,
	MEASURED,
	MEMORY_BYTES,
	MEMORY_MEASURED,
	FIRST_GAUGE,
	NODE_RATIO = FIRST_GAUGE,
	BOTTLENECK,
	IMPLAUSIBLE,
	DERIVED,
	WINDOW,
	INFO,
	MEMORY_RATE,
	MEMORY_CEILING,
	CGROUP_INFO, /* unlike the gauges before it, it stays for as long as the counters */
	NR_METRICS
};

static const struct {
	const char *name, *help;
} metrics[NR_METRICS] = {
	[CYCLES] = { "tma_cycles_total", "Unhalted cycles of the CPUs that were busy." },
	[INSTRUCTIONS] = { "tma_instructions_total", "Instructions that they retired." },
	[NODE_CYCLES] = { "tma_node_cycles_total",
			  "A node's share times the cycles that it was measured over. Divide its rate "
			  "by that of tma_node_measured_cycles_total." },
	[NODE_MEASURED] = { "tma_node_measured_cycles_total",
			    "The cycles of the windows in which a node had a value." },
	[MEASURED] = { "tma_measured_seconds_total",
		       "The sum of the windows. Its rate is the share of the time that was measured." },
	[MEMORY_BYTES] = { "tma_memory_bytes_total",
			   "What a socket's memory controllers moved while they were counted. Divide "
			   "its rate by that of tma_memory_measured_seconds_total." },
	[MEMORY_MEASURED] = { "tma_memory_measured_seconds_total",
			      "The time for which a socket's memory controllers were counted." },
	[NODE_RATIO] = { "tma_node_ratio",
			 "A node's share in the last window; an estimate can pass 1." },
	[BOTTLENECK] = { "tma_bottleneck", "1 for the bottleneck of the last window." },
	[IMPLAUSIBLE] = { "tma_implausible",
			  "1 if all or part of the last window's counts were left out as impossible." },
	[DERIVED] = { "tma_derived", "IPC, frequency and the like in the last window." },
	[WINDOW] = { "tma_window_seconds",
		     "The time that the average CPU was measured for since the export before." },
	[INFO] = { "tma_info", "The CPU model, the formulas and the modes that are counted." },
	[MEMORY_RATE] = { "tma_memory_bytes_per_second",
			  "A socket's memory traffic, in the part of the last window that was counted." },
	[MEMORY_CEILING] = { "tma_memory_ceiling_bytes_per_second",
			     "The most that 'tmactl roofline' read from a socket's memory." },
	[CGROUP_INFO] = { "tma_cgroup_info", "A cgroup's short name, and its pod and container." },
};

/* What escape_utf8() leaves needs only its backslashes and quotes escaped. */
static char *label(const char *name, const char *value)
{
	char *text = escape_utf8(value), *escaped = xcalloc(strlen(text) + 1, 2), *end = escaped;

	for (const char *at = text; *at; at++) {
		if (*at == '\\' || *at == '"')
			*end++ = '\\';
		*end++ = *at;
	}
	free(text);
	text = xasprintf("%s=\"%s\"", name, escaped);
	free(escaped);
	return text;
}

static json_t *member(json_t *object, const char *key)
{
	if (!json_is_object(json_object_get(object, key)))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

/* A missing value leaves no series, and a counter never falls. Gauges start each window empty. */
static void add(json_t *scope, enum metric metric, const char *labels, double value)
{
	json_t *series;

	if (!isfinite(value))
		return;
	series = member(scope, metrics[metric].name);
	if (metric < FIRST_GAUGE)
		value = fmax(value, 0) + json_number_value(json_object_get(series, labels));
	json_object_set_new(series, labels, json_real(value));
}

static void add_node(json_t *scope, const struct model_node *node, double value, double cycles)
{
	const char *unit = model_unit_name(node->unit);
	char *labels;

	if (!node->level) {
		labels = xasprintf("metric=\"%s\",unit=\"%s\"", node->name, unit);
		add(scope, DERIVED, labels, value);
	} else {
		labels = xasprintf("node=\"%s\",level=\"%d\",unit=\"%s\"", node->name, node->level,
				   unit);
		add(scope, NODE_RATIO, labels, value / 100);
		add(scope, NODE_CYCLES, labels, round(value / 100 * cycles));
		add(scope, NODE_MEASURED, labels, round(cycles));
	}
	free(labels);
}

static void add_row(json_t *scope, const struct model *model, const struct row *row)
{
	int bottleneck = verdict_of(model, row).bottleneck;
	double cycles = row->totals[model->cycles];

	add(scope, CYCLES, "", row->idle ? 0 : round(cycles));
	if (model->instructions != MODEL_NONE)
		add(scope, INSTRUCTIONS, "",
		    row->idle ? 0 : round(row->totals[model->instructions]));
	for (int i = 0; i < model->nr_values; i++)
		if (row->values[i].state == VALUE_OK)
			add_node(scope, &model->nodes[i], row->values[i].value, cycles);
	if (row->flaw.kind || row->left_out.nr)
		add(scope, IMPLAUSIBLE, row->flaw.kind ? "extent=\"all\"" : "extent=\"part\"", 1);
	if (bottleneck != MODEL_NONE) {
		char *labels = label("node", model->nodes[bottleneck].name);

		add(scope, BOTTLENECK, labels, 1);
		free(labels);
	}
}

/* Of a hybrid CPU, with its core type. @scope is NULL for the whole. */
static char *scope_labels(const struct model *model, enum scope_kind per, const struct scope *scope)
{
	bool hybrid = !strncmp(model->pmu, "cpu_", strlen("cpu_"));
	char *type = hybrid ? label("core_type", model->pmu) : xstrdup(""), *own, *labels;
	char number[16];

	if (!scope || per == SCOPE_ALL)
		return type;
	snprintf(number, sizeof(number), "%d", scope->id);
	own = label(scope_kind_names[per - SCOPE_CPU], per < SCOPE_CGROUP ? number : scope->name);
	labels = xasprintf("%s%s%s", own, hybrid ? "," : "", type);
	free(own);
	free(type);
	return labels;
}

static json_t *scope_of(json_t *series, const struct model *model, enum scope_kind per,
			const struct scope *of)
{
	char *labels = scope_labels(model, per, of);
	json_t *scope = member(series, labels);

	free(labels);
	return scope;
}

static void join_label(struct strbuf *labels, const char *name, const char *value)
{
	AUTO_FREE char *text = value ? label(name, value) : NULL;

	if (text)
		strbuf_join(labels, ",", "%s", text);
}

/*
 * Not "pod" and "namespace", which Kubernetes' scrapes give node_exporter's own. A runtime forgets
 * a container before its last counts are exported, and it then keeps the names that it had.
 */
static void name_cgroup(json_t *scope, const struct scope_counts *cgroup)
{
	const struct container_names *names = &cgroup->names;
	AUTO_FREE char *name = cgroup_short_name(cgroup->of.name, names);
	json_t *info = member(scope, metrics[CGROUP_INFO].name);
	STRBUF(labels);

	if (json_object_size(info) && !names->container &&
	    (!names->pod ||
	     strstr(json_object_iter_key(json_object_iter(info)), ",container_name=\"")))
		return;
	join_label(&labels, "name", name);
	join_label(&labels, "pod_namespace", names->pod_namespace);
	join_label(&labels, "pod_name", names->pod);
	join_label(&labels, "container_name", names->container);
	json_object_clear(info);
	add(scope, CGROUP_INFO, labels.text, 1);
}

static void add_part(json_t *series, const struct counts *counts, enum scope_kind per)
{
	const struct model *model = counts->model;
	json_t *whole = scope_of(series, model, per, NULL);
	struct rows rows = tree_rows_of(counts, per);
	char *info = xasprintf("model=\"%s\",formulas=\"%s\",mode=\"%s\"", model->name,
			       model->credit, privilege_names[counts->privilege]);

	add(whole, INFO, info, 1);
	for (size_t i = 0; i < rows.nr; i++)
		add_row(scope_of(series, model, per, &rows.at[i].scope), model, &rows.at[i]);
	for (size_t i = 0; per == SCOPE_CGROUP && i < counts->nr_scopes; i++)
		if (counts->scopes[i].of.name)
			name_cgroup(scope_of(series, model, per, &counts->scopes[i].of),
				    &counts->scopes[i]);
	rows_free(&rows);
	free(info);
}

void series_add(json_t *series, const struct reading *window, enum scope_kind per)
{
	const char *labels;
	json_t *scope;

	json_object_foreach(series, labels, scope)
		for (int metric = FIRST_GAUGE; metric < CGROUP_INFO; metric++)
			json_object_del(scope, metrics[metric].name);
	for (int i = 0; i < window->nr_parts; i++)
		add_part(series, &window->part[i], per);
}

void series_add_time(json_t *series, const struct model *model, double seconds)
{
	json_t *whole = scope_of(series, model, SCOPE_ALL, NULL);

	add(whole, WINDOW, "", fmax(seconds, 0));
	add(whole, MEASURED, "", seconds);
}

/* The directions never overlap, so that their sum is the socket's on any CPU. */
static void add_socket(json_t *scope, const struct socket_traffic *traffic)
{
	for (enum flow flow = 0; flow < NR_FLOWS; flow++) {
		AUTO_FREE char *labels =
			label("direction", flow == FLOW_BOTH ? "both" : flow_names[flow]);

		if (flow == FLOW_BOTH && !isnan(traffic->written))
			continue;
		add(scope, MEMORY_BYTES, labels, round(traffic_bytes(traffic, flow)));
		add(scope, MEMORY_RATE, labels, traffic_rate(traffic, flow));
	}
	add(scope, MEMORY_MEASURED, "", traffic->seconds);
}

void series_add_traffic(json_t *series, const struct traffic *traffic,
			const struct bus_ceilings *ceilings)
{
	for (int i = 0; i < traffic->nr; i++) {
		const struct bus_ceiling *ceiling =
			bus_ceiling_find(ceilings, traffic->at[i].socket);
		AUTO_FREE char *labels = xasprintf("socket=\"%d\"", traffic->at[i].socket);

		add_socket(member(series, labels), &traffic->at[i]);
		if (ceiling)
			add(member(series, labels), MEMORY_CEILING, "", ceiling->rate);
	}
}

char *series_key_name(const char *scope)
{
	const char *value = NULL;
	char *name, *end;

	for (enum scope_kind per = SCOPE_CGROUP; per <= SCOPE_PROCESS; per++) {
		AUTO_FREE char *start = xasprintf("%s=\"", scope_kind_names[per - SCOPE_CPU]);

		if (!strncmp(scope, start, strlen(start)))
			value = scope + strlen(start);
	}
	if (!value)
		return NULL;
	name = end = xcalloc(strlen(value) + 1, 1);
	for (; *value && *value != '"'; value++) {
		value += *value == '\\' && value[1];
		*end++ = *value;
	}
	return name;
}

static void print_series(FILE *out, enum metric metric, const char *scope, const char *labels,
			 double value)
{
	fputs(metrics[metric].name, out);
	if (*scope || *labels)
		fprintf(out, "{%s%s%s}", scope, *scope && *labels ? "," : "", labels);
	if (metric < FIRST_GAUGE)
		fprintf(out, " %.*f\n", metric == MEASURED || metric == MEMORY_MEASURED ? 3 : 0,
			value);
	else
		fprintf(out, " %.6g\n", value);
}

static void print_metric(FILE *out, json_t *series, enum metric metric)
{
	const char *name = metrics[metric].name, *scope_key, *labels;
	json_t *scope, *value;
	bool headed = false;

	json_object_foreach(series, scope_key, scope) {
		json_t *values = json_object_get(scope, name);

		json_object_foreach(values, labels, value) {
			if (!headed)
				fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name,
					metrics[metric].help, name,
					metric < FIRST_GAUGE ? "counter" : "gauge");
			headed = true;
			print_series(out, metric, scope_key, labels, json_number_value(value));
		}
	}
}

void series_print(FILE *out, json_t *series, bool with_counters)
{
	for (int metric = with_counters ? 0 : FIRST_GAUGE; metric < NR_METRICS; metric++)
		print_metric(out, series, metric);
}
