// SPDX-License-Identifier: GPL-2.0
/* tmactl lines: the cache lines that cores fight over. */
#include <stdlib.h>

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "cmd/sample_options.h"
#include "render/lines.h"
#include "render/render.h"
#include "render/sampled.h"
#include "source/source.h"
#include "util/parse.h"

struct options {
	struct sample_options sample;
	enum collector collector;
	int json;
};

static int take_option(struct options *options, int option, struct error *err)
{
	static const char *const formats[] = { "text", "json", NULL };

	switch (option) {
	case 'f':
		return options->json = parse_choice("--format", optarg, formats, err);
	case 'c':
		return collector_parse(optarg, &options->collector, err);
	default:
		return sample_option(&options->sample, option, optarg, err);
	}
}

static int parse(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = { SAMPLE_LONGS,
					       { "format", required_argument, NULL, 'f' },
					       { "collector", required_argument, NULL, 'c' },
					       { 0 } };
	int option;

	argc = target_split(&options->sample.target, argc, argv, err);
	if (argc < 0)
		return -1;
	while ((option = next_option(argc, argv, TARGET_SHORTS, longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	return limit_operands(argc, argv, 0, err) ?: target_check(&options->sample.target, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { 0 };
	const struct sample_options *sample = &options.sample;
	struct lines_request request;
	struct workload *workload;
	struct lines lines;

	if (parse(argc, argv, &options, err) || collector_require(options.collector, err))
		return -1;
	workload = workload_open(&sample->target, options.json ? WORKLOAD_DIVERT_OUTPUT : 0, err);
	if (!workload)
		return -1;
	request = (struct lines_request){ sample_duration(sample), sample->memory, sample->top };
	if (lines_sample(workload, &request, &lines, err)) {
		workload_close(workload);
		return -1;
	}
	collector_announce(options.collector);
	if (options.json)
		sampled_print(stdout, render_lines_json(&lines));
	else
		render_lines_text(stdout, &lines, sample->all, render_wants_colour(stdout));
	lines_free(&lines);
	fflush(stdout);
	workload_end(workload, &sample->target);
	workload_close(workload);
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
		"  --collector auto|module|perf  perf takes the samples; 'module' also loads that\n"
		"  --format text|json\n",
	.run = run,
};
