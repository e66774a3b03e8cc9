/* SPDX-License-Identifier: GPL-2.0 */
/* Says what a report is of: when, with which gaps, or which command's runs. */
#ifndef RENDER_WINDOW_H
#define RENDER_WINDOW_H

#include "render/screen.h"
#include "source/window_sum.h"

/* With @all, every gap is listed. */
void section_period(struct screen *screen, const struct period *period, bool all);

/* The members "window" and, where they apply, "host", "command" and "runs". */
json_t *period_json(const struct period *period);

/* In printable ASCII, for the caller to free: "./sort big.txt, 3 runs", or the window's times. */
char *period_title(const struct period *period);

/* "1.23 G". The caller frees it. */
char *words_count(double count);
/* "1.234 s" or "12.3 ms": finer than words_duration(). Likewise. */
char *words_elapsed(double seconds);

#endif
