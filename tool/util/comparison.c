// SPDX-License-Identifier: GPL-2.0
/* Parses and applies comparisons. */
#include "util/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

const char *comparison_parse(struct comparison *comparison, const char *text)
{
	size_t length;
	char *end;

	*comparison = (struct comparison){ 0 };
	text = skip_spaces(text);
	length = strspn(text, NAME_CHARACTERS);
	if (!length || length >= sizeof(comparison->name))
		return NULL;
	memcpy(comparison->name, text, length);
	text = skip_spaces(text + length);
	if (*text != '>' && *text != '<')
		return NULL;
	comparison->above = *text++ == '>';
	comparison->or_equal = *text == '=';
	text = skip_spaces(text + comparison->or_equal);
	comparison->has_sign = *text == '+' || *text == '-';
	comparison->limit = strtod(text, &end);
	if (end == text || end != text + strspn(text, "+-.0123456789") ||
	    !isfinite(comparison->limit))
		return NULL;
	comparison->has_percent = *end == '%';
	return skip_spaces(end + comparison->has_percent);
}

bool comparison_holds(const struct comparison *comparison, double value)
{
	if (value == comparison->limit)
		return comparison->or_equal;
	return comparison->above ? value > comparison->limit : value < comparison->limit;
}
