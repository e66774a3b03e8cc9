// SPDX-License-Identifier: GPL-2.0
/* The page of "tmactl diff". */

#include <math.h>

#include "render/html/page.h"
#include "render/text/diff.h"
#include "util/alloc.h"

static const char *const side_names[NR_SIDES] = { "Before", "After" };

static void put_number(FILE *out, const char *class, const char *sign, double number, int decimals,
		       const char *unit)
{
	if (fabs(number) < 0.5 / pow(10, decimals))
		number = 0;
	fprintf(out, "<span class=\"figure%s\">", class);
	if (isnan(number))
		fputs("&ndash;</span> ", out);
	else
		fprintf(out, "%s%.*f%s</span> ", number < 0 ? "" : sign, decimals, number, unit);
}

static void open_line(FILE *out, const struct change *change, const char *name, int level)
{
	fprintf(out, "<div class=\"line%s\"><span class=\"name\" style=\"--level:%d\">%s</span> ",
		change->significance == CHANGE_REAL ? " over" : "", level, name);
}

static void put_percent(FILE *out, const struct change *change)
{
	put_number(out, "", "+", change_percent(change, change->delta), 1, "%");
	put_number(out, " small", "&plusmn;", change_percent(change, change->noise), 1, "%");
}

static void put_per_op(FILE *out, const struct op_change *op)
{
	open_line(out, &op->change, diff_per_op_name(op).text, 0);
	for (int s = 0; s < NR_SIDES; s++)
		fprintf(out, "<span class=\"figure\">%s</span> ",
			isnan(op->change.value[s]) ?
				"&ndash;" :
				cell_per_op(op->figure, op->change.value[s]).text);
	put_percent(out, &op->change);
	fputs("</div>\n", out);
}

static void put_amount(FILE *out, const struct diff *diff, enum amount amount)
{
	const struct change *change = &diff->amounts[amount];

	open_line(out, change, diff_amount_name(diff, amount), amount_kinds[amount].is_part);
	for (int s = 0; s < NR_SIDES; s++)
		fprintf(out, "<span class=\"figure\">%s</span> ",
			isnan(change->value[s]) ? "&ndash;" : diff_amount(diff, amount, s).text);
	if (amount != AMOUNT_TIME || !diff->per_second)
		put_percent(out, change);
	fputs("</div>\n", out);
}

static void put_amounts(FILE *out, const struct diff *diff)
{
	for (int i = 0; i < NR_AMOUNTS; i++)
		if (diff_shows_amount(diff, i))
			put_amount(out, diff, i);
	for (size_t i = 0; i < diff->nr_per_op; i++)
		if (change_has_value(&diff->per_op[i].change))
			put_per_op(out, &diff->per_op[i]);
}

static void put_bars(FILE *out, const struct pairing *pairing, const struct node_change *node)
{
	static const char *const marks[] = { "", "<span class=\"small\">was the bottleneck</span>",
					     "<span class=\"tag\">bottleneck now</span>",
					     "<span class=\"tag\">still the bottleneck</span>" };

	fputs("<span class=\"pair\">", out);
	for (int s = 0; s < NR_SIDES; s++)
		if (node->node[s])
			page_bar(out, pairing->counts[s]->model, node->node[s]->index,
				 node->change.value[s]);
		else
			fputs("<span class=\"track\"></span>", out);
	fprintf(out, "</span> <span>%s</span>", marks[diff_bottleneck_sides(pairing, node)]);
}

static void put_node(FILE *out, const struct pairing *pairing, const struct node_change *node)
{
	const struct model_node *own = node_change_node(node);
	bool percent = model_node_is_share(own) || own->unit == MODEL_UNIT_PERCENT;
	int decimals = percent ? 1 : 2;

	open_line(out, &node->change, own->name, own->level ? own->level - 1 : 0);
	for (int s = 0; s < NR_SIDES; s++)
		put_number(out, "", "", node->change.value[s], decimals, percent ? "%" : "");
	put_number(out, "", "+", node->change.delta, decimals, "");
	put_number(out, " small", "&plusmn;", node->change.noise, decimals, "");
	if (model_node_is_share(own))
		put_bars(out, pairing, node);
	fputs("</div>\n", out);
}

static void open_table(FILE *out, const char *class)
{
	fprintf(out, "<div class=\"wide\"><div class=\"%s\">\n", class);
	fputs("<div class=\"line head\">"
	      "<span>Bold exceeds the noise (95%).</span><span class=\"figure\">before</span>"
	      "<span class=\"figure\">after</span><span class=\"figure\">change</span>"
	      "<span class=\"figure\">noise</span></div>\n",
	      out);
}

static void put_nodes(FILE *out, const struct pairing *pairing, bool all)
{
	AUTO_FREE bool *shown = diff_choose_nodes(pairing, all);

	open_table(out, "changes");
	for (size_t i = 0; i < pairing->nr_nodes; i++)
		if (shown[i])
			put_node(out, pairing, &pairing->nodes[i]);
	fputs("</div></div>\n", out);
}

static void put_bottlenecks(FILE *out, const struct pairing *pairing)
{
	page_heading(out, "Bottlenecks", "changes in points of the slots");
	open_table(out, "changes view");
	for (size_t i = 0; i < pairing->nr_nodes; i++)
		if (node_change_node(&pairing->nodes[i])->in_bottlenecks)
			put_node(out, pairing, &pairing->nodes[i]);
	fputs("</div></div>\n", out);
}

static void put_level_1(FILE *out, const struct pairing *pairing)
{
	for (int s = 0; s < NR_SIDES; s++) {
		struct row_summary summary =
			row_summary_of(pairing->counts[s]->model, pairing->whole[s]);

		fprintf(out, "<p class=\"labelled centred\"><b>%s</b>", side_names[s]);
		page_stack(out, summary.shares, true);
		fputs("</p>\n", out);
	}
	page_legend(out, LEGEND_LEVEL_1);
}

static void put_pairing(FILE *out, const struct diff *diff, const struct pairing *pairing,
			const struct trend *trend)
{
	if (diff->nr_pairings > 1)
		page_heading(out, pairing->whole[AFTER]->scope.name, NULL);
	put_level_1(out, pairing);
	open_table(out, "changes");
	if (pairing == diff->pairings)
		put_amounts(out, diff);
	for (const struct node_change *node = pairing->nodes;
	     node < pairing->nodes + pairing->nr_nodes; node++)
		if (!model_node_is_share(node_change_node(node)) && !isnan(node->change.delta))
			put_node(out, pairing, node);
	fputs("</div></div>\n", out);
	if (diff_shows_bottlenecks(pairing))
		put_bottlenecks(out, pairing);
	page_heading(out, "Tree", "changes in points; the paler bar is before");
	put_nodes(out, pairing, false);
	fputs("<details><summary class=\"small\">+ Every node that has a value</summary>\n", out);
	put_nodes(out, pairing, true);
	fputs("</details>\n", out);
	for (int s = 0; s < NR_SIDES; s++) {
		page_heading(out, "Timeline", side_names[s]);
		page_timeline(out, &trend[s], pairing->whole[s]->scope.name);
	}
	for (int s = 0; s < NR_SIDES; s++) {
		page_heading(out, "CPUs", side_names[s]);
		page_heat_map(out, pairing->counts[s]);
	}
}

void render_diff_html(FILE *out, const struct diff *diff, const struct trend *trend)
{
	struct screen screen = { 0 };

	page_open(out, "tmactl diff");
	section_diff_summary(&screen, diff);
	page_screen(out, &screen);
	if (diff->counted) {
		for (int i = 0; i < diff->nr_pairings; i++)
			put_pairing(out, diff, &diff->pairings[i], trend);
	} else {
		open_table(out, "changes");
		put_amounts(out, diff);
		fputs("</div></div>\n", out);
	}
	page_close(out);
}
