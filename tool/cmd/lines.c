// SPDX-License-Identifier: GPL-2.0
/* tmactl lines: the cache lines that cores fight over. */
#include <stdlib.h>

#include "cmd/list.h"
#include "cmd/sample_options.h"
#include "render/lines.h"
#include "render/render.h"
#include "render/sampled.h"
#include "util/parse.h"

static int parse(int argc, char **argv, struct sample_options *options, int *json,
		 struct error *err)
{
	static const struct option longs[] = { SAMPLE_LONGS,
					       { "format", required_argument, NULL, 'f' },
					       { 0 } };
	static const char *const formats[] = { "text", "json", NULL };
	int option;

	argc = target_split(&options->target, argc, argv, err);
	if (argc < 0)
		return -1;
	while ((option = next_option(argc, argv, TARGET_SHORTS, longs, err)) != OPTIONS_END) {
		if (option == 'f')
			*json = parse_choice("--format", optarg, formats, err);
		else if (sample_option(options, option, optarg, err))
			return -1;
		if (*json < 0)
			return -1;
	}
	return limit_operands(argc, argv, 0, err) ?: target_check(&options->target, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct sample_options options = { 0 };
	struct lines_request request;
	struct watch *watch;
	struct lines lines;
	int json = 0;

	if (parse(argc, argv, &options, &json, err))
		return -1;
	watch = watch_open(&options.target, json ? WATCH_DIVERT_OUTPUT : 0, err);
	if (!watch)
		return -1;
	request = (struct lines_request){ sample_duration(&options), options.memory, options.top };
	if (lines_sample(watch, &request, &lines, err)) {
		watch_close(watch);
		return -1;
	}
	if (json)
		sampled_print(stdout, render_lines_json(&lines));
	else
		render_lines_text(stdout, &lines, options.all, render_wants_colour(stdout));
	lines_free(&lines);
	fflush(stdout);
	watch_see_off(watch, &options.target);
	watch_close(watch);
	return EXIT_SUCCESS;
}

const struct command cmd_lines = {
	.name = "lines",
	.summary = "Find the cache lines that cores fight over, and who touches them",
	.help = "Usage: tmactl lines [OPTION]... [-- COMMAND [ARG]...]\n"
		"Samples loads that find their cache line modified by another core, and stores.\n"
		"Names each hot line, its readers and its writers, and tells true sharing from\n"
		"false. It takes an Intel CPU's PEBS.\n\n" SAMPLE_TARGET_HELP
		"  --top N          list this many lines (default 10)\n"
		"  --all            show every listed line in full\n"
		"  --format text|json\n",
	.run = run,
};
