// SPDX-License-Identifier: GPL-2.0
/* Takes the records out of a sampler's rings, and hands over those that are the target's. */
#include <sys/param.h>

#include "source/common/perf_record.h"
#include "source/sample/state.h"
#include "util/clock.h"

#define SLOW_MISS 600	    /* cycles, to another die */
#define SETTLE_NS NS_PER_MS /* a record with an earlier time may still be on its way */

static struct stream *stream_of(struct sampler *sampler, const struct perf_event_header *header)
{
	uint64_t id = record_event_id(header);

	for (int i = 0; i < sampler->events.nr; i++)
		if (evsel_has_id(&sampler->streams[i].evsel, id))
			return &sampler->streams[i];
	return NULL;
}

/* That a sample by time stands for: all its cycles may have gone into waiting for such ones. */
static uint64_t fewest_operations(const struct sample *sample)
{
	return sample->period / MAX(sample->latency, SLOW_MISS) ?: 1;
}

/* Whether the analysis is to get it, as it then is. @operation is NULL unless it is SPE's. */
static bool admit(const struct sampler *sampler, const struct sample_event *event,
		  const struct operation *operation, struct record *record)
{
	struct operation by_ibs;

	if (event->raw)
		return lock_decode(&sampler->events.lock, record);
	if (event->sampler == SAMPLER_IBS) {
		by_ibs = operation_of(&record->sample, SAMPLER_IBS, sampler->several_sockets);
		operation = &by_ibs;
	}
	record->sample.is_floor = event->sampler == SAMPLER_IBS && event->addresses &&
				  !(event->config & IBS_COUNTS_OPS);
	if (record->sample.is_floor)
		record->sample.period = fewest_operations(&record->sample);
	return !operation || operation_admit(operation, sampler->events.operations,
					     &sampler->source.samples, &record->sample);
}

/* Where IBS cannot follow a cgroup, the samples of cycles tell which processes are in it. */
static bool is_targets(struct sampler *sampler, const struct stream *stream, pid_t pid)
{
	if (sampler->where.family)
		return stream->evsel.per_thread || family_has(&sampler->family, pid);
	if (!sampler->where.cgroup || !sampler->streams->evsel.needs_cpus)
		return pid != sampler->self;
	if (!stream->evsel.needs_cpus && pid != sampler->self)
		family_add(&sampler->family, pid);
	return family_has(&sampler->family, pid);
}

static void take_sample(struct sampler *sampler, const struct stream *stream,
			const struct operation *operation, struct record *record)
{
	struct sample *sample = &record->sample;
	const struct sample_event *event = &sampler->events.at[stream - sampler->streams];
	struct event_summary *summary = &sampler->source.samples.events[stream - sampler->streams];

	if (!is_targets(sampler, stream, record->pid))
		return;
	sample->mem = event->sampler ? MEM_CYCLES : event->kind;
	if (!sample->period)
		sample->period = stream->evsel.attr.sample_period;
	event_summary_count(summary, sample->period);
	if (admit(sampler, event, operation, record))
		sampler->sink->record(record, sampler->sink->context);
}

static void take_task_record(struct sampler *sampler, const struct record *record)
{
	if (uses_spe(sampler))
		spe_trace_follow(&sampler->spe.trace, record);
	if (sampler->where.family)
		family_update(&sampler->family, record);
	if (record->kind != RECORD_SWITCH)
		sampler->sink->record(record, sampler->sink->context);
}

static void take_from_kernel(struct sampler *sampler, const struct perf_event_header *header)
{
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
	} else if (stream && record.kind == RECORD_SAMPLE) {
		take_sample(sampler, stream, NULL, &record);
	} else {
		take_task_record(sampler, &record);
	}
}

void sampler_take_record(const struct perf_event_header *header, void *context)
{
	struct sampler *sampler = context;
	struct operation operation;
	struct record record;

	if (header->type != PERF_RECORD_SPE) {
		take_from_kernel(sampler, header);
		return;
	}
	operation = spe_trace_sample(&sampler->spe.trace, header, &record);
	take_sample(sampler, sampler->streams, &operation, &record);
}

void sampler_drain_rings(struct sampler *sampler, bool last)
{
	if (uses_spe(sampler))
		spe_reader_drain(&sampler->spe, &sampler->streams->evsel, &sampler->where, last);
	else
		rings_drain(sampler->where.rings, sampler->where.nr_rings,
			    last ? UINT64_MAX : clock_now() - SETTLE_NS, sampler_take_record,
			    sampler);
}
