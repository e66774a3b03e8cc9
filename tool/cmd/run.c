// SPDX-License-Identifier: GPL-2.0
/* tmactl run: the breakdown of one command and its children. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cmd/list.h"
#include "cmd/request_options.h"
#include "cmd/show.h"
#include "os/workload.h"
#include "source/recording/description.h"
#include "source/recording/writer.h"
#include "source/source.h"
#include "util/parse.h"

#define MAX_REPEATS 100000
/* As a shell has them. */
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

struct options {
	struct target_options target;
	struct request request;
	enum collector collector;
	int repeats;
	const char *output;
	struct show_options show;
};

struct session {
	const struct options *options;
	json_t *origin;
	struct writer *writer;
	struct window_sum window;
	struct run run;
	int status; /* the last run's, from wait() */
	bool interrupted;
};

static int take_option(struct options *options, int option, struct error *err)
{
	switch (option) {
	case 'r':
		return parse_int("-r", optarg, 1, MAX_REPEATS, &options->repeats, err);
	case 'o':
		options->output = optarg;
		return 0;
	case 'c':
		return collector_parse(optarg, &options->collector, err);
	case SHOW_OPTION_FORMAT:
	case SHOW_OPTION_ALL:
		return show_option(&options->show, option, optarg, err);
	default:
		return request_option(&options->request, option, optarg, err);
	}
}

static int parse_options(int argc, char **argv, struct options *options, struct error *err)
{
	static const struct option longs[] = {
		{ "repeat", required_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'o' },
		{ "collector", required_argument, NULL, 'c' },
		SHOW_LONGS,
		REQUEST_OPTIONS,
		{ 0 },
	};
	int option;

	while ((option = next_option(argc, argv, "+r:o:", longs, err)) != OPTIONS_END)
		if (take_option(options, option, err) < 0)
			return -1;
	options->target.command = argv + optind;
	if (optind < argc)
		return 0;
	fail_usage(err, "run needs a command");
	return remedy(err, "Name it last: tmactl run -- ./program argument");
}

static uint64_t ns_of(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000ULL;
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
	run->user_ns = ns_of(after.ru_utime) - ns_of(before.ru_utime);
	run->system_ns = ns_of(after.ru_stime) - ns_of(before.ru_stime);
	run->status = WIFSIGNALED(session->status) ? EXIT_SIGNALLED + WTERMSIG(session->status) :
						     WEXITSTATUS(session->status);
	return 0;
}

static int keep_run(const struct interval *counted, void *context, struct error *err)
{
	struct session *session = context;
	int64_t now = when_now();
	struct interval interval = { { now - (int64_t)session->run.elapsed_ns, now },
				     counted->reading,
				     &session->run,
				     session->origin };

	if (window_sum_add(&interval, &session->window, err))
		return -1;
	if (!session->writer)
		return 0;
	return writer_add(session->writer, &interval, err) ?: writer_sync(session->writer, err);
}

/* While a workload is open, it blocks these. */
static bool is_told_to_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

static int run_once(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	struct workload *workload = workload_open(&options->target, 0, err);
	struct source_spec spec = { SOURCE_MEASURE, .collector = options->collector,
				    .counts = &options->request };
	struct sink sink = { keep_run, .context = session };
	struct source *source = NULL;
	int result = -1;

	if (workload) {
		spec.target = *workload_target(workload);
		source = source_open(&spec, err);
	}
	if (source && !session->window.sum.nr_added)
		collector_announce(options->collector);
	if (source)
		result = time_command(session, workload, &session->run, err) ?:
				 source_drain(source, true, &sink, err);
	source_close(source);
	/* A signal that came after the command's end is meant for the runs to come. */
	session->interrupted |= is_told_to_stop();
	workload_close(workload);
	return result;
}

static int run_all(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	int done = 0;

	while (done < options->repeats && !session->status && !session->interrupted) {
		if (run_once(session, err))
			return -1;
		done++;
	}
	if (done < options->repeats)
		notice("stopping after run %d of %d, which %s", done, options->repeats,
		       session->interrupted ? "was interrupted" : "failed");
	return 0;
}

static int run(int argc, char **argv, struct error *err)
{
	struct options options = { .repeats = 1 };
	struct session session = { .options = &options };
	int result = 0;

	if (parse_options(argc, argv, &options, err))
		return -1;
	session.origin = description_origin(options.target.command);
	if (options.output) {
		session.writer = writer_open(options.output, WRITER_REPLACE, session.origin, err);
		result = session.writer ? 0 : -1;
	}
	result = result ?: run_all(&session, err);
	writer_close(session.writer);
	/* Also if they could not be saved: the runs may have taken hours. */
	if (session.window.sum.nr_added) {
		window_sum_finish(&session.window, SPAN_ALL);
		options.show.window = &session.window;
		show_reading(stderr, &session.window.sum.reading, &options.show);
	}
	window_sum_free(&session.window);
	json_decref(session.origin);
	if (result && session.status)
		error_print(err);
	return result && !session.status ? -1 : workload_exit_like(session.status);
}

const struct command cmd_run = {
	.name = "run",
	.summary = "Run a command, and show its breakdown",
	.help = "Usage: tmactl run [OPTION]... -- COMMAND [ARG]...\n"
		"Measures COMMAND and its children, and nothing else. The report goes to standard\n"
		"error; standard output, signals and the exit status are the command's.\n"
		"\n"
		"  -r, --repeat N    run it N times, or until it fails; 'diff' then knows the noise\n"
		"  -o, --output FILE save the counts, for 'tmactl report' and 'tmactl diff'\n"
		"  --all             hide no node, and say why some have no value\n"
		"  --collector auto|module|perf  perf by default\n"
		"  --format text|json|csv|html\n" REQUEST_HELP,
	.run = run,
};
