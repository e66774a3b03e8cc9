/* SPDX-License-Identifier: GPL-2.0 */
/* The live view's pages, as lines of printable ASCII for the caller to free. */
#ifndef CMD_TOP_PAGES_H
#define CMD_TOP_PAGES_H

#include <sys/types.h>

#include "cmd/top/row_list.h"
#include "render/text/screen.h"

/* @item's tree: along the nodes over threshold, or with @all every node. It may be NULL;
 * if it is not, @inks is set as by screen_inks(). */
char *tree_page(const struct row_item *item, bool all, enum ink **inks);

/* Samples for a few seconds: @pid, or if that is 0, @cpus. A failure is the page's text. */
char *lines_page(pid_t pid, const struct cpuset *cpus);

char *help_page(void);

#endif
