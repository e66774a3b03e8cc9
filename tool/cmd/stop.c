// SPDX-License-Identifier: GPL-2.0
/* tmactl stop: ends the collection. */
#include "cmd/list.h"
#include "source/module/standing.h"

static int run(const struct options *options __attribute__((unused)), struct error *err)
{
	return standing_order(TMA_CMD_STOP, true, err);
}

const struct command cmd_stop = {
	.name = "stop",
	.summary = "Stop collecting; the result can still be reported",
	.usage = "stop\n"
		 "Ends the collection, and hands every counter back. 'tmactl report' shows what\n"
		 "was collected until the next 'tmactl start'.\n",
	.run = run,
};
