// SPDX-License-Identifier: GPL-2.0
/* tmactl report: the top-down breakdown of what has been collected. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "collect/file.h"
#include "collect/module.h"
#include "render/render.h"
#include "target/watch.h"
#include "util/parse.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML
};

enum per {
	PER_NOTHING = -1,
	PER_CPU,
	PER_CORE,
	PER_SOCKET,
	PER_CGROUP,
	PER_PROCESS
};

static const char *const formats[] = { "text", "json", "csv", "html", NULL };
static const char *const pers[] = { "cpu", "core", "socket", "cgroup", "process", NULL };

struct options {
	const char *path;
	struct file_options file;
	struct target_options target; /* with --for */
	struct request request;
	enum collector collector;
	bool measuring; /* an option was given that only --for has a use for */
	uint64_t last_ns;
	int per;
	int format;
	bool all;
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
		return parse_duration("--last", optarg, &options->last_ns, err);
	case 'p':
		options->per = parse_choice("--per", optarg, pers, err);
		return options->per;
	case 'f':
		options->format = parse_choice("--format", optarg, formats, err);
		return options->format;
	case 'a':
		options->all = true;
		return 0;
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
	if (options->measuring && (options->path || options->last_ns))
		return fail_usage(err,
				  "--for measures now, so it goes with neither a FILE nor --last");
	if (options->path && options->last_ns)
		return fail_usage(err, "--last does not apply to the output of perf stat");
	if (options->format == FORMAT_HTML) {
		fail(err, ENOTSUP, "this version cannot write HTML");
		return remedy(err, "Use --format text, json or csv.");
	}
	return 0;
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "last", required_argument, NULL, 'l' },
		{ "per", required_argument, NULL, 'p' },
		{ "format", required_argument, NULL, 'f' },
		{ "all", no_argument, NULL, 'a' },
		{ "for", required_argument, NULL, 'F' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "collector", required_argument, NULL, 'C' },
		REQUEST_OPTIONS,
		FILE_LONGS,
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	options->path = argv[optind];
	return limit_operands(argc, argv, 1, err) ? -1 : check_options(options, err);
}

static int refuse_scope(const struct options *options, struct error *err)
{
	static const char *const perf_flags[] = { "-a -A", "-a --per-core", "-a --per-socket",
						  "-a --for-each-cgroup", "--per-thread" };

	if (options->path) {
		fail(err, EINVAL, "the counts in %.300s are not split by %s", options->path,
		     pers[options->per]);
		return remedy(err, "'perf stat %s' splits them so.", perf_flags[options->per]);
	}
	fail(err, ENOTSUP, "this version cannot split counts by %s", pers[options->per]);
	return remedy(err, "Use --per cpu, core or socket.");
}

static int find_scope(const struct options *options, const struct saved *saved, enum scope *scope,
		      struct error *err)
{
	const struct counts *counts = saved->reading.part;
	bool has_cpus = !counts->nr_sources || counts->sources->cpu >= 0;

	if (options->per == PER_NOTHING)
		*scope = SCOPE_ALL;
	else if (saved->names && !strcmp(saved->names, pers[options->per]))
		*scope = SCOPE_NAME;
	else if (options->per == PER_CPU && has_cpus)
		*scope = SCOPE_CPU;
	else if ((options->per == PER_CORE || options->per == PER_SOCKET) && counts->nr_places)
		*scope = options->per == PER_CORE ? SCOPE_CORE : SCOPE_SOCKET;
	else
		return refuse_scope(options, err);
	return 0;
}

static void print(const struct report *report, const struct options *options)
{
	struct text_style style = { .all = options->all,
				    .standing = !options->path && !options->measuring,
				    .colour = render_wants_colour(stdout) };

	if (options->format == FORMAT_JSON)
		render_json(stdout, report, NULL);
	else if (options->format == FORMAT_CSV)
		render_csv(stdout, report);
	else
		render_text(stdout, report, &style);
}

static int show(const struct options *options, const struct saved *saved, struct error *err)
{
	const struct reading *reading = &saved->reading;
	struct analysis parts[READING_MAX_PARTS];
	enum scope scope = SCOPE_ALL;

	if (find_scope(options, saved, &scope, err))
		return -1;
	for (int i = 0; i < reading->nr_parts; i++)
		analysis_init(&parts[i], &reading->part[i], scope);
	print(&(struct report){ parts, reading->nr_parts }, options);
	for (int i = 0; i < reading->nr_parts; i++)
		analysis_free(&parts[i]);
	return EXIT_SUCCESS;
}

static int report_collected(const struct options *options, struct error *err)
{
	struct saved saved = { .reading.nr_parts = 1 };
	int result;

	if (options->path ? file_read(options->path, &options->file, &saved, err) :
			    module_read(options->last_ns, saved.reading.part, err))
		return -1;
	result = show(options, &saved, err);
	saved_free(&saved);
	return result;
}

/* Ctrl-C ends the wait early, and still gets a report. */
static int report_now(const struct options *options, struct error *err)
{
	struct watch *watch = watch_open(&options->target, 0, err);
	struct measure *measure = NULL;
	struct saved now = { 0 };
	int result = -1;

	if (!watch)
		return -1;
	measure = measure_open(options->collector, watch_target(watch), &options->request, err);
	if (measure) {
		watch_wait(watch, watch_now() + options->target.for_ns);
		result = measure_read(measure, SINCE_PLAN, &now.reading, err);
	}
	watch_close(watch);
	if (!result) {
		result = show(options, &now, err);
		reading_free(&now.reading);
	}
	if (measure)
		measure_close(measure);
	return result;
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { .per = PER_NOTHING };

	if (parse_options(argc, argv, &options, err))
		return -1;
	return options.measuring ? report_now(&options, err) : report_collected(&options, err);
}

const struct command cmd_report = {
	.name = "report",
	.summary = "Show the top-down breakdown and its bottleneck",
	.help = "Usage: tmactl report [FILE] [OPTION]...\n"
		"Shows where the CPUs' time went since 'tmactl start'. It works after 'stop' too.\n"
		"\n"
		"  --last TIME             only the last 10s, 5m, ...\n"
		"  --per cpu|core|socket   a row for each\n"
		"  --all                   hide no node, and say why some have no value\n"
		"  --format text|json|csv  JSON and CSV always have every node\n"
		"\n"
		"  --for TIME              measure now instead; this needs no module. With:\n"
		"  --cpus LIST             the CPUs to measure\n"
		"  --collector auto|module|perf\n" REQUEST_HELP "\n"
		"FILE, or - for standard input, is what perf stat printed: text, CSV or JSON.\n"
		"Its events mostly tell the rest; if not:\n" FILE_HELP,
	.run = run,
};
