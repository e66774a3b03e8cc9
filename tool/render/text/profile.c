// SPDX-License-Identifier: GPL-2.0
/* A profile as text: functions, source lines, branches, instructions. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/profile/profile.h"
#include "render/text/sections.h"

#define HOT_IN_FUNCTION 0.03
#define ROWS_BEFORE 2 /* where the cause is, if the event is not precise */
#define ROWS_AFTER 1

static void heading(struct screen *screen, const char *first, const char *second)
{
	screen_blank(screen, RANK_SPACING);
	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%6s %8s  %-40s %s", "Share", "Samples", first,
		    second);
}

static void functions(struct screen *screen, const struct profile *profile)
{
	heading(screen, "Function", "Object");
	for (size_t i = 0; i < profile->nr_functions; i++) {
		const struct hot_code *hot = &profile->functions[i];

		screen_line(screen, RANK_ALWAYS, i ? INK_PLAIN : INK_STRONG,
			    "%5.1f%% %8" PRIu64 "  %-40s %s", 100 * hot->share, hot->samples,
			    cell_name(hot->code.function ?: "(unresolved)", 40).text,
			    cell_name(names_base(hot->code.object), 22).text);
	}
}

static void lines(struct screen *screen, const struct profile *profile)
{
	if (!profile->nr_lines && profile->summary.recorded && !profile->functions->code.function)
		return;
	if (!profile->nr_lines) {
		screen_blank(screen, RANK_SPACING);
		screen_say(
			screen, NULL,
			"Source lines take debug information: build with -g, or install the debug package.");
		return;
	}
	heading(screen, "Source line", "");
	for (size_t i = 0; i < profile->nr_lines; i++) {
		const struct hot_code *hot = &profile->lines[i];
		const char *inner = hot->code.source.function;
		bool inlined = inner && inner != hot->code.function;
		struct cell outer = cell_name(hot->label, inlined ? 16 : 38);

		screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%5.1f%% %8" PRIu64 "  %-24s %s%s%s",
			    100 * hot->share, hot->samples, cell_source(&hot->code.source, 24).text,
			    inlined ? cell_name(inner, 33 - (int)strlen(outer.text)).text : "",
			    inlined ? ", in " : "", outer.text);
	}
}

/* "sort+0x1c sort.c:40" */
static struct cell branch_end(const struct code *code)
{
	struct cell tail = { "" };

	if (code->source.file)
		tail = cell_format(" %.14s", cell_source(&code->source, 14).text);
	else if (code->function)
		tail = cell_format("+0x%" PRIx64, code->address - code->start);
	return cell_format("%s%s", cell_function(code, 31 - (int)strlen(tail.text)).text,
			   tail.text);
}

static void branches(struct screen *screen, const struct profile *profile)
{
	if (!profile->nr_branches)
		return;
	screen_blank(screen, RANK_SPACING);
	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%6s %8s  %-31s %s", "Share", "Missed",
		    "Mispredicted branch, from", "To");
	for (size_t i = 0; i < profile->nr_branches; i++) {
		const struct hot_branch *branch = &profile->branches[i];

		screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%5.1f%% %7.0f%%  %-31s %s",
			    100 * branch->share, 100.0 * branch->mispredicted / branch->taken,
			    branch_end(&branch->from).text, branch_end(&branch->to).text);
	}
}

static bool is_hot(const struct hot_code *function, size_t index)
{
	return index < function->nr_instructions &&
	       function->instructions[index].share >= HOT_IN_FUNCTION * function->share;
}

static bool is_near_hot(const struct hot_code *function, size_t index)
{
	bool near = false;

	for (size_t i = 0; i <= ROWS_BEFORE + ROWS_AFTER; i++)
		near |= is_hot(function, index + ROWS_BEFORE - i);
	return near;
}

static void instruction_row(struct screen *screen, const struct hot_code *function, size_t index,
			    bool with_source)
{
	const struct hot_instruction *row = &function->instructions[index];
	char share[16] = "";

	if (row->samples)
		snprintf(share, sizeof(share), "%.1f%%", 100 * row->share);
	screen_line(screen, RANK_ALWAYS, is_hot(function, index) ? INK_WARNING : INK_PLAIN,
		    "%6s %8" PRIx64 "  %-40s %s", share, row->address & UINT32_MAX,
		    cell_name(row->text ?: "(not decoded)", 40).text,
		    with_source ? cell_source(&row->source, 22).text : "");
}

static void instructions(struct screen *screen, const struct hot_code *function, bool all)
{
	const struct source_line *above = NULL;
	bool skipped = false;

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct source_line *source = &function->instructions[i].source;

		if (!all && !is_near_hot(function, i)) {
			skipped = true;
			continue;
		}
		if (!above) {
			screen_blank(screen, RANK_SPACING);
			screen_line(screen, RANK_ALWAYS, INK_FAINT, "%6s %8s  Instructions of %s",
				    "Share", "Address", cell_name(function->label, 47).text);
		} else if (skipped) {
			screen_line(screen, RANK_ALWAYS, INK_FAINT, "%15s", "...");
		}
		instruction_row(screen, function, i,
				!above || above->file != source->file ||
					above->line != source->line);
		above = source;
		skipped = false;
	}
}

static void title(struct screen *screen, const struct profile *profile)
{
	const struct sample_summary *summary = &profile->summary;

	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
		    "Profile of %s%s: %" PRIu64 "\asample%s%s",
		    cell_name(profile_subject(profile), SCREEN_WIDTH).text,
		    profile->is_bottleneck && profile->summary.basis == BASIS_NODE ?
			    ", the bottleneck" :
			    "",
		    profile->samples, plural(profile->samples),
		    isnan(summary->seconds) ?
			    "" :
			    cell_format(" in %s", cell_duration(summary->seconds).text).text);
	if (!profile->samples && profile->came_too_late)
		screen_say(screen, NULL, "No time was left for sampling.");
	else if (!profile->samples)
		screen_say(screen, NULL, "%s",
			   summary->recorded ?
				   "None of the file's samples is of that kind." :
				   "Nothing ran, or it caused too few of these events.");
	else if (profile->samples < PROFILE_FEW_SAMPLES)
		screen_text(screen, RANK_ALWAYS, INK_WARNING, NULL,
			    "That is too few for the shares to be trusted.");
}

void render_profile_text(FILE *out, const struct profile *profile, bool all, bool colour)
{
	struct screen screen = { 0 };

	title(&screen, profile);
	if (profile->nr_functions) {
		functions(&screen, profile);
		lines(&screen, profile);
		branches(&screen, profile);
	}
	for (size_t i = 0; i < profile->nr_functions; i++)
		if (all || !i || profile->functions[i].share >= 2 * PROFILE_WORTH_NAMING)
			instructions(&screen, &profile->functions[i], all);
	section_sampling(&screen, &profile->summary);
	screen_flush(&screen, out, colour);
}

void section_profile(struct screen *screen, const struct profile *profile, size_t top)
{
	const char *what = profile->summary.basis == BASIS_NODE	  ? "its events" :
			   profile->summary.basis == BASIS_CYCLES ? "cycles" :
								    "the time";

	if (!profile_leader(profile))
		screen_text(screen, RANK_FIRST_NOTE, INK_PLAIN, "Code", "%s",
			    profile->samples < PROFILE_FEW_SAMPLES ?
				    "There were too few samples to name a function." :
				    "No function has even a tenth of it.");
	for (size_t i = 0; i < profile->nr_functions && i < top; i++) {
		const struct hot_code *hot = &profile->functions[i];
		struct cell source = cell_source(profile_hottest_line(profile, hot), 24);

		if (!profile_stands_out(hot))
			break;
		screen_text(screen, i ? RANK_FINDING : RANK_FIRST_FINDING, INK_PLAIN, "Code",
			    "%.0f%% of %s in %s%s%s", 100 * hot->share, what,
			    cell_name(hot->label, 34).text, source.text[0] ? ", " : "",
			    source.text);
	}
}

void render_changes_text(FILE *out, const struct profile_changes *changes)
{
	const double *totals = changes->totals;

	fprintf(out, "Total: %s before, %s after (%+.1f%%). Shares are of each run's own.\n\n",
		cell_count(totals[RUN_BEFORE], false).text,
		cell_count(totals[RUN_AFTER], false).text,
		100 * (totals[RUN_AFTER] / totals[RUN_BEFORE] - 1));
	fprintf(out, "%7s %7s %7s  %s\n", "Before", "After", "Change", "Function");
	for (const struct share_change *at = changes->at; at < changes->at + changes->nr; at++)
		fprintf(out, "%6.1f%% %6.1f%% %+7.1f  %s\n", 100 * at->share[RUN_BEFORE],
			100 * at->share[RUN_AFTER],
			100 * (at->share[RUN_AFTER] - at->share[RUN_BEFORE]),
			cell_name(at->name, 55).text);
}
