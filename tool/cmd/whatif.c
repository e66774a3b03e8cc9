// SPDX-License-Identifier: GPL-2.0
/* tmactl whatif: which line is worth making faster. */
#include <stdlib.h>

#include "cmd/list.h"
#include "cmd/target_options.h"
#include "render/render.h"
#include "render/whatif.h"
#include "util/parse.h"

#define DEFAULT_NS (60 * NS_PER_S)
#define SHORTEST_NS (5 * NS_PER_S)
#define DEFAULT_LINES 5

struct options {
	struct target_options target;
	struct whatif_request request;
	int json;
};

static int take_option(struct options *options, int option, struct error *err)
{
	static const char *const formats[] = { "text", "json", NULL };

	switch (option) {
	case 'l':
		return parse_int("--lines", optarg, 1, WHATIF_MAX_LINES, &options->request.lines,
				 err);
	case 'P':
		options->request.point = optarg;
		return 0;
	case 'f':
		options->json = parse_choice("--format", optarg, formats, err);
		return options->json;
	default:
		return target_option(&options->target, option, optarg, err);
	}
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "for", required_argument, NULL, TARGET_OPTION_FOR },
		{ "lines", required_argument, NULL, 'l' },
		{ "progress", required_argument, NULL, 'P' },
		{ "format", required_argument, NULL, 'f' },
		{ 0 },
	};
	int option;

	argc = target_split(&options->target, argc, argv, err);
	if (argc < 0)
		return -1;
	while ((option = next_option(argc, argv, "", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	if (!options->target.command)
		return fail_usage(err, "whatif needs a command, after '--'");
	if (options->target.for_ns < SHORTEST_NS)
		return fail_usage(err,
				  "--for must be at least 5s: each experiment takes half a second");
	options->request.command = options->target.command;
	options->request.ns = options->target.for_ns;
	return limit_operands(argc, argv, 0, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { .target.for_ns = DEFAULT_NS, .request.lines = DEFAULT_LINES };
	struct whatif whatif;

	if (parse_options(argc, argv, &options, err) || whatif_run(&options.request, &whatif, err))
		return -1;
	if (options.json)
		render_whatif_json(stdout, &whatif);
	else
		render_whatif_text(stdout, &whatif, render_wants_colour(stdout));
	whatif_free(&whatif);
	return EXIT_SUCCESS;
}

const struct command cmd_whatif = {
	.name = "whatif",
	.summary = "Predict which line is worth making faster",
	.help = "Usage: tmactl whatif [OPTION]... -- COMMAND [ARG]...\n"
		"Finds COMMAND's hottest lines, has the causal profiler coz experiment on each,\n"
		"and ranks them by what doubling their speed would add to the throughput.\n"
		"COMMAND is started and ended several times. It needs a progress point\n"
		"(COZ_PROGRESS from <coz.h>), and to be built with -g -gdwarf-3.\n"
		"\n"
		"  --for TIME          for all runs together (60s)\n"
		"  --lines N           how many of the hottest to try (5)\n"
		"  --progress NAME     which progress point; by default the most visited\n"
		"  --format text|json\n",
	.run = run,
};
