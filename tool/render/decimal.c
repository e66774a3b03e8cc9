// SPDX-License-Identifier: GPL-2.0
/* Fixed-point formatting. */
#include "render/decimal.h"

#include <math.h>

#define DECIMALS 4
#define SCALE 1e4
#define LARGEST 1e14 /* whose scaled value fits a long long */

void decimal_put(FILE *out, double value)
{
	char text[32], *end = text + sizeof(text), *at = end;
	long long scaled;
	int decimals;

	if (fabs(value) >= LARGEST) {
		fprintf(out, "%.15e", value);
		return;
	}
	scaled = (long long)(fabs(value) * SCALE + 0.5);
	if (!scaled)
		value = 0;
	for (decimals = DECIMALS; decimals > 1 && scaled % 10 == 0; decimals--)
		scaled /= 10;
	for (int digit = 0; scaled || digit <= decimals; digit++, scaled /= 10) {
		if (digit == decimals)
			*--at = '.';
		*--at = (char)('0' + scaled % 10);
	}
	if (value < 0)
		*--at = '-';
	fwrite_unlocked(at, 1, end - at, out);
}

void decimal_put_up(FILE *out, double value)
{
	/* The allowance keeps the noise of floating point from costing a step. */
	decimal_put(out, fabs(value) < LARGEST ? ceil(value * SCALE - 1e-6) / SCALE : value);
}
