/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, through ncurses. Everything drawn is ASCII, and makes sense without colour. */
#ifndef CMD_TOP_DISPLAY_H
#define CMD_TOP_DISPLAY_H

#include "cmd/top/row_list.h"
#include "render/text/screen.h"

enum press {
	/* Below these are the characters themselves. */
	PRESS_NONE = 256,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_OPEN,
	PRESS_BACK,
	PRESS_QUIT, /* Ctrl-C, or the terminal is gone */
};

/* What surrounds a list or a page. Any other people's text in it is escaped already. */
struct display_frame {
	const char *title;
	const char *message; /* takes the place of the keys, unless it is empty */
	const char *keys;
};

struct display;

/* Fails unless standard input and output are a terminal that can move its cursor. */
struct display *display_open(struct error *err);
void display_close(struct display *display);

/* Waits at most @ms. A change of the terminal's size also ends the wait, as PRESS_NONE. */
int display_wait(struct display *display, int ms);

/* Has the next drawing paint every cell, after something else has written to the terminal. */
void display_forget(struct display *display);

/* How many rows or lines the last drawing had room for. */
int display_room(const struct display *display);

/* With @map, CPUs that do not all fit are also shown as one character each. */
void display_list(struct display *display, const struct display_frame *frame,
		  const struct row_list *list, bool map);

/* Shows @text from line @first on, which is corrected if it is out of range. @inks may be NULL. */
void display_page(struct display *display, const struct display_frame *frame, const char *text,
		  const enum ink *inks, long *first);

#endif
