// SPDX-License-Identifier: GPL-2.0
/* tmactl roofline: how far a command is from what this host can do. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/list.h"
#include "cmd/target_options.h"
#include "render/render.h"
#include "render/roofline.h"
#include "util/parse.h"

/* A command that keeps 1.1 CPUs busy has one thread that matters. */
#define SPARE_CPU 0.2

struct options {
	struct target_options target;
	int threads;
	int precision;
	int json;
	double flops, bytes; /* 0 unless given */
	const char *plot;
};

static int parse_total(const char *option, const char *text, double *total, struct error *err)
{
	char *end;

	*total = strtod(text, &end);
	if (*end || !isfinite(*total) || *total < 1)
		return fail_usage(err, "%s takes a number such as 2.5e9, not '%.100s'", option,
				  text);
	return 0;
}

static int take_option(struct options *options, int option, struct error *err)
{
	static const char *const formats[] = { "text", "json", NULL };
	static const char *const precisions[] = { "double", "single", NULL };

	switch (option) {
	case 't':
		return parse_int("--threads", optarg, 1, CPUSET_MAX, &options->threads, err);
	case 'P':
		options->precision = parse_choice("--precision", optarg, precisions, err);
		return options->precision;
	case 'f':
		options->json = parse_choice("--format", optarg, formats, err);
		return options->json;
	case 'F':
		return parse_total("--flops", optarg, &options->flops, err);
	case 'B':
		return parse_total("--bytes", optarg, &options->bytes, err);
	case 'o':
		options->plot = optarg;
		return 0;
	default:
		return target_option(&options->target, option, optarg, err);
	}
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "for", required_argument, NULL, TARGET_OPTION_FOR },
		{ "threads", required_argument, NULL, 't' },
		{ "precision", required_argument, NULL, 'P' },
		{ "format", required_argument, NULL, 'f' },
		{ "flops", required_argument, NULL, 'F' },
		{ "bytes", required_argument, NULL, 'B' },
		{ "svg", required_argument, NULL, 'o' },
		{ 0 },
	};
	bool totals;
	int option;

	argc = target_split(&options->target, argc, argv, err);
	if (argc < 0)
		return -1;
	while ((option = next_option(argc, argv, "o:", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	if (limit_operands(argc, argv, 0, err))
		return -1;
	totals = options->flops || options->bytes;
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

static int cannot_write(const char *path, struct error *err)
{
	return fail(err, errno, "cannot write %.300s: %s", path, strerror(errno));
}

/* Before the command runs, and without touching a plot that is there. */
static int check_plot(const char *path, struct error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return errno != EEXIST || access(path, W_OK) ? cannot_write(path, err) : 0;
	close(fd);
	unlink(path);
	return 0;
}

static int write_plot(const char *path, const struct roofline *roofline, struct error *err)
{
	FILE *file = fopen(path, "we");
	bool failed;

	if (!file)
		return cannot_write(path, err);
	render_roofline_svg(file, roofline);
	failed = ferror(file);
	return fclose(file) || failed ? cannot_write(path, err) : 0;
}

static int run_command(const struct options *options, struct work *work, struct error *err)
{
	struct workload *workload =
		workload_open(&options->target, options->json ? WORKLOAD_DIVERT_OUTPUT : 0, err);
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
	return result;
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { 0 };
	struct ceilings ceilings;
	struct roofline roofline;
	struct work work = { 0 };
	char **command;

	if (parse_options(argc, argv, &options, err) || check_threads(&options, err) ||
	    (options.plot && check_plot(options.plot, err)))
		return -1;
	command = options.target.command;
	if (command && run_command(&options, &work, err))
		return -1;
	if (!options.threads)
		options.threads =
			command ? (int)fmin(fmax(ceil(work.cpus - SPARE_CPU), 1), CPUSET_MAX) :
				  CPUSET_MAX;
	if (ceilings_measure(options.threads, options.precision, &ceilings, err))
		return -1;
	roofline = roofline_of(&ceilings, command ? &work : NULL,
			       command ? basename(command[0]) : NULL);
	if (options.json)
		render_roofline_json(stdout, &roofline);
	else
		render_roofline_text(stdout, &roofline, render_wants_colour(stdout));
	return options.plot ? write_plot(options.plot, &roofline, err) : EXIT_SUCCESS;
}

const struct command cmd_roofline = {
	.name = "roofline",
	.summary = "Show how far a command is from this host's limits",
	.help = "Usage: tmactl roofline [OPTION]... [-- COMMAND [ARG]...]\n"
		"Measures this host's peak FLOP/s and bandwidths, counts COMMAND's floating-point\n"
		"operations and memory traffic, and says which limits it, with what headroom.\n"
		"\n"
		"  -o, --svg FILE             also draw the plot\n"
		"  --threads N                for the ceilings; by default as many as COMMAND\n"
		"                             kept busy, or without one, all CPUs\n"
		"  --precision double|single  of the peak\n"
		"  --for TIME                 end COMMAND after this long\n"
		"  --flops N, --bytes N       COMMAND's totals, where there are no counters\n"
		"  --format text|json\n",
	.run = run,
};
