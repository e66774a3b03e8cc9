// SPDX-License-Identifier: GPL-2.0
/* Fixed-point formatting. */
#include "render/decimal.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define SCALE 10000
#define LARGEST 1e14 /* whose scaled value fits a long long */
#define USUAL 1e9    /* under which scaling there and back changes no digit */

/* llround() of a @value that is not negative, without the call. */
static uint64_t nearest(double value)
{
	int64_t whole = (int64_t)value;

	return whole + (value - (double)whole >= 0.5);
}

static char *write_whole(char *at, uint64_t whole)
{
	char *end = at + 1;

	for (uint64_t rest = whole; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > at + 1; whole /= 10)
		*--digit = (char)('0' + whole % 10);
	*at = (char)('0' + whole);
	return end;
}

static char *write_scaled(char *at, uint64_t scaled)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	unsigned int fraction = scaled % SCALE;
	char *point = write_whole(at, scaled / SCALE), *end = point + 5;

	*point = '.';
	memcpy(point + 1, &pairs[2 * (size_t)(fraction / 100)], 2);
	memcpy(point + 3, &pairs[2 * (size_t)(fraction % 100)], 2);
	while (end[-1] == '0' && end > point + 2)
		end--;
	return end;
}

char *decimal_write(char *at, double value)
{
	uint64_t scaled;

	if (fabs(value) >= LARGEST)
		return at + snprintf(at, DECIMAL_SIZE, "%.15e", value);
	scaled = nearest(fabs(value) * SCALE);
	if (scaled && value < 0)
		*at++ = '-';
	return write_scaled(at, scaled);
}

char *decimal_write_up(char *at, double value)
{
	/* The allowance keeps the noise of floating point from costing a step. */
	double scaled = value * SCALE - 1e-6;

	if (value >= 0 && value < USUAL)
		return write_scaled(at, (int64_t)scaled + (scaled > (double)(int64_t)scaled));
	return decimal_write(at, fabs(value) < LARGEST ? ceil(scaled) / SCALE : value);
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
