// SPDX-License-Identifier: GPL-2.0
/* A profile as text: functions, source lines, branches, instructions. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "render/profile.h"
#include "render/sampled.h"
#include "render/words.h"

#define FEW_SAMPLES 100
#define MIN_SAMPLES 10 /* of a function that is named as the cause */
#define HOT_IN_FUNCTION 0.03
#define ROWS_BEFORE 2 /* where the cause is, if the event is not precise */
#define ROWS_AFTER 1
#define WORTH_NAMING 0.1

const char *profile_subject(const struct profile *profile)
{
	return profile->summary.basis == BASIS_NODE   ? profile->node :
	       profile->summary.basis == BASIS_CYCLES ? "cycles" :
							"CPU clock";
}

static bool stands_out(const struct hot_code *function)
{
	return function->samples >= MIN_SAMPLES && function->share >= WORTH_NAMING;
}

const struct hot_code *profile_leader(const struct profile *profile)
{
	return profile->nr_functions && stands_out(profile->functions) ? profile->functions : NULL;
}

const struct source_line *profile_hottest_line(const struct profile *profile,
					       const struct hot_code *function)
{
	for (size_t i = 0; i < profile->nr_lines; i++)
		if (profile->lines[i].label == function->label &&
		    profile->lines[i].code.object == function->code.object)
			return &profile->lines[i].code.source;
	return &function->code.source;
}

static void heading(struct screen *screen, const char *first, const char *second)
{
	screen_line(screen, RANK_SPACING, INK_PLAIN, "%s", "");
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
	if (!profile->nr_lines) {
		screen_line(screen, RANK_SPACING, INK_PLAIN, "%s", "");
		screen_text(
			screen, RANK_ALWAYS, INK_PLAIN, NULL,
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
	struct cell source = cell_source(&code->source, 14), cell;
	char tail[24] = "";

	if (source.text[0])
		snprintf(tail, sizeof(tail), " %.14s", source.text);
	else if (code->function)
		snprintf(tail, sizeof(tail), "+0x%" PRIx64, code->address - code->start);
	cell = cell_function(code, 31 - (int)strlen(tail));
	snprintf(cell.text + strlen(cell.text), sizeof(tail), "%s", tail);
	return cell;
}

static void branches(struct screen *screen, const struct profile *profile)
{
	if (!profile->nr_branches)
		return;
	screen_line(screen, RANK_SPACING, INK_PLAIN, "%s", "");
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
			screen_line(screen, RANK_SPACING, INK_PLAIN, "%s", "");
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
	char *duration = words_duration(summary->seconds);

	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL,
		    "Profile of %s%s: %" PRIu64 "\asample%s in %s", profile_subject(profile),
		    profile->is_bottleneck && profile->summary.basis == BASIS_NODE ?
			    ", the bottleneck" :
			    "",
		    profile->samples, profile->samples == 1 ? "" : "s", duration);
	free(duration);
	if (!profile->samples)
		screen_text(screen, RANK_ALWAYS, INK_PLAIN, NULL,
			    "Nothing ran, or it caused too few of these events.");
	else if (profile->samples < FEW_SAMPLES)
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
		if (all || !i || profile->functions[i].share >= 2 * WORTH_NAMING)
			instructions(&screen, &profile->functions[i], all);
	sampled_footer(&screen, &profile->summary);
	screen_flush(&screen, out, colour);
}

void render_profile_brief(struct screen *screen, const struct profile *profile, size_t top,
			  const char *label)
{
	const char *what = profile->summary.basis == BASIS_NODE	  ? "its events" :
			   profile->summary.basis == BASIS_CYCLES ? "cycles" :
								    "the time";

	if (!profile_leader(profile))
		screen_text(screen, RANK_FIRST_NOTE, INK_PLAIN, label, "%s",
			    profile->samples < FEW_SAMPLES ?
				    "There were too few samples to name a function." :
				    "No function has even a tenth of it.");
	for (size_t i = 0; i < profile->nr_functions && i < top; i++) {
		const struct hot_code *hot = &profile->functions[i];
		struct cell source = cell_source(profile_hottest_line(profile, hot), 24);

		if (!stands_out(hot))
			break;
		screen_text(screen, i ? RANK_FINDING : RANK_FIRST_FINDING, INK_PLAIN, label,
			    "%.0f%% of %s in %s%s%s", 100 * hot->share, what,
			    cell_name(hot->label, 34).text, source.text[0] ? ", " : "",
			    source.text);
	}
}
