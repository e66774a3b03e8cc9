// SPDX-License-Identifier: GPL-2.0
/* The sentences of the text report: its heading, its verdict and its next step. */
#include <string.h>

#include "render/text/sections.h"
#include "topdown/model/printed.h"

static struct cell origin(const struct counts *counts)
{
	struct cell model = cell_format("%s%s (%s)", counts->model_guessed ? "Read as " : "",
					counts->model->title, counts->model->name);

	if (!counts->printed_by)
		return model;
	if (!model_is_printed(counts->model))
		return cell_format("%s, as %s printed it", model.text, counts->printed_by);
	if (!strcmp(counts->model->pmu, "cpu"))
		return cell_format("As %s printed it", counts->printed_by);
	return cell_format("%s, as %s printed it", counts->model->pmu, counts->printed_by);
}

void section_heading(struct screen *screen, const struct breakdown *breakdown)
{
	static const char *const modes[] = { "", ", user mode only", ", kernel mode only" };
	const struct counts *counts = breakdown->counts;
	int nr = cpuset_count(&breakdown->whole->cpus);
	char busy[64] = "";

	if (nr)
		snprintf(busy, sizeof(busy), ", %d of %d CPU%s busy",
			 cpuset_count(&breakdown->whole->busy), nr, plural(nr));
	screen_text(screen, RANK_ALWAYS, INK_FAINT, NULL, "%s%s%s%s%s", origin(counts).text,
		    counts->seconds > 0 ? ", " : "",
		    counts->seconds > 0 ? cell_duration(counts->seconds).text : "", busy,
		    modes[counts->privilege]);
}

/* "CPUs 0-3 are", to go before a node's phrase. */
static struct cell subject(const struct breakdown *breakdown)
{
	if (breakdown->subject)
		return cell_format("%s is", cell_phrase(breakdown->subject, SCREEN_WIDTH - 4).text);
	if (cpuset_count(&breakdown->carriers.cpus))
		return cell_subject(breakdown, &breakdown->carriers.cpus, "");
	return cell_format("%s CPUs are",
			   cpuset_count(&breakdown->whole->cpus) ? "Taken together, the" : "The");
}

static const char *unit_noun(enum model_unit unit)
{
	switch (unit) {
	case MODEL_UNIT_SLOTS:
	case MODEL_UNIT_SLOTS_ESTIMATE:
		return "pipeline slots";
	case MODEL_UNIT_CORE_CYCLES:
		return "core cycles";
	case MODEL_UNIT_UOPS:
		return "micro-operations";
	default:
		return "cycles";
	}
}

static const char *caveat(const struct value *value)
{
	if (value->clamped)
		return " (clamped)";
	return value->simplified ? " (by a simplified formula)" : "";
}

/* The figure is that of the CPUs that are named, which others may dilute in the tree. */
static void say_bottleneck(struct screen *screen, const struct breakdown *breakdown)
{
	const struct model_node *node = &breakdown->model->nodes[breakdown->verdict.bottleneck];
	int carriers = cpuset_count(&breakdown->carriers.cpus);
	bool some = carriers && carriers < cpuset_count(&breakdown->whole->busy);
	double value =
		some ? breakdown->carriers.value : breakdown->whole->values[node->index].value;

	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
		    "%s %s: the bottleneck is %s%s, at %s%.0f%%\aof %s%s%s.",
		    subject(breakdown).text, node->phrase,
		    breakdown->verdict.tentative ? "probably " : "", node->name,
		    model_unit_is_estimate(node->unit) ? "an estimated " : "", value,
		    unit_noun(node->unit), some ? " there" : "",
		    caveat(&breakdown->whole->values[node->index]));
	if (!node->contention && node->traits & TRAIT_SYMPTOM &&
	    verdict_contention_is_real(breakdown->model, breakdown->whole))
		screen_text(
			screen, RANK_ALWAYS, INK_STRONG, NULL,
			"Contention for cache lines is behind it, and costs about %.0f%% of the time.",
			verdict_contention_cost(breakdown->model, breakdown->whole)->value);
}

static void say_idle(struct screen *screen, const struct breakdown *breakdown)
{
	int nr = cpuset_count(&breakdown->whole->cpus);

	if (breakdown->whole->no_data)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No verdict: there is no data, as no counters were held.");
	else if (!nr && breakdown->counts->whole_cpus && breakdown->whole->cycles != 0)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No verdict: the CPUs were idle, running for under %.0f%% of the time.",
			    100 * TREE_IDLE_SHARE);
	else if (!nr)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No verdict: not one cycle was counted.");
	else
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No verdict: %s idle, running for under %.0f%% of the time.",
			    cpuset_count(&breakdown->no_data) ? "every CPU that has data was" :
			    nr == 1			      ? "the CPU was" :
								"every CPU was",
			    100 * TREE_IDLE_SHARE);
}

static void say_leaders(struct screen *screen, const struct breakdown *breakdown)
{
	STRBUF(buf);

	leaders_say(&buf, breakdown->model, &breakdown->leaders, breakdown->verdict.bottleneck);
	if (buf.length)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", buf.text);
}

void section_verdict(struct screen *screen, const struct breakdown *breakdown)
{
	const struct verdict *verdict = &breakdown->verdict;
	char flaw[REASON_SIZE];

	if (verdict->kind == VERDICT_IMPLAUSIBLE)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No verdict, as the %s are implausible: %s.",
			    breakdown->counts->printed_by ? "values" : "counts",
			    flaw_text(breakdown->model, &breakdown->whole->flaw, flaw));
	else if (verdict->kind == VERDICT_BOTTLENECK)
		say_bottleneck(screen, breakdown);
	else if (breakdown->whole->idle)
		say_idle(screen, breakdown);
	else if (verdict->kind == VERDICT_NO_MODEL)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No verdict: without a model of this CPU, only its cycles and "
			    "instructions can be counted.");
	else if (verdict->kind == VERDICT_BALANCED)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "No bottleneck: no node of level 1 is over its threshold.");
	else
		screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
			    "Too little data for a verdict: %s has no value.",
			    breakdown->model->nodes[verdict->unseen].name);
	say_leaders(screen, breakdown);
}

#define say_next(screen, ...) screen_say(screen, "Next", __VA_ARGS__)

static void next_without_level_1(struct screen *screen, const struct breakdown *breakdown)
{
	enum value_state state = breakdown->whole->values[breakdown->verdict.unseen].state;

	if (breakdown->counts->remedy)
		say_next(screen, "%s", breakdown->counts->remedy);
	else if (state == VALUE_NO_TURN)
		say_next(screen, "Measure for a few seconds longer.");
	else if (state == VALUE_UNDEFINED)
		say_next(screen, "The CPUs ran, but counted no slots. Report again under load.");
	else
		say_next(screen,
			 "Count the events of level 1 too: --all names those that it lacks.");
}

/* Returns false if there is nothing to be gained from counting on. */
static bool next_to_see_more(struct screen *screen, const struct breakdown *breakdown,
			     bool standing)
{
	const struct model_node *unseen, *parent;

	if (breakdown->verdict.unseen == MODEL_NONE)
		return false;
	unseen = &breakdown->model->nodes[breakdown->verdict.unseen];
	parent = &breakdown->model->nodes[unseen->parent];
	/* Contention is an answer in itself, whatever its siblings would add. */
	if (parent->index != breakdown->verdict.bottleneck &&
	    breakdown->model->nodes[breakdown->verdict.bottleneck].contention)
		return false;
	switch (breakdown->whole->values[unseen->index].state) {
	case VALUE_UNPLANNED:
		say_next(screen, "To go deeper: %s\a--focus\a%s",
			 standing ? "tmactl\astart\a--replace" : "measure again with",
			 parent->name);
		return true;
	case VALUE_NO_TURN:
		say_next(screen, "Measure for longer: %s has had no turn yet.", unseen->name);
		return true;
	case VALUE_UNCOUNTED:
		say_next(screen, "To go deeper, count the events that --all names below %s.",
			 parent->name);
		return true;
	case VALUE_UNPRINTED:
		say_next(screen, "To go deeper, on that host: tmactl\aexplain\a--perf-command\a%s",
			 parent->name);
		return true;
	default:
		return false;
	}
}

void section_next(struct screen *screen, const struct breakdown *breakdown, bool standing)
{
	const struct verdict *verdict = &breakdown->verdict;
	bool names_model = breakdown->counts->imported && !model_is_printed(breakdown->model);
	int node = verdict->bottleneck;

	if (verdict->kind == VERDICT_IDLE && standing)
		say_next(screen, "Report under load. 'tmactl\areport\a--last\a10s' leaves out the "
				 "quiet time before it.");
	if (verdict->kind == VERDICT_IMPLAUSIBLE)
		say_next(screen, "%s", flaw_advice(breakdown->counts, &breakdown->whole->flaw));
	if (verdict->kind == VERDICT_TOO_LITTLE)
		next_without_level_1(screen, breakdown);
	if (verdict->kind == VERDICT_BALANCED && breakdown->contended.nr)
		node = breakdown->contended.at->node;
	if (!breakdown->counts->imported &&
	    verdict_contention_is_real(breakdown->model, breakdown->whole))
		say_next(screen, "To find the contended lines and their writers: tmactl\awhy");

	if (node == MODEL_NONE)
		return;
	say_next(screen, "What to try: tmactl\aexplain\a%s%s%s", breakdown->model->nodes[node].name,
		 names_model ? " --model\a" : "", names_model ? breakdown->model->name : "");
	if (!next_to_see_more(screen, breakdown, standing) && verdict->tentative)
		say_next(screen, "To be sure of it, measure for longer.");
}
