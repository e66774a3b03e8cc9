// SPDX-License-Identifier: GPL-2.0
/* Boils a row down to level 1 and one word. */
#include "topdown/tree/row_summary.h"

#include <math.h>
#include <string.h>

#include "util/alloc.h"

enum branch branch_of(const struct model *model, int node)
{
	static const char *const roots[] = { "tma_frontend_bound", "tma_bad_speculation",
					     "tma_backend_bound", "tma_retiring" };
	enum branch branch = BRANCH_FRONTEND;

	while (model->nodes[node].parent != MODEL_NONE)
		node = model->nodes[node].parent;
	while (branch < BRANCH_OTHER && strcmp(model->nodes[node].name, roots[branch]) != 0)
		branch++;
	return branch;
}

const char *branch_name(enum branch branch)
{
	static const char *const names[NR_BRANCHES] = {
		"frontend bound", "bad speculation", "backend bound",	"retiring", "SMT sibling",
		"contention",	  "no bottleneck",   "too little data", "idle",
	};

	return names[branch];
}

static double info_of(const struct model *model, const struct row *row, enum model_info info)
{
	return model->info[info] == MODEL_NONE ? NAN : row->values[model->info[info]].value;
}

static int worst_contention(const struct model *model, const struct row *row)
{
	int worst = MODEL_NONE;

	for (int i = 0; i < model->nr_nodes; i++)
		if (verdict_contended(model, row, i) &&
		    (worst == MODEL_NONE || row->values[i].value > row->values[worst].value))
			worst = i;
	return worst;
}

struct row_summary row_summary_of(const struct model *model, const struct row *row)
{
	static const enum branch without_bottleneck[] = {
		[VERDICT_BALANCED] = BRANCH_BALANCED,  [VERDICT_IDLE] = BRANCH_IDLE,
		[VERDICT_NO_DATA] = BRANCH_UNKNOWN,    [VERDICT_NO_MODEL] = BRANCH_UNKNOWN,
		[VERDICT_TOO_LITTLE] = BRANCH_UNKNOWN, [VERDICT_IMPLAUSIBLE] = BRANCH_UNKNOWN
	};
	struct row_summary summary = {
		.verdict = verdict_of(model, row),
		.contention = worst_contention(model, row),
		.utilisation = info_of(model, row, MODEL_INFO_UTILISATION),
		.ipc = info_of(model, row, MODEL_INFO_IPC),
	};

	for (int i = 0; i < NR_SHARES; i++)
		summary.shares[i] = NAN;
	for (int i = 0; i < model->roots.nr; i++)
		summary.shares[branch_of(model, model->roots.at[i])] =
			row->values[model->roots.at[i]].value;
	if (summary.contention != MODEL_NONE)
		summary.branch = BRANCH_CONTENTION;
	else if (summary.verdict.kind == VERDICT_BOTTLENECK)
		summary.branch = branch_of(model, summary.verdict.bottleneck);
	else
		summary.branch = without_bottleneck[summary.verdict.kind];
	return summary;
}

char *row_summary_finding(const struct model *model, const struct row *row,
			  const struct row_summary *summary)
{
	int first = summary->verdict.bottleneck, second = summary->contention;
	const char *doubt = summary->verdict.tentative ? "?" : "";
	size_t prefix = strlen("tma_");
	char flaw[REASON_SIZE];

	if (row->flaw.kind)
		return xasprintf("implausible: %s", flaw_text(model, &row->flaw, flaw));
	if (row->no_data)
		return xstrdup("no data");
	if (summary->verdict.kind == VERDICT_NO_MODEL)
		return xstrdup("no model");
	if (first == MODEL_NONE)
		first = second;
	if (first == MODEL_NONE)
		return xstrdup(branch_name(summary->branch));
	if (second == MODEL_NONE || second == first)
		return xasprintf("%s %.0f%%%s", model->nodes[first].name + prefix,
				 row->values[first].value, doubt);
	return xasprintf("%s %.0f%%%s, %s %.0f%%", model->nodes[first].name + prefix,
			 row->values[first].value, doubt, model->nodes[second].name + prefix,
			 row->values[second].value);
}

void shares_stack(const double shares[NR_SHARES], double ends[NR_SHARES])
{
	double sum = 0;

	for (int i = 0; i < NR_SHARES; i++) {
		sum += fmax(shares[i], 0);
		ends[i] = sum;
	}
	for (int i = 0; i < NR_SHARES; i++)
		ends[i] /= fmax(sum, 100);
}
