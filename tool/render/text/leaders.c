// SPDX-License-Identifier: GPL-2.0
/* The sentences that say which container has the bottleneck, and which loads the memory. */
#include <string.h>

#include "render/text/sections.h"

#define NAME_WIDTH 76

static struct cell name_of(const struct row *row)
{
	if (row->scope.kind == SCOPE_CGROUP && !strcmp(row->scope.name, "/"))
		return cell_format("the root cgroup");
	return cell_key(row, NAME_WIDTH);
}

static void say_cost_leader(struct strbuf *buf, const struct model *model,
			    const struct leaders *leaders, int node)
{
	const struct leader *cost = &leaders->cost;

	if (!cost->row)
		return;
	if (leaders->node == MODEL_NONE)
		strbuf_join(buf, " ", "The busiest is %s, with %.0f%% of the cycles.",
			    name_of(cost->row).text, cost->percent);
	else
		strbuf_join(buf, " ", "%s has %s of %s, %.0f%%, with %.0f%% of the cycles.",
			    strcmp(cost->row->label, "/") ? name_of(cost->row).text :
							    "The root cgroup",
			    cost->percent > 50 ? "most" : "the largest part",
			    leaders->node == node ? "it" : model->nodes[leaders->node].name,
			    cost->percent, cost->row->share);
}

static void say_traffic_leader(struct strbuf *buf, const struct model *model,
			       const struct leaders *leaders)
{
	const struct leader *traffic = &leaders->traffic;

	if (traffic->stands_out && traffic->row == leaders->cost.row)
		strbuf_join(buf, " ", "It also causes %.0f%% of the memory traffic (%.3g GB/s).",
			    traffic->percent, row_traffic(model, traffic->row));
	else if (traffic->stands_out)
		strbuf_join(buf, " ", "Of the memory traffic, %.0f%% (%.3g GB/s) comes from %s.",
			    traffic->percent, row_traffic(model, traffic->row),
			    name_of(traffic->row).text);
}

void leaders_say(struct strbuf *buf, const struct model *model, const struct leaders *leaders,
		 int node)
{
	say_cost_leader(buf, model, leaders, node);
	say_traffic_leader(buf, model, leaders);
}
