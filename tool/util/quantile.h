/* SPDX-License-Identifier: GPL-2.0 */
/* Medians and percentiles, by nearest rank: each is one of the values. */
#ifndef UTIL_QUANTILE_H
#define UTIL_QUANTILE_H

#include <stddef.h>

/* The least value that @share of them do not exceed; NaN if there is none. */
double quantile_of_sorted(const double *values, size_t nr, double share);
/* The same, after sorting them. */
double quantile_of(double *values, size_t nr, double share);

#endif
