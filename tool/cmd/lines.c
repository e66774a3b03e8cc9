// SPDX-License-Identifier: GPL-2.0
/* tmactl lines: the cache lines that cores fight over. */
#include <stdlib.h>

#include "analysis/lines/lines.h"
#include "cmd/list.h"
#include "render/render.h"
#include "source/source.h"

static void show(const struct options *options, struct lines *lines)
{
	if (options->format == FORMAT_JSON)
		render_lines_json(stdout, lines);
	else
		render_lines_text(stdout, lines, options->given[OPT_ALL],
				  render_wants_colour(stdout));
	lines_free(lines);
	fflush(stdout);
}

static int read_file(const struct options *options, struct error *err)
{
	struct lines_request request = { FOREVER, options->memory, options->top,
					 LINES_NEVER_WATCH };
	struct target target;
	struct lines lines;

	if (options_file_target(options, &target, err) ||
	    lines_read(options->input, &target, &request, &lines, err))
		return -1;
	show(options, &lines);
	return EXIT_SUCCESS;
}

static int sample(const struct options *options, struct error *err)
{
	struct lines_request request = { options_sample_time(options), options->memory,
					 options->top,
					 options->given[OPT_NO_WATCHPOINTS] ? LINES_NEVER_WATCH :
									      0 };
	struct workload *workload;
	struct lines lines;

	workload =
		collector_require(options->collector, err) ? NULL : options_workload(options, err);
	if (!workload)
		return -1;
	if (lines_sample(workload, &request, &lines, err)) {
		workload_close(workload);
		return -1;
	}
	collector_announce(options->collector);
	show(options, &lines);
	workload_end(workload, &options->target);
	workload_close(workload);
	return EXIT_SUCCESS;
}

static int run(const struct options *options, struct error *err)
{
	return options->input ? read_file(options, err) : sample(options, err);
}

const struct command cmd_lines = {
	.name = "lines",
	.summary = "Find the cache lines that cores fight over, and who touches them",
	.usage =
		"lines [OPTION]... [-- COMMAND [ARG]...]\n"
		"       tmactl lines -i PERF_DATA [OPTION]...\n"
		"Ranks the cache lines that cores take from each other by the time lost to them.\n"
		"Names each line, its readers and its writers, and tells true sharing from false.\n"
		"It needs Intel's PEBS, AMD's IBS or Arm's SPE, or a file of 'perf c2c record'.\n",
	/* clang-format off */
	.options = OPTIONS(
		SAMPLE_OPTIONS, USE(INPUT), USE(TOP, "list this many lines (default: 10)"),
		USE(ALL, "show every listed line in full"), USE(NO_WATCHPOINTS), FORMATS(0)),
	/* clang-format on */
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
