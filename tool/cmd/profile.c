// SPDX-License-Identifier: GPL-2.0
/* tmactl profile: where in the code a node's events happen. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/profile/folded.h"
#include "cmd/list.h"
#include "cmd/sample_options.h"
#include "render/profile.h"
#include "render/render.h"
#include "render/sampled.h"
#include "render/svg/flame.h"
#include "util/alloc.h"
#include "util/parse.h"

#define ANNOTATED 3
#define DIFF_MEMORY ((size_t)512 << 20) /* only what is used of it is ever touched */

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_SVG
};

struct options {
	struct sample_options common;
	int format;
	const char *flame, *folded;
	bool branches, diff;
	char **operands;
	int nr_operands;
};

static int take_option(struct options *options, int option, struct error *err)
{
	static const char *const formats[] = { "text", "json", "folded", "svg", NULL };

	switch (option) {
	case 'f':
		options->format = parse_choice("--format", optarg, formats, err);
		return options->format < 0 ? -1 : 0;
	case 'g':
		options->flame = optarg;
		return 0;
	case 's':
		options->folded = optarg;
		return 0;
	case 'b':
		options->branches = true;
		return 0;
	case 'd':
		options->diff = true;
		return 0;
	default:
		return sample_option(&options->common, option, optarg, err);
	}
}

static int check_diff(const struct options *options, struct error *err)
{
	const struct target_options *target = &options->common.target;

	if (options->nr_operands != 2)
		return fail_usage(err, "--diff takes two files of folded stacks: BEFORE and AFTER");
	if (target->for_ns || target->pid || target->command || cpuset_count(&target->cpus) ||
	    options->branches)
		return fail_usage(err, "--diff compares two files, and samples nothing");
	if (options->folded || options->format == FORMAT_FOLDED)
		return fail_usage(err, "--diff writes text, json or svg, but no folded stacks");
	return 0;
}

static int parse(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		SAMPLE_LONGS,
		{ "format", required_argument, NULL, 'f' },
		{ "flame", required_argument, NULL, 'g' },
		{ "folded", required_argument, NULL, 's' },
		{ "branches", no_argument, NULL, 'b' },
		{ "diff", no_argument, NULL, 'd' },
		{ 0 },
	};
	int option;

	argc = target_split(&options->common.target, argc, argv, err);
	if (argc < 0)
		return -1;
	while ((option = next_option(argc, argv, TARGET_SHORTS, longs, err)) != OPTIONS_END)
		if (take_option(options, option, err))
			return -1;
	options->operands = argv + optind;
	options->nr_operands = argc - optind;
	if (options->diff)
		return check_diff(options, err);
	return limit_operands(argc, argv, 1, err) ?: target_check(&options->common.target, err);
}

static void put_stacks(FILE *out, enum format format, const struct stacks *stacks,
		       const char *title)
{
	if (format == FORMAT_SVG)
		render_flame(out, stacks, title);
	else
		folded_write(out, stacks);
}

static int save(const char *path, enum format format, const struct stacks *stacks,
		const char *title, struct error *err)
{
	FILE *file;

	if (!path)
		return 0;
	file = fopen(path, "we");
	if (file) {
		bool failed;

		put_stacks(file, format, stacks, title);
		failed = ferror(file);
		if (!fclose(file) && !failed)
			return 0;
	}
	return fail(err, errno, "cannot write %.300s: %s", path, strerror(errno));
}

static int compare(const struct options *options, struct error *err)
{
	struct stacks *stacks = stacks_new(options->common.memory ?: DIFF_MEMORY);
	struct names *names = names_new();
	char **paths = options->operands;
	const char *title =
		names_format(names, "From %s to %s", names_base(paths[0]), names_base(paths[1]));
	int result = folded_read(paths[0], RUN_BEFORE, stacks, names, err) ?:
			     folded_read(paths[1], RUN_AFTER, stacks, names, err);

	if (!result) {
		stacks_finish(stacks);
		if (options->format == FORMAT_SVG)
			render_flame(stdout, stacks, title);
		else
			render_profile_changes(stdout, stacks,
					       options->common.top ?: PROFILE_DEFAULT_TOP,
					       options->format == FORMAT_JSON);
		result = save(options->flame, FORMAT_SVG, stacks, title, err);
	}
	stacks_free(stacks);
	names_free(names);
	return result;
}

static int report(const struct options *options, const struct profile *profile, struct error *err)
{
	const char *title = names_format(
		profile->names, "Profile of %s: %llu samples in %.1f s", profile_subject(profile),
		(unsigned long long)profile->samples, profile->summary.seconds);

	if (options->format == FORMAT_TEXT) {
		render_profile_text(stdout, profile, options->common.all,
				    render_wants_colour(stdout));
	} else if (options->format == FORMAT_JSON) {
		sampled_print(stdout, render_profile_json(profile));
	} else {
		put_stacks(stdout, options->format, profile->stacks, title);
		sampled_mention_notes(&profile->summary);
	}
	fflush(stdout);
	return save(options->folded, FORMAT_FOLDED, profile->stacks, title, err) ?:
		       save(options->flame, FORMAT_SVG, profile->stacks, title, err);
}

/* Before the run, which may be long. The file's old contents last until there are new ones. */
static int check_writable(const char *path, struct error *err)
{
	char *copy, *slash;
	int failed;

	if (!path || !access(path, W_OK))
		return 0;
	copy = xstrdup(path);
	slash = strrchr(copy, '/');
	if (slash)
		slash[1] = '\0';
	failed = errno != ENOENT || access(slash ? copy : ".", W_OK);
	if (failed)
		fail(err, errno, "cannot write %.300s: %s", path, strerror(errno));
	free(copy);
	return -failed;
}

static int sample(const struct options *options, struct error *err)
{
	const struct sample_options *common = &options->common;
	struct profile_request request = {
		.node = options->nr_operands ? options->operands[0] : NULL,
		.ns = sample_duration(common),
		.memory = common->memory,
		.top = common->top,
		.annotate = common->all ? INT_MAX : ANNOTATED,
		.stacks = options->flame || options->folded || options->format >= FORMAT_FOLDED,
		.branches = options->branches,
	};
	struct profile profile;
	struct workload *workload;
	int result;

	if (check_writable(options->flame, err) || check_writable(options->folded, err))
		return -1;
	workload = workload_open(&common->target,
				 options->format == FORMAT_TEXT ? 0 : WORKLOAD_DIVERT_OUTPUT, err);
	if (!workload)
		return -1;
	result = profile_sample(workload, &request, &profile, err);
	if (!result) {
		result = report(options, &profile, err);
		profile_free(&profile);
		workload_end(workload, &common->target);
	}
	workload_close(workload);
	return result;
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { 0 };

	if (parse(argc, argv, &options, err))
		return -1;
	return options.diff ? compare(&options, err) : sample(&options, err);
}

const struct command cmd_profile = {
	.name = "profile",
	.summary = "Show the functions, lines and instructions behind a node",
	.help = "Usage: tmactl profile [NODE|cycles] [OPTION]... [-- COMMAND [ARG]...]\n"
		"       tmactl profile --diff BEFORE AFTER [--flame FILE]\n"
		"Samples the event that locates NODE. Without NODE it first looks for the\n"
		"bottleneck, for up to two seconds. Without a PMU it samples the CPU clock.\n\n" SAMPLE_TARGET_HELP
		"  --top N          list this many functions, lines and branches (default 10)\n"
		"  --all            show every instruction of the listed functions\n"
		"  --branches       list mispredicted branches, whatever the node\n"
		"  --flame FILE     also write a flame graph, as SVG\n"
		"  --folded FILE    also write folded stacks\n"
		"  --diff           compare two files of folded stacks\n"
		"  --format text|json|folded|svg\n",
	.run = run,
};
