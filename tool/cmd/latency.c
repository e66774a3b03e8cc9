// SPDX-License-Identifier: GPL-2.0
/* tmactl latency: how long each call of a function takes, and why the slow ones are slow. */
#include "analysis/latency/latency.h"
#include "cmd/list.h"
#include "render/render.h"
#include "render/words.h"
#include "util/alloc.h"

static int check(const struct options *options, struct error *err)
{
	if (!options->nr_operands) {
		fail_usage(err, "latency needs the name of a function");
		return remedy(err, "As in 'tmactl latency processCommand -p PID'.");
	}
	if (options->target.pid || options->target.command)
		return 0;
	fail_usage(err, "latency needs a process");
	return remedy(err, "Give -p PID, or a command after '--'.");
}

static void report(const struct options *options, const struct latency *latency, const char *target)
{
	if (options->format == FORMAT_JSON)
		render_latency_json(stdout, latency);
	else if (options->format == FORMAT_HTML)
		render_latency_html(stdout, latency, target);
	else
		render_latency_text(stdout, latency, target, render_wants_colour(stdout));
}

static int run(const struct options *options, struct error *err)
{
	struct workload *workload = check(options, err) ? NULL : options_workload(options, err);
	struct latency_request request = { options->operands[0], options->until, options->top,
					   options->budget };
	AUTO_FREE char *process = NULL;
	struct latency latency;
	int result;

	if (!workload)
		return -1;
	process = options_process_name(options, workload);
	result = latency_measure(workload, &options->target, options_sample_time(options), &request,
				 &latency, err);
	if (!result) {
		report(options, &latency, cell_target(workload_target(workload), process).text);
		latency_free(&latency);
		workload_end(workload, &options->target);
	}
	workload_close(workload);
	return result;
}

const struct command cmd_latency = {
	.name = "latency",
	.summary = "Time each call of a function, and find why the slow ones are slow",
	.usage =
		"latency [FILE:]FUNCTION [OPTION]... -p PID | -- COMMAND [ARG]...\n"
		"Measures each call in all threads, with no rebuild, and compares the slow calls\n"
		"with median ones. FUNCTION may also be a USDT probe, PROVIDER:NAME, with --until.\n"
		"It needs root. Without a PMU it still gives times and the scheduler's causes.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(FOR, "for how long (default: 5s, or until COMMAND ends)"),
		USE(PID),
		USE(UNTIL, "measure up to this USDT probe or function, and not to the return"),
		USE(BUDGET, "the most of a CPU's time that the probes may take; beyond it, only some "
			    "calls are measured (default: 5)"),
		USE(TOP, "list this many of the slowest calls (default: 5)"),
		FORMATS(1 << FORMAT_HTML)),
	/* clang-format on */
	.operands = 1,
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
