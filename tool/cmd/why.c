// SPDX-License-Identifier: GPL-2.0
/* tmactl why: from "it is slow" to the cause, in one run. */
#include <stdlib.h>

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "cmd/target_options.h"
#include "render/html/html.h"
#include "render/render.h"
#include "render/why.h"
#include "util/parse.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_HTML,
};

struct options {
	struct target_options target;
	struct why_request request;
	int format;
	bool all;
};

static int take_option(struct options *options, int option, struct error *err)
{
	static const char *const formats[] = { "text", "json", "html", NULL };

	switch (option) {
	case 'f':
		options->format = parse_choice("--format", optarg, formats, err);
		return options->format;
	case 'c':
		return collector_parse(optarg, &options->request.collector, err);
	case 'k':
		options->request.keep_going = true;
		return 0;
	case 'a':
		options->all = true;
		return 0;
	default:
		return target_option(&options->target, option, optarg, err);
	}
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		TARGET_LONGS,
		{ "format", required_argument, NULL, 'f' },
		{ "collector", required_argument, NULL, 'c' },
		{ "keep-going", no_argument, NULL, 'k' },
		{ "all", no_argument, NULL, 'a' },
		{ 0 },
	};
	int option;

	argc = target_split(&options->target, argc, argv, err);
	if (argc < 0)
		return -1;
	while ((option = next_option(argc, argv, TARGET_SHORTS, longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	options->request.with_trend = options->format == FORMAT_HTML;
	options->request.ns = options->target.for_ns;
	return limit_operands(argc, argv, 0, err) ? -1 : target_check(&options->target, err);
}

static void print(const struct why *why, const struct options *options)
{
	if (options->format == FORMAT_JSON)
		render_why_json(stdout, why);
	else if (options->format == FORMAT_HTML)
		html_why(stdout, why);
	else
		render_why_text(stdout, why, options->all, render_wants_colour(stdout));
	fflush(stdout);
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { 0 };
	struct workload *workload;
	struct why *why;

	if (parse_options(argc, argv, &options, err))
		return -1;
	workload = workload_open(&options.target,
				 options.format == FORMAT_TEXT ? 0 : WORKLOAD_DIVERT_OUTPUT, err);
	why = workload ? why_investigate(workload, &options.request, err) : NULL;
	if (!why) {
		workload_close(workload);
		return -1;
	}
	if (why->target.pid && why->steps[STEP_TOP_DOWN].state == STEP_DONE)
		collector_announce(options.request.collector);
	print(why, &options);
	why_free(why);
	workload_end(workload, &options.target);
	workload_close(workload);
	return EXIT_SUCCESS;
}

const struct command cmd_why = {
	.name = "why",
	.summary = "Find out why the machine or a process is slow",
	.help = "Usage: tmactl why [OPTION]... [-- COMMAND [ARG]...]\n"
		"Checks whether the CPUs are the trouble at all, follows the top-down tree to the\n"
		"bottleneck, names any contended cache lines, and says what to try.\n"
		"\n"
		"  --for TIME               for how long (5s); COMMAND is then ended\n"
		"  --cpus LIST              only these CPUs, such as 0-3,8\n"
		"  -p, --pid PID            only this process, with its threads and descendants\n"
		"  --keep-going             go on to top-down even if the answer lies elsewhere\n"
		"  --all                    all that was measured, not just one screen\n"
		"  --format text|json|html\n"
		"  --collector module|perf  by default the module for CPUs, and perf for a process\n",
	.run = run,
};
