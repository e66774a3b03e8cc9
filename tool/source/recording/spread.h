/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tally's products, about its own rates. A variance is a small difference of large products, so
 * rounding those would ruin it for a steady load; rounding these does not.
 */
#ifndef SOURCE_RECORDING_SPREAD_H
#define SOURCE_RECORDING_SPREAD_H

#include "topdown/counts/counts.h"
#include "util/bytes.h"

/* @tally has products, and its weight and sums are as a reader will get them. */
void spread_put(struct bytes *section, const struct tally *tally);

/* Overwrites the products of @tally, whose weight and sums have been read. */
void spread_get(struct cursor *section, struct tally *tally);

#endif
