/* SPDX-License-Identifier: GPL-2.0 */
/* The live view of "tmactl top". */
#ifndef CMD_TOP_LOOP_H
#define CMD_TOP_LOOP_H

#include "cmd/top/feed.h"
#include "cmd/top/row_list.h"

/* Runs until the user quits. It fails only at the start; later troubles show on the screen. */
int top_run(const struct feed_options *options, enum view view, enum order order,
	    struct error *err);

#endif
