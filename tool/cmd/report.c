// SPDX-License-Identifier: GPL-2.0
/* tmactl report: the top-down breakdown of what has been collected. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cmd/list.h"
#include "cmd/show.h"
#include "os/workload.h"
#include "topdown/counts/cgroup_search.h"
#include "uapi/tma.h"
#include "util/alloc.h"

#define OUTPUT_BUFFER (256 << 10) /* a report of 8 CPUs then takes one write, not twenty */

/* What the options come to. */
struct query {
	struct source_spec spec;
	struct target_options target; /* with --for */
	struct request request;
	bool measuring; /* an option was given that only --for has a use for */
	bool split;	/* --per was given */
	struct show_options show;
};

static int check_query(const struct query *query, struct error *err)
{
	const struct file_hints *hints = &query->spec.hints;
	const struct when *when = &query->spec.when;

	if (!query->spec.path && (hints->model || hints->smt || hints->tsc_hz))
		return fail_usage(
			err, "--model, --smt and --tsc-ghz describe a FILE, and none is named");
	if (query->measuring && !query->target.for_ns) {
		fail_usage(err, "options that say what to measure need --for TIME");
		return remedy(err, "Add that, or give them to 'tmactl start'.");
	}
	if (query->measuring && (query->spec.path || when->last_ns || when->at))
		return fail_usage(
			err,
			"--for measures now, so it goes with neither a FILE nor --last or --at");
	return 0;
}

static const char *per_name(enum scope_kind per)
{
	return scope_kind_names[per - SCOPE_CPU];
}

static int choose_keys(struct query *query, struct error *err)
{
	struct key_filter *filter = &query->spec.filter;
	enum scope_kind asked = query->show.scope;
	enum scope_kind per = filter->pid ? SCOPE_PROCESS : filter->cgroup ? SCOPE_CGROUP : asked;

	if (filter->pid && filter->cgroup)
		return fail_usage(err, "-p and --cgroup do not go together");
	if (filter->cgroup && asked == SCOPE_POD)
		per = asked;
	if (asked != SCOPE_ALL && asked != per)
		return fail_usage(err, "a %s cannot be split by %s", per_name(per),
				  per_name(asked));
	/* One screen shows what is selected as a tree; data names each of its rows. */
	if (query->show.format == FORMAT_JSON || query->show.format == FORMAT_CSV)
		query->show.scope = per;
	/* Measuring a process needs no module. */
	if (filter->pid && query->measuring) {
		query->target.pid = filter->pid;
		filter->pid = 0;
		query->show.scope = per = SCOPE_ALL;
	}
	query->request.by = query->spec.keys = scope_keys(per);
	return query->measuring ? target_check(&query->target, err) : 0;
}

static int check_scope(const struct query *query, const struct window_sum *window,
		       struct error *err)
{
	static const char *const perf_flags[] = { "-a -A",	     "-a --per-core",
						  "-a --per-socket", "-a --for-each-cgroup",
						  "--per-thread",    "-a --for-each-cgroup" };
	const struct counts *counts = window->sum.reading.part;
	enum scope_kind per = query->show.scope;

	if (per == SCOPE_ALL || counts_are_named_by(counts, per) ||
	    (per == SCOPE_CPU && (!counts->nr_scopes || counts->scopes->of.kind == SCOPE_CPU)) ||
	    ((per == SCOPE_CORE || per == SCOPE_SOCKET) && counts->nr_places && !window->nr_runs))
		return 0;
	if (query->spec.path && !window->recorded) {
		fail(err, EINVAL, "the counts in %.300s are not split by %s", query->spec.path,
		     per_name(per));
		return remedy(err, "'perf stat %s' splits them so.", perf_flags[per - SCOPE_CPU]);
	}
	fail(err, EINVAL, "these counts are not split by %s", per_name(per));
	return remedy(err, "A command is counted as a whole: leave out --per.");
}

static void show(const struct query *query, const struct window_sum *window,
		 const struct trend *trend, const struct per_op *per_op, const char *subject)
{
	struct show_options style = query->show;

	style.window = window->recorded ? window : NULL;
	style.per_op = per_op;
	style.standing = window->standing;
	style.path = query->spec.path;
	style.subject = subject && strcmp(subject, "/") != 0 ? subject : NULL;
	/* A timeline is of all that the CPUs ran, and must not pass for the selection's. */
	if (!key_filter_is_set(&query->spec.filter)) {
		style.trend = query->measuring ? trend : NULL;
		style.when = window->recorded || window->standing ? &query->spec.when : NULL;
	}
	show_reading(stdout, &window->sum.reading, &style);
}

/* Ctrl-C ends the wait early, and still gets a report. */
static int measure(const struct query *query, struct window_sum *window, struct trend *trend,
		   char **subject, struct error *err)
{
	struct workload *workload = workload_open(&query->target, 0, err);
	uint64_t ns = query->target.for_ns;
	struct source_spec spec = query->spec;
	struct sink also = { trend_add, .context = trend };
	int result;

	if (!workload)
		return -1;
	spec.data = SOURCE_MEASURE;
	spec.target = *workload_target(workload);
	if (spec.target.cgroup)
		*subject = xstrdup(spec.target.cgroup_name);
	spec.counts = &query->request;
	spec.for_ns = ns;
	spec.traffic = !key_filter_is_set(&spec.filter);
	if (query->show.format == FORMAT_HTML)
		spec.step_ns = MAX(ns / TREND_POINTS, MIN(ns / 4, NS_PER_S));
	result = window_sum_read(window, &spec, workload, spec.step_ns ? &also : NULL, err);
	workload_close(workload);
	if (!result && spec.target.pid)
		collector_announce(spec.collector);
	return result;
}

/*
 * perf can follow one cgroup, though it cannot list those below it. Returns whether that will do.
 */
static bool follow_cgroup(struct query *query)
{
	if (!query->measuring || !query->spec.filter.cgroup || query->split ||
	    cpuset_count(&query->target.cpus) || query->spec.collector == COLLECTOR_MODULE)
		return false;
	query->target.cgroup = query->spec.filter.cgroup;
	query->spec.filter.cgroup = NULL;
	query->request.by = query->spec.keys = KEYS_NONE;
	query->show.scope = SCOPE_ALL;
	return true;
}

static int measure_somehow(struct query *query, struct window_sum *window, struct trend *trend,
			   char **subject, struct error *err)
{
	if (query->spec.collector == COLLECTOR_PERF)
		follow_cgroup(query);
	if (!measure(query, window, trend, subject, err))
		return 0;
	if (window->sum.nr_added || !module_is_lacking(err) || !follow_cgroup(query))
		return -1;
	return measure(query, window, trend, subject, err);
}

static int report_once(struct query *query, struct error *err)
{
	struct window_sum window = { 0 };
	struct trend trend = { 0 };
	AUTO_FREE char *subject = NULL;
	struct per_op per_op = { .window = &window };
	struct sink runs = { per_op_add, .context = &per_op };
	int result = query->measuring ? measure_somehow(query, &window, &trend, &subject, err) :
					window_sum_read(&window, &query->spec, NULL, &runs, err);

	if (!result && query->spec.filter.cgroup) {
		subject =
			reading_select_cgroup(&window.sum.reading, query->spec.filter.cgroup, err);
		result = subject ? 0 : -1;
	}
	result = result ?: check_scope(query, &window, err);
	per_op_finish(&per_op);
	if (!result)
		show(query, &window, &trend, &per_op, subject);
	per_op_free(&per_op);
	window_sum_free(&window);
	trend_free(&trend);
	return result;
}

struct follower {
	struct source *source;
	const struct show_options *show;
	bool bottlenecks; /* were asked for */
	bool paused;
};

static int show_with_bottlenecks(const struct reading *reading, const struct show_options *show,
				 struct error *err)
{
	struct show_options style = *show;
	struct sum copy = { .all_names = true, .bottlenecks = true };
	int result =
		sum_add(&copy, reading, err) ?: reading_require_bottlenecks(&copy.reading, err);

	style.standing = true;
	if (!result)
		show_reading(stdout, &copy.reading, &style);
	sum_clear(&copy);
	return result;
}

static int show_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct follower *follower = context;

	if (!follower->bottlenecks)
		show_reading(stdout, &interval->reading, follower->show);
	else if (show_with_bottlenecks(&interval->reading, follower->show, err))
		return -1;
	if (follower->show->format == FORMAT_TEXT)
		putchar('\n');
	if (fflush(stdout) || ferror(stdout))
		return fail(err, errno, "cannot write the report: %s", strerror(errno));
	return 0;
}

static int mention_pause(bool last __attribute__((unused)), void *context,
			 struct error *err __attribute__((unused)))
{
	struct follower *follower = context;

	if (follower->source->paused && !follower->paused)
		notice("the collection is paused or stopped; waiting for it to go on");
	follower->paused = follower->source->paused;
	return 0;
}

/* Until a signal ends the process, so it returns only a failure. */
static int report_every(struct query *query, struct error *err)
{
	static char buffer[OUTPUT_BUFFER];
	struct source_spec *spec = &query->spec;
	struct follower follower = { .show = &query->show, .bottlenecks = spec->hints.bottlenecks };
	struct sink sink = { show_interval, .turn = mention_pause, .context = &follower };

	if (spec->path || query->measuring || spec->when.last_ns || spec->when.at)
		return fail_usage(err,
				  "--every follows 'tmactl start' from now on, so it goes with "
				  "none of FILE, --for, --last and --at");
	if (spec->keys || query->show.format == FORMAT_HTML) {
		fail_usage(err, "--every gives text, JSON or CSV by cpu, core or socket");
		return remedy(err, "'tmactl top' follows cgroups and processes.");
	}
	if (spec->step_ns < TMA_MIN_STEP_NS)
		return fail_usage(err, "--every must be 100ms at least");
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	spec->data = SOURCE_FOLLOW;
	spec->traffic = true;
	follower.source = source_open(spec, err);
	if (follower.source && !mention_pause(false, &follower, err))
		source_run(&follower.source, 1, NULL, FOREVER, &sink, err);
	source_close(follower.source);
	return -1;
}

static int run(const struct options *options, struct error *err)
{
	struct query query = {
		.spec = { .path = *options->operands,
			  .hints = options_hints(options),
			  .when = { options->at.nr ? options->at.at[options->at.nr - 1] : NULL,
				    options->last_ns },
			  .filter = { options->target.pid, options->target.cgroup },
			  .collector = options->collector,
			  .step_ns = options->every_ns },
		.target = { options->target.for_ns, .cpus = options->target.cpus },
		.request = options->request,
		.measuring = options_have_plan(options) || options->given[OPT_FOR] ||
			     options->given[OPT_COLLECTOR],
		.split = options->per != SCOPE_ALL,
		.show = { options->format, options->given[OPT_ALL], .scope = options->per },
	};

	if (check_query(&query, err) || choose_keys(&query, err))
		return -1;
	alloc_keep_freed();
	return options->every_ns ? report_every(&query, err) : report_once(&query, err);
}

const struct command cmd_report = {
	.name = "report",
	.summary = "Show the top-down breakdown and its bottleneck",
	.usage =
		"report [FILE] [OPTION]...\n"
		"Shows where the CPUs' time went since 'tmactl start'. It works after 'stop' too.\n",
	/* clang-format off */
	.options = OPTIONS(
		USE(LAST), USE(AT), USE(EVERY),
		USE(PER, "a row for each; the last three need 'start --by'", PER_ANY_PART),
		USE(PID, "only this process; likewise"),
		USE(CGROUP, "only this path, unit, pod or container; likewise"),
		USE(BOTTLENECKS, "Intel's bottlenecks view, as far as its events were counted; "
		    "with --for, count them"),
		USE(ALL), FORMATS(1 << FORMAT_CSV | 1 << FORMAT_HTML),
		USE(HEADING, "To measure now instead, which needs no module:"),
		USE(FOR, "for how long"), USE(CPUS), USE(COLLECTOR), COUNTING_OPTIONS,
		USE(HEADING, "FILE is a recording, a directory of them, or what perf stat, toplev or\n"
		    "PerfSpect printed (- is standard input). Its events mostly tell the rest;\n"
		    "if not:"),
		FILE_OPTIONS),
	/* clang-format on */
	.operands = 1,
	.run = run,
};
