// SPDX-License-Identifier: GPL-2.0
/* Running variances, and Student's intervals from them. */
#include "util/noise.h"

#include <math.h>

#include "util/alloc.h"

void spread_add(struct spread *spread, double value)
{
	double deviation = value - spread->mean;

	if (isnan(value))
		return;
	spread->mean += deviation / ++spread->nr;
	spread->squares += deviation * (value - spread->mean);
}

/* Runs are few, so the percentiles of Student's t come from a table; within 0.3% beyond it. */
double noise_interval(double variance, double freedom)
{
	static const double t[] = { 12.706, 4.303, 3.182, 2.776, 2.571,
				    2.447,  2.365, 2.306, 2.262, 2.228 };
	size_t whole = (size_t)fmax(freedom + 1e-9, 1);

	return sqrt(variance) * (whole <= ARRAY_SIZE(t) ? t[whole - 1] : 1.96 + 2.6 / freedom);
}

static double variance_of_mean(const struct spread *spread)
{
	return spread->squares / (spread->nr - 1) / spread->nr;
}

double spread_error(const struct spread *spread)
{
	return spread->nr < 2 ? NAN : noise_interval(variance_of_mean(spread), spread->nr - 1);
}

double spread_noise(const struct spread *a, const struct spread *b)
{
	const struct spread *more = a->nr > b->nr ? a : b;
	double of_a, of_b;

	if (a->nr < 2 || b->nr < 2)
		return spread_error(more) * sqrt(more->nr + 1);
	of_a = variance_of_mean(a);
	of_b = variance_of_mean(b);
	if (!(of_a + of_b > 0))
		return 0;
	return noise_interval(of_a + of_b, pow(of_a + of_b, 2) / (of_a * of_a / (a->nr - 1) +
								  of_b * of_b / (b->nr - 1)));
}
