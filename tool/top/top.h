/* SPDX-License-Identifier: GPL-2.0 */
/* The live view of "tmactl top". */
#ifndef TOP_TOP_H
#define TOP_TOP_H

#include "top/board.h"
#include "top/feed.h"

/* Runs until the user quits. It fails only at the start; later troubles show on the screen. */
int top_run(const struct feed_options *options, enum view view, enum order order,
	    struct error *err);

#endif
