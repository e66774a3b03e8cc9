// SPDX-License-Identifier: GPL-2.0
/* Chooses the source that serves a spec, and falls back from the module to perf. */
#include "source/source.h"

#include <errno.h>
#include <unistd.h>

#include "source/counter_check.h"
#include "source/file.h"
#include "source/measure.h"
#include "source/module/follow.h"
#include "source/module/history.h"
#include "source/module/modprobe.h"
#include "source/perfdata/perfdata.h"
#include "source/recording/directory.h"
#include "source/sample/sampler.h"
#include "source/timeline.h"
#include "source/usage/monitor.h"
#include "source/waits/poller.h"
#include "source/waits/tracer.h"

int collector_require(enum collector asked, struct error *err)
{
	struct nl_conn *conn;

	if (asked != COLLECTOR_MODULE)
		return 0;
	conn = nl_conn_open_loading(err);
	nl_conn_close(conn);
	return conn ? 0 : -1;
}

void collector_announce(enum collector asked)
{
	struct error absent = { 0 };

	if (asked == COLLECTOR_AUTO)
		nl_conn_close(nl_conn_open(&absent));
	if (absent.code == ENOPKG)
		notice("measuring through perf; %s", absent.message);
}

/*
 * After the module failed. Taken counters and a lease that is out would hinder perf as well. If the
 * module's check of the counters failed, perf's use of them has to pass one.
 */
static bool perf_may_serve(const struct source_spec *spec, const struct error *cause)
{
	if (spec->collector != COLLECTOR_AUTO || !spec->counts || spec->counts->by || spec->keys)
		return false;
	if (cause->code == EIO)
		return !counter_check_host(IGNORE_ERROR);
	return module_is_lacking(cause);
}

/* As a rule a process is perf's to follow, which costs other processes nothing. */
static enum collector first_choice(const struct source_spec *spec, struct source *source)
{
	if (spec->collector != COLLECTOR_AUTO)
		return spec->collector;
	return spec->counts && spec->target.pid && !measure_prefers_module(source) ?
		       COLLECTOR_PERF :
		       COLLECTOR_MODULE;
}

/* A process is perf's to measure anyway, whatever kept the module from it. */
static bool perf_steps_in(const struct source_spec *spec, const struct error *cause)
{
	if (spec->collector == COLLECTOR_AUTO && spec->counts && spec->target.pid &&
	    cause->code != EIO)
		return cause->status != EXIT_USAGE && cause->code != ESRCH &&
		       !workload_signal_pending();
	return perf_may_serve(spec, cause);
}

/* With @module_failed, @err says why it did, and perf is tried at once. */
static struct source *open_measure(const struct source_spec *spec, bool module_failed,
				   struct error *err)
{
	struct error cause = module_failed ? *err : (struct error){ 0 };
	struct source *source = measure_new(spec, err);

	if (source && !module_failed) {
		enum collector first = first_choice(spec, source);

		if (!measure_start(source, spec, first, err))
			return source;
		cause = *err;
		module_failed = first == COLLECTOR_MODULE && perf_steps_in(spec, err);
	}
	if (source && module_failed && !measure_start(source, spec, COLLECTOR_PERF, err)) {
		notice("measuring through perf, since %s", cause.message);
		return source;
	}
	source_close(source);
	return NULL;
}

static struct source *open_standing(const struct source_spec *spec, struct error *err)
{
	struct source *source;

	if (spec->collector == COLLECTOR_PERF)
		return open_measure(spec, false, err);
	source = spec->data == SOURCE_FOLLOW ? follow_open(spec, err) : totals_open(spec, err);
	/* Only a walk through history can say when they were. */
	if (source && source->has_gaps && !source->paused && spec->when.last_ns && !spec->keys) {
		source_close(source);
		return timeline_open(spec, err);
	}
	if (!source && spec->if_none == IF_NONE_MEASURE)
		return open_measure(spec, false, err);
	return source || !perf_may_serve(spec, err) ? source : open_measure(spec, true, err);
}

static int64_t recorded_until(void)
{
	struct tail tail = recording_dir_end(RECORDING_DIR_DEFAULT);
	struct boot now = boot_now();

	return tail.end + boot_step(&tail.boot, &now);
}

/* Whether "tmactl record" has some of the time that the module no longer does, or never did. */
static bool was_recorded(const struct source_spec *spec)
{
	uint64_t ns = spec->when.last_ns;
	struct history_span span;
	struct history *history;
	bool enough;

	if (!ns || access(RECORDING_DIR_DEFAULT, F_OK) ||
	    recorded_until() <= when_now() - (int64_t)ns)
		return false;
	history = spec->keys ? NULL : history_open(IGNORE_ERROR);
	enough = history && !history_span(history, &span, IGNORE_ERROR) &&
		 span.now - span.from >= ns;
	history_close(history);
	return !enough;
}

static struct source *open_samples(const struct source_spec *spec, struct error *err)
{
	struct host host;
	struct source_spec aside = { SOURCE_MEASURE, .target = spec->target, .host = &host };
	struct source_spec samples = *spec;
	struct source *source;

	if (host_get(&host, spec->host, err))
		return NULL;
	samples.host = &host;
	source = sampler_open(&samples, err);
	if (source && source->samples.basis != BASIS_CLOCK) {
		source->lease = open_measure(&aside, false, err);
		if (!source->lease) {
			source_close(source);
			source = NULL;
		}
	}
	host_free(&host);
	return source;
}

/* The counters are read only if the module has made way. */
static struct source *open_calls(const struct source_spec *spec, struct error *err)
{
	struct host host;
	struct source_spec aside = { SOURCE_MEASURE, .target = spec->target, .host = &host };
	struct source_spec calls = *spec;
	struct source *source = NULL, *lease = NULL;

	if (host_get(&host, spec->host, err))
		return NULL;
	calls.host = &host;
	if (!host.nr_pmus || (lease = open_measure(&aside, false, err)))
		source = tracer_open(&calls, err);
	if (source)
		source->lease = lease;
	else
		source_close(lease);
	if (!source && err->code == EACCES) {
		fail(err, EACCES, "setting probes in a process is not permitted");
		remedy(err, "Run it as root, or with CAP_SYS_ADMIN.");
	}
	host_free(&host);
	return source;
}

static struct source *open_waits(const struct source_spec *spec, struct error *err)
{
	struct source *source = tracer_open(spec, err);
	struct error no_bpf = *err;

	return source || !spec->target.pid ? source : poller_open(spec, &no_bpf, err);
}

struct source *source_open(const struct source_spec *spec, struct error *err)
{
	if (spec->path)
		return (spec->data == SOURCE_SAMPLES || spec->data == SOURCE_TRACE ?
				perfdata_open :
				file_source_open)(spec, err);
	switch (spec->data) {
	case SOURCE_COLLECTED:
		if (spec->when.at || was_recorded(spec))
			return timeline_open(spec, err);
		return open_standing(spec, err);
	case SOURCE_HISTORY:
		return timeline_open(spec, err);
	case SOURCE_FOLLOW:
		return open_standing(spec, err);
	case SOURCE_MEASURE:
		return open_measure(spec, false, err);
	case SOURCE_SAMPLES:
		return open_samples(spec, err);
	case SOURCE_WAITS:
		return (spec->calls ? open_calls : open_waits)(spec, err);
	default:
		return monitor_open(spec, err);
	}
}
