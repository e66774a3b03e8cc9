/* SPDX-License-Identifier: GPL-2.0 */
/* Decides, while the samples come in, which lines get watchpoints and for how long. */
#ifndef ANALYSIS_LINES_WATCHING_H
#define ANALYSIS_LINES_WATCHING_H

#include "analysis/lines/weigh.h"

/* Starts zeroed. */
struct watching {
	struct memory_id line; /* that is being watched */
	bool under_way;
	int nr_started;
	double next_look; /* in the source's seconds */
};

/* Call it after each drain of @source, the last too. */
void watching_turn(struct watching *watching, struct evidence *evidence, struct source *source,
		   const struct lines_request *request, bool last);

#endif
