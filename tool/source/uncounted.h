/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for SOURCE_MEASURE where there are no counters: its intervals hold no counts. */
#ifndef SOURCE_UNCOUNTED_H
#define SOURCE_UNCOUNTED_H

#include "source/source.h"

/* Whether a source failed because this host or user gets no counters, now or on another try. */
bool counters_are_lacking(const struct error *err);

/* Gives one interval, from now until it is drained for the last time. */
struct source *uncounted_open(struct error *err);

#endif
