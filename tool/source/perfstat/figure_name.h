/* SPDX-License-Identifier: GPL-2.0 */
/* A node as other tools spell it: "%  tma_l1_bound", "bad speculation", "TMA_..Core_Bound(%)". */
#ifndef SOURCE_PERFSTAT_FIGURE_NAME_H
#define SOURCE_PERFSTAT_FIGURE_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Writes the bare name, in lower case and with underscores: "l1_bound". */
void figure_name_plain(const char *text, char *plain, size_t size);

/* Whether @text is the whole name of a node of level 1 or 2. */
bool figure_name_is_upper(const char *text);
/* Whether @text may be a node's, as far as that can be told without a model. */
bool figure_name_is_topdown(const char *text);

#endif
