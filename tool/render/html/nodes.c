// SPDX-License-Identifier: GPL-2.0
/* The tree that folds, the bottlenecks view, and the table of rows. */
#include <math.h>
#include <string.h>

#include "render/html/page.h"
#include "render/text/sections.h"
#include "util/alloc.h"

static void put_remarks(FILE *out, const struct model_node *node, const struct value *value,
			bool bottleneck)
{
	double speedup = node->in_bottlenecks ? bottleneck_speedup(node, value) : NAN;

	fprintf(out, "<span class=\"small\">%s%s%s%s%s%s</span>",
		bottleneck ? "<span class=\"tag\">bottleneck</span> " : "",
		isnan(speedup) ?
			model_unit_text(node->unit) :
			cell_format("at most %s as fast without it", cell_speedup(speedup).text)
				.text,
		value->clamped ? ", clamped" : "", value->simplified ? ", simplified" : "",
		value->of_core ? ", whole core" : "", value->printed ? ", as printed" : "");
}

static void put_value(FILE *out, const struct breakdown *breakdown, const struct row *row, int node,
		      bool bottleneck)
{
	const struct value *value = &row->values[node];
	char reason[REASON_SIZE];

	if (value->state != VALUE_OK) {
		fputs("<span class=\"small reason\">", out);
		page_text(out, row_reason(breakdown->counts, row, node, reason));
		fputs("</span>", out);
		return;
	}
	fprintf(out, "<span class=\"figure\">%.1f%%</span> ",
		fabs(value->value) < 0.05 ? 0 : value->value);
	fputs("<span class=\"figure small\"", out);
	if (!isnan(value->coverage))
		fprintf(out, " title=\"counted in %.1f%% of the cycles\"", 100 * value->coverage);
	fputs(">&plusmn;", out);
	if (isfinite(value->error))
		fprintf(out, "%.1f</span> ", value->error);
	else
		fputs("?</span> ", out);
	page_bar(out, breakdown->model, node, value->value);
	put_remarks(out, &breakdown->model->nodes[node], value, bottleneck);
}

/* A node is open if something below it must be seen: it is flagged, or its parent has no value. */
static bool is_open(const struct model *model, const struct row *row, int node)
{
	if (row->values[node].over)
		return true;
	for (int i = node + 1; i < model->nr_nodes && node_is_within(model, i, node); i++)
		if (verdict_contended(model, row, i) ||
		    (row->values[node].state != VALUE_OK && row->values[i].state == VALUE_OK))
			return true;
	return false;
}

static void put_node(FILE *out, const struct breakdown *breakdown, const struct row *row,
		     const struct model_node *node, bool bottleneck)
{
	const char *tag = node->children.nr ? "summary" : "div";

	fprintf(out, "<%s class=\"line%s%s\"><span class=\"name\" style=\"--level:%d\" title=\"",
		tag, verdict_flags(breakdown->model, row, node->index) ? " over" : "",
		row->values[node->index].state == VALUE_OK ? "" : " missing",
		node->level ? node->level - 1 : 0);
	page_text(out, node->description);
	fprintf(out, "\">%s</span> ", node->name);
	put_value(out, breakdown, row, node->index, bottleneck);
	fprintf(out, "</%s>\n", tag);
}

void page_tree(FILE *out, const struct breakdown *breakdown, const struct row *row, bool all)
{
	const struct model *model = breakdown->model;
	int bottleneck = verdict_of(model, row).bottleneck;

	fputs("<div class=\"wide\"><div class=\"tree\">\n<div class=\"line head\">"
	      "<span>Bold is over threshold; point for meanings.</span>"
	      "<span class=\"figure\">share</span><span class=\"figure\">95% CI</span>"
	      "<span>0 to 100%</span><span>Only thick, solid bars are parts of their parent.</span></div>\n",
	      out);
	for (int i = 0; i < model->nr_nodes; i++) {
		const struct model_node *node = &model->nodes[i];
		int next_level = i + 1 < model->nr_nodes ? model->nodes[i + 1].level : 1;

		if (node->children.nr)
			fprintf(out, "<details%s>", all || is_open(model, row, i) ? " open" : "");
		put_node(out, breakdown, row, node, i == bottleneck);
		for (int level = node->level; level > next_level; level--)
			fputs("</details>\n", out);
	}
	fputs("</div></div>\n", out);
}

void page_bottlenecks(FILE *out, const struct breakdown *breakdown, const struct bottlenecks *view)
{
	fputs("<div class=\"wide\"><div class=\"tree view\">\n<div class=\"line head\">"
	      "<span>Bold is over threshold; point for meanings.</span>"
	      "<span class=\"figure\">slots</span><span class=\"figure\">95% CI</span>"
	      "<span>0 to 100%</span></div>\n",
	      out);
	for (int i = 0; i < view->nr; i++)
		put_node(out, breakdown, breakdown->whole, view->at[i].node, false);
	fputs("</div></div>\n", out);
}

static void put_figure(FILE *out, double figure, int decimals, const char *unit)
{
	if (isnan(figure))
		fputs("<span class=\"figure\">&ndash;</span> ", out);
	else
		fprintf(out, "<span class=\"figure\">%.*f%s</span> ", decimals, figure, unit);
}

static void put_flagged(FILE *out, const struct model *model, const struct row *row)
{
	fputs("<div class=\"inside small\">Over threshold:", out);
	for (int i = 0; i < model->nr_nodes; i++)
		if (verdict_flags(model, row, i))
			fprintf(out, " <code>%s</code>&nbsp;%.1f%%", model->nodes[i].name,
				row->values[i].value);
	fputs("</div>", out);
}

static void put_name(FILE *out, const char *name)
{
	fputs("<span class=\"name\">", out);
	page_text(out, name);
	fputs("</span> ", out);
}

static void put_key(FILE *out, const struct model *model, const struct row *row)
{
	double traffic = row_traffic(model, row);

	put_name(out, row->label);
	put_figure(out, row->share, 1, "%");
	fprintf(out, "<span class=\"figure\">%s</span> ",
		isnan(traffic) ? "&ndash;" : cell_traffic(traffic).text);
}

static void put_row(FILE *out, const struct model *model, const struct row *row)
{
	struct row_summary summary = row_summary_of(model, row);
	AUTO_FREE char *finding = row_summary_finding(model, row, &summary);
	bool has_path = strcmp(row_label(row), row->scope.name) != 0;
	bool flagged = summary.branch < BRANCH_BALANCED, opens = flagged || has_path;

	fputs(opens ? "<details><summary class=\"line\">" : "<div class=\"line\">", out);
	if (row->label) {
		put_key(out, model, row);
	} else {
		put_name(out, row->scope.name);
		put_figure(out, summary.utilisation, 0, "%");
	}
	put_figure(out, summary.ipc, 2, "");
	page_stack(out, summary.shares, false);
	fprintf(out, "<span class=\"small%s\">%s</span>",
		summary.branch == BRANCH_CONTENTION ? " alarm" : "", finding);
	fputs(opens ? "</summary>" : "</div>\n", out);
	if (flagged)
		put_flagged(out, model, row);
	if (has_path) {
		fputs("<div class=\"inside small\">", out);
		page_text(out, row->scope.name);
		fputs("</div>", out);
	}
	fputs(opens ? "</details>\n" : "", out);
}

void page_rows(FILE *out, const struct breakdown *breakdown)
{
	bool keys = counts_are_named_by(breakdown->counts, breakdown->per);

	fprintf(out,
		"<div class=\"wide\"><div class=\"rows%s\">\n<div class=\"line head\"><span></span>%s"
		"<span class=\"figure\">IPC</span><span>level 1</span><span>bottleneck</span></div>\n",
		keys ? " keys" : "",
		keys ? "<span class=\"figure\">share of cycles</span>"
		       "<span class=\"figure\">memory GB/s</span>" :
		       "<span class=\"figure\">busy</span>");
	for (size_t i = 0; i < breakdown->rows.nr; i++)
		put_row(out, breakdown->model, &breakdown->rows.at[i]);
	fputs("</div></div>\n", out);
}
