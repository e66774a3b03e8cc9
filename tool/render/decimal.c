// SPDX-License-Identifier: GPL-2.0
/* Fixed-point formatting. */
#include "render/decimal.h"

#include <math.h>

#define SCALE 10000
#define LARGEST 1e14 /* whose scaled value fits a long long */

char *decimal_write(char *at, double value)
{
	unsigned long long scaled, whole;
	unsigned int fraction;
	char *point;

	if (fabs(value) >= LARGEST)
		return at + snprintf(at, DECIMAL_SIZE, "%.15e", value);
	scaled = llround(fabs(value) * SCALE);
	if (scaled && value < 0)
		*at++ = '-';
	point = at + 1;
	for (whole = scaled / SCALE; whole >= 10; whole /= 10)
		point++;
	whole = scaled / SCALE;
	for (char *digit = point; digit > at; whole /= 10)
		*--digit = (char)('0' + whole % 10);

	*point = '.';
	fraction = scaled % SCALE;
	do {
		*++point = (char)('0' + fraction / (SCALE / 10));
		fraction = fraction % (SCALE / 10) * 10;
	} while (fraction);
	return point + 1;
}

char *decimal_write_up(char *at, double value)
{
	/* The allowance keeps the noise of floating point from costing a step. */
	return decimal_write(at,
			     fabs(value) < LARGEST ? ceil(value * SCALE - 1e-6) / SCALE : value);
}

void decimal_put(FILE *out, double value)
{
	char text[DECIMAL_SIZE];

	fwrite_unlocked(text, 1, decimal_write(text, value) - text, out);
}

void decimal_put_up(FILE *out, double value)
{
	char text[DECIMAL_SIZE];

	fwrite_unlocked(text, 1, decimal_write_up(text, value) - text, out);
}
