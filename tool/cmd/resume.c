// SPDX-License-Identifier: GPL-2.0
/* tmactl resume: continues a paused collection. */
#include "cmd/list.h"
#include "source/module/standing.h"

static int run(const struct options *options __attribute__((unused)), struct error *err)
{
	return standing_order(TMA_CMD_RESUME, false, err);
}

const struct command cmd_resume = {
	.name = "resume",
	.summary = "Continue after a pause",
	.usage = "resume\n"
		 "Takes the counters again, and adds to what was collected before the pause.\n"
		 "If someone else has them, the collection stays paused.\n",
	.run = run,
};
