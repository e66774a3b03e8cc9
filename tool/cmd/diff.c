// SPDX-License-Identifier: GPL-2.0
/* tmactl diff: what changed between two measurements. */
#include <stdlib.h>
#include <string.h>

#include "cmd/file_options.h"
#include "cmd/list.h"
#include "render/diff.h"
#include "render/html/html.h"
#include "render/render.h"
#include "util/alloc.h"
#include "util/parse.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_HTML,
};

struct options {
	const char *paths[NR_SIDES];
	struct source_spec spec;
	const char *at[NR_SIDES];
	struct gate *gates;
	size_t nr_gates;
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
	case 'a':
		options->all = true;
		return 0;
	case 'g':
		return gate_parse(APPEND(options->gates, options->nr_gates), optarg, err);
	case 't':
		if (options->at[AFTER])
			return fail_usage(err, "diff takes --at twice: for before, and for after");
		options->at[options->at[BEFORE] ? AFTER : BEFORE] = optarg;
		return when_check(optarg, err);
	case 'l':
		return parse_duration("--last", optarg, &options->spec.when.last_ns, err);
	default:
		return file_option(&options->spec.hints, option, optarg, err);
	}
}

static int take_operands(int argc, char **argv, struct options *options, struct error *err)
{
	int nr = argc - optind;

	if (limit_operands(argc, argv, NR_SIDES, err))
		return -1;
	if (options->at[BEFORE] && !options->at[AFTER])
		return fail_usage(err, "diff takes --at twice: for before, and for after");
	if (nr < NR_SIDES && !options->at[AFTER]) {
		fail_usage(err, "diff needs two files, or two times with --at");
		return remedy(err, "'tmactl run -o FILE -- COMMAND' makes such a file.");
	}
	options->paths[BEFORE] = argv[optind];
	options->paths[AFTER] = argv[nr ? argc - 1 : argc];
	return 0;
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "all", no_argument, NULL, 'a' },
		{ "fail-on", required_argument, NULL, 'g' },
		{ "at", required_argument, NULL, 't' },
		{ "last", required_argument, NULL, 'l' },
		FILE_LONGS,
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	return take_operands(argc, argv, options, err);
}

static int read_side(const struct options *options, int s, struct window_sum *window,
		     struct side *side, struct error *err)
{
	struct source_spec spec = options->spec;

	spec.path = options->paths[s];
	spec.when.at = options->at[s];
	side->name = spec.path ?: "this host";
	side->window = window;
	if (window_sum_read(window, &spec, NULL, &(struct sink){ side_add, .context = side }, err))
		return -1;
	side->reading = &window->sum.reading;
	side->window = window->recorded ? window : NULL;
	side_finish(side);
	return 0;
}

static int announce_gates(const struct options *options)
{
	int status = EXIT_SUCCESS;

	fflush(stdout);
	for (const struct gate *gate = options->gates; gate < options->gates + options->nr_gates;
	     gate++) {
		if (gate->state == GATE_PASSED)
			continue;
		notice("failing on '%s': %s", gate->text, gate->finding);
		status = EXIT_FAILURE;
	}
	return status;
}

static void print_html(const struct options *options, const struct diff *diff)
{
	struct trend trend[NR_SIDES] = { 0 };
	struct error err = { 0 };

	for (int s = 0; s < NR_SIDES; s++) {
		struct when when = { options->at[s], options->spec.when.last_ns };

		if (diff->side[s]->window && trend_read(&trend[s], options->paths[s], &when, &err))
			notice("a timeline is incomplete: %s", err.message);
	}
	html_diff(stdout, diff, trend);
	for (int s = 0; s < NR_SIDES; s++)
		trend_free(&trend[s]);
}

static int compare(const struct options *options, const struct side *sides, struct error *err)
{
	struct diff diff;
	int result = 0;

	diff_init(&diff, &sides[BEFORE], &sides[AFTER]);
	for (size_t i = 0; i < options->nr_gates && !result; i++)
		result = gate_judge(&options->gates[i], &diff, err);
	if (!result && options->format == FORMAT_JSON)
		render_diff_json(stdout, &diff, options->gates, options->nr_gates);
	else if (!result && options->format == FORMAT_HTML)
		print_html(options, &diff);
	else if (!result)
		render_diff_text(stdout, &diff, options->all, render_wants_colour(stdout));
	diff_free(&diff);
	return result ?: announce_gates(options);
}

static int run(int argc, char **argv, struct error *err)
{
	struct window_sum windows[NR_SIDES] = { 0 };
	struct side sides[NR_SIDES] = { 0 };
	struct options options = { 0 };
	int result = parse_options(argc, argv, &options, err);

	for (int s = 0; s < NR_SIDES && !result; s++)
		result = read_side(&options, s, &windows[s], &sides[s], err);
	result = result ?: compare(&options, sides, err);
	for (int s = 0; s < NR_SIDES; s++) {
		side_free(&sides[s]);
		window_sum_free(&windows[s]);
	}
	free(options.gates);
	return result;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "Compare two measurements: did the change help?",
	.help = "Usage: tmactl diff [OPTION]... BEFORE AFTER\n"
		"       tmactl diff [OPTION]... [RECORDING] --at TIME --at TIME [--last TIME]\n"
		"Shows how time, cycles, instructions and each node changed, whether by more than\n"
		"the noise, and where the bottleneck moved. A side is a file of 'tmactl run -o' or\n"
		"'tmactl record', a directory of those, or what perf stat printed.\n"
		"\n"
		"  --fail-on LIMIT         exit 1 past it, or without a value; may be repeated:\n"
		"                          'tma_frontend_bound>+5' (points), 'time>+10%', 'ipc<-5%'\n"
		"  --at TIME, --last TIME  as for 'tmactl report'; the first --at is before\n"
		"  --all                   every node that has a value\n"
		"  --format text|json|html\n"
		"\n"
		"For the output of perf stat, if its events do not tell:\n" FILE_HELP,
	.run = run,
};
