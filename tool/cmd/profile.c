// SPDX-License-Identifier: GPL-2.0
/* tmactl profile: where in the code a node's events happen. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/profile/profile.h"
#include "analysis/profile/stacks.h"
#include "cmd/list.h"
#include "cmd/output.h"
#include "render/render.h"

#define ANNOTATED 3
#define DIFF_MEMORY ((size_t)512 << 20) /* only what is used of it is ever touched */

static int check_diff(const struct options *options, struct error *err)
{
	const struct target_options *target = &options->target;

	if (options->nr_operands != 2)
		return fail_usage(err, "--diff takes two files of folded stacks: BEFORE and AFTER");
	if (target->for_ns || target->pid || target->cgroup || target->command ||
	    cpuset_count(&target->cpus) || options->given[OPT_BRANCHES] || options->input ||
	    options->event)
		return fail_usage(err, "--diff compares two files, and samples nothing");
	if (options->folded || options->format == FORMAT_FOLDED)
		return fail_usage(err, "--diff writes text, json or svg, but no folded stacks");
	return 0;
}

static int compare(const struct options *options, struct error *err)
{
	struct stacks *stacks = stacks_new(options->memory ?: DIFF_MEMORY);
	struct names *names = names_new();
	char **paths = options->operands;
	const char *title =
		names_format(names, "From %s to %s", names_base(paths[0]), names_base(paths[1]));
	int result = folded_read(paths[0], RUN_BEFORE, stacks, names, err) ?:
			     folded_read(paths[1], RUN_AFTER, stacks, names, err);

	if (!result) {
		struct profile_changes changes;

		stacks_finish(stacks);
		changes = profile_changes_of(stacks, options->top ?: PROFILE_DEFAULT_TOP);
		if (options->format == FORMAT_JSON)
			render_changes_json(stdout, &changes);
		else if (options->format == FORMAT_TEXT)
			render_changes_text(stdout, &changes);
		free(changes.at);
		result = output_stacks(options, stacks, title, &(struct notes){ 0 }, err);
	}
	stacks_free(stacks);
	names_free(names);
	return result;
}

static int report(const struct options *options, const struct profile *profile, struct error *err)
{
	const char *title =
		names_format(profile->names, "Profile of %s: %llu samples",
			     profile_subject(profile), (unsigned long long)profile->samples);

	if (!isnan(profile->summary.seconds))
		title = names_format(profile->names, "%s in %.1f s", title,
				     profile->summary.seconds);
	if (options->format == FORMAT_TEXT)
		render_profile_text(stdout, profile, options->given[OPT_ALL],
				    render_wants_colour(stdout));
	else if (options->format == FORMAT_JSON)
		render_profile_json(stdout, profile);
	return output_stacks(options, profile->stacks, title, &profile->summary.notes, err);
}

static struct profile_request request_of(const struct options *options)
{
	return (struct profile_request){
		.node = options->nr_operands ? options->operands[0] : NULL,
		.event = options->event,
		.ns = options->input ? FOREVER : options_sample_time(options),
		.memory = options->memory,
		.top = options->top,
		.annotate = options->given[OPT_ALL] ? INT_MAX : ANNOTATED,
		.stacks = output_wants_stacks(options),
		.branches = options->given[OPT_BRANCHES],
	};
}

static int read_file(const struct options *options, struct error *err)
{
	struct profile_request request = request_of(options);
	struct profile profile;
	struct target target;
	int result;

	if (request.node && request.event)
		return fail_usage(err, "give either a node or --event, not both");
	if (options_file_target(options, &target, err) || output_check_stacks(options, err) ||
	    profile_read(options->input, &target, &request, &profile, err))
		return -1;
	result = report(options, &profile, err);
	profile_free(&profile);
	return result;
}

static int sample(const struct options *options, struct error *err)
{
	struct profile_request request = request_of(options);
	struct profile profile;
	struct workload *workload;
	int result;

	if (output_check_stacks(options, err) || collector_require(options->collector, err))
		return -1;
	workload = options_workload(options, err);
	if (!workload)
		return -1;
	result = profile_sample(workload, &request, &profile, err);
	if (!result) {
		result = report(options, &profile, err);
		profile_free(&profile);
		workload_end(workload, &options->target);
	}
	workload_close(workload);
	return result;
}

static int run(const struct options *options, struct error *err)
{
	if (options->given[OPT_DIFF])
		return check_diff(options, err)			 ?:
			       output_check_stacks(options, err) ?:
								   compare(options, err);
	if (!options->input && options->nr_operands && strchr(options->operands[0], '.'))
		return fail_usage(err, "'%.100s' is no node; a perf.data goes after -i",
				  options->operands[0]);
	if (options->event && !options->input)
		return fail_usage(err, "--event picks one of a file's events, and needs -i");
	return limit_operands("profile", options, 1, err) ?:
		       (options->input ? read_file : sample)(options, err);
}

const struct command cmd_profile = {
	.name = "profile",
	.summary = "Show the functions, lines and instructions behind a node",
	.usage = "profile [NODE|cycles] [OPTION]... [-- COMMAND [ARG]...]\n"
		 "       tmactl profile [NODE] -i PERF_DATA [OPTION]...\n"
		 "       tmactl profile --diff BEFORE AFTER [--flame FILE]\n"
		 "Samples the event that locates NODE. Without NODE it first looks for the\n"
		 "bottleneck, for up to two seconds. Without a PMU it samples the CPU clock.\n",
	/* clang-format off */
	.options = OPTIONS(
		SAMPLE_OPTIONS, USE(INPUT),
		USE(EVENT, "which of that file's events (default: cycles, or else the first)"),
		USE(TOP, "list this many functions, lines and branches (default: 10)"),
		USE(ALL, "show every instruction of the listed functions"),
		USE(BRANCHES, "list mispredicted branches, whatever the node"),
		USE(FLAME, "also write a flame graph, as SVG"),
		USE(FOLDED, "also write folded stacks"),
		USE(DIFF, "compare two files of folded stacks, each of up to 256 MiB"),
		FORMATS(1 << FORMAT_FOLDED | 1 << FORMAT_SVG)),
	/* clang-format on */
	.operands = INT_MAX, /* the limit depends on --diff */
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
