// SPDX-License-Identifier: GPL-2.0
/* tmactl whatif: which line is worth making faster. */
#include <stdlib.h>

#include "analysis/whatif/whatif.h"
#include "cmd/list.h"
#include "render/render.h"

#define DEFAULT_NS (60 * NS_PER_S)
#define SHORTEST_NS (5 * NS_PER_S)
#define DEFAULT_LINES 5

static int run(const struct options *options, struct error *err)
{
	struct whatif_request request = { .command = options->target.command,
					  .ns = options->target.for_ns ?: DEFAULT_NS,
					  .lines = options->lines ?: DEFAULT_LINES,
					  .point = options->progress };
	struct whatif whatif;

	if (!request.command)
		return fail_usage(err, "whatif needs a command, after '--'");
	if (request.ns < SHORTEST_NS)
		return fail_usage(err,
				  "--for must be at least 5s: each experiment takes half a second");
	if (whatif_run(&request, &whatif, err))
		return -1;
	if (options->format == FORMAT_JSON)
		render_whatif_json(stdout, &whatif);
	else
		render_whatif_text(stdout, &whatif, render_wants_colour(stdout));
	whatif_free(&whatif);
	return EXIT_SUCCESS;
}

const struct command cmd_whatif = {
	.name = "whatif",
	.summary = "Predict which line is worth making faster",
	.usage = "whatif [OPTION]... -- COMMAND [ARG]...\n"
		 "Finds COMMAND's hottest lines, has the causal profiler coz experiment on each,\n"
		 "and ranks them by what doubling their speed would add to the throughput.\n"
		 "COMMAND is started and ended several times. It needs a progress point\n"
		 "(COZ_PROGRESS from <coz.h>), and to be built with -g -gdwarf-3.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(FOR, "for all runs together (default: 60s)"),
		USE(LINES, "how many of the hottest to try (default: 5)"),
		USE(PROGRESS, "which progress point; by default the most visited"), FORMATS(0)),
	/* clang-format on */
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
