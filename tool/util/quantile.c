// SPDX-License-Identifier: GPL-2.0
/* By sorting. */
#include "util/quantile.h"

#include <math.h>
#include <stdlib.h>

#include "util/order.h"

#define ROUNDING 1e-9 /* 0.99 times 100 is a little more than 99 */

static int ascending(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

double quantile_of_sorted(const double *values, size_t nr, double share)
{
	return nr ? values[(size_t)fmax(ceil(share * (double)nr - ROUNDING), 1) - 1] : NAN;
}

double quantile_of(double *values, size_t nr, double share)
{
	if (nr)
		qsort(values, nr, sizeof(*values), ascending);
	return quantile_of_sorted(values, nr, share);
}
