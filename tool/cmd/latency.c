// SPDX-License-Identifier: GPL-2.0
/* tmactl latency: how long each call of a function takes, and why the slow ones are slow. */
#include "analysis/latency/latency.h"
#include "cmd/list.h"
#include "cmd/output.h"
#include "render/render.h"
#include "render/words.h"
#include "util/alloc.h"

static int check(const struct options *options, struct error *err)
{
	if (!options->nr_operands) {
		fail_usage(err, "latency needs the name of a function");
		return remedy(err, "As in 'tmactl latency processCommand -p PID'.");
	}
	if (options->top > LATENCY_MAX_TOP)
		return fail_usage(err, "latency lists %d calls at most", LATENCY_MAX_TOP);
	if (options->input && (options->until || options->budget))
		return fail_usage(err,
				  "-i reads a trace, and sets no probes, so it does not go with %s",
				  options->until ? "--until" : "--budget");
	if (options->perfetto && options->input &&
	    file_would_replace(options->perfetto, options->input))
		return fail_usage(err, "--perfetto would overwrite the input");
	if (options->target.pid || options->target.command || options->input)
		return output_check(options->perfetto, options, err);
	fail_usage(err, "latency needs a process");
	return remedy(err, "Give -p PID, a command after '--', or -i with a trace.");
}

static void print_perfetto(FILE *out, const void *latency)
{
	render_perfetto(out, latency);
}

/* Frees @latency. */
static int report(const struct options *options, struct latency *latency, const char *target,
		  struct error *err)
{
	int result = 0;

	if (options->format == FORMAT_JSON)
		render_latency_json(stdout, latency);
	else if (options->format == FORMAT_HTML)
		render_latency_html(stdout, latency, target);
	else
		render_latency_text(stdout, latency, target, render_wants_colour(stdout));
	fflush(stdout);
	if (latency->traces.nr_slow)
		result =
			output_write(options->perfetto, FILE_REPLACE, print_perfetto, latency, err);
	else if (options->perfetto)
		notice("no call was traced, so %s is not written", options->perfetto);
	latency_free(latency);
	return result;
}

static int read_file(const struct options *options, const struct latency_request *request,
		     struct error *err)
{
	struct latency latency;
	struct target target;

	if (options_file_target(options, &target, err) ||
	    latency_read(options->input, &target, request, &latency, err))
		return -1;
	return report(options, &latency, cell_path(options->input, 48).text, err);
}

static int measure(const struct options *options, const struct latency_request *request,
		   struct error *err)
{
	struct workload *workload = options_workload(options, err);
	AUTO_FREE char *process = NULL;
	struct latency latency;
	int result;

	if (!workload)
		return -1;
	process = options_process_name(options, workload);
	result = latency_measure(workload, &options->target, options_sample_time(options), request,
				 &latency, err);
	if (!result) {
		result = report(options, &latency,
				cell_target(workload_target(workload), process).text, err);
		workload_end(workload, &options->target);
	}
	workload_close(workload);
	return result;
}

static int run(const struct options *options, struct error *err)
{
	struct latency_request request = { options->operands[0], options->until,
					   options->top ?: LATENCY_DEFAULT_TOP,
					   options->budget ?: LATENCY_DEFAULT_BUDGET,
					   options->given[OPT_TRACE] || options->perfetto };

	if (check(options, err))
		return -1;
	return (options->input ? read_file : measure)(options, &request, err);
}

const struct command cmd_latency = {
	.name = "latency",
	.summary = "Time each call of a function, and find why the slow ones are slow",
	.usage =
		"latency [FILE:]FUNCTION [OPTION]... -p PID | -- COMMAND [ARG]...\n"
		"       tmactl latency FUNCTION -i PERF_DATA [OPTION]...\n"
		"Measures each call in all threads, with no rebuild, and compares the slow calls\n"
		"with median ones. FUNCTION may also be a USDT probe, PROVIDER:NAME, with --until.\n"
		"It needs root. Without a PMU it still gives times and the scheduler's causes.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(FOR, "for how long, after which COMMAND is ended (default: 5s, or until it ends)"),
		USE(PID),
		USE(UNTIL, "measure up to this USDT probe or function, and not to the return"),
		USE(BUDGET, "the most of a CPU's time that the probes may take; beyond it, only some "
			    "calls are measured (default: 5)"),
		USE(TOP, "list this many of the slowest calls (default: 5)"),
		USE(TRACE, "with Intel PT, show which functions ran in the slowest calls"),
		USE(PERFETTO, "also write those calls as a trace for ui.perfetto.dev"),
		USE(INPUT, "find the calls in the Intel PT of this perf.data, or '-' for a pipe"),
		FORMATS(1 << FORMAT_HTML)),
	/* clang-format on */
	.operands = 1,
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
