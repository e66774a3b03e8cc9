// SPDX-License-Identifier: GPL-2.0
/* tmactl report: the top-down breakdown of what has been collected. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cmd/file_options.h"
#include "cmd/list.h"
#include "cmd/request_options.h"
#include "cmd/show.h"
#include "cmd/target_options.h"
#include "os/workload.h"
#include "uapi/tma.h"
#include "util/alloc.h"
#include "util/parse.h"

struct options {
	struct source_spec spec;
	struct target_options target; /* with --for */
	struct request request;
	bool measuring; /* an option was given that only --for has a use for */
	struct show_options show;
};

static int take_measuring_option(struct options *options, int option, struct error *err)
{
	options->measuring = true;
	switch (option) {
	case 'F':
		return parse_duration("--for", optarg, &options->target.for_ns, err);
	case 'c':
		return parse_cpus(optarg, &options->target.cpus, err);
	case 'C':
		return collector_parse(optarg, &options->spec.collector, err);
	default:
		return request_option(&options->request, option, optarg, err);
	}
}

static int take_option(struct options *options, int option, struct error *err)
{
	int per;

	switch (option) {
	case 'l':
		return parse_duration("--last", optarg, &options->spec.when.last_ns, err);
	case 'e':
		return parse_duration("--every", optarg, &options->spec.step_ns, err);
	case 't':
		options->spec.when.at = optarg;
		return when_check(optarg, err);
	case 'p':
		return parse_int("-p", optarg, 1, INT_MAX, &options->spec.filter.pid, err);
	case 'g':
		options->spec.filter.cgroup = optarg;
		return 0;
	case 'P':
		per = parse_choice("--per", optarg, scope_kind_names, err);
		options->show.scope = SCOPE_CPU + per;
		return per;
	case SHOW_OPTION_FORMAT:
	case SHOW_OPTION_ALL:
		return show_option(&options->show, option, optarg, err);
	case FILE_OPTION_MODEL:
	case FILE_OPTION_SMT:
	case FILE_OPTION_TSC:
		return file_option(&options->spec.hints, option, optarg, err);
	default:
		return take_measuring_option(options, option, err);
	}
}

static int check_options(const struct options *options, struct error *err)
{
	const struct file_hints *hints = &options->spec.hints;
	const struct when *when = &options->spec.when;

	if (!options->spec.path && (hints->model || hints->smt || hints->tsc_hz))
		return fail_usage(
			err, "--model, --smt and --tsc-ghz describe a FILE, and none is named");
	if (options->measuring && !options->target.for_ns) {
		fail_usage(err, "options that say what to measure need --for TIME");
		return remedy(err, "Add that, or give them to 'tmactl start'.");
	}
	if (options->measuring && (options->spec.path || when->last_ns || when->at))
		return fail_usage(
			err,
			"--for measures now, so it goes with neither a FILE nor --last or --at");
	return 0;
}

static const char *per_name(enum scope_kind per)
{
	return scope_kind_names[per - SCOPE_CPU];
}

static int choose_keys(struct options *options, struct error *err)
{
	struct key_filter *filter = &options->spec.filter;
	enum scope_kind asked = options->show.scope;
	enum scope_kind per = filter->pid ? SCOPE_PROCESS : filter->cgroup ? SCOPE_CGROUP : asked;

	if (filter->pid && filter->cgroup)
		return fail_usage(err, "-p and --cgroup do not go together");
	if (asked != SCOPE_ALL && asked != per)
		return fail_usage(err, "a %s cannot be split by %s", per_name(per),
				  per_name(asked));
	/* One screen shows what is selected as a tree; data names each of its rows. */
	if (options->show.format == SHOW_JSON || options->show.format == SHOW_CSV)
		options->show.scope = per;
	/* Measuring a process needs no module. */
	if (filter->pid && options->measuring) {
		options->target.pid = filter->pid;
		filter->pid = 0;
		options->show.scope = per = SCOPE_ALL;
	}
	options->request.by = options->spec.keys = scope_keys(per);
	return options->measuring ? target_check(&options->target, err) : 0;
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "last", required_argument, NULL, 'l' },
		{ "every", required_argument, NULL, 'e' },
		{ "per", required_argument, NULL, 'P' },
		{ "pid", required_argument, NULL, 'p' },
		{ "cgroup", required_argument, NULL, 'g' },
		{ "at", required_argument, NULL, 't' },
		{ "for", required_argument, NULL, 'F' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "collector", required_argument, NULL, 'C' },
		SHOW_LONGS,
		REQUEST_OPTIONS,
		FILE_LONGS,
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "p:", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	options->spec.path = argv[optind];
	return limit_operands(argc, argv, 1, err)  ?:
		       check_options(options, err) ?:
						     choose_keys(options, err);
}

static int check_scope(const struct options *options, const struct window_sum *window,
		       struct error *err)
{
	static const char *const perf_flags[] = { "-a -A", "-a --per-core", "-a --per-socket",
						  "-a --for-each-cgroup", "--per-thread" };
	const struct counts *counts = window->sum.reading.part;
	enum scope_kind per = options->show.scope;

	if (per == SCOPE_ALL || counts_are_named_by(counts, per) ||
	    (per == SCOPE_CPU && (!counts->nr_scopes || counts->scopes->of.kind == SCOPE_CPU)) ||
	    ((per == SCOPE_CORE || per == SCOPE_SOCKET) && counts->nr_places && !window->nr_runs))
		return 0;
	if (options->spec.path && !window->recorded) {
		fail(err, EINVAL, "the counts in %.300s are not split by %s", options->spec.path,
		     per_name(per));
		return remedy(err, "'perf stat %s' splits them so.", perf_flags[per - SCOPE_CPU]);
	}
	fail(err, EINVAL, "these counts are not split by %s", per_name(per));
	return remedy(err, "A command is counted as a whole: leave out --per.");
}

static void show(const struct options *options, const struct window_sum *window,
		 const struct trend *trend)
{
	struct show_options style = options->show;

	style.window = window->recorded ? window : NULL;
	style.standing = window->standing;
	style.path = options->spec.path;
	/* A timeline is of all that the CPUs ran, and must not pass for the selection's. */
	if (!key_filter_is_set(&options->spec.filter)) {
		style.trend = options->measuring ? trend : NULL;
		style.when = window->recorded || window->standing ? &options->spec.when : NULL;
	}
	show_reading(stdout, &window->sum.reading, &style);
}

/* Ctrl-C ends the wait early, and still gets a report. */
static int measure(const struct options *options, struct window_sum *window, struct trend *trend,
		   struct error *err)
{
	struct workload *workload = workload_open(&options->target, 0, err);
	uint64_t ns = options->target.for_ns;
	struct source_spec spec = options->spec;
	struct sink also = { trend_add, .context = trend };
	int result;

	if (!workload)
		return -1;
	spec.data = SOURCE_MEASURE;
	spec.target = *workload_target(workload);
	spec.counts = &options->request;
	spec.for_ns = ns;
	if (options->show.format == SHOW_HTML)
		spec.step_ns = MAX(ns / TREND_POINTS, MIN(ns / 4, NS_PER_S));
	result = window_sum_read(window, &spec, workload, spec.step_ns ? &also : NULL, err);
	workload_close(workload);
	if (!result && spec.target.pid)
		collector_announce(spec.collector);
	return result;
}

static int report_once(const struct options *options, struct error *err)
{
	struct window_sum window = { 0 };
	struct trend trend = { 0 };
	int result = options->measuring ? measure(options, &window, &trend, err) :
					  window_sum_read(&window, &options->spec, NULL, NULL, err);

	result = result ?: check_scope(options, &window, err);
	if (!result)
		show(options, &window, &trend);
	window_sum_free(&window);
	trend_free(&trend);
	return result;
}

struct follower {
	struct source *source;
	const struct show_options *show;
	bool paused;
};

static int show_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct follower *follower = context;

	show_reading(stdout, &interval->reading, follower->show);
	if (follower->show->format == SHOW_TEXT)
		putchar('\n');
	if (fflush(stdout) || ferror(stdout))
		return fail(err, errno, "cannot write the report: %s", strerror(errno));
	return 0;
}

static int mention_pause(bool last __attribute__((unused)), void *context,
			 struct error *err __attribute__((unused)))
{
	struct follower *follower = context;

	if (follower->source->paused && !follower->paused)
		notice("the collection is paused or stopped; waiting for it to go on");
	follower->paused = follower->source->paused;
	return 0;
}

/* Until a signal ends the process, so it returns only a failure. */
static int report_every(struct options *options, struct error *err)
{
	struct source_spec *spec = &options->spec;
	struct follower follower = { .show = &options->show };
	struct sink sink = { show_interval, .turn = mention_pause, .context = &follower };

	if (spec->path || options->measuring || spec->when.last_ns || spec->when.at)
		return fail_usage(err,
				  "--every follows 'tmactl start' from now on, so it goes with "
				  "none of FILE, --for, --last and --at");
	if (spec->keys || options->show.format == SHOW_HTML)
		return fail_usage(err, "--every gives text, JSON or CSV by cpu, core or socket");
	if (spec->step_ns < TMA_MIN_STEP_NS)
		return fail_usage(err, "--every must be 100ms at least");
	alloc_keep_freed();
	spec->data = SOURCE_FOLLOW;
	follower.source = source_open(spec, err);
	if (follower.source && !mention_pause(false, &follower, err))
		source_run(&follower.source, 1, NULL, FOREVER, &sink, err);
	source_close(follower.source);
	return -1;
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { 0 };

	if (parse_options(argc, argv, &options, err))
		return -1;
	return options.spec.step_ns ? report_every(&options, err) : report_once(&options, err);
}

const struct command cmd_report = {
	.name = "report",
	.summary = "Show the top-down breakdown and its bottleneck",
	.help = "Usage: tmactl report [FILE] [OPTION]...\n"
		"Shows where the CPUs' time went since 'tmactl start'. It works after 'stop' too.\n"
		"\n"
		"  --last TIME             only the last 10s, 5m, ...\n"
		"  --at TIME               the minute 03:12 or the second 03:12:30; with --last,\n"
		"                          the time up to it. From the module or 'tmactl record'\n"
		"  --every TIME            a report on each 1s, 10s, ... from now until Ctrl-C\n"
		"  --per cpu|core|socket|cgroup|process\n"
		"                          a row for each; the last two need 'start --by'\n"
		"  -p, --pid PID           only this process; likewise\n"
		"  --cgroup PATH           only this cgroup and those below it; likewise\n"
		"  --all                   hide no node, and say why some have no value\n"
		"  --format text|json|csv|html  all but text always have every node\n"
		"\n"
		"  --for TIME              measure now instead; this needs no module. With:\n"
		"  --cpus LIST             the CPUs to measure\n"
		"  --collector auto|module|perf\n" REQUEST_HELP "\n"
		"FILE is a recording, a directory of them, or what perf stat printed (text, CSV\n"
		"or JSON; - is standard input). Its events mostly tell the rest; if not:\n" FILE_HELP,
	.run = run,
};
