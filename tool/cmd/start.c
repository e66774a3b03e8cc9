// SPDX-License-Identifier: GPL-2.0
/* tmactl start: has the module collect until it is stopped. */

#include "cmd/list.h"
#include "source/module/standing.h"

static int run(const struct options *options, struct error *err)
{
	uint32_t history_s = (options->history_ns + NS_PER_S - 1) / NS_PER_S;

	return standing_start(&options->target.cpus, &options->request,
			      options->given[OPT_HISTORY] ? history_s : TMA_DEFAULT_HISTORY_S, err);
}

const struct command cmd_start = {
	.name = "start",
	.summary = "Start collecting in the kernel, and return",
	.usage = "start [OPTION]...\n"
		 "Has the tma module count until 'tmactl stop'. No process stays behind.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(CPUS), COUNTING_OPTIONS, USE(BY), USE(KEYS), USE(REPLACE),
		USE(HISTORY, "how far back 'report --last' can go, 0 to 1h (default: 5m)")),
	/* clang-format on */
	.run = run,
};
