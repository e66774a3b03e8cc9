/* SPDX-License-Identifier: GPL-2.0 */
/* How large a difference between two measurements chance alone can explain. */
#ifndef UTIL_NOISE_H
#define UTIL_NOISE_H

/* The values that something had in a command's runs. Starts zeroed. */
struct spread {
	double nr, mean;
	double squares; /* of the deviations from the mean */
};

/* Half the width of the 95% interval of an estimate with this @variance, by Student. */
double noise_interval(double variance, double freedom);

/* NaN is passed over. */
void spread_add(struct spread *spread, double value);

/* Half the width of the mean's 95% interval. NaN with fewer than two values. */
double spread_error(const struct spread *spread);

/*
 * The same for the difference of two means, after Welch. If only one side was repeated, the other
 * is taken to scatter as much. NaN if neither was.
 */
double spread_noise(const struct spread *a, const struct spread *b);

#endif
