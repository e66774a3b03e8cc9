// SPDX-License-Identifier: GPL-2.0
/* Takes a perf.data's records through the queue, and hands over those that were asked for. */
#include <sys/param.h>

#include "source/perfdata/reader.h"
#include "util/alloc.h"
#include "util/clock.h"

#define MISC_FORK_EXEC (1 << 13)   /* perf has made it up, for a process that was there before */
#define MISC_LOST_BY_BPF (1 << 15) /* a filter of the user's dropped them */
#define TRACE_PIECE (64 << 10)

static void pass_on(struct reader *reader, const struct record *record)
{
	reader->sink->record(record, reader->sink->context);
}

static bool is_asked_for(const struct reader *reader, const struct record *record)
{
	return (!reader->picks_cpus || cpuset_has(&reader->cpus, record->sample.cpu)) &&
	       (!reader->family.root || family_has(&reader->family, record->pid));
}

static void count_sample(struct reader *reader, struct file_event *event,
			 const struct record *record)
{
	event_summary_count(&event->summary, record->sample.period);
	if (event->summary.unused)
		return;
	cpuset_add(&reader->sampled_cpus, record->sample.cpu);
	if (!record->time)
		return;
	reader->first_time = MIN(reader->first_time ?: record->time, record->time);
	reader->last_time = MAX(reader->last_time, record->time);
}

/* If this is the same boot, perf's clock says within a second when the sample was taken. */
static void bound_program_age(struct reader *reader)
{
	const struct stat *status = &reader->input.status;
	uint64_t sampled = reader->booted + reader->last_time + NS_PER_S;

	reader->description.programs.host.not_after =
		S_ISREG(status->st_mode) ? MIN(sampled, timespec_ns(status->st_mtim)) : sampled;
}

static void take_sample(struct reader *reader, struct file_event *event,
			const struct operation *operation, struct record *record)
{
	if (!is_asked_for(reader, record))
		return;
	count_sample(reader, event, record);
	if (event->summary.unused)
		return;
	bound_program_age(reader);
	record->sample.period = record->sample.period ?: 1;
	record->sample.mem = MEM_CYCLES;
	if (event->summary.kind == MEM_CYCLES ||
	    operation_admit(operation, reader->operations, &reader->source.samples,
			    &record->sample))
		pass_on(reader, record);
}

/* perf ends a file with each event's own count of what the LOST records have told. */
static void take_lost(struct reader *reader, const struct perf_event_header *header,
		      const struct record *record)
{
	if (header->type == PERF_RECORD_LOST)
		reader->overflowed += record->lost;
	else if (!(header->misc & MISC_LOST_BY_BPF))
		*(record->time ? &reader->source.samples.lost : &reader->own_count) += record->lost;
}

/* An old pipe does not name its architecture. */
static void take_kernel_map(struct description *description, const struct map *map)
{
	if (map->offset && map->start == map->offset && map->start <= UINT32_MAX)
		description->arch = ARCH_OTHER_32;
	programs_add_kernel_map(&description->programs, map);
}

static void take_task_record(struct reader *reader, const struct perf_event_header *header,
			     struct record *record)
{
	int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (reader->spe_event)
		spe_trace_follow(&reader->spe, record);
	if (reader->family.root)
		family_update(&reader->family, record);
	if (record->kind == RECORD_SWITCH ||
	    (record->kind == RECORD_FORK && header->misc & MISC_FORK_EXEC))
		return;
	if (record->kind == RECORD_MAP && mode == PERF_RECORD_MISC_KERNEL)
		take_kernel_map(&reader->description, &record->map);
	else if (record->kind == RECORD_MAP)
		programs_complete(&reader->description.programs, &record->map);
	pass_on(reader, record);
}

static void follow_trace(struct reader *reader, const struct perf_event_header *header,
			 uint64_t fields)
{
	pid_t pid = (pid_t)record_field(header, fields, PERF_SAMPLE_TID);

	reader->last_time = MAX(reader->last_time, record_field(header, fields, PERF_SAMPLE_TIME));
	bound_program_age(reader);
	pt_file_follow(&reader->pt, header, fields,
		       !reader->family.root || family_has(&reader->family, pid));
}

static void take_in_order(const struct perf_event_header *header, void *context)
{
	struct reader *reader = context;
	struct operation operation;
	struct file_event *event;
	struct record record;

	if (header->type == PERF_RECORD_SPE) {
		operation = spe_trace_sample(&reader->spe, header, &record);
		take_sample(reader, reader->spe_event, &operation, &record);
		return;
	}
	event = file_events_owner(&reader->description.events, header);
	if (event && reader->pt.trace && event->attr.sample_id_all)
		follow_trace(reader, header, event->attr.sample_type);
	if (!event || !record_parse_from(header, &event->attr, reader->description.arch, &record)) {
		reader->unreadable += header->type == PERF_RECORD_SAMPLE;
	} else if (record.kind == RECORD_SAMPLE) {
		operation = operation_of(&record.sample, reader->source.samples.sampler,
					 reader->several_sockets);
		take_sample(reader, event, &operation, &record);
	} else if (record.kind == RECORD_LOST) {
		take_lost(reader, header, &record);
	} else if (record.kind == RECORD_THROTTLE) {
		reader->source.samples.throttled++;
	} else {
		take_task_record(reader, header, &record);
	}
}

static void take_from_kernel(struct reader *reader, const struct perf_event_header *header)
{
	const struct file_event *event = file_events_owner(&reader->description.events, header);
	uint64_t time = 0;

	if (event && (event->attr.sample_id_all || header->type == PERF_RECORD_SAMPLE))
		time = record_field(header, event->attr.sample_type, PERF_SAMPLE_TIME);
	if (time && time != UINT64_MAX)
		time_queue_add(&reader->queue, time, header);
	else
		take_in_order(header, reader);
}

static void take_spe_trace(struct reader *reader, const struct perf_event_header *header)
{
	AUTO_FREE uint8_t *piece = xcalloc(TRACE_PIECE, 1);
	struct spe_origin origin = { .time = reader->queue.latest };
	struct cursor body = record_body(header), rest = cursor_of(piece, 0);
	size_t kept = 0, got;

	cursor_take(&body, 1, 3 * sizeof(uint64_t) + sizeof(uint32_t));
	origin.tid = (pid_t)cursor_u32(&body);
	origin.cpu = (int)cursor_u32(&body);
	reader->spe.scale = reader->description.scale;
	while ((got = input_payload(&reader->input, piece + kept, TRACE_PIECE - kept))) {
		rest = cursor_of(piece, kept + got);
		spe_trace_add(&reader->spe, &origin, &rest, &reader->queue);
		kept = cursor_left(&rest);
		memmove(piece, rest.at, kept);
	}
	reader->spe.damaged += !!kept;
}

/*
 * In a round perf empties each CPU's buffer once, so nothing older than the round before is still
 * to come. That does not hold for SPE's trace, which the kernel hands over when it has enough of
 * it.
 */
static void finish_round(struct reader *reader)
{
	if (!reader->spe_event)
		time_queue_flush(&reader->queue, reader->horizon);
	reader->horizon = reader->queue.latest;
}

void reader_deliver_all(struct reader *reader)
{
	time_queue_init(&reader->queue, reader->memory, take_in_order, reader);
	for (const struct perf_event_header *header = reader->first; header;
	     header = input_next(&reader->input)) {
		if (header->type < PERF_RECORD_FIRST_OWN)
			take_from_kernel(reader, header);
		else if (header->type == PERF_RECORD_FINISHED_ROUND)
			finish_round(reader);
		else if (header->type == PERF_RECORD_AUXTRACE && reader->spe_event)
			take_spe_trace(reader, header);
		else if (header->type == PERF_RECORD_AUXTRACE && reader->pt.trace)
			pt_file_add_piece(&reader->pt, header, &reader->input);
		else if (header->type == PERF_RECORD_HEADER_BUILD_ID ||
			 header->type == PERF_RECORD_EVENT_UPDATE ||
			 header->type == PERF_RECORD_TIME_CONV)
			description_update(&reader->description, header);
	}
	time_queue_flush(&reader->queue, UINT64_MAX);
	time_queue_free(&reader->queue);
}
