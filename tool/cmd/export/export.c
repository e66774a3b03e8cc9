// SPDX-License-Identifier: GPL-2.0
/* tmactl export: the breakdown as Prometheus's text. */
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cmd/export/expiry.h"
#include "cmd/export/state.h"
#include "cmd/export/window_traffic.h"
#include "cmd/list.h"
#include "os/workload.h"
#include "render/prometheus.h"
#include "source/source.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/file.h"

#define DEFAULT_FOR_NS (5 * NS_PER_S)
/* Sooner after an export, most nodes have had no turn, and it is repeated instead. */
#define MIN_WINDOW 1.0
#define FILE_NAME "tma.prom"

struct export
{
	const struct options *options;
	enum scope_kind per;
	char *output;
	struct export_state state;
	struct workload *workload;
	struct source *source;
};

static char *output_path(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return xasprintf("%s/" FILE_NAME, path);
	return xstrdup(path);
}

static bool measures(const struct options *options)
{
	return options->target.for_ns || options->collector == COLLECTOR_PERF;
}

static int check_options(const struct options *options, struct error *err)
{
	const char *kind = key_kind_names[scope_keys(options->per)];

	if (options_have_plan(options) && !measures(options)) {
		fail_usage(err, "options that say what to measure need --for TIME");
		return remedy(err, "Add that, or give them to 'tmactl start'.");
	}
	if (!measures(options) || !scope_keys(options->per))
		return 0;
	fail_usage(err, "--per %s reads the module's collection, and measures nothing itself",
		   kind);
	return remedy(err, "Run 'tmactl start --by %s', and leave out --for and --collector.",
		      kind);
}

/* On average over the CPUs that are online. The window's length includes the time of any lease. */
static double seconds_held(const struct counts *window)
{
	double seconds = 0;
	int nr = 0;

	for (size_t i = 0; i < window->nr_scopes; i++) {
		int cpu = scope_cpu(&window->scopes[i].of);

		if (cpu < 0 || (cpu < window->nr_places && window->places[cpu].socket < 0))
			continue;
		seconds += window->scopes[i].seconds;
		nr++;
	}
	return nr ? fmin(seconds / nr, window->seconds) : 0;
}

static void add_traffic(json_t *series, const struct traffic *traffic)
{
	struct bus_ceilings ceilings;

	if (!traffic->nr)
		return;
	ceilings = bus_ceilings_load(BUS_CEILINGS_DIR);
	series_add_traffic(series, traffic, &ceilings);
}

static int add_totals(struct export *export, const struct counts *totals, struct error *err)
{
	struct export_state *state = &export->state;
	struct reading window = { .nr_parts = 1 };
	struct traffic traffic = { 0 };
	double held;
	int result;

	if (state->age < MIN_WINDOW)
		return 0;
	if (!export->source->paused)
		traffic = window_traffic(state, totals, export->workload);
	result = export_state_advance(state, totals, window.part, err);
	held = seconds_held(window.part);
	counts_filter(window.part, scope_was_active, NULL);
	series_expire(state->series, totals, window.part, state->age);
	series_add(state->series, &window, export->per);
	series_add_time(state->series, totals->model, held);
	add_traffic(state->series, &traffic);
	reading_free(&window);
	return result ?: export_state_save(state, err);
}

static int add_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct reading *reading = &interval->reading;
	struct export *export = context;

	if (export->source->standing)
		return add_totals(export, reading->part, err);
	series_add(export->state.series, reading, export->per);
	for (int i = 0; i < reading->nr_parts; i++)
		series_add_time(export->state.series, reading->part[i].model,
				seconds_held(&reading->part[i]));
	add_traffic(export->state.series, &reading->part->traffic);
	return export_state_save(&export->state, err);
}

static int add_window(struct export *export, struct error *err)
{
	const struct options *options = export->options;
	struct source_spec spec = { measures(options) ? SOURCE_MEASURE : SOURCE_COLLECTED,
				    .keys = scope_keys(options->per),
				    .target.cpus = options->target.cpus,
				    .collector = options->collector,
				    .counts = &options->request,
				    .traffic = true,
				    .for_ns = options->target.for_ns ?: DEFAULT_FOR_NS };
	struct workload *workload = workload_open(&options->target, 0, err);
	int result = -1;

	export->workload = workload;
	export->source = workload ? source_open(&spec, err) : NULL;
	if (export->source)
		result = source_run(&export->source, 1, workload, FOREVER,
				    &(struct sink){ add_interval, .context = export }, err);
	source_close(export->source);
	workload_close(workload);
	return result;
}

static int open_state(struct export *export, struct error *err)
{
	const struct options *options = export->options;
	AUTO_FREE char *directory =
		options->state ? xstrdup(options->state) : export_state_default_directory();
	int result =
		export_state_open(&export->state, directory,
				  option_kinds[OPT_PER].choices[export->per], export->output, err);

	if (!result || options->state)
		return result;
	notice("%s, so there are only gauges; --state names another directory", err->message);
	return 0;
}

static int publish(const struct export *export, struct error *err)
{
	const struct export_state *state = &export->state;
	struct atomic_file text_file;

	if (!export->output) {
		series_print(stdout, state->series, state->lock >= 0);
		return 0;
	}
	atomic_file_begin(&text_file);
	series_print(text_file.out, state->series, state->lock >= 0);
	return atomic_file_commit(&text_file, export->output, FILE_REPLACE, err);
}

static int run(const struct options *options, struct error *err)
{
	struct export export = { options,
				 .per = options->given[OPT_PER] ? options->per : SCOPE_SOCKET };
	int result;

	if (check_options(options, err))
		return -1;
	export.output = options->output ? output_path(options->output) : NULL;
	if (export.output && file_check(export.output, FILE_REPLACE, err)) {
		free(export.output);
		return -1;
	}
	result = open_state(&export, err) || add_window(&export, err) || publish(&export, err);
	export_state_close(&export.state);
	free(export.output);
	return -result;
}

const struct command cmd_export = {
	.name = "export",
	.summary = "Write metrics for Prometheus",
	.usage = "export [OPTION]...\n"
		 "Prints the running collection in Prometheus's text format: counters that can be\n"
		 "summed across hosts, and gauges for the time since the export before.\n"
		 "To have that every 15 s: systemctl enable --now tmactl-export.timer\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(OUTPUT, "replace FILE in one step; in a directory, such as "
		    "node_exporter's textfile folder, " FILE_NAME),
		USE(PER, "default: socket", ~(1U << SCOPE_POD)),
		USE(STATE, "where the counters are kept (default: /run/tmactl)"),
		USE(HEADING, "To measure now instead, as it does for 5s without the module:"),
		USE(FOR, "for how long"), USE(CPUS), USE(COLLECTOR), COUNTING_OPTIONS),
	/* clang-format on */
	.run = run,
};
