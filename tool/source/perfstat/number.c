// SPDX-License-Identifier: GPL-2.0
/* Tells a mark between thousands from one before decimals by the digits around it. */
#include "source/perfstat/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define MAX_LENGTH 48
#define MAX_COUNT 1e20	/* past 64 bits */
#define MIN_PRECISION 5 /* digits before an exponent, to keep nodes within 0.1 points */

double number_decimal(const char *text)
{
	char plain[MAX_LENGTH], *end;
	size_t whole, length;
	double value;

	if (!text)
		return NAN;
	whole = strspn(text, DIGITS);
	length = whole;
	if (text[whole] == '.' || text[whole] == ',')
		length += 1 + strspn(text + whole + 1, DIGITS);
	if (text[length] == 'e' || text[length] == 'E')
		length += 1 + strspn(text + length + 1, "+-" DIGITS);
	if (!whole || text[length] || length >= sizeof(plain))
		return NAN;
	memcpy(plain, text, length + 1);
	if (plain[whole] == ',')
		plain[whole] = '.';
	value = strtod(plain, &end);
	return *end || !isfinite(value) ? NAN : value;
}

double number_share(const char *percent)
{
	double share = number_decimal(percent) / 100;

	/* perf rounds a very short turn down to 0.00%. */
	return share <= 1 ? fmax(share, 0.00005) : NAN;
}

bool number_figure(const char *text, double *value)
{
	bool minus = *text == '-';
	size_t length = strcspn(text += minus, "% ");
	char plain[MAX_LENGTH];

	*value = NAN;
	if (length >= sizeof(plain) || text[length + strspn(text + length, "% ")])
		return false;
	snprintf(plain, sizeof(plain), "%.*s", (int)length, text);
	if ((!minus && !*text) || !strcasecmp(plain, "nan") || !strcasecmp(plain, "inf") ||
	    !strcmp(plain, "none"))
		return true;
	*value = minus ? -number_decimal(plain) : number_decimal(plain);
	return fabs(*value) < MAX_COUNT;
}

/* Groups have three digits; in India two, but for the last; in some of China four. */
static bool groups_are_even(const char *text, const char *end, char mark)
{
	size_t first = strspn(text, DIGITS), inner = 0, last = 0;

	for (const char *at = text + first; at < end; at += 1 + last) {
		if (*at != mark || (inner && last != inner))
			return false;
		inner = last;
		last = strspn(at + 1, DIGITS);
		if (last < 2)
			return false;
	}
	if (text[0] == '0')
		return false;
	if (last == 3 && inner == 2)
		return first <= 2;
	return (last == 3 || last == 4) && (!inner || inner == last) && first <= last;
}

/* Where the decimals start, or the end of @text if it has none. */
static const char *decimal_mark(const char *text)
{
	const char *first = text + strspn(text, DIGITS), *end = text + strlen(text), *last = end;

	while (last > first && strchr(DIGITS, *--last))
		;
	if (*last != '.' && *last != ',')
		return end;
	if (last != first)
		return *last == *first ? end : last;
	return end - last == 4 && first - text <= 3 && text[0] != '0' ? end : last;
}

bool number_parse(const char *text, struct number *number)
{
	size_t lead = strspn(text, DIGITS), mantissa = strcspn(text, "eE");
	char plain[MAX_LENGTH], *to = plain, mark = text[lead];
	const char *decimals;

	*number = (struct number){ 0 };
	if (!lead || strlen(text) >= sizeof(plain))
		return false;
	if (text[mantissa]) {
		number->value = number_decimal(text);
		return mantissa > MIN_PRECISION && number->value < MAX_COUNT;
	}
	decimals = decimal_mark(text);
	if (text + lead < decimals) {
		if (!strchr(".,' ", mark) || !groups_are_even(text, decimals, mark))
			return false;
		number->group_mark = mark == '.' ? MARK_POINT :
				     mark == ',' ? MARK_COMMA :
						   MARK_NONE;
		number->doubtful = number->group_mark != MARK_NONE && strlen(text) == lead + 4;
	}
	for (const char *at = text; *at; at++)
		if (at >= decimals || *at != mark)
			*to++ = *at;
	*to = '\0';
	number->value = number_decimal(plain);
	return number->value < MAX_COUNT;
}
