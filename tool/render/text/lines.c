// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines as text. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/lines/lines.h"
#include "render/text/sections.h"
#include "util/alloc.h"
#include "util/names.h"

#define DETAILED_LINES 3
#define DETAILED_SHARE 0.05
#define SHOWN_ACCESSES 4 /* of loads, and again of stores */
#define BRIEF_WHO 3
#define TEXT_WIDTH (SCREEN_WIDTH - SCREEN_LABEL)
#define PATH_INDENT 13

static const char *verdict_text(const struct line *line)
{
	static const char *const verdicts[] = {
		[SHARING_UNKNOWN] = "unknown",
		[SHARING_TRUE] = "true sharing",
		[SHARING_FALSE] = "false sharing",
		[SHARING_MIXED] = "mixed",
	};

	return line->polled ? "polled" : verdicts[line->sharing];
}

static const char *advice_for(const struct line *line)
{
	static const char *const advice[] = {
		[SHARING_UNKNOWN] =
			"Sample for longer, and include the CPUs and processes that may write it.",
		[SHARING_TRUE] =
			"Padding will not help. Shard the data, touch it less often, or back off.",
		[SHARING_FALSE] = "Give what each thread writes a line of its own: alignas(64).",
		[SHARING_MIXED] =
			"Move the bytes that are not shared to another line, then shard the rest.",
	};

	if (line->polled)
		return "Nothing, unless the polling CPUs are needed: then sleep instead.";
	if (line->paired && line->sharing == SHARING_FALSE)
		return "Give what each thread writes two lines of its own: alignas(128).";
	return advice[line->sharing];
}

static struct cell share_cell(double share, int decimals)
{
	return isnan(share) ? cell_format("-") : cell_format("%.*f%%", decimals, 100 * share);
}

static void overview(struct screen *screen, const struct lines *lines)
{
	int die_width = lines->summary.tells_dies ? (int)strlen(" Other die") : 0;

	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%3s %6s %8s%*s %6s  %-13s  %s", "#", "Lost",
		    "Moves/s", die_width, die_width ? "Other die" : "", "Remote", "Verdict",
		    "Line");
	for (size_t i = 0; i < lines->nr; i++) {
		const struct line *line = &lines->at[i];
		double rate = line->moves / lines->summary.seconds;

		screen_line(screen, RANK_ALWAYS, i ? INK_PLAIN : INK_STRONG,
			    "%3zu %6s %8s%*s %6s  %-13s  %s", i + 1,
			    share_cell(line->lost.share, 1).text,
			    isnan(rate) ? "-" : cell_count(rate, false).text, die_width,
			    die_width ? share_cell(line->die_share, 0).text : "",
			    share_cell(line->remote_share, 0).text, verdict_text(line),
			    cell_name(line->title, 37 - die_width).text);
	}
	if (lines->nr_unlisted)
		screen_line(screen, RANK_ALWAYS, INK_FAINT, "    and %zu more; --top lists them",
			    lines->nr_unlisted);
}

static void whereabouts(struct screen *screen, const struct line *line)
{
	struct cell mapping = cell_path(line->mapping, TEXT_WIDTH);

	if (line->memory == LINE_KERNEL)
		screen_say(screen, "Where", "0x%" PRIx64 " in %s", line->address, mapping.text);
	else if (line->memory == LINE_SHARED)
		screen_say(screen, "Where", "offset 0x%" PRIx64 " of shared %s", line->file_offset,
			   mapping.text);
	else
		screen_say(screen, "Where", "0x%" PRIx64 " of %s/%d, in %s", line->address,
			   cell_name(line->process, TEXT_WIDTH).text, line->pid, mapping.text);
	if (line->nameless)
		screen_say(screen, "Where", "%s", line->nameless);
	if (line->lock)
		screen_say(screen, "Lock", "The kernel waited for the %s at byte %d.", line->lock,
			   line->lock_offset);
}

static void samples(struct screen *screen, const struct line *line,
		    const struct sample_summary *summary)
{
	uint64_t stores = line->store_samples;
	STRBUF(text);

	for (size_t i = 0; i < line->nr_accesses; i++)
		stores += line->accesses[i].watched_samples;
	strbuf_add(&text, "%" PRIu64 " local", line->local_samples - line->die_samples);
	if (summary->tells_dies || line->die_samples)
		strbuf_add(&text, ", %" PRIu64 " other-die", line->die_samples);
	strbuf_add(&text, " and %" PRIu64 " remote loads, %" PRIu64 " store%s",
		   line->remote_samples, stores, plural(stores));
	if (summary->classed)
		strbuf_add(&text, " (%" PRIu64 "\amissed)", line->missed_store_samples);
	screen_say(screen, "Samples", "%s, by %d\athread%s", text.text, line->nr_threads,
		   plural(line->nr_threads));
}

static void cpus(struct screen *screen, const struct line *line)
{
	STRBUF(text);

	for (int writers = 1; writers >= 0; writers--) {
		struct cpuset set = line_actor_cpus(line, writers);
		AUTO_FREE char *list = cpuset_format(&set);

		if (*list)
			strbuf_join(&text, ", ", "%s on %s", writers ? "written" : "read",
				    cell_name(list, TEXT_WIDTH / 2).text);
	}
	if (text.length)
		screen_say(screen, "CPUs", "%s", text.text);
}

static void cost(struct screen *screen, const struct line *line)
{
	STRBUF(text);

	if (!isnan(line->lost.share))
		strbuf_add(&text, "%.1f%%\a+-%.1f of the time", 100 * line->lost.share,
			   100 * line->lost.error);
	if (line->lost.spinning > 0)
		strbuf_add(&text, ", %.0f%% of that spinning",
			   100 * line->lost.spinning / line->lost.share);
	if (!isnan(line->latency))
		strbuf_join(&text, "; ", "a miss waits %.0f\acycles", line->latency);
	if (text.length)
		screen_say(screen, "Lost", "%s", text.text);
}

/* "name/pid", or "name (12)" for that many processes. */
static struct cell who_of(const struct line_access *access, int width)
{
	struct cell suffix = access->nr_processes > 1 ? cell_format(" (%d)", access->nr_processes) :
							cell_format("/%d", access->pid);

	return cell_format("%s%s",
			   cell_name(access->process, width - (int)strlen(suffix.text)).text,
			   suffix.text);
}

static void path_row(struct screen *screen, const struct line_path *path)
{
	char row[SCREEN_WIDTH + 1];
	int length = snprintf(row, sizeof(row), "%*s", PATH_INDENT, "");

	for (int i = 0; i < path->depth; i++) {
		int room = SCREEN_WIDTH - length - (int)strlen(" < ");
		struct cell caller = cell_name(path->callers[i], i ? SCREEN_WIDTH : room);

		if ((int)strlen(caller.text) > room)
			break;
		length += snprintf(row + length, sizeof(row) - length, " < %s", caller.text);
	}
	screen_line(screen, RANK_DETAIL, INK_FAINT, "%s", row);
}

static void access_rows(struct screen *screen, const struct line_access *access, bool all)
{
	struct cell source = cell_source(&access->code.source, 24);
	int width = 45 - (source.text[0] ? (int)strlen(source.text) + 1 : 0);

	screen_line(screen, RANK_ALWAYS, INK_PLAIN, "%6" PRIu64 " %-6s %-*s%s%s %s",
		    access->samples,
		    access->store    ? "write" :
		    access->modifies ? "update" :
		    access->spins    ? "spin" :
				       "read",
		    width, cell_function(&access->code, width).text, source.text[0] ? " " : "",
		    source.text, who_of(access, 20).text);
	for (int i = 0; i < access->nr_paths && (all || !i); i++)
		path_row(screen, &access->paths[i]);
}

static void bytes_row(struct screen *screen, const struct line_access *access)
{
	struct cell field = cell_name(access->field ?: "", SCREEN_WIDTH - 16);
	const char *colon = access->field ? ": " : "";

	if (access->size > 1)
		screen_line(screen, RANK_ALWAYS, INK_STRONG, "Bytes %d-%d%s%s", access->offset,
			    access->offset + access->size - 1, colon, field.text);
	else
		screen_line(screen, RANK_ALWAYS, INK_STRONG, "%s %d%s%s",
			    access->size ? "Byte" : "At byte", access->offset, colon, field.text);
}

/* How many of the line's accesses of the same kind have more samples, or as many and come first. */
static size_t rank_of(const struct line *line, const struct line_access *access)
{
	size_t rank = 0;

	for (const struct line_access *other = line->accesses;
	     other < line->accesses + line->nr_accesses; other++)
		rank += other->store == access->store &&
			(other->samples > access->samples ||
			 (other->samples == access->samples && other < access));
	return rank;
}

static void access_table(struct screen *screen, const struct line *line, bool all)
{
	const struct line_access *above = NULL;
	size_t hidden = 0;

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct line_access *access = &line->accesses[i];

		if (!all && rank_of(line, access) >= SHOWN_ACCESSES) {
			hidden++;
			continue;
		}
		if (!above || above->offset != access->offset || above->size != access->size)
			bytes_row(screen, access);
		access_rows(screen, access, all);
		above = access;
	}
	if (hidden)
		screen_line(screen, RANK_DETAIL, INK_FAINT, "%6s and %zu rarer; --all shows them",
			    "", hidden);
}

static void detail(struct screen *screen, const struct lines *lines, size_t index, bool all)
{
	const struct line *line = &lines->at[index];

	screen_blank(screen, RANK_SPACING);
	screen_line(screen, RANK_ALWAYS, line->sharing == SHARING_UNKNOWN ? INK_STRONG : INK_ALARM,
		    "%zu. %s: %s", index + 1, cell_name(line->title, 58).text, verdict_text(line));
	whereabouts(screen, line);
	samples(screen, line, &lines->summary);
	cpus(screen, line);
	cost(screen, line);
	screen_say(screen, "Evidence", "%s", line->reason);
	screen_say(screen, "Try", "%s", advice_for(line));
	access_table(screen, line, all);
}

static bool is_major(const struct lines *lines, const struct line *line)
{
	return !(line->lost.error > line->lost.share / 2) &&
	       (lines->lost.share > 0 ? line->lost.share / lines->lost.share : line->share) >=
		       DETAILED_SHARE;
}

static void title(struct screen *screen, const struct lines *lines)
{
	const struct sample_summary *summary = &lines->summary;
	const char *nothing = lines->blind	 ? "No samples" :
			      lines->few_samples ? "Too few samples" :
						   "No contention found";
	STRBUF(facts);

	strbuf_add(&facts, "%s", lines->model ?: "no model");
	if (summary->nr_cpus)
		strbuf_add(&facts, ", %d CPU%s", summary->nr_cpus, plural(summary->nr_cpus));
	if (!isnan(summary->seconds))
		strbuf_add(&facts, ", %s", cell_duration(summary->seconds).text);
	screen_line(screen, RANK_ALWAYS, INK_STRONG, "%s: %s",
		    lines->nr ? "Contended cache lines" : nothing, facts.text);
}

void render_lines_text(FILE *out, const struct lines *lines, bool all, bool colour)
{
	struct screen screen = { 0 };

	title(&screen, lines);
	screen_blank(&screen, RANK_SPACING);
	if (lines->nr)
		overview(&screen, lines);
	else if (lines->blind && lines->summary.recorded)
		screen_say(&screen, NULL,
			   "None of the file's samples has both a data address and its source, so "
			   "nothing can be said. 'perf c2c record' takes such samples.");
	else if (lines->blind)
		screen_say(&screen, NULL,
			   "Not even a store was sampled, so nothing can be said. Either next to "
			   "nothing ran, or precise sampling does not work here.");
	else
		screen_say(&screen, NULL,
			   "No cache line was seen to move between cores often enough to matter.");
	for (size_t i = 0; i < lines->nr; i++)
		if (all || !i || (i < DETAILED_LINES && is_major(lines, &lines->at[i])))
			detail(&screen, lines, i, all);
	section_sampling(&screen, &lines->summary);
	screen_flush(&screen, out, colour);
}

static bool is_same_actor(const struct line_access *a, const struct line_access *b)
{
	return line_actor_name(a) && !names_order(line_actor_name(a), line_actor_name(b));
}

/* "bump (counters.a, counters.b, pair.c:12)", for the first of @actors and its other fields. */
static void say_actor(struct strbuf *text, const struct line *line,
		      const struct line_access *const *actors, int nr)
{
	const char *caller = line_lock_caller(*actors);
	STRBUF(details);

	strbuf_join(text, ", ", "%s",
		    caller ? cell_name(caller, 40).text : cell_function(&(*actors)->code, 40).text);
	for (int i = 0; i < nr; i++)
		if ((!i || is_same_actor(*actors, actors[i])) && actors[i]->field &&
		    strcmp(actors[i]->field, line->title) != 0)
			strbuf_join(&details, ", ", "%s", cell_name(actors[i]->field, 40).text);
	if (!caller && (*actors)->code.source.file)
		strbuf_join(&details, ", ", "%s", cell_source(&(*actors)->code.source, 30).text);
	if (details.length)
		strbuf_add(text, " (%s)", details.text);
}

static void brief_who(struct screen *screen, const struct line *line, bool writers, int rank)
{
	const struct line_access *actors[BRIEF_WHO];
	int nr = line_actors(line, writers, actors, BRIEF_WHO);
	STRBUF(who);

	for (int i = 0; i < nr; i++) {
		bool said = false;

		for (int before = 0; before < i; before++)
			said |= is_same_actor(actors[before], actors[i]);
		if (!said)
			say_actor(&who, line, actors + i, nr - i);
	}
	if (nr || writers)
		screen_text(screen, rank, INK_PLAIN, "Lines", "\a\a%s by %s",
			    writers ? "written" : "read",
			    nr ? who.text : "code that was not sampled");
}

void section_lines(struct screen *screen, const struct lines *lines, size_t top, double most)
{
	for (size_t i = 0; i < lines->nr && i < top; i++) {
		const struct line *line = &lines->at[i];
		bool timed = !isnan(line->lost.share);
		char remote[32] = "";

		if (line->remote_samples)
			snprintf(remote, sizeof(remote), ", %.0f%%\aacross\asockets",
				 100 * line->remote_share);
		else if (line->die_samples && !isnan(line->die_share))
			snprintf(remote, sizeof(remote), ", %.0f%%\aacross\adies",
				 100 * line->die_share);
		screen_text(screen, i ? RANK_FINDING : RANK_ALWAYS, INK_STRONG, "Lines",
			    "%s: %s, %.0f%% of %s%s", cell_name(line->title, TEXT_WIDTH).text,
			    line->sharing == SHARING_UNKNOWN ? "sharing unknown" :
							       verdict_text(line),
			    timed ? fmin(100 * line->lost.share, most) : 100 * line->share,
			    timed ? "the time" : "moves", remote);
		brief_who(screen, line, false, i ? RANK_FINDING : RANK_ALWAYS);
		brief_who(screen, line, true, i ? RANK_FINDING : RANK_ALWAYS);
	}
}
