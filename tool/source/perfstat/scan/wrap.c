// SPDX-License-Identifier: GPL-2.0
/* Joins the lines of perf's text that a mailer has broken, so that no count loses its marks. */
#include <ctype.h>
#include <string.h>

#include "source/perfstat/figure_name.h"
#include "source/perfstat/scan/scanner.h"

#define MAX_JOINS 3
#define MAX_TAIL 128
#define MIN_SOFT_LINE 74
#define MAX_SOFT_LINE 76
#define MIN_WRAPPED 40 /* mailers wrap near 72 columns, which the indent is part of */

static bool ends_in(const char *text, const char *end)
{
	size_t length = strlen(text);

	return length >= strlen(end) && !strcmp(text + length - strlen(end), end);
}

/* "(49.61%)", "( +- 0.67% )", or the end of one. */
static bool is_marks(const char *text)
{
	return !text[strspn(text, DIGITS "()+-%., ")] && strchr(text, '%') && ends_in(text, ")");
}

/* Whether a word before the marks begins with a digit, as a count does. */
static bool has_number(const char *text)
{
	for (const char *at = text; *at && *at != '('; at++)
		if ((at == text || at[-1] == ' ') && (isdigit((unsigned char)*at) || *at == '<'))
			return true;
	return false;
}

/* @figure is what follows the last '#'. */
static bool continues_figure(const char *line, const char *figure, const char *tail)
{
	const char *value = figure + strspn(figure, " ");
	size_t digits = strspn(tail, DIGITS "-"), length = strspn(value, DIGITS "-.,nan");

	if (!*value)
		return figure > line + 1 && digits && tail[digits] && strchr(".,", tail[digits]) &&
		       strspn(tail + strcspn(tail, " "), " ") <= 2;
	if (!length || has_number(tail) ||
	    !(islower((unsigned char)*tail) || strchr("%GKMC/", *tail)))
		return false;
	/* The unit is missing, or only the tail has the marks. */
	if (!value[length + strspn(value + length, " %")] || ends_in(tail, ")"))
		return true;
	return islower((unsigned char)*tail) && strlen(line) >= MIN_WRAPPED && strlen(tail) < 24 &&
	       !strchr(value, '_');
}

static bool continues(const char *line, const char *tail)
{
	const char *figure = strrchr(line, '#');

	if (!*tail || ends_in(line, "%)") || !strpbrk(line, DIGITS "#"))
		return false;
	if (is_marks(tail))
		return true;
	/* A count whose event has a long name. */
	if (!line[strspn(line, DIGITS ".,' ")])
		return isalpha((unsigned char)*tail) &&
		       strcspn(tail, "._/-") < strcspn(tail, " ,;") && !has_number(tail) &&
		       strlen(line) > 4;
	return figure && !strchr(tail, '#') && continues_figure(line, figure + 1, tail);
}

static bool continues_heading(const char *line, const char *tail)
{
	if (strlen(line) < MIN_WRAPPED || has_number(line) || has_number(tail) ||
	    strpbrk(line, ",;") ||
	    !(strstr(line, "tma_") || strstr(line, " bound ") || strstr(line, " bad ")) ||
	    !strstr(line, "  "))
		return false;
	return !strchr(tail, '#') && (islower((unsigned char)*tail) || *tail == '%') &&
	       (figure_name_is_topdown(tail) || strstr(tail, "bound") ||
		strstr(tail, "speculation"));
}

static void copy_trimmed(char *to, const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	*(char *)mempcpy(to, text, length) = '\0';
}

/* Copies the line after @length bytes of @text behind @line. Returns the length with it, or 0. */
static size_t join_next(const char *text, size_t length, char line[SCAN_MAX_LINE], char **tail)
{
	const char *next =
		text[length] ? text + length + 1 + strspn(text + length + 1, BLANKS ">") : "";
	size_t used = strlen(line), more = strcspn(next, "\n");

	if (!more || more >= MAX_TAIL || used + MAX_TAIL + 1 >= SCAN_MAX_LINE)
		return 0;
	/* The two stay apart until the caller puts a space between them. */
	*tail = line + used + 1;
	copy_trimmed(*tail, next, more);
	return next + more - text;
}

/* Only if that makes the row whole. */
static size_t unwrap_row(const struct columns *columns, const char *text, size_t length,
			 char line[SCAN_MAX_LINE])
{
	size_t used = strlen(line), joined = length;
	char *tail;

	while ((joined = join_next(text, joined, line, &tail))) {
		int lacking;

		tail[-1] = ' ';
		lacking = columns_lacking(columns, line);
		if (!lacking)
			return joined;
		if (lacking < 0)
			break;
	}
	line[used] = '\0';
	return length;
}

size_t unwrap_line(const struct columns *columns, const char *text, size_t length,
		   char line[SCAN_MAX_LINE])
{
	size_t joined;
	char *tail;

	copy_trimmed(line, text, length);
	if (columns_lacking(columns, line) > 0)
		return unwrap_row(columns, text, length, line);
	for (int i = 0; i < MAX_JOINS && (joined = join_next(text, length, line, &tail)); i++) {
		if (!continues_heading(line, tail) && !continues(line, tail))
			break;
		tail[-1] = ' ';
		length = joined;
	}
	return length;
}

static bool ends_in_soft_break(const char *line, const char *end)
{
	return *end && end - line >= MIN_SOFT_LINE && end - line <= MAX_SOFT_LINE &&
	       end[-1] == '=' && end[-2] != '=';
}

void join_soft_breaks(char *text)
{
	char *to = text;
	size_t owed = 0; /* line breaks */

	for (const char *from = text, *end; *from; from = end + (*end != '\0')) {
		bool soft = ends_in_soft_break(from, end = strchrnul(from, '\n'));
		size_t length = end - from - soft;

		while (length >= strlen("=20") && !soft && !strncmp(from + length - 3, "=20", 3) &&
		       (length == 3 || !isalpha((unsigned char)from[length - 4])))
			length -= strlen("=20");
		memmove(to, from, length);
		to += length;
		for (owed += *end != '\0'; owed && !soft; owed--)
			*to++ = '\n';
	}
	*to = '\0';
}
