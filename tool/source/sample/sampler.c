// SPDX-License-Identifier: GPL-2.0
/* Opens the events and their ring buffers, drains those, and keeps the periods in step. */
#include "source/sample/sampler.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/common/perf_cgroup.h"
#include "source/common/perf_record.h"
#include "source/sample/rate_limit.h"
#include "source/sample/stream.h"
#include "source/sample/watcher.h"
#include "source/source.h"
#include "util/alloc.h"
#include "util/clock.h"

#define DRAIN_NS (25 * NS_PER_MS) /* soon enough to find a short-lived process's files */
#define SETTLE_NS NS_PER_MS	  /* a record with an earlier time may still be on its way */
#define FIRST_CHECK_NS (4 * NS_PER_MS)
#define LAST_CHECK_NS (200 * NS_PER_MS)
/* A short run gets samples enough from a start at four times the rate. */
#define BOOST_NS (250 * NS_PER_MS)
#define BOOST 3

struct sampler {
	struct source source;
	struct host host;
	struct target target;
	struct sample_events events;
	size_t memory;
	const struct sink *sink; /* of the drain at hand */
	struct cpuset cpus;
	struct evsel_target where;
	struct family family;
	int cgroup;	    /* its open folder, if where.cgroup is set */
	struct evsel tasks; /* mappings, names, forks and exits */
	struct stream streams[SAMPLE_MAX_EVENTS];
	struct watcher watcher;
	struct rate_limit rate_limit;
	pid_t self;
	uint64_t started, checked, check_interval;
	bool check_now;
};

/* Chooses the CPUs to sample, and those to watch: a process may map its memory on any. */
static int choose_cpus(struct sampler *sampler, struct error *err)
{
	const struct host *host = &sampler->host;
	const struct host_pmu *pmu =
		sampler->source.samples.basis == BASIS_CLOCK ? NULL : host->pmus;
	const struct target *target = &sampler->target;
	struct cpuset usual = target_usual_cpus(target, host);

	if (host_require_cpus(host, &target->cpus, err))
		return -1;
	sampler->cpus = cpuset_count(&target->cpus) ? target->cpus : usual;
	sampler->tasks.cpus = cpuset_or(&usual, &sampler->cpus);
	if (pmu && host->nr_pmus > 1) {
		sampler->cpus = cpuset_and(&sampler->cpus, &pmu->cpus);
		if (!cpuset_count(&sampler->cpus))
			return fail(err, ENOTSUP, "only the big cores (%s) can be sampled",
				    pmu->name);
		notes_add(&sampler->source.samples.notes, "Only the big cores (%s) were sampled.",
			  pmu->name);
	}
	sampler->source.samples.nr_cpus = cpuset_count(&sampler->cpus);
	return 0;
}

static int open_rings(struct sampler *sampler, struct error *err)
{
	bool with_data = false;
	int code = evsel_rings_open(&sampler->where, &sampler->tasks.cpus, sampler->memory);

	sampler->tasks.attr = evsel_tasks_attr();
	sampler->tasks.attr.enable_on_exec = sampler->target.at_exec;
	for (int i = 0; i < sampler->events.nr; i++)
		with_data |= sampler->events.at[i].addresses;
	sampler->tasks.attr.mmap_data = with_data;
	code = code ?: evsel_open(&sampler->tasks, &sampler->where);
	return code ? refusal_explain(-code, NULL, &sampler->target, err) : 0;
}

static int open_stream(struct sampler *sampler, int index, struct error *err)
{
	const struct sample_event *event = &sampler->events.at[index];
	struct event_summary *summary = &sampler->source.samples.events[index];
	struct stream *stream = &sampler->streams[index];
	int code = stream_open(stream, event, &sampler->where, &sampler->cpus,
			       sampler->target.at_exec);

	stream->usual.ctl.hz = events_hz(&sampler->events, event,
					 sampler->target.pid ? 1 : sampler->source.samples.nr_cpus);
	snprintf(summary->name, sizeof(summary->name), "%s", event->name);
	summary->precise = stream_is_exact(stream);
	summary->kind = event->kind;
	summary->coverage = NAN;
	if (code)
		return event->optional ? 0 : refusal_explain(-code, event, &sampler->target, err);
	summary->opened = true;
	sampler->source.samples.locks |= event->raw;
	sampler->source.samples.user_only |= stream->evsel.attr.exclude_kernel && !event->user_only;
	return 0;
}

static int open_all(struct sampler *sampler, struct error *err)
{
	process_raise_file_limit();
	sampler->source.samples.nr_events = sampler->events.nr;
	if (choose_cpus(sampler, err))
		return -1;
	if (sampler->target.pid) {
		family_init(&sampler->family, sampler->target.pid);
		sampler->where.family = &sampler->family;
	}
	if (open_rings(sampler, err))
		return -1;
	/* Only now: a process may map its files before it joins the cgroup. */
	if (sampler->target.cgroup) {
		sampler->cgroup = perf_cgroup_open(sampler->target.cgroup, err);
		if (sampler->cgroup < 0)
			return -1;
		sampler->where.cgroup = &sampler->cgroup;
	}
	for (int i = 0; i < sampler->events.nr; i++)
		if (open_stream(sampler, i, err))
			return -1;
	return 0;
}

static void close_all(struct sampler *sampler)
{
	for (int i = 0; i < sampler->events.nr; i++)
		evsel_close(&sampler->streams[i].evsel);
	watcher_stop(&sampler->watcher);
	evsel_close(&sampler->tasks);
	evsel_rings_close(&sampler->where);
	if (sampler->where.cgroup)
		close(sampler->cgroup);
	sampler->where.cgroup = NULL;
	family_free(&sampler->family);
	memset(&sampler->family, 0, sizeof(sampler->family));
	memset(&sampler->tasks, 0, sizeof(sampler->tasks));
	memset(sampler->streams, 0, sizeof(sampler->streams));
}

static void enable_all(struct sampler *sampler, bool on)
{
	evsel_enable(&sampler->tasks, on);
	for (int i = 0; i < sampler->events.nr; i++)
		evsel_enable(&sampler->streams[i].evsel, on);
}

static struct stream *stream_of(struct sampler *sampler, const struct perf_event_header *header)
{
	uint64_t id = record_event_id(header);

	for (int i = 0; i < sampler->events.nr; i++)
		if (evsel_has_id(&sampler->streams[i].evsel, id))
			return &sampler->streams[i];
	return NULL;
}

static void take_sample(struct sampler *sampler, const struct stream *stream, struct record *record)
{
	struct sample *sample = &record->sample;
	const struct sample_event *event = &sampler->events.at[stream - sampler->streams];
	struct event_summary *summary = &sampler->source.samples.events[stream - sampler->streams];

	if (sampler->where.family ?
		    !stream->evsel.per_thread && !family_has(&sampler->family, record->pid) :
		    record->pid == sampler->self)
		return;
	sample->mem = event->kind;
	if (!sample->period)
		sample->period = stream->evsel.attr.sample_period;
	event_summary_count(summary, sample->period);
	if (!event->raw || lock_decode(&sampler->events.lock, record))
		sampler->sink->record(record, sampler->sink->context);
}

static void take_record(const struct perf_event_header *header, void *context)
{
	struct sampler *sampler = context;
	struct stream *stream = stream_of(sampler, header);
	struct record record;

	if (!stream && watcher_parse(&sampler->watcher, header, &record)) {
		if (record.pid != sampler->self)
			sampler->sink->record(&record, sampler->sink->context);
		return;
	}
	if (!stream && header->type == PERF_RECORD_SAMPLE) {
		sampler->source.samples.lost++;
		return;
	}
	if (!record_parse(header, stream ? &stream->evsel.attr : &sampler->tasks.attr, &record))
		return;
	if (record.kind == RECORD_LOST) {
		sampler->source.samples.lost += record.lost;
	} else if (record.kind == RECORD_THROTTLE) {
		sampler->source.samples.throttled++;
		if (stream)
			sampler->check_now = stream->throttled = true;
	} else if (stream) {
		take_sample(sampler, stream, &record);
	} else {
		if (sampler->where.family)
			family_update(&sampler->family, &record);
		sampler->sink->record(&record, sampler->sink->context);
	}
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
			     now - sampler->started < BOOST_NS;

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
	rings_drain(sampler->where.rings, sampler->where.nr_rings, UINT64_MAX, take_record,
		    sampler);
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
	rings_drain(sampler->where.rings, sampler->where.nr_rings, clock_now() - SETTLE_NS,
		    take_record, sampler);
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

	for (int i = 0; nr_cpus && i < sampler->events.nr; i++)
		if (sampler->events.at[i].kind == MEM_STORE)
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

	close_all(sampler);
	host_free(&sampler->host);
	free(source->fds);
	free(sampler);
}

/* Some virtual machines count, but cannot interrupt. */
static int open_or_use_clock(struct sampler *sampler, int callers, struct error *err)
{
	struct sample_summary *summary = &sampler->source.samples;
	int node = summary->node;

	if (!open_all(sampler, err))
		return 0;
	if (err->code != ENOTSUP ||
	    (summary->basis != BASIS_NODE && summary->basis != BASIS_CYCLES))
		return -1;
	close_all(sampler);
	summary_free(summary);
	summary->node = node;
	notes_add(&summary->notes, "This is the CPU clock, because %s.", err->message);
	events_choose_clock(&sampler->events, callers, summary);
	return open_all(sampler, err);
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
	if (host_get(&sampler->host, spec->host, err) ||
	    events_choose(&sampler->events, &sampler->host, spec->samples, source, err) ||
	    open_or_use_clock(sampler, spec->samples->callers, err)) {
		source_close(source);
		return NULL;
	}
	if (spec->target.cgroup_name)
		notes_add(&source->samples.notes, "Only %.300s was sampled.",
			  spec->target.cgroup_name);
	source->machine.nr_places = sampler->host.nr_places;
	source->machine.places = sampler->host.places;
	return source;
}
