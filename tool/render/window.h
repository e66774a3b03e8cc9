/* SPDX-License-Identifier: GPL-2.0 */
/* Says what a report is of: when, with which gaps, or which command's runs. */
#ifndef RENDER_WINDOW_H
#define RENDER_WINDOW_H

#include "render/screen.h"
#include "source/window_sum.h"

/* With @all, every gap is listed. */
void section_window(struct screen *screen, const struct window_sum *window, bool all);

/* The members "window" and, where they apply, "host", "command" and "runs". */
json_t *window_json(const struct window_sum *window);

/* In printable ASCII, for the caller to free: "./sort big.txt, 3 runs", or the window's times. */
char *window_title(const struct window_sum *window);

/* "1.23 G". The caller frees it. */
char *words_count(double count);
/* "1.234 s" or "12.3 ms": finer than words_duration(). Likewise. */
char *words_elapsed(double seconds);

#endif
