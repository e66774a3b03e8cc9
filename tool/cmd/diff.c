// SPDX-License-Identifier: GPL-2.0
/* tmactl diff: what changed between two measurements. */
#include <stdlib.h>
#include <string.h>

#include "analysis/diff/gate.h"
#include "analysis/trend.h"
#include "cmd/list.h"
#include "render/render.h"
#include "util/alloc.h"

static int check_sides(const struct options *options, struct error *err)
{
	if (options->at.nr && options->at.nr != NR_SIDES)
		return fail_usage(err, "diff takes --at twice: for before, and for after");
	if (options->nr_operands == NR_SIDES || options->at.nr)
		return 0;
	fail_usage(err, "diff needs two files, or two times with --at");
	return remedy(err, "'tmactl run -o FILE -- COMMAND' makes such a file.");
}

static struct source_spec side_spec(const struct options *options, int s)
{
	return (struct source_spec){
		.path = options->operands[options->nr_operands == NR_SIDES ? s : 0],
		.hints = options_hints(options),
		.when = { options->at.nr ? options->at.at[s] : NULL, options->last_ns },
	};
}

static int read_side(const struct options *options, int s, struct window_sum *window,
		     struct side *side, struct error *err)
{
	struct source_spec spec = side_spec(options, s);

	side->name = spec.path ?: "this host";
	side->window = side->per_op.window = window;
	if (window_sum_read(window, &spec, NULL, &(struct sink){ side_add, .context = side }, err))
		return -1;
	side->reading = &window->sum.reading;
	side->window = window->recorded ? window : NULL;
	side_finish(side);
	return 0;
}

static int announce_gates(const struct gate *gates, size_t nr)
{
	int status = EXIT_SUCCESS;

	fflush(stdout);
	for (const struct gate *gate = gates; gate < gates + nr; gate++) {
		if (gate->state == GATE_PASSED)
			continue;
		notice("failing on '%s': %s", gate->text, gate->finding);
		status = EXIT_FAILURE;
	}
	return status;
}

static void print_html(const struct options *options, const struct diff *diff)
{
	struct trend trend[NR_SIDES] = { 0 };
	struct error err = { 0 };

	for (int s = 0; s < NR_SIDES; s++) {
		struct source_spec spec = side_spec(options, s);

		if (diff->side[s]->window && trend_read(&trend[s], spec.path, &spec.when, &err))
			notice("a timeline is incomplete: %s", err.message);
	}
	render_diff_html(stdout, diff, trend);
	for (int s = 0; s < NR_SIDES; s++)
		trend_free(&trend[s]);
}

static int compare(const struct options *options, const struct side *sides, struct gate *gates,
		   struct error *err)
{
	struct diff diff;
	int result = 0;

	diff_init(&diff, &sides[BEFORE], &sides[AFTER]);
	for (size_t i = 0; i < options->fail_on.nr && !result; i++)
		result = gate_judge(&gates[i], &diff, err);
	if (!result && options->format == FORMAT_JSON)
		render_diff_json(stdout, &diff, gates, options->fail_on.nr);
	else if (!result && options->format == FORMAT_HTML)
		print_html(options, &diff);
	else if (!result)
		render_diff_text(stdout, &diff, options->given[OPT_ALL],
				 render_wants_colour(stdout));
	diff_free(&diff);
	return result ?: announce_gates(gates, options->fail_on.nr);
}

static int run(const struct options *options, struct error *err)
{
	struct window_sum windows[NR_SIDES] = { 0 };
	struct side sides[NR_SIDES] = { 0 };
	struct gate *gates = xcalloc(options->fail_on.nr, sizeof(*gates));
	int result = 0;

	for (size_t i = 0; i < options->fail_on.nr && !result; i++)
		result = gate_parse(&gates[i], options->fail_on.at[i], err);
	result = result ?: check_sides(options, err);
	for (int s = 0; s < NR_SIDES && !result; s++)
		result = read_side(options, s, &windows[s], &sides[s], err);
	result = result ?: compare(options, sides, gates, err);
	for (int s = 0; s < NR_SIDES; s++) {
		side_free(&sides[s]);
		window_sum_free(&windows[s]);
	}
	free(gates);
	return result;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "Compare two measurements: did the change help?",
	.usage =
		"diff [OPTION]... BEFORE AFTER\n"
		"       tmactl diff [OPTION]... [RECORDING] --at TIME --at TIME [--last TIME]\n"
		"Shows how time, cycles, instructions and each node changed, whether by more than\n"
		"the noise, and where the bottleneck moved. A side is a file of 'tmactl run -o'\n"
		"or 'tmactl record', a directory of those, or what perf stat, toplev or\n"
		"PerfSpect printed.\n"
		"Runs also have cpu_time, context_switches and faults, which need no counters.\n"
		"Those of 'run --ops' are also compared for each operation.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(FAIL_ON, "exit 1 past it, or without a value; may be repeated: "
		    "'tma_frontend_bound>+5' (points), 'time>+10%', 'ipc<-5%', "
		    "'major_faults>+10', 'cycles_per_op>+3%'"),
		USE(AT, "as for 'tmactl report'; the first is before"), USE(LAST),
		USE(BOTTLENECKS, "Intel's bottlenecks view too, where it was not asked for in counting"),
		USE(ALL, "every node that has a value"), FORMATS(1 << FORMAT_HTML),
		USE(HEADING, "For the output of perf stat, if its events do not tell:"),
		FILE_OPTIONS),
	/* clang-format on */
	.operands = NR_SIDES,
	.run = run,
};
