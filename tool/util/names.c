// SPDX-License-Identifier: GPL-2.0
/* The pool is a search tree. */
#include "util/names.h"

#include <search.h>
#include <string.h>

#include "util/alloc.h"

struct names {
	void *root;
};

struct names *names_new(void)
{
	return xcalloc(1, sizeof(struct names));
}

void names_free(struct names *names)
{
	if (names)
		tdestroy(names->root, free);
	free(names);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *names_add(struct names *names, const char *text)
{
	char **found;

	if (!text)
		return NULL;
	found = tfind(text, &names->root, by_text) ?: tsearch(xstrdup(text), &names->root, by_text);
	return found ? *found : "";
}

const char *names_find(const struct names *names, const char *text)
{
	char **found = tfind(text, &names->root, by_text);

	return found ? *found : NULL;
}

const char *names_format(struct names *names, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return names_add(names, text);
}

int names_order(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : !a - !b;
}

const char *names_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}
