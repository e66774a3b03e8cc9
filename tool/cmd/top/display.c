// SPDX-License-Identifier: GPL-2.0
/* Draws the list, the map of CPUs and pages of text, at any size, and reads keys. */
#include "cmd/top/display.h"

#include <curses.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "render/render.h"
#include "render/text/traffic.h"
#include "render/words.h"
#include "util/alloc.h"

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE 27
#define ESCAPE_MS 50

#define WIDE 100 /* columns, in which all figures fit */
#define KEY_FINDING 24
#define MAX_NAME 56
#define MIN_NAME 8
#define MIN_BAR 10
#define MAX_BAR 60
#define FINDING 30
#define MEMORY_LABEL "memory GB/s"
#define MAP_LABEL 5
#define MAP_GROUP 8

struct display {
	SCREEN *terminal;
	bool colour;
	int room;
	size_t first; /* of the list's rows, on the screen */
};

/* By enum branch. */
static const char letters[NR_BRANCHES + 1] = "FSBRT!-?.";
static const short colours[] = { COLOR_CYAN,  COLOR_MAGENTA, COLOR_YELLOW,
				 COLOR_GREEN, COLOR_BLUE,    COLOR_RED };

struct display *display_open(struct error *err)
{
	struct display *display;
	SCREEN *terminal = NULL;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		fail(err, ENOTTY, "top needs a terminal");
	else if (!(terminal = newterm(NULL, stdout, stdin)) || !tigetstr("cup"))
		fail(err, ENOTTY, "this terminal is unknown or cannot move its cursor: check TERM");
	else
		err = NULL;
	if (err) {
		if (terminal) {
			endwin();
			delscreen(terminal);
		}
		remedy(err, "'tmactl report --last 3s --per cpu' prints the same once.");
		return NULL;
	}
	display = xcalloc(1, sizeof(*display));
	display->terminal = terminal;
	display->colour = render_wants_colour(stdout) && has_colors() && start_color() == OK;
	if (display->colour)
		use_default_colors();
	for (size_t i = 0; display->colour && i < ARRAY_SIZE(colours); i++)
		init_pair((short)(i + 1), colours[i], -1);
	raw();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MS);
	curs_set(0);
	return display;
}

void display_close(struct display *display)
{
	endwin();
	delscreen(display->terminal);
	free(display);
}

static bool hung_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

int display_wait(struct display *display, int ms)
{
	static const int presses[][2] = {
		{ KEY_UP, PRESS_UP },	      { 'k', PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },     { 'j', PRESS_DOWN },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ '\n', PRESS_OPEN },	      { KEY_ENTER, PRESS_OPEN },
		{ KEY_RIGHT, PRESS_OPEN },    { ESCAPE, PRESS_BACK },
		{ KEY_LEFT, PRESS_BACK },     { CONTROL('c'), PRESS_QUIT },
	};
	int key;

	timeout(ms);
	key = getch();
	if (key == ERR)
		return hung_up() ? PRESS_QUIT : PRESS_NONE;
	if (key == CONTROL('z'))
		raise(SIGTSTP);
	if (key == CONTROL('l'))
		display_forget(display);
	for (size_t i = 0; i < ARRAY_SIZE(presses); i++)
		if (key == presses[i][0])
			return presses[i][1];
	return key < PRESS_NONE ? key : PRESS_NONE;
}

void display_forget(struct display *display __attribute__((unused)))
{
	clearok(curscr, true);
}

int display_room(const struct display *display)
{
	return display->room > 1 ? display->room : 1;
}

/* Cuts @text off at the right edge, and returns the column after it. */
static int put(int y, int x, attr_t look, const char *text)
{
	int length = (int)strcspn(text, "\n");

	attrset(look);
	if (y >= 0 && y < LINES && x < COLS)
		mvaddnstr(y, x, text, length < COLS - x ? length : COLS - x);
	return x + length;
}

static attr_t ink_of(const struct display *display, enum branch branch)
{
	if (branch >= ARRAY_SIZE(colours))
		return branch == BRANCH_IDLE ? A_DIM : A_NORMAL;
	return display->colour ? COLOR_PAIR(branch + 1) : A_NORMAL;
}

static int put_letter(const struct display *display, int y, int x, enum branch branch)
{
	bool solid = display->colour && branch < ARRAY_SIZE(colours);

	return put(y, x, ink_of(display, branch) | (solid ? A_REVERSE : 0),
		   (char[]){ letters[branch], '\0' });
}

static void put_band(int y, attr_t look, const char *text)
{
	mvhline(y, 0, ' ' | look, COLS);
	put(y, 0, look, text);
}

static void put_frame(const struct display_frame *frame)
{
	put_band(0, A_BOLD, frame->title);
	if (frame->message[0])
		put_band(LINES - 1, A_REVERSE | A_BOLD, frame->message);
	else
		put_band(LINES - 1, A_REVERSE, frame->keys);
	refresh();
}

static void put_legend(const struct display *display, int y)
{
	static const char *const words[NR_BRANCHES] = {
		"frontend", "bad speculation", "backend", "retiring", NULL, "contention",
	};
	int x = 0;

	for (int branch = 0; branch < NR_BRANCHES; branch++) {
		if (!words[branch] && branch != BRANCH_IDLE)
			continue;
		x = put_letter(display, y, x, branch) + 1;
		x = put(y, x, A_DIM, words[branch] ? words[branch] : "idle") + 2;
	}
}

/* Returns the line after it. A socket goes on a line whole, and the list keeps most of the room. */
static int put_traffic(int y, const struct traffic *traffic)
{
	int x = put(y, 0, A_DIM, MEMORY_LABEL);

	for (int i = 0; i < traffic->nr; i++) {
		struct cell text = cell_format(" socket %d: %s", traffic->at[i].socket,
					       cell_flows(&traffic->at[i]).text);

		if (i && x + (int)strlen(text.text) > COLS) {
			if (y + 1 > LINES / 4)
				break;
			y++;
			x = (int)strlen(MEMORY_LABEL);
		}
		x = put(y, x, A_NORMAL, text.text) + 1;
	}
	return y + 1;
}

/* Returns the line after it. It is left out unless the list keeps some room too. */
static int put_map(const struct display *display, int y, const struct row_list *list)
{
	int groups = (COLS - MAP_LABEL) / (MAP_GROUP + 1), per_line = groups * MAP_GROUP;
	char label[16];

	if (groups < 1 || ((int)list->nr_cpus - 1) / per_line + 1 > (LINES - y) * 2 / 3)
		return y;
	for (int i = 0; i < (int)list->nr_cpus; i++) {
		int column = i % per_line;

		snprintf(label, sizeof(label), "%4d", cpuset_next(&list->cpus[i].row->cpus, 0));
		if (!column)
			put(y++, 0, A_DIM, label);
		put_letter(display, y - 1, MAP_LABEL + column + column / MAP_GROUP,
			   list->cpus[i].summary.branch);
	}
	return y;
}

struct columns {
	int name, bar;
	bool busy, ipc, compared; /* which figures there are; the last is share and traffic */
};

static struct cell join_figures(struct columns columns, const char *busy, const char *share,
				const char *traffic, const char *ipc)
{
	return cell_format("%s%s%s ", columns.busy ? cell_format("%6s", busy).text : "",
			   columns.compared ? cell_format("%6s%5s", share, traffic).text : "",
			   columns.ipc ? cell_format("%5s", ipc).text : "");
}

/* On a narrow screen, containers give up IPC for what tells aggressor from victim. */
static struct columns columns_for(const struct row_list *list)
{
	enum key_kind keys = view_keys(list->view);
	bool wide = COLS >= WIDE, by_ipc = list->order == ORDER_IPC;
	struct columns columns = { .name = MIN_NAME,
				   .compared = keys == KEYS_CGROUP ||
					       (keys && (wide || list->order == ORDER_TRAFFIC)) };
	int room;

	columns.busy = wide || !columns.compared || !by_ipc;
	columns.ipc = wide || !columns.compared || by_ipc;
	room = COLS - 2 - (int)strlen(join_figures(columns, "", "", "", "").text) - 1;
	if (keys == KEYS_CGROUP)
		columns.name = (int)fmax(
			fmin(room - MIN_BAR - (wide ? FINDING : KEY_FINDING), MAX_NAME), MIN_NAME);
	else if (keys)
		columns.name = (int)fmax(COLS * 0.3, MIN_NAME);
	columns.bar = room - columns.name - FINDING;
	if (columns.bar > 4 * MIN_BAR)
		columns.bar = 2 * MIN_BAR + columns.bar / 2;
	columns.bar = (int)fmin(fmax(columns.bar, MIN_BAR), MAX_BAR);
	return columns;
}

static void put_bar(const struct display *display, int y, int x, int width, const double *shares)
{
	double ends[NR_SHARES];
	int drawn = 0;

	shares_stack(shares, ends);
	for (int branch = 0; branch < NR_SHARES; branch++)
		for (; drawn < (int)round(ends[branch] * width); drawn++)
			put_letter(display, y, x + drawn, branch);
}

static void format_figure(char text[16], double figure, int decimals, const char *unit)
{
	if (figure >= 0 && figure < (decimals ? 99 : 99999))
		snprintf(text, 16, "%.*f%s", decimals, figure, unit);
	else
		snprintf(text, 16, "-");
}

/* A cut name loses its namespace first, unless only that tells its pod from another. */
static struct cell name_among(const struct row_list *list, const struct row *row, int width)
{
	for (size_t i = 0; row->names.pod && i < list->nr_items; i++) {
		const struct container_names *other = &list->items[i].row->names;

		if (other->pod && !strcmp(other->pod, row->names.pod) &&
		    strcmp(other->pod_namespace, row->names.pod_namespace) != 0)
			return cell_phrase(row_label(row), width);
	}
	return cell_key(row, width);
}

static void put_item(const struct display *display, int y, struct columns columns,
		     const struct row_list *list, size_t index)
{
	const struct row_item *item = row_list_item(list, index);
	bool selected = index == list->selected;
	const struct row_summary *summary = &item->summary;
	AUTO_FREE char *finding = row_summary_finding(item->part->model, item->row, summary);
	attr_t look = selected ? A_BOLD : item->row->idle ? A_DIM : A_NORMAL;
	char busy[16], ipc[16], share[16];
	struct cell traffic = cell_traffic(row_traffic(item->part->model, item->row));
	int x;

	format_figure(busy, summary->utilisation, 0, "%");
	format_figure(ipc, summary->ipc, 2, "");
	format_figure(share, item->row->label ? item->row->share : 100, 0, "%");
	put(y, 0, look, selected ? ">" : "");
	put(y, 2, selected ? A_REVERSE : look, name_among(list, item->row, columns.name).text);
	x = put(y, 2 + columns.name, look,
		join_figures(columns, busy, share, traffic.text, ipc).text);
	put_bar(display, y, x, columns.bar, summary->shares);
	x += columns.bar + 1;
	/* The second node goes whole or not at all: half of its value would be another number. */
	if (x + 1 + (int)strlen(finding) > COLS)
		*strchrnul(finding, ',') = '\0';
	if (summary->branch == BRANCH_CONTENTION)
		put(y, x + 1, look | ink_of(display, summary->branch), finding);
	else
		put(y, x + 1, look, finding);
	put(y, x, A_BOLD | ink_of(display, BRANCH_CONTENTION),
	    summary->branch == BRANCH_CONTENTION ? "!" : "");
}

static void put_heading(int y, struct columns columns, const struct row_list *list, size_t first,
			int room)
{
	size_t nr = list->nr_items - list->nr_parts;
	char text[512], range[64] = "";

	snprintf(text, sizeof(text), "  %-*s%s%-*s  bottleneck", columns.name,
		 scope_kind_names[list->view],
		 join_figures(columns, "busy", "share", "GB/s", "IPC").text, columns.bar,
		 "level 1");
	put_band(y, A_UNDERLINE, text);
	if (nr > (size_t)room)
		snprintf(range, sizeof(range), " %zu-%zu of %zu", first + 1, first + room, nr);
	put(y, (int)fmax(COLS - (double)strlen(range), 0), A_UNDERLINE, range);
}

/* The rows of the whole stay at the top. */
static void scroll_to_selection(struct display *display, const struct row_list *list)
{
	size_t room = display_room(display), wholes = list->nr_parts;
	size_t nr = list->nr_items - wholes;
	size_t selected = list->selected < wholes ? 0 : list->selected - wholes;

	if (display->first + room > nr)
		display->first = nr > room ? nr - room : 0;
	if (selected < display->first)
		display->first = selected;
	if (selected >= display->first + room)
		display->first = selected - room + 1;
}

void display_list(struct display *display, const struct display_frame *frame,
		  const struct row_list *list, bool map)
{
	struct columns columns = columns_for(list);
	size_t wholes = list->nr_parts;
	int y = 1;

	erase();
	put_legend(display, y++);
	if (list->nr_parts && list->parts->counts->traffic.nr)
		y = put_traffic(y, &list->parts->counts->traffic);
	if (map && (int)list->nr_items > LINES - y - 2)
		y = put_map(display, y, list);
	display->room = LINES - y - 2 - list->nr_parts;
	scroll_to_selection(display, list);
	put_heading(y++, columns, list, display->first, display_room(display));
	for (size_t i = 0; y < LINES - 1; i++) {
		size_t item = i < wholes ? i : i + display->first;

		if (item >= list->nr_items)
			break;
		put_item(display, y++, columns, list, item);
	}
	put_frame(frame);
}

static attr_t look_of(const struct display *display, enum ink ink)
{
	if (ink == INK_ALARM)
		return A_BOLD | ink_of(display, BRANCH_CONTENTION);
	return ink == INK_WARNING ? A_BOLD : A_NORMAL;
}

void display_page(struct display *display, const struct display_frame *frame, const char *text,
		  const enum ink *inks, long *first)
{
	long nr = 0, number = 0;
	char range[64];

	for (const char *c = text; *c; c++)
		nr += *c == '\n';
	display->room = LINES - 3;
	*first = (long)fmax(fmin((double)*first, (double)(nr - display_room(display))), 0);
	erase();
	for (; number < nr && number < *first + display->room; number++) {
		if (number >= *first)
			put((int)(2 + number - *first), 0,
			    look_of(display, inks ? inks[number] : INK_PLAIN), text);
		text = strchr(text, '\n') + 1;
	}
	snprintf(range, sizeof(range), "%ld-%ld of %ld", *first + 1, number, nr);
	if (nr > display->room)
		put(1, (int)fmax(COLS - (double)strlen(range), 0), A_DIM, range);
	put_frame(frame);
}
