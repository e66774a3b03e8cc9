// SPDX-License-Identifier: GPL-2.0
/* Turns products of counts into products of residuals, and back. */
#include "source/recording/spread.h"

#include <float.h>
#include <math.h>

/* With @sign -1, each count becomes its residual: itself less the weight times its rate. */
static void shift(const struct tally *tally, double *products, int sign)
{
	double rates[TALLY_MAX_EVENTS + 1];

	for (int j = 1; j <= tally->nr_events; j++) {
		double *column = &products[TALLY_PRODUCT(0, j)], before = column[0];

		rates[j] = tally->weight > 0 ? sign * tally->sum[j - 1] / tally->weight : 0;
		column[0] += rates[j] * products[0];
		for (int i = 1; i <= j; i++)
			column[i] += rates[i] * before + rates[j] * products[TALLY_PRODUCT(0, i)];
	}
}

void spread_put(struct bytes *section, const struct tally *tally)
{
	double products[TALLY_PRODUCTS(TALLY_MAX_EVENTS)];
	int nr = TALLY_PRODUCTS(tally->nr_events);

	memcpy(products, tally->products, nr * sizeof(*products));
	shift(tally, products, -1);
	for (int i = 0; i < nr; i++)
		bytes_put_float(section, (float)fmin(fmax(products[i], -FLT_MAX), FLT_MAX));
}

void spread_get(struct cursor *section, struct tally *tally)
{
	for (int i = 0; i < TALLY_PRODUCTS(tally->nr_events); i++) {
		uint32_t bits = cursor_u32(section);
		float value;

		memcpy(&value, &bits, sizeof(value));
		if (!isfinite(value) || (!i && value < 0))
			cursor_spoil(section);
		tally->products[i] = value;
	}
	shift(tally, tally->products, 1);
}
