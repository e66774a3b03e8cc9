// SPDX-License-Identifier: GPL-2.0
/* tmactl top: the breakdown of each CPU, socket, cgroup or process, live. */
#include "cmd/top/loop.h"

#include <stdlib.h>
#include <string.h>

#include "cmd/list.h"
#include "os/cgroup_tree.h"

#define DEFAULT_INTERVAL NS_PER_S
#define MIN_INTERVAL (100 * NS_PER_MS)
#define MAX_INTERVAL (3600 * NS_PER_S)
/* Long enough for each set of the default plan to have had several turns. */
#define DEFAULT_WINDOW (3 * NS_PER_S)
#define MAX_INTERVALS 60

static int settle_times(struct feed_options *feed, struct error *err)
{
	if (feed->interval_ns < MIN_INTERVAL || feed->interval_ns > MAX_INTERVAL)
		return fail_usage(err, "--interval must be from 100ms to 1h");
	if (!feed->window_ns)
		feed->window_ns =
			feed->interval_ns > DEFAULT_WINDOW ? feed->interval_ns : DEFAULT_WINDOW;
	if (feed->window_ns < feed->interval_ns ||
	    feed->window_ns > MAX_INTERVALS * feed->interval_ns)
		return fail_usage(err, "--last must be from 1 to %d times the --interval",
				  MAX_INTERVALS);
	return 0;
}

static int run(const struct options *options, struct error *err)
{
	struct feed_options feed = {
		.interval_ns = options->interval_ns ?: DEFAULT_INTERVAL,
		.window_ns = options->last_ns,
		.own = options_have_plan(options) || options->given[OPT_COLLECTOR],
		.collector = options->collector,
		.target.cpus = options->target.cpus,
		.request = options->request,
	};
	enum view view = options->per ? (enum view)(options->per - SCOPE_CPU) : VIEW_CPU;
	struct cgroup_found found = { 0 };
	int result;

	if (options->target.cgroup && !options->per)
		view = VIEW_CGROUP;
	if (options->target.cgroup && view_keys(view) != KEYS_CGROUP)
		return fail_usage(err, "a cgroup cannot be split by %s", scope_kind_names[view]);
	if (options->target.cgroup && options->collector == COLLECTOR_PERF &&
	    target_check(&options->target, err))
		return -1;
	if (settle_times(&feed, err) ||
	    (options->target.cgroup && cgroup_find(options->target.cgroup, &found, err)))
		return -1;
	if (found.path && strcmp(found.path, "/") != 0) {
		feed.which = options->target.cgroup;
		feed.target.cgroup = found.path;
		feed.target.cgroup_name = found.name;
	}
	result = top_run(&feed, view, options->sort, err);
	free(found.path);
	free(found.name);
	return result;
}

const struct command cmd_top = {
	.name = "top",
	.summary = "Watch each CPU, socket, container or process live",
	.usage = "top [OPTION]...\n"
		 "Shows level 1 as a bar for each row, with its bottleneck. Enter opens a row's\n"
		 "tree, l samples the contended cache lines, ? lists the keys.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(PER, .choices = PER_ANY_PART), USE(CGROUP), USE(SORT),
		USE(INTERVAL, "between updates (default: 1s)"),
		USE(LAST, "that each update covers (default: 3s)"),
		USE(HEADING, "It shows what 'tmactl start' collects. It measures by itself if that "
		    "is not\nrunning, or lacks the cgroups or processes, or with any of:"),
		USE(CPUS), USE(COLLECTOR), COUNTING_OPTIONS),
	/* clang-format on */
	.run = run,
};
