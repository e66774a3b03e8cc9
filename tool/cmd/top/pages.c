// SPDX-License-Identifier: GPL-2.0
/* The same text as "report" and "lines" print, caught in memory. */
#include "cmd/top/pages.h"

#include <string.h>

#include "analysis/lines/lines.h"
#include "os/workload.h"
#include "render/render.h"
#include "render/text/sections.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/escape.h"

#define LINES_NS (3 * NS_PER_S)

/* Empties @screen; adds @lines unless they are NULL. */
static char *text_of(struct screen *screen, const struct lines *lines)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return xstrdup("Out of memory.\n");
	screen_flush(screen, out, false);
	if (lines)
		render_lines_text(out, lines, false, false);
	fclose(out);
	return text;
}

static void list_contention(struct screen *screen, const struct row_item *item)
{
	const struct model *model = item->part->model;

	for (int i = 0; i < model->nr_nodes; i++)
		if (verdict_contended(model, item->row, i))
			screen_say(screen, "Contention", "%s %.0f%%", model->nodes[i].name,
				   item->row->values[i].value);
}

char *tree_page(const struct row_item *item, bool all, enum ink **inks)
{
	struct screen screen = { 0 };
	int bottleneck;

	if (!item)
		return xstrdup("There are no counts for it at the moment.\n");
	bottleneck = item->summary.verdict.bottleneck;
	if (strcmp(row_label(item->row), item->row->scope.name) != 0) {
		AUTO_FREE char *path = escape_ascii(item->row->scope.name);

		screen_text(&screen, RANK_ALWAYS, INK_FAINT, NULL, "%s", path);
	}
	section_tree(&screen, item->part, item->row, all ? DETAIL_ALL : DETAIL_OPENED);
	screen_blank(&screen, RANK_ALWAYS);
	list_contention(&screen, item);
	section_vitals(&screen, item->part, item->row, false);
	if (bottleneck != MODEL_NONE && item->part->model->nodes[bottleneck].advice[0])
		screen_say(&screen, "Try", "%s", item->part->model->nodes[bottleneck].advice);
	section_notes(&screen, item->part);
	*inks = screen_inks(&screen);
	return text_of(&screen, NULL);
}

static char *failure_page(const struct error *err)
{
	struct screen screen = { 0 };
	AUTO_FREE char *message = escape_ascii(err->message);

	screen_say(&screen, NULL, "Not available: %s. %s", message, err->remedy);
	return text_of(&screen, NULL);
}

char *lines_page(pid_t pid, const struct cpuset *cpus)
{
	struct target_options target = { .pid = pid };
	struct error err = { 0 };
	struct workload *workload;
	struct lines lines;
	char *text;
	bool failed;

	if (!pid)
		target.cpus = *cpus;
	workload = workload_open(&target, 0, &err);
	if (!workload)
		return failure_page(&err);
	failed = lines_sample(workload, &(struct lines_request){ .ns = LINES_NS }, &lines, &err);
	workload_close(workload);
	if (failed)
		return failure_page(&err);
	text = text_of(&(struct screen){ 0 }, &lines);
	lines_free(&lines);
	return text;
}

char *help_page(void)
{
	return xstrdup(
		"Up, Down, j, k, Page Up, Page Down, Home, End   move\n"
		"Enter, Right   the row's tree; there, a shows every node\n"
		"l              sample contended cache lines: the selected process's, or all\n"
		"Esc, Left      back to the list\n"
		"Tab, 1 to 6    rows by CPU, core, socket, cgroup, process or pod\n"
		"s, S           the next or the previous order; r reverses it\n"
		"m              the map of CPUs, shown when they do not all fit\n"
		"Space          hold the picture, and go on\n"
		"q              back, or quit\n"
		"\n"
		"A bar is level 1: F frontend bound, S bad speculation, B backend bound,\n"
		"R retiring, T taken by the SMT sibling. In the map, a CPU has the letter of its\n"
		"bottleneck's branch, or: ! contention, - no bottleneck, ? too little data,\n"
		". idle. A ? after a value means that it rests on few slices.\n"
		"\n"
		"For a cgroup or a process, busy is in percent of one CPU, share in percent of\n"
		"all rows' cycles, and GB/s is the memory traffic that it causes. A wider\n"
		"terminal shows more of them. The line 'memory GB/s' is what each socket's\n"
		"memory controllers moved, for all programs together.\n");
}
