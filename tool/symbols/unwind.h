/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a sample's callers, with or without frame pointers. */
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "symbols/spaces.h"

/*
 * Fills in up to @most spots inside the calling instructions, the nearest first. Returns how many.
 */
int unwind_callers(struct spaces *spaces, const struct record *record, uint64_t *spots, int most);

#endif
