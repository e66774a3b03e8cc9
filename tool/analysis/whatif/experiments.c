// SPDX-License-Identifier: GPL-2.0
/* Fits a straight line to the time between visits, against the virtual speed-up. */
#include "analysis/whatif/experiments.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/noise.h"
#include "util/statfile.h"

/* coz subtracts the delays from an unsigned time, which can wrap. */
#define LONGEST_NS 1e15

static bool starts(const char *line, const char *word)
{
	return !strncmp(line, word, strlen(word));
}

/* What follows @key on this line, or NULL. */
static const char *field(const char *line, const char *key)
{
	const char *at = memmem(line, strcspn(line, "\n"), key, strlen(key));

	return at ? at + strlen(key) : NULL;
}

static double number(const char *line, const char *key)
{
	const char *text = field(line, key);

	return text && *text >= '0' && *text <= '9' ? strtod(text, NULL) : NAN;
}

static void add(struct experiments *experiments, struct observation observation, const char *line)
{
	const char *name = field(line, "\tname=");

	observation.visits = number(line, "\tdelta=");
	if (!name || !(observation.visits > 0 && observation.speedup <= 1 && observation.ns > 0 &&
		       observation.ns < LONGEST_NS))
		return;
	observation.point = xasprintf("%.*s", (int)strcspn(name, "\t\n"), name);
	*APPEND(experiments->at, experiments->nr) = observation;
}

static void cut(struct experiments *experiments, size_t nr)
{
	while (experiments->nr > nr)
		free(experiments->at[--experiments->nr].point);
}

/* The last experiment is left out: it has the program's end in it, or was written only in part. */
void experiments_parse(struct experiments *experiments, const char *text)
{
	struct observation current = { .speedup = NAN };
	size_t last = experiments->nr;

	for (const char *line = text; line; line = text_next_line(line)) {
		if (starts(line, "experiment\t")) {
			last = experiments->nr;
			current.speedup = number(line, "\tspeedup=");
			current.ns = number(line, "\tduration=");
		} else if (starts(line, "throughput-point\t")) {
			add(experiments, current, line);
		}
	}
	cut(experiments, last);
}

void experiments_free(struct experiments *experiments)
{
	cut(experiments, 0);
	free(experiments->at);
	experiments->at = NULL;
}

#define for_each_of(one, experiments, name)                                   \
	for (const struct observation *one = (experiments)->at;               \
	     (one) && (one) < (experiments)->at + (experiments)->nr; (one)++) \
		if (!strcmp((one)->point, name))

const char *experiments_main_point(const struct experiments *experiments)
{
	const struct observation *best = NULL;

	for (size_t i = 0; i < experiments->nr; i++)
		if (!best || experiments->at[i].visits > best->visits)
			best = &experiments->at[i];
	return best ? best->point : NULL;
}

/* @slope is the sum's change for the whole of the line's time, as a share of the period. */
static double gain_at(double slope)
{
	double period = 1 + WHATIF_SPEEDUP * slope;

	return period > 0 ? 1 / period - 1 : INFINITY;
}

struct gain experiments_gain(const struct experiments *experiments, const char *point)
{
	double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0, slope, base, ratio, variance, error;

	for_each_of(one, experiments, point)
	{
		double dx = one->speedup - x, dy = one->ns / one->visits - y;

		n++;
		x += dx / n;
		y += dy / n;
		xx += dx * dx * (n - 1) / n;
		xy += dx * dy * (n - 1) / n;
		yy += dy * dy * (n - 1) / n;
	}
	slope = xy / xx;
	base = y - slope * x;
	ratio = slope / base;
	if (n < WHATIF_MIN_EXPERIMENTS || !(base > 0) || isinf(gain_at(ratio)))
		return (struct gain){ NAN, NAN, NAN, (int)n };
	/* The ratio's variance, to first order, from the mean's and the slope's, which are
	 * independent. */
	variance = fmax(yy - slope * xy, 0) / (n - 2) *
		   (pow(1 + ratio * x, 2) / xx + ratio * ratio / n) / (base * base);
	error = noise_interval(variance, n - 2);
	return (struct gain){ gain_at(ratio), gain_at(ratio + error), gain_at(ratio - error),
			      (int)n };
}
