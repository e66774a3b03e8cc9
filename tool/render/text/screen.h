/* SPDX-License-Identifier: GPL-2.0 */
/* A page of text 80 columns wide, which gives up its least important parts to fit a terminal. */
#ifndef RENDER_TEXT_SCREEN_H
#define RENDER_TEXT_SCREEN_H

#include <stdbool.h>
#include <stdio.h>

#define SCREEN_WIDTH 80
#define SCREEN_HEIGHT 24
#define SCREEN_LABEL 11 /* the columns that a label takes */

enum ink {
	INK_PLAIN,
	INK_FAINT,
	INK_STRONG,
	INK_WARNING,
	INK_ALARM,
};

/* What gives way, from the last to the first. Within a rank, the lowest on the page goes first. */
enum rank {
	RANK_ALWAYS,
	RANK_FIRST_FINDING, /* of each kind */
	RANK_FIRST_NOTE,
	RANK_OVER_THRESHOLD, /* plus the node's level */
	RANK_FINDING = RANK_OVER_THRESHOLD + 8,
	RANK_NOTE,
	RANK_SPACING,
	RANK_BESIDE_PATH, /* plus the node's level */
	RANK_DETAIL = RANK_BESIDE_PATH + 8,
};

struct screen_item;

/* Starts zeroed. */
struct screen {
	struct screen_item *items;
	size_t nr_items;
};

/* Adds a line as it is. */
void screen_line(struct screen *screen, int rank, enum ink ink, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/*
 * Adds a paragraph, wrapped at spaces, but not at a "\a", which prints as one. Unless @label is
 * NULL it is indented, and the label is shown if the paragraph above has another.
 */
void screen_text(struct screen *screen, int rank, enum ink ink, const char *label,
		 const char *format, ...) __attribute__((format(printf, 5, 6)));

#define screen_say(screen, label, ...) \
	screen_text(screen, RANK_ALWAYS, INK_PLAIN, label, __VA_ARGS__)
#define screen_blank(screen, rank) screen_line(screen, rank, INK_PLAIN, " ")

/* Adds a note, which may hold other people's text. */
void screen_note(struct screen *screen, int rank, const char *note);

/* The ink of each line that a flush would print. The caller frees the array. */
enum ink *screen_inks(const struct screen *screen);

/* Turns line breaks into spaces. */
void unwrap(char *text);

/* Drops items until @height lines are left. Returns the first rank that lost one, or -1. */
int screen_fit(struct screen *screen, int height);

struct screen_paragraph {
	const char *label; /* NULL if it has none; empty if it is that of the one above */
	const char *text;  /* on one line */
	enum ink ink;
};

/* For a medium that wraps by itself: visits what is not blank, and empties the page. */
void screen_drain(struct screen *screen,
		  void (*visit)(const struct screen_paragraph *paragraph, void *context),
		  void *context);

void screen_discard(struct screen *screen);

/* Prints the page, and empties it. */
void screen_flush(struct screen *screen, FILE *out, bool colour);

#endif
