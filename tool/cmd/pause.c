// SPDX-License-Identifier: GPL-2.0
/* tmactl pause: hands the counters back for a while. */
#include "cmd/list.h"
#include "source/module/standing.h"

static int run(int argc, char **argv, struct error *err)
{
	return no_arguments(argc, argv, err) ? -1 : standing_order(TMA_CMD_PAUSE, err);
}

const struct command cmd_pause = {
	.name = "pause",
	.summary = "Hand the counters back, and keep what was collected",
	.help = "Usage: tmactl pause\n"
		"Hands every counter back, for perf or others to use, until 'tmactl resume'.\n"
		"What was collected stays, and 'tmactl report' shows it.\n",
	.run = run,
};
