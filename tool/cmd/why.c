// SPDX-License-Identifier: GPL-2.0
/* tmactl why: from "it is slow" to the cause, in one run. */
#include <stdlib.h>

#include "analysis/trend.h"
#include "analysis/why/why.h"
#include "cmd/list.h"
#include "render/render.h"

static void print(const struct why *why, const struct options *options)
{
	if (options->format == FORMAT_JSON)
		render_why_json(stdout, why);
	else if (options->format == FORMAT_HTML)
		render_why_html(stdout, why);
	else
		render_why_text(stdout, why, options->given[OPT_ALL], render_wants_colour(stdout));
	fflush(stdout);
}

static int run(const struct options *options, struct error *err)
{
	struct why_request request = { options->target.for_ns, options->collector,
				       options->format == FORMAT_HTML,
				       options->given[OPT_KEEP_GOING],
				       options->given[OPT_NO_WATCHPOINTS] };
	struct workload *workload = options_workload(options, err);
	struct why *why = workload ? why_investigate(workload, &request, err) : NULL;

	if (!why) {
		workload_close(workload);
		return -1;
	}
	if (why->target.pid && why->steps[STEP_TOP_DOWN].state == STEP_DONE)
		collector_announce(options->collector);
	print(why, options);
	why_free(why);
	workload_end(workload, &options->target);
	workload_close(workload);
	return EXIT_SUCCESS;
}

const struct command cmd_why = {
	.name = "why",
	.summary = "Find out why the machine, a container or a process is slow",
	.usage =
		"why [OPTION]... [-- COMMAND [ARG]...]\n"
		"Checks whether the CPUs are the trouble at all, follows the top-down tree to the\n"
		"bottleneck, names any contended cache lines, and says what to try.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(FOR, "for how long (default: 5s); COMMAND is then ended"), USE(CPUS), USE(PID),
		USE(CGROUP),
		USE(KEEP_GOING, "go on to top-down even if the answer lies elsewhere"),
		USE(NO_WATCHPOINTS), USE(ALL, "all that was measured, not just one screen"),
		FORMATS(1 << FORMAT_HTML), USE(COLLECTOR)),
	/* clang-format on */
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
