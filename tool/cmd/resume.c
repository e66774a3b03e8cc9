// SPDX-License-Identifier: GPL-2.0
/* tmactl resume: continues a paused collection. */
#include "cmd/list.h"
#include "source/module/standing.h"

static int run(int argc, char **argv, struct error *err)
{
	return no_arguments(argc, argv, err) ? -1 : standing_order(TMA_CMD_RESUME, err);
}

const struct command cmd_resume = {
	.name = "resume",
	.summary = "Continue after a pause",
	.help = "Usage: tmactl resume\n"
		"Takes the counters again, and adds to what was collected before the pause.\n"
		"If someone else has them, the collection stays paused.\n",
	.run = run,
};
