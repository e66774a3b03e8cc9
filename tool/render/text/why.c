// SPDX-License-Identifier: GPL-2.0
/* Lays an investigation out on one screen: the answer, then the evidence step by step. */
#include <math.h>
#include <string.h>

#include "analysis/lines/lines.h"
#include "analysis/profile/profile.h"
#include "analysis/why/why.h"
#include "render/text/traffic.h"
#include "util/alloc.h"
#include "util/escape.h"

#define BRIEF_LINES 3
#define MINOR_LINE 0.15 /* of the time lost to all */
#define BRIEF_FUNCTIONS 3
#define BRIEF_WAITS 2
#define NOTABLE_WAIT 0.05 /* of the time */
#define RANK_GAP (RANK_FINDING - 1)

typedef void paragraph(struct strbuf *buf, const struct why *why);

static void put(struct screen *screen, enum ink ink, const char *label, paragraph *say,
		const struct why *why)
{
	STRBUF(buf);

	say(&buf, why);
	if (buf.text[0])
		screen_text(screen, RANK_ALWAYS, ink, label, "%s", buf.text);
}

static void heading(struct strbuf *buf, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	strbuf_add(buf, "%s", cell_target(&why->target, why->process).text);
	strbuf_add(buf, ", %s",
		   cell_duration(why->seconds + (why->ended_by == WAKE_ENDED ? 0 : why->overhead))
			   .text);
	if (why->ended_by != WAKE_TIME)
		strbuf_add(buf, why->ended_by == WAKE_ENDED ? " to its end" : " until interrupted");
	if (breakdown)
		strbuf_add(buf, ", %s (%s)%s", breakdown->model->title, breakdown->model->name,
			   breakdown->counts->privilege == PRIVILEGE_USER ? ", user mode only" :
									    "");
}

static void load(struct strbuf *buf, const struct why *why)
{
	usage_summary(buf, &why->usage, &why->troubles);
}

static void put_other_troubles(struct screen *screen, const struct why *why)
{
	for (enum trouble trouble = 0; trouble < NR_TROUBLES; trouble++) {
		STRBUF(buf);

		if (!why->troubles.gravity[trouble] || trouble == why->answer.trouble ||
		    (why->answer.kind == ANSWER_WAIT &&
		     (trouble == TROUBLE_IDLE || trouble == TROUBLE_BLOCKED)))
			continue;
		usage_trouble(&buf, &why->usage, trouble);
		/* The line above has the length of the queue. */
		screen_text(screen, trouble == TROUBLE_RUN_QUEUE ? RANK_NOTE : RANK_FIRST_NOTE,
			    INK_WARNING, "Load", "%s", buf.text);
	}
	if (why->usage.throttling.partial)
		screen_text(
			screen, RANK_NOTE, INK_PLAIN, "Load",
			"There was no time to check every cgroup's quota; -p checks a process's.");
}

static void say_value(struct strbuf *buf, const char *between, const struct breakdown *breakdown,
		      int index)
{
	const struct model_node *node = &breakdown->model->nodes[index];
	const struct value *value = &breakdown->whole->values[index];

	strbuf_join(buf, between, "%s\a", node->name + strlen("tma_"));
	if (value->state == VALUE_OK)
		strbuf_add(buf, "%s%.0f%%", model_unit_is_estimate(node->unit) ? "~" : "",
			   fmax(value->value, 0));
	else
		strbuf_add(buf, "unknown");
}

/* When the lines need the room: the way down to the bottleneck, then the rest of level 1. */
static void put_path(struct screen *screen, const struct breakdown *breakdown)
{
	const struct model *model = breakdown->model;
	int bottleneck = breakdown->verdict.bottleneck;
	STRBUF(path);
	STRBUF(rest);

	for (int i = 0; i < model->nr_nodes; i++) {
		bool on_path = node_is_within(model, bottleneck, i);

		if (on_path || model->nodes[i].level == 1)
			say_value(on_path ? &path : &rest, on_path ? " >\a" : ", ", breakdown, i);
	}
	if (path.text[0])
		screen_say(screen, "Top-down", "%s", path.text);
	screen_text(screen, path.text[0] ? RANK_FIRST_NOTE : RANK_ALWAYS, INK_PLAIN, "Top-down",
		    "%s", rest.text);
}

/* Likewise: the contention nodes of all CPUs together, the verdict having said which. */
static void put_flagged(struct screen *screen, const struct breakdown *breakdown)
{
	STRBUF(flagged);

	for (int i = 0; i < breakdown->model->nr_nodes; i++)
		if (verdict_contended(breakdown->model, breakdown->whole, i))
			say_value(&flagged, ", ", breakdown, i);
	if (flagged.text[0])
		screen_text(screen, RANK_ALWAYS, INK_WARNING, "Contention", "%s", flagged.text);
}

static void put_failure(struct screen *screen, const char *label, const struct error *err)
{
	AUTO_FREE char *message = escape_ascii(err->message);

	screen_say(screen, label, "Not available: %s.", message);
}

static bool shows_lines(const struct why *why)
{
	return why->lines.nr && why->answer.kind == ANSWER_CONTENTION;
}

static void put_topdown(struct screen *screen, const struct why *why, bool all)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	if (why->steps[STEP_TOP_DOWN].state == STEP_FAILED) {
		put_failure(screen, "Top-down", &why->steps[STEP_TOP_DOWN].error);
		return;
	}
	if (!breakdown) {
		screen_text(screen, RANK_ALWAYS, INK_FAINT, "Top-down",
			    "Skipped: the time is not lost in the CPUs' pipelines.");
		return;
	}
	if ((why->answer.kind == ANSWER_TOO_LITTLE || why->answer.kind == ANSWER_IMPLAUSIBLE) &&
	    !all)
		return;
	if ((shows_lines(why) || (why->answer.kind == ANSWER_WAIT && breakdown->model->nr_nodes)) &&
	    !all) {
		put_path(screen, breakdown);
		put_flagged(screen, breakdown);
		return;
	}
	screen_blank(screen, RANK_GAP);
	section_tree(screen, breakdown, breakdown->whole, all ? DETAIL_MEASURED : DETAIL_OPENED);
	screen_blank(screen, RANK_GAP);
	/* Samples outrank what the counts say of it. */
	if (all || why->answer.contention.basis != CONTENTION_SAMPLED)
		section_contention(screen, breakdown);
	section_outliers(screen, breakdown);
	if (all || !breakdown->model->nr_nodes)
		section_vitals(screen, breakdown, breakdown->whole, false);
}

static size_t lines_worth_room(const struct lines *lines)
{
	size_t nr = 1;

	while (nr < lines->nr && nr < BRIEF_LINES &&
	       lines->at[nr].lost.share >= MINOR_LINE * lines->lost.share)
		nr++;
	return nr;
}

static void put_lines(struct screen *screen, const struct why *why, bool all)
{
	enum step_state state = why->steps[STEP_LINES].state;

	if (state == STEP_FAILED)
		put_failure(screen, "Lines", &why->steps[STEP_LINES].error);
	else if (state == STEP_DONE && why->lines.blind)
		screen_say(screen, "Lines", "No load or store was sampled.");
	else if (state == STEP_SKIPPED && why->answer.contention.unsampled &&
		 why->answer.kind != ANSWER_WAIT)
		screen_say(screen, "Lines", "Not sampled: the run ended first.");
	put(screen, INK_PLAIN, "Lines", why_aside, why);
	if (all || shows_lines(why))
		section_lines(screen, &why->lines,
			      all ? why->lines.nr : lines_worth_room(&why->lines),
			      why->answer.contention.percent);
}

static bool is_told(const struct wait *wait, const struct wait *answer)
{
	for (int i = 0; answer && i < answer->nr_links; i++)
		if (answer->chain[i].kind == wait->kind &&
		    answer->chain[i].holder.process == wait->waiters->process &&
		    (answer->chain[i].name == wait->name || wait->for_signal))
			return true;
	return wait == answer;
}

/* Those that the verdict has not told of. */
static void put_waits(struct screen *screen, const struct why *why, bool all)
{
	const struct waits *waits = &why->waits;
	int shown = 0;

	if (why->steps[STEP_WAITS].state == STEP_FAILED)
		screen_text(screen,
			    why->answer.kind == ANSWER_TROUBLE ? RANK_ALWAYS : RANK_FIRST_NOTE,
			    INK_PLAIN, "Waits", "Not looked at: %s.",
			    cell_phrase(why->steps[STEP_WAITS].error.message, CELL_WIDTH).text);
	for (const struct wait *wait = waits->at; wait < waits->at + waits->nr; wait++) {
		bool fatal = wait->end == CHAIN_DEADLOCK || wait->end == CHAIN_EXITED;
		STRBUF(buf);

		if (is_told(wait, why->answer.wait) ||
		    (!all && wait->kind == WAIT_RUN_QUEUE &&
		     why->answer.trouble == TROUBLE_THROTTLED) ||
		    !(all || (shown < BRIEF_WAITS && (fatal || wait->share >= NOTABLE_WAIT))))
			continue;
		wait_say_waiters(&buf, wait);
		if (all || fatal)
			wait_say_chain(&buf, wait, NULL);
		screen_text(screen, fatal && !shown ? RANK_FIRST_FINDING : RANK_FINDING,
			    fatal ? INK_WARNING : INK_PLAIN, "Waits", "%s", buf.text);
		shown++;
	}
	if (why->steps[STEP_HOLDER].state == STEP_FAILED)
		put_failure(screen, "Holder", &why->steps[STEP_HOLDER].error);
}

static void put_delay(struct screen *screen, const struct why *why)
{
	STRBUF(buf);

	if (!why_worst_delay(why) || why_tells_of_delay(why))
		return;
	wait_say_delay(&buf, why_worst_delay(why));
	screen_text(screen, RANK_FINDING, INK_PLAIN, "Waits", "%s", buf.text);
}

static void put_code(struct screen *screen, const struct why *why)
{
	if (why->steps[STEP_PROFILE].state == STEP_FAILED)
		put_failure(screen, "Code", &why->steps[STEP_PROFILE].error);
	else if (why->steps[STEP_PROFILE].state == STEP_DONE)
		section_profile(screen, &why->profile, BRIEF_FUNCTIONS);
}

static void put_notes(struct screen *screen, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	if (why->answer.wait || why->waits.summary.lost_ns)
		section_wait_notes(screen, &why->waits);
	for (size_t i = 0; i < why->profile.summary.notes.nr; i++)
		screen_note(screen, breakdown ? RANK_DETAIL : RANK_FIRST_NOTE,
			    why->profile.summary.notes.at[i]);
	if (!breakdown)
		return;
	if (why->topdown.nr_parts > 1)
		screen_text(screen, RANK_FIRST_NOTE, INK_PLAIN, "Note",
			    "This is of the %s cores, which did most of the work.",
			    breakdown->model->pmu);
	if (cpuset_count(&why->polled))
		screen_text(
			screen, RANK_FIRST_NOTE, INK_PLAIN, "Note",
			"The idle loop polls on %s, and counts as work there. -p leaves it out.",
			cell_cpus(&why->polled).text);
	section_watching(screen, RANK_DETAIL, "Note", &why->lines.summary);
	for (size_t i = 0; i < why->lines.summary.notes.nr; i++)
		screen_note(screen, RANK_NOTE, why->lines.summary.notes.at[i]);
	section_notes(screen, breakdown);
}

void section_why_summary(struct screen *screen, const struct why *why)
{
	const struct breakdown *breakdown = topdown_main(&why->topdown);

	put(screen, INK_FAINT, NULL, heading, why);
	put(screen, INK_STRONG, NULL, why_verdict, why);
	put(screen, INK_PLAIN, "Load", load, why);
	put_other_troubles(screen, why);
	if (breakdown && why->steps[STEP_TOP_DOWN].state != STEP_FAILED) {
		section_contention(screen, breakdown);
		section_outliers(screen, breakdown);
		section_vitals(screen, breakdown, breakdown->whole, false);
	} else {
		put_topdown(screen, why, false);
	}
	section_bus(screen, why, false);
	if (!shows_lines(why))
		put_lines(screen, why, false);
	put_code(screen, why);
	put_waits(screen, why, false);
	put_delay(screen, why);
	put_notes(screen, why);
	put(screen, INK_PLAIN, "Try", why_advice, why);
	put(screen, INK_PLAIN, "Next", why_next, why);
}

void render_why_text(FILE *out, const struct why *why, bool all, bool colour)
{
	struct screen screen = { 0 };

	put(&screen, INK_FAINT, NULL, heading, why);
	put(&screen, INK_STRONG, NULL, why_verdict, why);
	screen_blank(&screen, RANK_GAP);
	put(&screen, INK_PLAIN, "Load", load, why);
	put_other_troubles(&screen, why);
	put_topdown(&screen, why, all);
	section_bus(&screen, why, all);
	put_lines(&screen, why, all);
	put_code(&screen, why);
	put_waits(&screen, why, all);
	put_delay(&screen, why);
	put_notes(&screen, why);
	screen_blank(&screen, RANK_GAP);
	put(&screen, INK_STRONG, "Try", why_advice, why);
	put(&screen, INK_PLAIN, "Next", why_next, why);
	if (!all)
		screen_fit(&screen, SCREEN_HEIGHT - 1);
	screen_flush(&screen, out, colour);
}
