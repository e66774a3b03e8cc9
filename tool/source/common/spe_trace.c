// SPDX-License-Identifier: GPL-2.0
/* Keeps the thread that runs on each CPU, and the process of each thread. */
#include "source/common/spe_trace.h"

#include <inttypes.h>

#include "util/alloc.h"

#define THREAD_MEMORY ((size_t)4 << 20)
#define NO_TASK (-1)

struct spe_cpu {
	bool known;
	pid_t tid;
	uint64_t since;
};

struct thread {
	pid_t tid, pid;
	bool ended;
};

struct spe_entry {
	struct perf_event_header header;
	struct spe_origin origin;
	struct spe_record record;
};

void spe_trace_init(struct spe_trace *trace)
{
	trace->cpus = xcalloc(CPUSET_MAX, sizeof(*trace->cpus));
	hashmap_init(&trace->threads, sizeof(pid_t), sizeof(struct thread), THREAD_MEMORY);
}

void spe_trace_free(struct spe_trace *trace)
{
	free(trace->cpus);
	hashmap_free(&trace->threads);
	*trace = (struct spe_trace){ 0 };
}

void spe_trace_add(struct spe_trace *trace, const struct spe_origin *origin, struct cursor *bytes,
		   struct time_queue *queue)
{
	struct spe_entry entry = { { PERF_RECORD_SPE, .size = sizeof(entry) }, .origin = *origin };
	enum spe_result result;

	while ((result = spe_decode(bytes, &entry.record)) != SPE_INCOMPLETE) {
		if (entry.record.timestamp && trace->scale.mult)
			entry.origin.time = timer_scale_ns(&trace->scale, entry.record.timestamp);
		if (result == SPE_RECORD)
			time_queue_add(queue, entry.origin.time, &entry.header);
		else
			trace->damaged++;
	}
}

static bool is_living(void *entry, void *context __attribute__((unused)))
{
	return !((struct thread *)entry)->ended;
}

void spe_trace_follow(struct spe_trace *trace, const struct record *record)
{
	struct thread *thread;

	if (record->kind == RECORD_SWITCH && record->cpu >= 0 && record->cpu < CPUSET_MAX)
		trace->cpus[record->cpu] = (struct spe_cpu){ true, record->tid, record->time };
	if (record->pid <= 0)
		return;
	if (record->kind == RECORD_EXIT && hashmap_is_full(&trace->threads))
		hashmap_filter(&trace->threads, is_living, NULL);
	thread = hashmap_get(&trace->threads, &record->tid);
	if (thread)
		*thread = (struct thread){ record->tid, record->pid, record->kind == RECORD_EXIT };
}

/* A record that is older than its CPU's latest switch came too late to be placed. */
static pid_t thread_of(const struct spe_trace *trace, const struct spe_entry *entry)
{
	int cpu = entry->origin.cpu;

	if (entry->record.has_context)
		return (pid_t)entry->record.context;
	if (cpu < 0 || cpu >= CPUSET_MAX || !trace->cpus[cpu].known)
		return entry->origin.tid;
	return entry->origin.time >= trace->cpus[cpu].since ? trace->cpus[cpu].tid : NO_TASK;
}

struct operation spe_trace_sample(struct spe_trace *trace, const struct perf_event_header *header,
				  struct record *record)
{
	const struct spe_entry *entry = (const void *)header;
	pid_t tid = thread_of(trace, entry);
	const struct thread *thread = hashmap_find(&trace->threads, &tid);
	struct sample *sample = &record->sample;

	record->kind = RECORD_SAMPLE;
	record->time = entry->origin.time;
	record->tid = tid;
	record->pid = thread ? thread->pid : tid;
	trace->unowned += tid == NO_TASK;
	sample_clear(sample);
	sample->cpu = entry->origin.cpu;
	sample->ip = entry->record.ip;
	sample->exact = true;
	sample->address = entry->record.address;
	sample->latency = entry->record.latency;
	sample->period = trace->period ?: 1;
	return spe_operation(&entry->record, trace->midr);
}

void spe_trace_note_gaps(const struct spe_trace *trace, struct sample_summary *summary)
{
	if (trace->damaged)
		notes_add(&summary->notes, "%" PRIu64 " of SPE's records could not be decoded.",
			  trace->damaged);
	if (trace->unowned)
		notes_add(
			&summary->notes,
			"%" PRIu64
			" of SPE's records could not be put down to a thread, so their user code has no names.",
			trace->unowned);
	if (summary->basis == BASIS_ACCESSES && !spe_knows_sources(trace->midr))
		notes_add(&summary->notes,
			  "What SPE's data sources mean on this CPU (MIDR %#" PRIx64
			  ") is not known, so loads from other cores may pass for any other miss.",
			  trace->midr);
}
