// SPDX-License-Identifier: GPL-2.0
/* tmactl top: the breakdown of each CPU, socket, cgroup or process, live. */
#include "cmd/top/loop.h"

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "util/parse.h"

#define DEFAULT_INTERVAL NS_PER_S
#define MIN_INTERVAL (100 * NS_PER_MS)
#define MAX_INTERVAL (3600 * NS_PER_S)
/* Long enough for each set of the default plan to have had several turns. */
#define DEFAULT_WINDOW (3 * NS_PER_S)
#define MAX_INTERVALS 60

struct options {
	struct feed_options feed;
	int view, order;
};

static int take_option(struct options *options, int option, struct error *err)
{
	struct feed_options *feed = &options->feed;

	switch (option) {
	case 'p':
		options->view = parse_choice("--per", optarg, view_names, err);
		return options->view;
	case 's':
		options->order = parse_choice("--sort", optarg, order_names, err);
		return options->order;
	case 'i':
		return parse_duration("--interval", optarg, &feed->interval_ns, err);
	case 'l':
		return parse_duration("--last", optarg, &feed->window_ns, err);
	default:
		feed->own = true;
	}
	if (option == 'c')
		return parse_cpus(optarg, &feed->target.cpus, err);
	if (option == 'C')
		return collector_parse(optarg, &feed->collector, err);
	return request_option(&feed->request, option, optarg, err);
}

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

static int run(int argc, char **argv, struct error *err)
{
	static const struct option longs[] = {
		{ "per", required_argument, NULL, 'p' },
		{ "sort", required_argument, NULL, 's' },
		{ "interval", required_argument, NULL, 'i' },
		{ "last", required_argument, NULL, 'l' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "collector", required_argument, NULL, 'C' },
		REQUEST_OPTIONS,
		{ 0 },
	};
	struct options options = { .feed.interval_ns = DEFAULT_INTERVAL };
	int option;

	while ((option = next_option(argc, argv, "", longs, err)) != OPTIONS_END)
		if (take_option(&options, option, err) < 0)
			return -1;
	if (limit_operands(argc, argv, 0, err) || settle_times(&options.feed, err))
		return -1;
	return top_run(&options.feed, options.view, options.order, err);
}

const struct command cmd_top = {
	.name = "top",
	.summary = "Watch each CPU, socket, cgroup or process live",
	.help = "Usage: tmactl top [OPTION]...\n"
		"Shows level 1 as a bar for each row, with its bottleneck. Enter opens a row's\n"
		"tree, l samples the contended cache lines, ? lists the keys.\n"
		"\n"
		"  --per cpu|core|socket|cgroup|process\n"
		"  --sort busy|frontend|speculation|backend|retiring|contention|ipc|name\n"
		"  --interval TIME   between updates (default: 1s)\n"
		"  --last TIME       that each update covers (default: 3s)\n"
		"\n"
		"It shows what 'tmactl start' collects. It measures by itself if that is not\n"
		"running, for cgroups and processes, or with any of:\n"
		"  --cpus LIST       only these CPUs\n"
		"  --collector auto|module|perf\n" REQUEST_HELP,
	.run = run,
};
