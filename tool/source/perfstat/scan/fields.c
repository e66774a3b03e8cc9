// SPDX-License-Identifier: GPL-2.0
/* Splits a line into fields, without a spreadsheet's quotes and the spaces around them. */
#include "source/perfstat/scan/fields.h"

#include <string.h>

static const char *copy_field(const char *from, char **to, char separator, bool has_quotes)
{
	char *start = *to;
	bool quoted = false;

	for (; *from && (quoted || *from != separator); from++) {
		if (*from == '"' && has_quotes)
			quoted = !quoted;
		else if (*from != ' ' || *to > start)
			*(*to)++ = *from;
	}
	while (*to > start && (*to)[-1] == ' ')
		--*to;
	*(*to)++ = '\0';
	return from;
}

/* Any other quote is part of a name. */
static bool quotes_fields(const char *text, char separator)
{
	const char *quote = strchr(text, '"'), *before = quote;

	while (before && before > text && before[-1] == ' ')
		before--;
	return quote && (before == text || before[-1] == separator) && strchr(quote + 1, '"');
}

void fields_split(struct fields *fields, const char *text, char separator)
{
	bool has_quotes = quotes_fields(text, separator);
	char *to = fields->text;

	fields->separator = separator;
	fields->nr = 0;
	do {
		fields->at[fields->nr++] = to;
		text = copy_field(text, &to, separator, has_quotes);
	} while (*text++ && fields->nr < MAX_FIELDS);
	for (int i = 0; i < FIELDS_AHEAD; i++)
		fields->at[fields->nr + i] = to - 1;
}

void fields_rejoin(struct fields *fields, int at, char with)
{
	if (at + 1 >= fields->nr)
		return;
	fields->at[at + 1][-1] = with;
	memmove(&fields->at[at + 1], &fields->at[at + 2],
		(fields->nr + FIELDS_AHEAD - at - 2) * sizeof(char *));
	fields->nr--;
}

bool is_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}
