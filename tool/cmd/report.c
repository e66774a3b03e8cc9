// SPDX-License-Identifier: GPL-2.0
/* tmactl report: the top-down breakdown of what has been collected. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cmd/follow.h"
#include "cmd/list.h"
#include "cmd/request_options.h"
#include "cmd/show.h"
#include "cmd/target_options.h"
#include "os/workload.h"
#include "source/common/key_filter.h"
#include "source/file.h"
#include "source/measure.h"
#include "source/recording/directory.h"
#include "util/parse.h"

enum per {
	PER_NOTHING = -1,
	PER_CPU,
	PER_CORE,
	PER_SOCKET,
	PER_CGROUP,
	PER_PROCESS
};

static const char *const pers[] = { "cpu", "core", "socket", "cgroup", "process", NULL };

struct options {
	const char *path;
	struct file_options file;
	struct target_options target; /* with --for */
	struct request request;
	enum collector collector;
	bool measuring; /* an option was given that only --for has a use for */
	uint64_t every_ns;
	int per;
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
		return collector_parse(optarg, &options->collector, err);
	default:
		return request_option(&options->request, option, optarg, err);
	}
}

static int take_option(struct options *options, int option, struct error *err)
{
	switch (option) {
	case 'l':
		return parse_duration("--last", optarg, &options->file.when.last_ns, err);
	case 'e':
		return parse_duration("--every", optarg, &options->every_ns, err);
	case 't':
		options->file.when.at = optarg;
		return when_check(optarg, err);
	case 'p':
		return parse_int("-p", optarg, 1, INT_MAX, &options->file.filter.pid, err);
	case 'g':
		options->file.filter.cgroup = optarg;
		return 0;
	case 'P':
		options->per = parse_choice("--per", optarg, pers, err);
		return options->per;
	case SHOW_OPTION_FORMAT:
	case SHOW_OPTION_ALL:
		return show_option(&options->show, option, optarg, err);
	case FILE_OPTION_MODEL:
	case FILE_OPTION_SMT:
	case FILE_OPTION_TSC:
		return file_option(&options->file, option, optarg, err);
	default:
		return take_measuring_option(options, option, err);
	}
}

static int check_options(const struct options *options, struct error *err)
{
	const struct file_options *file = &options->file;

	if (!options->path && (file->model || file->smt || file->tsc_hz))
		return fail_usage(
			err, "--model, --smt and --tsc-ghz describe a FILE, and none is named");
	if (options->measuring && !options->target.for_ns) {
		fail_usage(err, "options that say what to measure need --for TIME");
		return remedy(err, "Add that, or give them to 'tmactl start'.");
	}
	if (options->measuring && (options->path || file->when.last_ns || file->when.at))
		return fail_usage(
			err,
			"--for measures now, so it goes with neither a FILE nor --last or --at");
	return 0;
}

static int choose_keys(struct options *options, struct error *err)
{
	const struct key_filter *filter = &options->file.filter;
	int per = filter->pid ? PER_PROCESS : filter->cgroup ? PER_CGROUP : options->per;

	if (filter->pid && filter->cgroup)
		return fail_usage(err, "-p and --cgroup do not go together");
	if (options->per != PER_NOTHING && options->per != per)
		return fail_usage(err, "a %s cannot be split by %s", pers[per], pers[options->per]);
	if (per >= PER_CGROUP)
		options->file.keys = per == PER_CGROUP ? KEYS_CGROUP : KEYS_PROCESS;
	/* One screen shows what is selected as a tree; data names each of its rows. */
	if (options->show.format == SHOW_JSON || options->show.format == SHOW_CSV)
		options->per = per;
	/* Measuring a process needs no module. */
	if (filter->pid && options->measuring) {
		options->target.pid = filter->pid;
		options->file = (struct file_options){ 0 };
		options->per = PER_NOTHING;
	}
	options->request.by = options->file.keys;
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
	options->path = argv[optind];
	return limit_operands(argc, argv, 1, err)  ?:
		       check_options(options, err) ?:
						     choose_keys(options, err);
}

static int refuse_scope(const struct options *options, const struct saved *saved, struct error *err)
{
	static const char *const perf_flags[] = { "-a -A", "-a --per-core", "-a --per-socket",
						  "-a --for-each-cgroup", "--per-thread" };

	if (options->path && !saved_window(saved)) {
		fail(err, EINVAL, "the counts in %.300s are not split by %s", options->path,
		     pers[options->per]);
		return remedy(err, "'perf stat %s' splits them so.", perf_flags[options->per]);
	}
	fail(err, EINVAL, "these counts are not split by %s", pers[options->per]);
	return remedy(err, "A command is counted as a whole: leave out --per.");
}

static int find_scope(const struct options *options, const struct saved *saved,
		      enum scope_kind *scope, struct error *err)
{
	const struct counts *counts = saved->reading.part;
	bool has_cpus = !counts->nr_scopes || counts->scopes->cpu >= 0;

	if (options->per == PER_NOTHING)
		*scope = SCOPE_ALL;
	else if (!strcmp(saved->names ?: key_kind_names[counts->keys], pers[options->per]))
		*scope = SCOPE_NAME;
	else if (options->per == PER_CPU && has_cpus)
		*scope = SCOPE_CPU;
	else if ((options->per == PER_CORE || options->per == PER_SOCKET) && counts->nr_places &&
		 !saved->window.nr_runs)
		*scope = options->per == PER_CORE ? SCOPE_CORE : SCOPE_SOCKET;
	else
		return refuse_scope(options, saved, err);
	return 0;
}

static int show(const struct options *options, const struct saved *saved, struct error *err)
{
	struct show_options style = options->show;

	style.window = saved_window(saved);
	style.standing = !style.window && !options->path && !options->measuring;
	style.path = options->path;
	style.when = style.window || style.standing ? &options->file.when : NULL;
	/* A timeline is of all that the CPUs ran, and must not pass for the selection's. */
	if (key_filter_is_set(&options->file.filter)) {
		style.trend = NULL;
		style.when = NULL;
	}
	if (find_scope(options, saved, &style.scope, err))
		return -1;
	show_reading(stdout, &saved->reading, &style);
	return EXIT_SUCCESS;
}

/* Whether "tmactl record" has some of the last @ns that the module no longer does. */
static bool was_recorded(uint64_t ns)
{
	struct history_span span;
	struct history *history;
	struct error ignored;
	bool enough;

	if (!ns || recording_dir_end(RECORDING_DIR_DEFAULT) <= when_now() - (int64_t)ns)
		return false;
	history = history_open(&ignored);
	enough = history && !history_span(history, &span, &ignored) && span.now - span.from >= ns;
	history_close(history);
	return !enough;
}

/* The module has only the keys' totals, which serve if they are no older than --last asks. */
static int read_keys(const struct file_options *file, struct saved *saved, struct error *err)
{
	uint64_t last_ns = file->when.last_ns;

	if (last_ns && recording_dir_end(RECORDING_DIR_DEFAULT) > when_now() - (int64_t)last_ns)
		return file_read(NULL, file, saved, err);
	if (module_read_keys(file->keys, &file->filter, saved->reading.part, err))
		return -1;
	key_filter_note(&file->filter, saved->reading.part);
	if (!last_ns || saved->reading.part[0].seconds <= (double)last_ns / 1e9)
		return 0;
	saved_free(saved);
	fail(err, ENODATA, "the module keeps totals for each %s, but no history",
	     key_kind_names[file->keys]);
	return remedy(
		err,
		"Leave out --last, watch with 'tmactl top', or have 'tmactl record' keep one.");
}

static int read_collected(const struct options *options, struct saved *saved, struct error *err)
{
	const struct file_options *file = &options->file;

	if (options->path || file->when.at || (!file->keys && was_recorded(file->when.last_ns)))
		return file_read(options->path, file, saved, err);
	if (file->keys)
		return read_keys(file, saved, err);
	return module_read(file->when.last_ns, saved->reading.part, err);
}

static int report_collected(const struct options *options, struct error *err)
{
	struct saved saved = { .reading.nr_parts = 1 };
	int result;

	if (read_collected(options, &saved, err))
		return -1;
	result = show(options, &saved, err);
	saved_free(&saved);
	return result;
}

static int wait_for(struct workload *workload, uint64_t ns, struct measure *measure,
		    struct trend *trend, struct error *err)
{
	uint64_t end = clock_now() + ns, step = MAX(ns / TREND_POINTS, MIN(ns / 4, NS_PER_S));
	struct reading reading;
	bool more = true;

	if (!trend)
		workload_wait(workload, end);
	while (trend && more) {
		uint64_t next = clock_now() + step;

		more = next + step / 2 < end;
		more &= workload_wait(workload, more ? next : end) == WAKE_TIME;
		if (measure_read(measure, SINCE_READ, &reading, err))
			return -1;
		trend_add_latest(trend, &reading);
		reading_free(&reading);
	}
	return 0;
}

/* Ctrl-C ends the wait early, and still gets a report. */
static int report_now(const struct options *options, struct error *err)
{
	struct workload *workload = workload_open(&options->target, 0, err);
	struct measure *measure = NULL;
	struct options with_trend = *options;
	struct trend trend = { 0 };
	struct saved now = { 0 };
	int result = -1;

	if (!workload)
		return -1;
	measure =
		measure_open(options->collector, workload_target(workload), &options->request, err);
	if (measure && options->target.pid)
		collector_announce(options->collector);
	if (measure && !wait_for(workload, options->target.for_ns, measure,
				 options->show.format == SHOW_HTML ? &trend : NULL, err))
		result = measure_read(measure, SINCE_PLAN, &now.reading, err);
	workload_close(workload);
	if (!result) {
		with_trend.show.trend = &trend;
		if (key_filter_is_set(&options->file.filter))
			result = key_filter_apply(&options->file.filter, now.reading.part, err);
		result = result ?: show(&with_trend, &now, err);
		reading_free(&now.reading);
	}
	if (measure)
		measure_close(measure);
	trend_free(&trend);
	return result;
}

static int report_every(struct options *options, struct error *err)
{
	static const enum scope_kind scopes[] = { SCOPE_ALL, SCOPE_CPU, SCOPE_CORE, SCOPE_SOCKET };
	const struct when *when = &options->file.when;

	if (options->path || options->measuring || when->last_ns || when->at)
		return fail_usage(err,
				  "--every follows 'tmactl start' from now on, so it goes with "
				  "none of FILE, --for, --last and --at");
	if (options->file.keys || options->show.format == SHOW_HTML)
		return fail_usage(err, "--every gives text, JSON or CSV by cpu, core or socket");
	options->show.scope = scopes[options->per - PER_NOTHING];
	return follow(options->every_ns, &options->show, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { .per = PER_NOTHING };

	if (parse_options(argc, argv, &options, err))
		return -1;
	if (options.every_ns)
		return report_every(&options, err);
	return options.measuring ? report_now(&options, err) : report_collected(&options, err);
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
