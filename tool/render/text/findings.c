// SPDX-License-Identifier: GPL-2.0
/* The labelled lines below the tree: contention, CPUs that stand out, vital signs and notes. */
#include <math.h>
#include <string.h>

#include "render/text/traffic.h"
#include "util/alloc.h"

#define MAX_OUTLIER_LINES 4

static const char *about(const struct model_node *node)
{
	return model_unit_is_estimate(node->unit) ? "~" : "";
}

static const struct cpu_group *contended_cpus(const struct breakdown *breakdown, int node)
{
	for (size_t i = 0; i < breakdown->contended.nr; i++)
		if (breakdown->contended.at[i].node == node)
			return &breakdown->contended.at[i];
	return NULL;
}

/* Returns false if @node is over its threshold neither as a whole nor on any CPU. */
static bool list_contended(struct strbuf *list, const struct breakdown *breakdown,
			   const struct model_node *node, const struct cpuset *place)
{
	const struct cpu_group *group = contended_cpus(breakdown, node->index);
	double value = group ? group->value : breakdown->whole->values[node->index].value;

	if (group ? memcmp(&group->cpus, place, sizeof(*place)) != 0 :
		    cpuset_count(place) ||
			    !verdict_contended(breakdown->model, breakdown->whole, node->index))
		return false;
	strbuf_join(list, ", ", "%s\a%s%.0f%%%s", node->name, about(node), value,
		    breakdown->whole->values[node->index].simplified ? "\a(simplified)" : "");
	return true;
}

static bool spins(const struct breakdown *breakdown)
{
	for (int i = 0; i < breakdown->model->nr_nodes; i++)
		if (breakdown->model->nodes[i].traits & TRAIT_SPINNING &&
		    breakdown->whole->values[i].value >= REAL_CONTENTION)
			return true;
	return false;
}

/*
 * A node over its threshold on some CPU is no trouble unless it costs the whole much of its time.
 */
static void say_with_cost(struct screen *screen, const struct breakdown *breakdown,
			  const char *where, const char *nodes)
{
	const struct value *cost = verdict_contention_cost(breakdown->model, breakdown->whole);

	if (!cost)
		screen_text(screen, RANK_FIRST_FINDING, INK_WARNING, "Contention", "%s%s", where,
			    nodes);
	else if (verdict_contention_is_real(breakdown->model, breakdown->whole))
		screen_text(screen, RANK_FIRST_FINDING, INK_WARNING, "Contention",
			    "%s%s; it\acosts\a~%.0f%% of the time", where, nodes, cost->value);
	else if (spins(breakdown))
		screen_text(screen, RANK_FIRST_FINDING, INK_WARNING, "Contention",
			    "%s%s; a lock, or only polling", where, nodes);
	else
		screen_text(screen, RANK_FIRST_FINDING, INK_PLAIN, "Contention", "%s%s; %s overall",
			    where, nodes, cost->value < REAL_CONTENTION ? "minor" : "uncertain");
}

/* One paragraph for the nodes that are over threshold on just these CPUs, or with none, overall. */
static void say_contended(struct screen *screen, const struct breakdown *breakdown,
			  const struct cpuset *place, bool *said, int *nr_said)
{
	const struct model *model = breakdown->model;
	STRBUF(list);
	struct cell where = { "" };

	for (int i = 0; i < model->nr_nodes; i++)
		if (model->nodes[i].contention && !said[i])
			said[i] = list_contended(&list, breakdown, &model->nodes[i], place);
	if (!list.length)
		return;
	if (cpuset_count(place))
		where = cell_format("%s: ", cell_place(breakdown, place).text);
	if (*nr_said)
		screen_text(screen, RANK_FIRST_NOTE, INK_PLAIN, "Contention", "%s%s", where.text,
			    list.text);
	else
		say_with_cost(screen, breakdown, where.text, list.text);
	++*nr_said;
}

static void say_uncontended(struct screen *screen, const struct breakdown *breakdown,
			    const bool *said, int nr_said)
{
	const struct model *model = breakdown->model;
	STRBUF(under);
	int unseen = 0;

	for (int i = 0; i < model->nr_nodes; i++) {
		const struct value *value = &breakdown->whole->values[i];

		if (!model->nodes[i].contention || said[i])
			continue;
		if (value->state == VALUE_OK)
			strbuf_join(&under, ", ", "%s\a%.0f%%",
				    model->nodes[i].name + strlen("tma_"), fmax(value->value, 0));
		else
			unseen++;
	}
	if (!under.length) {
		if (unseen && !nr_said)
			screen_text(screen, RANK_FIRST_FINDING, INK_PLAIN, "Contention",
				    "not measured");
		return;
	}
	if (unseen)
		strbuf_join(&under, ", ", "%d\anot\ameasured", unseen);
	screen_text(screen, nr_said ? RANK_DETAIL : RANK_FIRST_FINDING, INK_PLAIN, "Contention",
		    "%s: %s", nr_said ? "low" : "none flagged", under.text);
}

void section_contention(struct screen *screen, const struct breakdown *breakdown)
{
	AUTO_FREE bool *said = xcalloc(breakdown->model->nr_nodes, sizeof(*said));
	int nr_said = 0;

	for (size_t i = 0; i < breakdown->contended.nr; i++)
		say_contended(screen, breakdown, &breakdown->contended.at[i].cpus, said, &nr_said);
	say_contended(screen, breakdown, &(struct cpuset){ 0 }, said, &nr_said);
	if (!nr_said && verdict_contention_is_real(breakdown->model, breakdown->whole)) {
		say_with_cost(screen, breakdown, "", "many CPUs queue for a few lines");
		nr_said++;
	}
	say_uncontended(screen, breakdown, said, nr_said);
}

static void say_outlier(struct screen *screen, const struct breakdown *breakdown,
			const struct cpu_group *group, int rank, size_t more)
{
	struct cell where = cell_place(breakdown, &group->cpus);
	struct cell rest =
		more ? cell_format("; --per\acpu\ashows\a%zu\amore", more) : (struct cell){ "" };

	if (group->node == MODEL_NONE) {
		screen_text(screen, rank, INK_PLAIN, "Stand out", "%s: no bottleneck%s", where.text,
			    rest.text);
	} else {
		const struct model_node *node = &breakdown->model->nodes[group->node];

		screen_text(screen, rank, INK_PLAIN, "Stand out", "%s: %s\a%s%.0f%%%s", where.text,
			    node->name, about(node), group->value, rest.text);
	}
}

void section_outliers(struct screen *screen, const struct breakdown *breakdown)
{
	size_t nr = breakdown->outliers.nr;

	for (size_t i = 0; i < nr && i < MAX_OUTLIER_LINES; i++)
		say_outlier(screen, breakdown, &breakdown->outliers.at[i],
			    i == 0 ? RANK_FIRST_FINDING :
			    i == 1 ? RANK_FIRST_NOTE :
				     RANK_FINDING,
			    i == MAX_OUTLIER_LINES - 1 ? nr - MAX_OUTLIER_LINES : 0);
}

void section_vitals(struct screen *screen, const struct breakdown *breakdown, const struct row *row,
		    bool all)
{
	static const struct {
		const char *before, *after;
		int decimals;
	} forms[MODEL_NR_INFO] = {
		[MODEL_INFO_IPC] = { "IPC\a", "", 2 },
		[MODEL_INFO_FREQUENCY] = { "", "\aGHz", 2 },
		[MODEL_INFO_UTILISATION] = { "utilisation\a", "%", 1 },
		[MODEL_INFO_KERNEL_SHARE] = { "kernel\a", "%", 0 },
		[MODEL_INFO_L3_HIT_RATE] = { "L3\ahit\arate\a", "%", 0 },
		[MODEL_INFO_ITLB_MPKI] = { "iTLB\a", "\aMPKI", 2 },
		[MODEL_INFO_DTLB_MPKI] = { "dTLB\a", "\aMPKI", 2 },
		[MODEL_INFO_TRAFFIC] = { "memory\atraffic\a", "\aGB/s", 2 },
	};
	const struct model *model = breakdown->model;
	STRBUF(list);
	char reason[REASON_SIZE];

	for (int i = 0; i < MODEL_NR_INFO; i++)
		if (forms[i].before && model->info[i] != MODEL_NONE &&
		    row->values[model->info[i]].state == VALUE_OK)
			strbuf_join(&list, ", ", "%s%.*f%s", forms[i].before, forms[i].decimals,
				    row->values[model->info[i]].value, forms[i].after);
	if (list.length)
		screen_say(screen, "Vitals", "%s", list.text);
	if (row == breakdown->whole || row->scope.kind == SCOPE_SOCKET)
		section_traffic(screen, RANK_FIRST_NOTE, &breakdown->counts->traffic,
				row == breakdown->whole ? -1 : row->scope.id,
				breakdown->counts->seconds, all);
	for (int i = model->nr_nodes; all && i < model->first_bottleneck; i++)
		if (row->values[i].state != VALUE_OK)
			screen_text(screen, RANK_ALWAYS, INK_FAINT, "Vitals", "%s: %s",
				    model->nodes[i].name,
				    row_reason(breakdown->counts, row, i, reason));
}

void section_notes(struct screen *screen, const struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->notes.nr; i++)
		screen_note(screen,
			    i && i >= breakdown->nr_urgent_notes ? RANK_NOTE : RANK_FIRST_NOTE,
			    breakdown->notes.at[i]);
}
