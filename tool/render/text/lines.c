// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines as text. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/lines/lines.h"
#include "render/text/sections.h"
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

static void overview(struct screen *screen, const struct lines *lines)
{
	screen_line(screen, RANK_ALWAYS, INK_FAINT, "%3s %6s %8s %6s  %-13s  %s", "#", "Lost",
		    "Moves/s", "Remote", "Verdict", "Line");
	for (size_t i = 0; i < lines->nr; i++) {
		const struct line *line = &lines->at[i];
		char remote[8] = "-";

		if (!isnan(line->remote_share))
			snprintf(remote, sizeof(remote), "%.0f%%", 100 * line->remote_share);
		screen_line(screen, RANK_ALWAYS, i ? INK_PLAIN : INK_STRONG,
			    "%3zu %6s %8s %6s  %-13s  %s", i + 1,
			    isnan(line->lost.share) ?
				    "-" :
				    cell_format("%.1f%%", 100 * line->lost.share).text,
			    cell_count(line->moves / lines->summary.seconds, false).text, remote,
			    verdict_text(line), cell_name(line->title, 37).text);
	}
	if (lines->nr_unlisted)
		screen_line(screen, RANK_ALWAYS, INK_FAINT, "    and %zu more; --top lists them",
			    lines->nr_unlisted);
}

static void whereabouts(struct screen *screen, const struct line *line)
{
	struct cell mapping = cell_path(line->mapping, TEXT_WIDTH);
	uint64_t stores = line->store_samples;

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
	for (size_t i = 0; i < line->nr_accesses; i++)
		stores += line->accesses[i].watched_samples;
	screen_say(screen, "Samples",
		   "%" PRIu64 " local and %" PRIu64 " remote loads, %" PRIu64
		   " store%s, by %d\athread%s",
		   line->local_samples, line->remote_samples, stores, plural(stores),
		   line->nr_threads, plural(line->nr_threads));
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

static void detail(struct screen *screen, const struct line *line, size_t number, bool all)
{
	screen_blank(screen, RANK_SPACING);
	screen_line(screen, RANK_ALWAYS, line->sharing == SHARING_UNKNOWN ? INK_STRONG : INK_ALARM,
		    "%zu. %s: %s", number, cell_name(line->title, 58).text, verdict_text(line));
	whereabouts(screen, line);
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

void render_lines_text(FILE *out, const struct lines *lines, bool all, bool colour)
{
	bool blind = lines->blind;
	const char *nothing = blind ? "No samples" : "No contention found";
	struct screen screen = { 0 };

	screen_line(&screen, RANK_ALWAYS, INK_STRONG, "%s: %s, %d CPU%s, %s",
		    lines->nr ? "Contended cache lines" : nothing, lines->model,
		    lines->summary.nr_cpus, plural(lines->summary.nr_cpus),
		    cell_duration(lines->summary.seconds).text);
	screen_blank(&screen, RANK_SPACING);
	if (lines->nr)
		overview(&screen, lines);
	else if (blind)
		screen_say(&screen, NULL,
			   "Not even a store was sampled, so nothing can be said. Either next to "
			   "nothing ran, or precise sampling does not work here.");
	else
		screen_say(&screen, NULL,
			   "No cache line was seen to move between cores often enough to matter.");
	for (size_t i = 0; i < lines->nr; i++)
		if (all || !i || (i < DETAILED_LINES && is_major(lines, &lines->at[i])))
			detail(&screen, &lines->at[i], i + 1, all);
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
