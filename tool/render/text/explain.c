// SPDX-License-Identifier: GPL-2.0
/* Describes one node, or lists all of a model's. */

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/text/sections.h"
#include "util/alloc.h"

static void add_ancestors(struct strbuf *path, const struct model *model, int node)
{
	if (node == MODEL_NONE)
		return;
	add_ancestors(path, model, model->nodes[node].parent);
	strbuf_join(path, " > ", "%s", model->nodes[node].name);
}

static void say_place(struct screen *screen, const struct model *model,
		      const struct model_node *node)
{
	STRBUF(above);
	STRBUF(below);

	add_ancestors(&above, model, node->parent);
	if (above.length)
		screen_say(screen, "Under", "%s", above.text);
	for (int i = 0; i < node->children.nr; i++)
		strbuf_join(&below, ", ", "%s", model->nodes[node->children.at[i]].name);
	if (below.length)
		screen_say(screen, "Children", "%s", below.text);
}

static const char *unit_caveat(const struct model_node *node)
{
	if (model_unit_is_estimate(node->unit))
		return ". Estimates overlap and can pass 100%: they are not parts of their parent.";
	if (node->in_bottlenecks)
		return ". It is of the bottlenecks view, which --bottlenecks measures.";
	if (node->level > 1 && node->unit != MODEL_UNIT_SLOTS)
		return ". It can overlap with its siblings.";
	return "";
}

static void say_scale(struct screen *screen, const struct model_node *node)
{
	screen_say(screen, "Unit", "%s%s", model_unit_text(node->unit), unit_caveat(node));
	if (node->core_scoped)
		screen_say(screen, "Unit",
			   "With SMT on, read it for a whole core, not for one thread.");
	if (*node->threshold_text)
		screen_say(screen, "Threshold", "%s", node->threshold_text);
	if (node->contention)
		screen_say(
			screen, "Threshold",
			"As a contention node it is flagged above %g%% whatever its parents show.",
			node->threshold);
}

/* Defines each named term of @formula, and those that they use in turn, once. */
static void say_terms(struct screen *screen, const struct model *model, const char *formula,
		      struct notes *said)
{
	char *copy = xstrdup(formula);
	char *rest = copy;

	for (const char *name; (name = strsep(&rest, MODEL_FORMULA_MARKS));) {
		const char *text = model_find_term(model, name);

		if (!text || !notes_add(said, "%s", name))
			continue;
		screen_say(screen, "Where", "%s = %s", name, text);
		say_terms(screen, model, text, said);
	}
	free(copy);
}

static void say_event(struct screen *screen, const char *label, const struct model_event *event)
{
	char extra[32] = "";

	if (event->config1)
		snprintf(extra, sizeof(extra), ",\a%#" PRIx64, event->config1);
	screen_say(screen, label, "%s (%#" PRIx64 "%s%s)", event->name, event->config, extra,
		   event->index == MODEL_NONE && event->precise ? ",\aprecise" : "");
}

static void say_method(struct screen *screen, const struct model *model,
		       const struct model_node *node)
{
	struct notes said = { 0 };

	screen_say(screen, "Formula", "%s", node->formula_text);
	say_terms(screen, model, node->formula_text, &said);
	notes_free(&said);
	for (int i = 0; i < node->events.nr; i++)
		say_event(screen, "Events", &model->events[node->events.at[i]]);
	for (int i = 0; i < node->nr_locate; i++)
		say_event(screen, "Sample", &node->locate[i]);
}

static void say_model(struct screen *screen, const struct model *model)
{
	screen_say(screen, "Model", "%s (%s), SMT %s; formulas from %s", model->title, model->name,
		   model->smt ? "on" : "off", model->credit);
	for (int i = 0; i < model->nr_notes; i++)
		screen_say(screen, "Model", "%s", model->notes[i]);
}

void render_node_entry(struct screen *screen, const struct model *model,
		       const struct model_node *node)
{
	if (node->level)
		screen_line(screen, RANK_ALWAYS, INK_STRONG, "%s: %s, level %d", node->name,
			    node->title, node->level);
	else
		screen_line(screen, RANK_ALWAYS, INK_STRONG, "%s: %s", node->name, node->title);
	screen_blank(screen, RANK_ALWAYS);
	screen_say(screen, "Meaning", "%s", node->description);
	if (*node->advice)
		screen_say(screen, "Try", "%s",
			   node->in_bottlenecks ? node->full_advice : node->advice);
	screen_blank(screen, RANK_ALWAYS);
	say_place(screen, model, node);
	say_scale(screen, node);
	screen_blank(screen, RANK_ALWAYS);
	say_method(screen, model, node);
	say_model(screen, model);
}

static void list_node(struct screen *screen, const struct model_node *node)
{
	int indent = 2 * (node->level - 1);
	char threshold[16] = "";

	if (!isnan(node->threshold))
		snprintf(threshold, sizeof(threshold), "%g%%", node->threshold);
	screen_line(screen, RANK_ALWAYS, node->level == 1 ? INK_STRONG : INK_PLAIN,
		    "%*s%-*s%-25s%4s %s", indent, "", 34 - indent, node->name, node->title,
		    threshold, model_unit_name(node->unit));
}

void render_node_list(struct screen *screen, const struct model *model)
{
	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%-34s%-25s%4s %s", "Node", "Title", "Over",
		    "Unit");
	for (int i = 0; i < model->nr_nodes; i++)
		list_node(screen, &model->nodes[i]);
	screen_blank(screen, RANK_ALWAYS);
	for (int i = model->nr_nodes; i < model->first_bottleneck; i++)
		screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%-34s%s", model->nodes[i].name,
			    model->nodes[i].title);
	screen_blank(screen, RANK_ALWAYS);
	say_model(screen, model);
	screen_say(screen, "Next",
		   "'tmactl explain NODE' says what a node means, and what to try.");
}

void render_bottleneck_list(struct screen *screen, const struct model *model)
{
	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%-44s%-25s%4s", "Bottleneck", "Title", "Over");
	for (int i = model->first_bottleneck; i < model->nr_values; i++)
		screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%-44s%-25s%3g%%", model->nodes[i].name,
			    model->nodes[i].title, model->nodes[i].threshold);
	screen_blank(screen, RANK_ALWAYS);
	say_model(screen, model);
	screen_say(screen, "Next", "'tmactl explain NAME' says what one means, and what to try.");
}
