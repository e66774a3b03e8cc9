// SPDX-License-Identifier: GPL-2.0
/* tmactl start: has the module collect until it is stopped. */

#include <string.h>

#include "cmd/list.h"
#include "source/module/standing.h"

static void lay_over(struct standing_options *start, const struct options *options)
{
	const struct request *given = &options->request;
	struct request *request = &start->request, before = *request;

	*request = *given;
	request->level = given->level ?: before.level;
	request->privilege = given->privilege ?: before.privilege;
	request->slice_ns = given->slice_ns ?: before.slice_ns;
	request->counters = given->counters ?: before.counters;
	request->by = given->by ?: before.by;
	request->keys = given->keys ?: before.keys;
	request->bottlenecks |= before.bottlenecks;
	if (!given->nr_focus) {
		request->nr_focus = before.nr_focus;
		memcpy(request->focus, before.focus, sizeof(request->focus));
	}
	if (cpuset_count(&options->target.cpus))
		start->cpus = options->target.cpus;
	if (options->given[OPT_HISTORY])
		start->history_s = (options->history_ns + NS_PER_S - 1) / NS_PER_S;
	start->replace = options->replace;
}

static int run(const struct options *options, struct error *err)
{
	struct standing_options start = { .history_s = TMA_DEFAULT_HISTORY_S };
	struct standing old = { 0 };
	int result;

	if (options->replace && !standing_open(&old, IGNORE_ERROR) && old.cache.nr)
		standing_options_of(&old, &start);
	lay_over(&start, options);
	if (start.request.keys && !start.request.by)
		result = fail_usage(err, "--keys needs --by, which the collection does not have");
	else
		result = standing_start(&start, err);
	standing_close(&old);
	return result;
}

const struct command cmd_start = {
	.name = "start",
	.summary = "Start collecting in the kernel, and return",
	.usage = "start [OPTION]...\n"
		 "Has the tma module count until 'tmactl stop'. No process stays behind.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(CPUS), COUNTING_OPTIONS, COUNT_BOTTLENECKS, USE(BY), USE(KEYS), USE(REPLACE),
		USE(HISTORY, "how far back 'report --last' can go, 0 to 1h (default: 5m)")),
	/* clang-format on */
	.run = run,
};
