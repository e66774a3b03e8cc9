// SPDX-License-Identifier: GPL-2.0
/* tmactl run: the breakdown of one command and its children. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cmd/list.h"
#include "cmd/output.h"
#include "cmd/show.h"
#include "os/workload.h"
#include "source/recording/description.h"
#include "source/recording/writer.h"
#include "source/source.h"
#include "source/uncounted.h"

/* As a shell has them. */
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

struct session {
	const struct options *options;
	json_t *origin;
	struct writer *writer;
	struct window_sum window;
	struct per_op per_op;
	struct run run;
	int status; /* the last run's, from wait() */
	bool interrupted;
	bool no_counters; /* as the first run found */
};

static uint64_t ns_of(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000ULL;
}

static void set_rusage(struct run *run, const struct rusage *before, const struct rusage *after)
{
	run->user_ns = ns_of(after->ru_utime) - ns_of(before->ru_utime);
	run->system_ns = ns_of(after->ru_stime) - ns_of(before->ru_stime);
	run->voluntary_switches = after->ru_nvcsw - before->ru_nvcsw;
	run->involuntary_switches = after->ru_nivcsw - before->ru_nivcsw;
	run->minor_faults = after->ru_minflt - before->ru_minflt;
	run->major_faults = after->ru_majflt - before->ru_majflt;
	run->has_counts = true;
}

/* From the command's release to its end. */
static int time_command(struct session *session, struct workload *workload, struct run *run,
			struct error *err)
{
	struct rusage before, after;
	uint64_t start;

	getrusage(RUSAGE_CHILDREN, &before);
	start = clock_now();
	if (workload_release(workload, err)) {
		err->status = err->code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
		return -1;
	}
	session->interrupted = workload_wait(workload, FOREVER) == WAKE_INTERRUPTED;
	session->status = workload_finish(workload, false);
	run->elapsed_ns = clock_now() - start;
	getrusage(RUSAGE_CHILDREN, &after);
	set_rusage(run, &before, &after);
	run->status = WIFSIGNALED(session->status) ? EXIT_SIGNALLED + WTERMSIG(session->status) :
						     WEXITSTATUS(session->status);
	/* Nobody knows how far it came otherwise. */
	run->operations = run->status || session->interrupted ? 0 : session->options->operations;
	return 0;
}

static int keep_run(const struct interval *counted, void *context, struct error *err)
{
	struct session *session = context;
	int64_t now = when_now();
	struct interval interval = { { now - (int64_t)session->run.elapsed_ns, now },
				     counted->reading,
				     &session->run,
				     .description = session->origin };

	if (window_sum_add(&interval, &session->window, err) ||
	    per_op_add(&interval, &session->per_op, err))
		return -1;
	if (!session->writer)
		return 0;
	return writer_add(session->writer, &interval, err) ?: writer_sync(session->writer, err);
}

/* The other options only say how to count, if there is counting. */
static bool insists_on_counters(const struct options *options)
{
	return options->collector != COLLECTOR_AUTO || options->given[OPT_LEVEL] ||
	       options->given[OPT_FOCUS] || options->given[OPT_KERNEL] ||
	       options->given[OPT_BOTTLENECKS];
}

/* The first run decides for all, since runs with and without counters do not add up. */
static struct source *open_source(struct session *session, const struct target *target,
				  struct error *err)
{
	const struct options *options = session->options;
	struct source_spec spec = { SOURCE_MEASURE, .target = *target,
				    .collector = options->collector, .counts = &options->request };
	struct source *source;

	if (session->no_counters)
		return uncounted_open(err);
	source = source_open(&spec, err);
	if (session->window.sum.nr_added)
		return source;
	if (source)
		collector_announce(options->collector);
	if (source || insists_on_counters(options) || !counters_are_lacking(err))
		return source;
	session->no_counters = true;
	description_set_no_counters(session->origin, err);
	return uncounted_open(err);
}

static int run_once(struct session *session, struct error *err)
{
	struct workload *workload = workload_open(&session->options->target, 0, err);
	struct sink sink = { keep_run, .context = session };
	struct source *source = NULL;
	int result = -1;

	if (workload)
		source = open_source(session, workload_target(workload), err);
	if (source)
		result = time_command(session, workload, &session->run, err) ?:
				 source_drain(source, true, &sink, err);
	source_close(source);
	/* A signal that came after the command's end is meant for the runs to come. */
	session->interrupted |= workload_signal_pending();
	workload_close(workload);
	return result;
}

static int run_all(struct session *session, struct error *err)
{
	int repeats = session->options->repeat ?: 1, done = 0;

	while (done < repeats && !session->status && !session->interrupted) {
		if (run_once(session, err))
			return -1;
		done++;
	}
	if (done < repeats)
		notice("stopping after run %d of %d, which %s", done, repeats,
		       session->interrupted ? "was interrupted" : "failed");
	if (session->options->operations && !session->run.operations)
		notice("run %d did not succeed, so it is left out of the figures per operation",
		       done);
	return 0;
}

static int run(const struct options *options, struct error *err)
{
	struct show_options show = { options->format, .all = options->given[OPT_ALL] };
	struct session session = { .options = options, .per_op.window = &session.window };
	int result = 0;

	if (!options->target.command) {
		fail_usage(err, "run needs a command");
		return remedy(err, "Name it last: tmactl run -- ./program argument");
	}
	if (output_spare_inputs(options->output, options, err))
		return -1;
	session.origin = description_origin(options->target.command);
	if (options->output) {
		session.writer = writer_open(options->output, WRITER_REPLACE, session.origin, err);
		result = session.writer ? 0 : -1;
	}
	result = result ?: run_all(&session, err);
	writer_close(session.writer);
	/* Also if they could not be saved: the runs may have taken hours. */
	if (session.window.sum.nr_added) {
		window_sum_finish(&session.window, SPAN_ALL);
		per_op_finish(&session.per_op);
		show.window = &session.window;
		show.per_op = &session.per_op;
		show_reading(stderr, &session.window.sum.reading, &show);
	}
	per_op_free(&session.per_op);
	window_sum_free(&session.window);
	json_decref(session.origin);
	if (result && session.status)
		error_print(err);
	return result && !session.status ? -1 : workload_exit_like(session.status);
}

const struct command cmd_run = {
	.name = "run",
	.summary = "Run a command, and show its breakdown",
	.usage =
		"run [OPTION]... -- COMMAND [ARG]...\n"
		"Measures COMMAND and its children, and nothing else. The report goes to standard\n"
		"error; standard output, signals and the exit status are the command's.\n"
		"Without counters it still gives times, context switches and page faults, unless\n"
		"--level, --focus, --kernel, --bottlenecks or a named --collector needs counts.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(REPEAT, "run it N times, or until it fails; 'diff' then knows the noise"),
		USE(OPS, "one run does N operations: give time, cycles, instructions and slots "
		    "for each"),
		USE(OUTPUT, "save the counts, for 'tmactl report' and 'tmactl diff'"),
		USE(ALL), FORMATS(1 << FORMAT_CSV | 1 << FORMAT_HTML),
		USE(COLLECTOR), COUNTING_OPTIONS, COUNT_BOTTLENECKS),
	/* clang-format on */
	.runs = RUNS_THE_REST,
	.run = run,
};
