// SPDX-License-Identifier: GPL-2.0
/* tmactl waits: what threads wait for when they do not run, and who holds them up. */
#include <stdlib.h>

#include "analysis/waits/waits.h"
#include "cmd/list.h"
#include "cmd/output.h"
#include "render/render.h"
#include "render/words.h"
#include "util/alloc.h"

static int report(const struct options *options, const struct waits *waits, const char *target,
		  struct error *err)
{
	const char *title = names_format(waits->names, "Waits: %s, %.1f s", target, waits->seconds);

	if (options->format == FORMAT_TEXT)
		render_waits_text(stdout, waits, target, options->given[OPT_ALL],
				  render_wants_colour(stdout));
	else if (options->format == FORMAT_JSON)
		render_waits_json(stdout, waits);
	return output_stacks(options, waits->stacks, title, &waits->notes, err);
}

static int run(const struct options *options, struct error *err)
{
	struct waits_request request = { options->top, options->given[OPT_ALL],
					 output_wants_stacks(options) };
	struct workload *workload =
		output_check_stacks(options, err) ? NULL : options_workload(options, err);
	const struct target *target = workload ? workload_target(workload) : NULL;
	AUTO_FREE char *process = NULL;
	struct waits waits;
	int result;

	if (!workload)
		return -1;
	process = options_process_name(options, workload);
	result = waits_measure(workload, options_sample_time(options), &request, &waits, err);
	if (!result) {
		result = report(options, &waits, cell_target(target, process).text, err);
		waits_free(&waits);
		workload_end(workload, &options->target);
	}
	workload_close(workload);
	return result;
}

const struct command cmd_waits = {
	.name = "waits",
	.summary = "Show what threads wait for, and who holds them up",
	.usage = "waits [OPTION]... [-- COMMAND [ARG]...]\n"
		 "Ranks the locks, disks, pipes, timers and queues that threads wait for. Names\n"
		 "each lock's holder, and follows it to a running thread, a device or a deadlock.\n"
		 "It needs no PMU. Without BPF or root it sees only a process of your own.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(FOR, "for how long (default: 5s, or until COMMAND ends)"),
		USE(CPUS, "only waits that begin on these (default: all but isolated CPUs)"),
		USE(PID), USE(CGROUP),
		USE(TOP, "list this many waits (default: 10)"),
		USE(ALL, "show each in full, and also small waits and those for work"),
		USE(FLAME, "also write an off-CPU flame graph, as SVG"),
		USE(FOLDED, "also write folded stacks, in microseconds"),
		FORMATS(1 << FORMAT_FOLDED | 1 << FORMAT_SVG)),
	/* clang-format on */
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
