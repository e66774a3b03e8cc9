// SPDX-License-Identifier: GPL-2.0
/* tmactl pause: hands the counters back for a while. */
#include "cmd/list.h"
#include "source/module/standing.h"

static int run(const struct options *options __attribute__((unused)), struct error *err)
{
	return standing_order(TMA_CMD_PAUSE, true, err);
}

const struct command cmd_pause = {
	.name = "pause",
	.summary = "Hand the counters back, and keep what was collected",
	.usage = "pause\n"
		 "Hands every counter back, for perf or others to use, until 'tmactl resume'.\n"
		 "That includes those which another command has borrowed. What was collected\n"
		 "stays, and 'tmactl report' shows it.\n",
	.run = run,
};
