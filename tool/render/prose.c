// SPDX-License-Identifier: GPL-2.0
/* Builds paragraphs. */
#include "render/prose.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"

#define ELLIPSIS "..."

void prose_add(struct prose *prose, const char *format, ...)
{
	size_t length = strlen(prose->text);
	va_list args;

	va_start(args, format);
	vsnprintf(prose->text + length, sizeof(prose->text) - length, format, args);
	va_end(args);
	for (char *end = prose->text + length; (end = strchr(end, '\n'));)
		*end = ' ';
}

/* Paths and C++ names differ at their ends, so it is the middle that goes. */
void prose_name(struct prose *prose, const char *name, size_t width)
{
	char *text = escape_ascii(name);
	size_t length = strlen(text), half = (width - strlen(ELLIPSIS)) / 2;

	if (length <= width)
		prose_add(prose, "%s", text);
	else
		prose_add(prose, "%.*s" ELLIPSIS "%s", (int)half, text, text + length - half);
	free(text);
}

void prose_take(struct prose *prose, char *text)
{
	prose_add(prose, "%s", text);
	free(text);
}

void prose_separate(struct prose *prose, int index, int nr, const char *last)
{
	if (index && index == nr - 1)
		prose_add(prose, " %s ", last);
	else if (index)
		prose_add(prose, ", ");
}
