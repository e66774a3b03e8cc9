// SPDX-License-Identifier: GPL-2.0
/* tmactl start: has the module collect until it is stopped. */
#include <string.h>

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "source/module/standing.h"
#include "util/parse.h"

struct start_options {
	struct cpuset cpus;
	struct request request;
	uint32_t history_s;
};

static int parse_history(const char *text, uint32_t *seconds, struct error *err)
{
	uint64_t ns = 0;

	if (strcmp(text, "0") != 0 && parse_duration("--history", text, &ns, err))
		return -1;
	if (ns > TMA_MAX_HISTORY_S * NS_PER_S)
		return fail_usage(err, "--history takes 1h at most, not '%.100s'", text);
	*seconds = (ns + NS_PER_S - 1) / NS_PER_S;
	return 0;
}

static int take_option(struct start_options *options, int option, struct error *err)
{
	switch (option) {
	case 'C':
		return parse_cpus(optarg, &options->cpus, err);
	case 'H':
		return parse_history(optarg, &options->history_s, err);
	default:
		return request_option(&options->request, option, optarg, err);
	}
}

static int run(int argc, char **argv, struct error *err)
{
	static const struct option longs[] = {
		{ "cpus", required_argument, NULL, 'C' },
		{ "history", required_argument, NULL, 'H' },
		KEY_OPTIONS,
		REQUEST_OPTIONS,
		{ 0 },
	};
	struct start_options options = { .history_s = TMA_DEFAULT_HISTORY_S };
	int option;

	while ((option = next_option(argc, argv, "C:", longs, err)) != OPTIONS_END)
		if (take_option(&options, option, err))
			return -1;
	if (limit_operands(argc, argv, 0, err))
		return -1;
	if (options.request.keys && !options.request.by)
		return fail_usage(err, "--keys needs --by cgroup or --by process");
	return standing_start(&options.cpus, &options.request, options.history_s, err);
}

const struct command cmd_start = {
	.name = "start",
	.summary = "Start collecting in the kernel, and return",
	.help = "Usage: tmactl start [OPTION]...\n"
		"Has the tma module count until 'tmactl stop'. No process stays behind.\n\n"
		"  -C, --cpus LIST   like 0-15 or 0,2,8-11 (default: all but isolated CPUs)\n" REQUEST_HELP
			KEY_HELP
		"  --history TIME    how far back 'report --last' can go, 0 to 1h (default: 5m)\n",
	.run = run,
};
