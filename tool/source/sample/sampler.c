// SPDX-License-Identifier: GPL-2.0
/* Runs a sampler: starts it, drains it, and keeps its periods in step. */
#include "source/sample/sampler.h"

#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/sample/state.h"
#include "util/alloc.h"
#include "util/clock.h"

#define DRAIN_NS (25 * NS_PER_MS) /* soon enough to find a short-lived process's files */
#define FIRST_CHECK_NS (4 * NS_PER_MS)
#define LAST_CHECK_NS (200 * NS_PER_MS)
/* A short run gets samples enough from a start at four times the rate. IBS's is high enough. */
#define BOOST_NS (250 * NS_PER_MS)
#define BOOST 3

static void enable_all(struct sampler *sampler, bool on)
{
	evsel_enable(&sampler->tasks, on);
	for (int i = 0; i < sampler->events.nr; i++)
		evsel_enable(&sampler->streams[i].evsel, on);
}

/* The events that occur at all share what the machine can bear, as they would share the whole. */
static void share_rate_limit(struct sampler *sampler)
{
	double affordable = rate_limit_affordable_hz(&sampler->rate_limit), wanted = 0;

	for (int i = 0; i < sampler->events.nr; i++)
		if (!sampler->streams[i].idle)
			wanted += sampler->streams[i].usual.ctl.hz;
	for (int i = 0; i < sampler->events.nr; i++) {
		struct period_ctl *ctl = &sampler->streams[i].usual.ctl;
		const struct sample_event *event = &sampler->events.at[i];
		int busy = sampler->target.pid ? evsel_busy_cpus(&sampler->streams[i].evsel) : 1;
		double readable = events_hz(&sampler->events, event, busy);

		ctl->affordable_hz = affordable * ctl->hz / fmax(wanted, ctl->hz + 1);
		/* A process turns out to run on more CPUs than one reader keeps up with. */
		if (readable < event->hz)
			ctl->affordable_hz = fmin(ctl->affordable_hz ?: readable, readable);
	}
}

/* Often at first, when the periods are only guesses, and at once when the samples flood in. */
static void check_periods(struct sampler *sampler, uint64_t now)
{
	uint64_t elapsed = now - sampler->checked;

	if (elapsed < (sampler->check_now ? FIRST_CHECK_NS : sampler->check_interval))
		return;
	share_rate_limit(sampler);
	for (int i = 0; i < sampler->events.nr; i++) {
		struct stream *stream = &sampler->streams[i];
		bool early = sampler->source.samples.basis == BASIS_ACCESSES &&
			     !sampler->events.at[i].sampler && now - sampler->started < BOOST_NS;

		stream->usual.ctl.boost = early ? BOOST : 0;
		if (stream->usual.ctl.hz && stream->evsel.nr_fds)
			stream_pace(stream, &sampler->where);
	}
	sampler->checked = now;
	sampler->check_now = false;
	if (sampler->check_interval < LAST_CHECK_NS)
		sampler->check_interval += sampler->check_interval / 2;
}

static void start(struct source *source)
{
	struct sampler *sampler = (struct sampler *)source;

	for (size_t i = 0; i < sampler->where.nr_rings; i++)
		*APPEND(source->fds, source->nr_fds) =
			(struct pollfd){ .fd = sampler->where.rings[i].fd, .events = POLLIN };
	if (!sampler->target.at_exec)
		enable_all(sampler, true);
	for (int i = 0; sampler->target.at_exec && i < sampler->events.nr; i++)
		if (sampler->streams[i].evsel.needs_cpus)
			evsel_enable(&sampler->streams[i].evsel, true);
	sampler->checked = sampler->started = clock_now();
	for (int i = 0; i < sampler->events.nr; i++)
		sampler->streams[i].read_at = sampler->started;
	sampler->check_interval = FIRST_CHECK_NS;
	source->due = sampler->started + FIRST_CHECK_NS;
}

static void update_summary(struct sampler *sampler)
{
	struct sample_summary *summary = &sampler->source.samples;

	summary->seconds = (double)(clock_now() - sampler->started) / NS_PER_S;
	for (int i = 0; i < sampler->events.nr; i++) {
		const struct evsel *evsel = &sampler->streams[i].evsel;

		if (evsel->enabled > 0)
			summary->events[i].coverage = fmin(evsel->running / evsel->enabled, 1);
	}
}

static void finish(struct sampler *sampler)
{
	enable_all(sampler, false);
	for (int i = 0; i < sampler->events.nr; i++)
		evsel_read(&sampler->streams[i].evsel);
	update_summary(sampler);
	sampler_drain_rings(sampler, true);
	if (uses_spe(sampler))
		spe_reader_note_gaps(&sampler->spe, &sampler->source.samples);
	watcher_stop(&sampler->watcher);
}

static int drain(struct source *source, bool last, const struct sink *sink,
		 struct error *err __attribute__((unused)))
{
	struct sampler *sampler = (struct sampler *)source;

	sampler->sink = sink;
	if (last) {
		finish(sampler);
		return 0;
	}
	/* Before its time, it is drained because a buffer is filling up. */
	sampler->check_now |= clock_now() < source->due;
	check_periods(sampler, clock_now());
	sampler_drain_rings(sampler, false);
	update_summary(sampler);
	source->due = clock_now() + MIN(sampler->check_interval, DRAIN_NS);
	source->watching = source->watching && watcher_step(&sampler->watcher);
	if (source->watching)
		source->due = MIN(source->due, sampler->watcher.due);
	return 1;
}

static bool watch(struct source *source, const struct line_watch *line)
{
	struct sampler *sampler = (struct sampler *)source;
	int nr_cpus = cpuset_count(&line->cpus);

	/* Arm's watchpoints trap before the write, and not after it. */
	if (uses_spe(sampler))
		return false;
	for (int i = 0; nr_cpus && i < sampler->events.nr; i++)
		if (sampler->events.at[i].kind == MEM_STORE || sampler->events.at[i].sampler)
			stream_focus(&sampler->streams[i], &line->cpus,
				     events_hz(&sampler->events, &sampler->events.at[i], nr_cpus));
	source->watching = watcher_start(&sampler->watcher, line);
	if (source->watching)
		source->due = MIN(source->due, sampler->watcher.due);
	return source->watching;
}

static void close_sampler(struct source *source)
{
	struct sampler *sampler = (struct sampler *)source;

	sampler_close_events(sampler);
	host_free(&sampler->host);
	free(source->fds);
	free(sampler);
}

struct source *sampler_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = { start, drain, .close = close_sampler,
					       .watch = watch };
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));
	struct source *source = &sampler->source;

	source->ops = &ops;
	sampler->target = spec->target;
	sampler->memory = spec->samples->memory;
	sampler->self = getpid();
	sampler->watcher = (struct watcher){ &sampler->where, &source->samples.watch,
					     .callers = spec->samples->callers };
	if (sampler_open_events(sampler, spec, err)) {
		source_close(source);
		return NULL;
	}
	if (spec->target.cgroup_name)
		notes_add(&source->samples.notes, "Only %.300s was sampled.",
			  spec->target.cgroup_name);
	return source;
}
