// SPDX-License-Identifier: GPL-2.0
/* tmactl roofline: how far a command is from what this host can do. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/roofline/roofline.h"
#include "cmd/list.h"
#include "cmd/output.h"
#include "render/render.h"
#include "source/common/traffic_meter.h"

#define NOT_KEPT "the memory's ceiling is not kept for 'tmactl why': "
/* A command that keeps 1.1 CPUs busy has one thread that matters. */
#define SPARE_CPU 0.2
/* Of the CPUs' time. A ceiling that is too low makes a bus with room pass for full. */
#define MOST_CROWDING_TO_KEEP 0.05

static int check_totals(const struct options *options, struct error *err)
{
	bool totals = options->flops || options->bytes;

	if (!options->target.command && (totals || options->target.for_ns))
		return fail_usage(err, "--for, --flops and --bytes need a command, after '--'");
	if (totals && options->target.for_ns)
		return fail_usage(
			err,
			"--flops and --bytes are of a whole run, so --for cannot cut it short");
	return 0;
}

static int check_threads(const struct options *options, struct error *err)
{
	struct cpuset allowed;

	if (ceilings_allowed(&allowed, err))
		return -1;
	if (options->threads > cpuset_count(&allowed))
		return fail_usage(err, "--threads is %d, but only %d CPUs may be used",
				  options->threads, cpuset_count(&allowed));
	return 0;
}

static void put_plot(FILE *out, const void *roofline)
{
	render_roofline_svg(out, roofline);
}

static int run_command(const struct options *options, struct work *work, struct error *err)
{
	struct workload *workload = options_workload(options, err);
	int result = workload ? work_measure(workload, options->target.for_ns, work, err) : -1;

	if (!result) {
		bool interrupted = workload_wait(workload, 0) == WAKE_INTERRUPTED;
		int status = workload_finish(workload, true);

		if (!interrupted)
			workload_mention_failure(options->target.command[0], status);
		if ((options->flops || options->bytes) && (interrupted || status))
			result = fail(
				err, 0,
				"the command did not finish, so the totals given do not apply");
	}
	workload_close(workload);
	if (options->flops)
		work->flops = (struct work_amount){ options->flops, NAN, true };
	if (options->bytes)
		work->bytes[LEVEL_MEMORY] = (struct work_amount){ options->bytes, NAN, true };
	work->at_controllers &= !options->bytes;
	return result;
}

/* A failure costs only what "why" could have said. */
static bool keep_for_why(const struct roofline *roofline)
{
	struct error why;

	if (!roofline->ceilings->buses.nr) {
		if (!roofline->work && traffic_is_offered())
			notice(NOT_KEPT "that takes root, and three quarters of a socket's cores");
		return false;
	}
	if (roofline->ceilings->crowding > MOST_CROWDING_TO_KEEP) {
		notice(NOT_KEPT "others had the CPUs for %.0f%% of the time",
		       100 * roofline->ceilings->crowding);
		return false;
	}
	if (!bus_ceilings_keep(BUS_CEILINGS_DIR, &roofline->ceilings->buses, &why))
		return true;
	notice(NOT_KEPT "%s; run this once as root", why.message);
	return false;
}

static int run(const struct options *options, struct error *err)
{
	char **command = options->target.command;
	int threads = options->threads;
	struct ceilings ceilings;
	struct roofline roofline;
	struct work work = { 0 };

	if (check_totals(options, err) || check_threads(options, err) ||
	    output_check(options->output, options, err))
		return -1;
	if (command && run_command(options, &work, err))
		return -1;
	if (!threads)
		threads = command ? (int)fmin(fmax(ceil(work.cpus - SPARE_CPU), 1), CPUSET_MAX) :
				    CPUSET_MAX;
	if (ceilings_measure(threads, options->precision, &ceilings, err))
		return -1;
	roofline = roofline_of(&ceilings, command ? &work : NULL,
			       command ? basename(command[0]) : NULL);
	roofline.kept = keep_for_why(&roofline);
	if (options->format == FORMAT_JSON)
		render_roofline_json(stdout, &roofline);
	else
		render_roofline_text(stdout, &roofline, render_wants_colour(stdout));
	return output_write(options->output, FILE_REPLACE, put_plot, &roofline, err);
}

const struct command cmd_roofline = {
	.name = "roofline",
	.summary = "Show how far a command is from this host's limits",
	.usage =
		"roofline [OPTION]... [-- COMMAND [ARG]...]\n"
		"Measures this host's peak FLOP/s and bandwidths, counts COMMAND's floating-point\n"
		"operations and memory traffic, and says which limits it, with what headroom.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(SVG, "also draw the plot"),
		USE(THREADS, "for the ceilings; by default as many as COMMAND kept busy, "
		    "or without one, all CPUs"),
		USE(PRECISION, "of the peak"), USE(FOR, "end COMMAND after this long"),
		USE(FLOPS, "COMMAND's operations in all, where there are no counters"),
		USE(BYTES, "and its bytes from memory"), FORMATS(0)),
	/* clang-format on */
	.runs = RUNS_AFTER_DASHES,
	.run = run,
};
