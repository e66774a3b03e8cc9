// SPDX-License-Identifier: GPL-2.0
/* The loop: read, draw, and act on a key. */
#include "cmd/top/loop.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/top/display.h"
#include "cmd/top/pages.h"
#include "os/workload.h"
#include "render/words.h"
#include "topdown/counts/arithmetic.h"
#include "topdown/counts/cgroup_search.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/escape.h"

enum page {
	PAGE_LIST,
	PAGE_TREE,
	PAGE_LINES,
	PAGE_HELP,
};

struct top {
	struct feed_options options;
	const char *cgroup;	  /* the short name of the one that was selected, or NULL */
	struct reading selection; /* a copy of its part of the feed's reading */
	struct feed *feed;
	const struct reading *reading; /* that the list shows, or NULL */
	uint64_t next_read;
	bool counting;
	struct row_list list;
	struct display *display;

	enum page page;
	char *text; /* of the lines or the help */
	long first_line;
	bool held, all_nodes, map, done;
	char *trouble; /* with the last reading */
	char *refusal; /* of the last key */
};

static void set_message(char **message, const struct error *err)
{
	free(*message);
	*message = err ? escape_ascii(err->message) : NULL;
}

static void forget_reading(struct top *top)
{
	row_list_clear(&top->list);
	reading_free(&top->selection);
	top->reading = NULL;
}

static int start_counting(struct top *top, enum view view, struct error *err)
{
	top->counting = !feed_start(top->feed,
				    top->options.target.cgroup ? KEYS_NONE : view_keys(view), err);
	top->next_read = clock_now() + top->options.interval_ns;
	/* The collectors mention a fallback on standard error. */
	display_forget(top->display);
	return top->counting ? 0 : -1;
}

/* The module lists the cgroups below the one that was selected. perf has only their total. */
static int begin(struct top *top, const char *cgroup, struct error *err)
{
	if (!cgroup || top->options.collector != COLLECTOR_PERF) {
		if (!start_counting(top, top->list.view, err))
			return 0;
		if (!cgroup || !module_is_lacking(err) || cpuset_count(&top->options.target.cpus))
			return -1;
	}
	top->options.target.cgroup = cgroup;
	top->options.own = true;
	return start_counting(top, top->list.view, err);
}

static const struct reading *read_selection(struct top *top, struct error *err)
{
	const struct reading *all = feed_read(top->feed, err);
	AUTO_FREE char *name = NULL;

	if (!all || !top->cgroup || top->options.target.cgroup)
		return all;
	top->selection.nr_parts = all->nr_parts;
	for (int i = 0; i < all->nr_parts; i++)
		counts_add(&top->selection.part[i], &all->part[i]);
	name = reading_select_cgroup(&top->selection, top->options.which, err);
	return name ? &top->selection : NULL;
}

/* Counting that could not be resumed, as another command had the lease, is tried again. */
static void update(struct top *top)
{
	struct error err = { 0 };

	top->next_read = clock_now() + top->options.interval_ns;
	if (top->held)
		return;
	forget_reading(top);
	if (!top->counting) {
		set_message(&top->trouble, start_counting(top, top->list.view, &err) ? &err : NULL);
		return;
	}
	top->reading = read_selection(top, &err);
	set_message(&top->trouble, top->reading ? NULL : &err);
	if (top->reading)
		row_list_fill(&top->list, top->reading);
}

static char *title_of(const struct top *top)
{
	const struct row_list *list = &top->list;
	int busy = 0, cpus = 0;
	struct cell time;
	char *title;

	if (top->page == PAGE_HELP || top->page == PAGE_LINES)
		return xstrdup(top->page == PAGE_HELP ? "tmactl top: keys" : "tmactl top: lines");
	if (!list->nr_parts)
		return xstrdup(top->trouble ? "tmactl top" : "tmactl top: counting...");
	for (int i = 0; i < list->nr_parts; i++) {
		busy += cpuset_count(&list->parts[i].whole->busy);
		cpus += cpuset_count(&list->parts[i].whole->cpus);
	}
	time = cell_duration(list->parts->counts->seconds);
	if (top->page == PAGE_TREE) {
		const struct row_item *item = row_list_selected(list);
		char *scope = escape_ascii(item ? row_label(item->row) : list->followed.name ?: "");

		title = xasprintf("%slast %s of %s",
				  top->held ? "HELD, " : "tmactl top: ", time.text, scope);
		free(scope);
	} else {
		struct cell what = top->cgroup ? cell_phrase(top->cgroup, 32) :
						 cell_format("%d of %d CPUs busy", busy, cpus);

		title = xasprintf("%s%s, last %s, %s, sorted by %s%s",
				  top->held ? "HELD, " : "tmactl top: ",
				  words_model(list->parts, list->nr_parts), time.text, what.text,
				  order_names[list->order], list->reversed ? " reversed" : "");
	}
	return title;
}

static void draw(struct top *top)
{
	static const char *const keys[] = {
		[PAGE_LIST] =
			"Enter tree  l lines  Tab view  s sort  r reverse  Space hold  ? help  q quit",
		[PAGE_TREE] = "Esc back  a all nodes  l lines  Space hold  ? help",
		[PAGE_LINES] = "Esc back  l sample again  ? help",
		[PAGE_HELP] = "Esc back",
	};
	const char *message = top->refusal ? top->refusal : top->trouble;
	char *title = title_of(top), *tree = NULL;
	AUTO_FREE enum ink *inks = NULL;
	struct display_frame frame = { title, message ? message : "", keys[top->page] };

	if (top->page == PAGE_TREE)
		tree = tree_page(row_list_selected(&top->list), top->all_nodes, &inks);
	if (top->page == PAGE_LIST)
		display_list(top->display, &frame, &top->list, top->map);
	else
		display_page(top->display, &frame, tree ? tree : top->text, inks, &top->first_line);
	free(tree);
	free(title);
}

/* Takes over @text. */
static void turn_to(struct top *top, enum page page, char *text)
{
	free(top->text);
	top->text = text;
	top->page = page;
	top->first_line = 0;
}

/* Returns false, and leaves the view as it was, if the other cannot be counted. */
static bool switch_view(struct top *top, enum view view)
{
	struct error err = { 0 };

	if (top->cgroup && view_keys(view) != KEYS_CGROUP) {
		fail(&err, 0, "a cgroup cannot be split by %s", scope_kind_names[view]);
		set_message(&top->refusal, &err);
		return false;
	}
	if (view_keys(view) != view_keys(top->list.view)) {
		forget_reading(top);
		top->held = false;
		if (start_counting(top, view, &err)) {
			set_message(&top->refusal, &err);
			start_counting(top, top->list.view, &err);
			return false;
		}
	}
	row_list_clear(&top->list);
	row_list_move(&top->list, 0);
	top->list.view = view;
	if (top->reading)
		row_list_fill(&top->list, top->reading);
	turn_to(top, PAGE_LIST, NULL);
	return true;
}

/* A line has two ends, so the rows of CPUs and cgroups sample every CPU. */
static void sample_lines(struct top *top)
{
	pid_t pid = top->list.followed.kind == SCOPE_PROCESS ? top->list.followed.id : 0;
	struct error err = { 0 };

	turn_to(top, PAGE_LINES,
		pid ? xasprintf("Sampling process %d...\n", pid) : xstrdup("Sampling...\n"));
	draw(top);
	feed_stop(top->feed);
	turn_to(top, PAGE_LINES, lines_page(pid, &top->options.target.cpus));
	start_counting(top, top->list.view, &err);
}

static void move_by(struct top *top, long rows)
{
	if (top->page == PAGE_LIST)
		row_list_move(&top->list, rows);
	else
		top->first_line += rows;
}

static bool act_on_motion(struct top *top, int key)
{
	long page = display_room(top->display);
	const long rows[] = { -1, 1, -page, page, -INT_MAX, INT_MAX };

	if (key < PRESS_UP || key > PRESS_END)
		return false;
	move_by(top, rows[key - PRESS_UP]);
	return true;
}

static void act_on_list(struct top *top, int key)
{
	struct row_list *list = &top->list;

	if (key == PRESS_OPEN && list->nr_items) {
		row_list_move(list, 0);
		turn_to(top, PAGE_TREE, NULL);
	} else if (key == '\t' && top->cgroup) {
		switch_view(top, list->view == VIEW_POD ? VIEW_CGROUP : VIEW_POD);
	} else if (key == '\t') {
		if (!switch_view(top, (list->view + 1) % NR_VIEWS))
			switch_view(top, VIEW_CPU);
	} else if (key >= '1' && key < '1' + NR_VIEWS) {
		switch_view(top, key - '1');
	} else if (key == 's' || key == 'S' || key == 'r') {
		list->reversed = key == 'r' && !list->reversed;
		if (key != 'r')
			list->order = (list->order + (key == 's' ? 1 : NR_ORDERS - 1)) % NR_ORDERS;
		row_list_move(list, -INT_MAX);
		row_list_sort(list);
	} else if (key == 'm') {
		top->map = !top->map;
	}
}

static void act(struct top *top, int key)
{
	set_message(&top->refusal, NULL);
	if (key == PRESS_QUIT || (key == 'q' && top->page == PAGE_LIST))
		top->done = true;
	else if (key == PRESS_BACK || key == 'q')
		turn_to(top, PAGE_LIST, NULL);
	else if (key == '?' || key == 'h')
		turn_to(top, PAGE_HELP, help_page());
	else if (key == 'l')
		sample_lines(top);
	else if (key == ' ')
		top->held = !top->held && top->reading;
	else if (key == 'a')
		top->all_nodes = !top->all_nodes;
	else if (!act_on_motion(top, key) && top->page == PAGE_LIST)
		act_on_list(top, key);
}

static void loop(struct top *top)
{
	while (!top->done) {
		uint64_t now;
		int key;

		draw(top);
		now = clock_now();
		key = display_wait(
			top->display,
			now < top->next_read ? (int)((top->next_read - now) / NS_PER_MS) + 1 : 0);
		if (key != PRESS_NONE)
			act(top, key);
		if (clock_now() >= top->next_read)
			update(top);
	}
}

int top_run(const struct feed_options *options, enum view view, enum order order, struct error *err)
{
	struct top top = { .options = *options,
			   .cgroup = options->target.cgroup_name,
			   .list = { .view = view, .order = order },
			   .map = true };
	int result;

	top.display = display_open(err);
	if (!top.display)
		return -1;
	alloc_keep_freed();
	top.options.target.cgroup = NULL;
	top.feed = feed_new(&top.options);
	result = begin(&top, options->target.cgroup, err);
	if (!result)
		loop(&top);
	display_close(top.display);
	row_list_free(&top.list);
	reading_free(&top.selection);
	feed_free(top.feed);
	free(top.text);
	free(top.trouble);
	free(top.refusal);
	return result;
}
