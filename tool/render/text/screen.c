// SPDX-License-Identifier: GPL-2.0
/* Wrapping, fitting and colour. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "render/render.h"
#include "render/text/screen.h"
#include "util/alloc.h"
#include "util/escape.h"

#define HARD_SPACE '\a'
#define SPACES " \a"

struct screen_item {
	char *text; /* lines, with a newline between them */
	const char *label;
	int height; /* 0 once it is dropped */
	int rank;
	enum ink ink;
};

bool render_wants_colour(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");

	return !no_colour && !(term && !strcmp(term, "dumb")) && isatty(fileno(out));
}

void screen_line(struct screen *screen, int rank, enum ink ink, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	for (size_t length = strlen(text); length && text[length - 1] == ' '; length--)
		text[length - 1] = '\0';
	*APPEND(screen->items, screen->nr_items) =
		(struct screen_item){ .text = text, .height = 1, .rank = rank, .ink = ink };
}

void unwrap(char *text)
{
	while ((text = strchr(text, '\n')))
		*text = ' ';
}

/* How much of @text goes on a line of @width columns. */
static size_t line_length(const char *text, size_t width)
{
	const char *space;

	if (strnlen(text, width + 1) <= width)
		return strlen(text);
	space = memrchr(text, ' ', width + 1);
	return space && space != text ? (size_t)(space - text) : width;
}

/* Every line is indented as the first is. */
static void wrap(struct screen_item *item, const char *text, size_t width)
{
	size_t indent = MIN(strspn(text, SPACES), width / 2);
	char *end = xcalloc(strlen(text) + 1, 2 + indent);

	item->text = end;
	text += strspn(text, SPACES);
	do {
		size_t length = line_length(text, width - indent);

		if (item->height++)
			*end++ = '\n';
		end = (char *)memset(end, ' ', indent) + indent;
		for (; length; length--, text++)
			*end++ = *text == HARD_SPACE ? ' ' : *text;
		text += strspn(text, " ");
	} while (*text);
}

void screen_text(struct screen *screen, int rank, enum ink ink, const char *label,
		 const char *format, ...)
{
	struct screen_item *item = APPEND(screen->items, screen->nr_items);
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	*item = (struct screen_item){ .label = label, .rank = rank, .ink = ink };
	unwrap(text);
	wrap(item, text, SCREEN_WIDTH - (label ? SCREEN_LABEL : 0));
}

void screen_note(struct screen *screen, int rank, const char *note)
{
	AUTO_FREE char *plain = escape_ascii(note);

	screen_text(screen, rank, INK_PLAIN, "Note", "%s", plain);
}

enum ink *screen_inks(const struct screen *screen)
{
	enum ink *inks = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < screen->nr_items; i++)
		for (int line = 0; line < screen->items[i].height; line++)
			*APPEND(inks, nr) = screen->items[i].ink;
	return inks;
}

int screen_fit(struct screen *screen, int height)
{
	int lost = -1;

	for (size_t i = 0; i < screen->nr_items; i++)
		height -= screen->items[i].height;
	for (int rank = RANK_DETAIL; rank > RANK_ALWAYS; rank--) {
		for (size_t i = screen->nr_items; i-- && height < 0;) {
			if (screen->items[i].rank != rank || !screen->items[i].height)
				continue;
			height += screen->items[i].height;
			screen->items[i].height = 0;
			lost = rank;
		}
	}
	return lost;
}

static void print_item(FILE *out, const struct screen_item *item, const char *label, bool colour)
{
	static const char *const inks[] = {
		[INK_PLAIN] = NULL,   [INK_FAINT] = "2",    [INK_STRONG] = "1",
		[INK_WARNING] = "33", [INK_ALARM] = "1;31",
	};
	const char *line = item->text;

	for (int i = 0; i < item->height; i++) {
		int length = (int)strcspn(line, "\n");

		if (label)
			fprintf(out, "%-*s", SCREEN_LABEL, i ? "" : label);
		if (colour && inks[item->ink])
			fprintf(out, "\033[%sm%.*s\033[0m\n", inks[item->ink], length, line);
		else
			fprintf(out, "%.*s\n", length, line);
		line += length + 1;
	}
}

/* The label that item @index shows. */
static const char *label_of(const struct screen *screen, size_t index)
{
	const char *label = screen->items[index].label;

	while (label && index--) {
		const struct screen_item *above = &screen->items[index];

		if (above->height)
			return above->label && !strcmp(above->label, label) ? "" : label;
	}
	return label;
}

void screen_discard(struct screen *screen)
{
	for (size_t i = 0; i < screen->nr_items; i++)
		free(screen->items[i].text);
	free(screen->items);
	*screen = (struct screen){ 0 };
}

void screen_drain(struct screen *screen,
		  void (*visit)(const struct screen_paragraph *paragraph, void *context),
		  void *context)
{
	for (size_t i = 0; i < screen->nr_items; i++) {
		struct screen_item *item = &screen->items[i];

		unwrap(item->text);
		if (item->height && item->text[0])
			visit(&(struct screen_paragraph){ label_of(screen, i), item->text,
							  item->ink },
			      context);
	}
	screen_discard(screen);
}

void screen_flush(struct screen *screen, FILE *out, bool colour)
{
	for (size_t i = 0; i < screen->nr_items; i++)
		print_item(out, &screen->items[i], label_of(screen, i), colour);
	screen_discard(screen);
}
