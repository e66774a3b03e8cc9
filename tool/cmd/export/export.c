// SPDX-License-Identifier: GPL-2.0
/* tmactl export: the breakdown as Prometheus's text. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/export/state.h"
#include "cmd/list.h"
#include "cmd/request_options.h"
#include "os/workload.h"
#include "render/prometheus.h"
#include "source/recording/block.h"
#include "source/source.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

#define DEFAULT_FOR_NS (5 * NS_PER_S)
/* Sooner after an export, most nodes have had no turn, and it is repeated instead. */
#define MIN_WINDOW 1.0
#define FILE_NAME "tma.prom"

struct options {
	enum scope_kind per;
	char *output;
	const char *state;
	enum collector collector;
	struct target_options target;
	struct request request;
	bool planned;
};

/* By enum scope_kind. */
static const char *const pers[] = { "host", "cpu", "core", "socket", "cgroup", "process", NULL };

static int parse_per(const char *text, struct options *options, struct error *err)
{
	int per = parse_choice("--per", text, pers, err);

	options->per = per;
	return per < 0 ? -1 : 0;
}

static char *output_path(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return xasprintf("%s/" FILE_NAME, path);
	return xstrdup(path);
}

static int take_option(struct options *options, int option, struct error *err)
{
	switch (option) {
	case 'p':
		return parse_per(optarg, options, err);
	case 'o':
		free(options->output);
		options->output = output_path(optarg);
		return 0;
	case 's':
		options->state = optarg;
		return 0;
	case 'c':
		return collector_parse(optarg, &options->collector, err);
	case 'F':
		return parse_duration("--for", optarg, &options->target.for_ns, err);
	case 'C':
		options->planned = true;
		return parse_cpus(optarg, &options->target.cpus, err);
	default:
		options->planned = true;
		return request_option(&options->request, option, optarg, err);
	}
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "per", required_argument, NULL, 'p' },
		{ "output", required_argument, NULL, 'o' },
		{ "state", required_argument, NULL, 's' },
		{ "collector", required_argument, NULL, 'c' },
		{ "for", required_argument, NULL, 'F' },
		{ "cpus", required_argument, NULL, 'C' },
		REQUEST_OPTIONS,
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "o:C:", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err))
			return -1;
	if (options->collector == COLLECTOR_PERF && !options->target.for_ns)
		options->target.for_ns = DEFAULT_FOR_NS;
	if (options->planned && !options->target.for_ns) {
		fail_usage(err, "options that say what to measure need --for TIME");
		return remedy(err, "Add that, or give them to 'tmactl start'.");
	}
	if (options->target.for_ns && scope_keys(options->per)) {
		fail_usage(err,
			   "--per %s reads the module's collection, and measures nothing itself",
			   pers[options->per]);
		return remedy(err,
			      "Run 'tmactl start --by %s', and leave out --for and --collector.",
			      pers[options->per]);
	}
	return limit_operands(argc, argv, 0, err);
}

struct export
{
	struct export_state *state;
	enum scope_kind per;
	struct source *source;
};

static int add_totals(const struct export *export, const struct counts *totals, struct error *err)
{
	struct export_state *state = export->state;
	struct reading window = { .nr_parts = 1 };
	int result;

	if (state->age < MIN_WINDOW)
		return 0;
	result = export_state_advance(state, totals, window.part, err);
	if (scope_keys(export->per))
		series_prune(state->series, totals, export->per);
	series_add(state->series, &window, export->per);
	reading_free(&window);
	return result ?: export_state_save(state, err);
}

static int add_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct export *export = context;

	if (export->source->standing)
		return add_totals(export, interval->reading.part, err);
	series_add(export->state->series, &interval->reading, export->per);
	return export_state_save(export->state, err);
}

static int add_window(const struct options *options, struct export_state *state, struct error *err)
{
	struct source_spec spec = { options->target.for_ns ? SOURCE_MEASURE : SOURCE_COLLECTED,
				    .keys = scope_keys(options->per),
				    .target.cpus = options->target.cpus,
				    .collector = options->collector,
				    .counts = &options->request,
				    .for_ns = options->target.for_ns ?: DEFAULT_FOR_NS };
	struct workload *workload = workload_open(&options->target, 0, err);
	struct export export = { state, options->per, workload ? source_open(&spec, err) : NULL };
	int result = -1;

	if (export.source)
		result = source_run(&export.source, 1, workload, FOREVER,
				    &(struct sink){ add_interval, .context = &export }, err);
	source_close(export.source);
	workload_close(workload);
	return result;
}

/* Each destination has its own, so that a look at the terminal leaves a timer's windows alone. */
static int open_state(const struct options *options, struct export_state *state, struct error *err)
{
	const char *output = options->output ?: "";
	char *name = xasprintf("export-%s-%08x", pers[options->per],
			       block_checksum(output, strlen(output)));
	char *directory =
		options->state ? xstrdup(options->state) : export_state_default_directory();
	int result = export_state_open(state, directory, name, err);

	free(name);
	free(directory);
	if (!result || options->state)
		return result;
	notice("%s, so there are only gauges; --state names another directory", err->message);
	return 0;
}

static int publish(const struct options *options, const struct export_state *state,
		   struct error *err)
{
	struct atomic_file text_file;

	if (!options->output) {
		series_print(stdout, state->series, state->lock >= 0);
		return 0;
	}
	atomic_file_begin(&text_file);
	series_print(text_file.out, state->series, state->lock >= 0);
	return atomic_file_commit(&text_file, options->output, err);
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { .per = SCOPE_SOCKET };
	int result = parse_options(argc, argv, &options, err);
	struct export_state state;

	if (!result) {
		result = open_state(&options, &state, err)	   ?:
				 add_window(&options, &state, err) ?:
								     publish(&options, &state, err);
		export_state_close(&state);
	}
	free(options.output);
	return result;
}

const struct command cmd_export = {
	.name = "export",
	.summary = "Write metrics for Prometheus",
	.help = "Usage: tmactl export [OPTION]...\n"
		"Prints the running collection in Prometheus's text format: counters that can be\n"
		"summed across hosts, and gauges for the time since the export before.\n"
		"To have that every 15 s: systemctl enable --now tmactl-export.timer\n"
		"\n"
		"  -o, --output FILE replace FILE in one step; in a directory, such as\n"
		"                    node_exporter's textfile folder, " FILE_NAME "\n"
		"  --per host|socket|core|cpu|cgroup|process  (default: socket)\n"
		"  --state DIR       where the counters are kept (default: /run/tmactl)\n"
		"\n"
		"  --for TIME        measure now instead; without the module, it does so for 5s\n"
		"  --collector auto|module|perf\n"
		"  -C, --cpus LIST   like 0-15 or 0,2,8-11 (default: all but isolated CPUs)\n" REQUEST_HELP,
	.run = run,
};
