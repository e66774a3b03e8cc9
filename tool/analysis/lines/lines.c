// SPDX-License-Identifier: GPL-2.0
/* Chooses the events, runs the sampler, and feeds the table of cache lines. */
#include "analysis/lines/lines.h"

#include <errno.h>

#include "analysis/lines/describe.h"
#include "source/sample/period_ctl.h"

/* A line's few writers must be found among all stores, so those are sampled harder. */
#define LOAD_HZ 1000
#define STORE_HZ 3000
#define FIRST_LOAD_PERIOD 200003 /* safe too, since each such load takes some hundred cycles */
#define MIN_LOAD_PERIOD 101
#define MIN_STORE_PERIOD 1009

struct run {
	struct host host;
	struct model *model;
	struct sample_event events[NR_MEM_KINDS + 1];
	enum mem_kind kinds[NR_MEM_KINDS];
	int nr_events;
	struct symbols *symbols;
	struct spaces *spaces;
	struct cacheline_table table;
	struct locks locks;
	uint64_t contended, unplaced;
};

static void add_event(struct run *run, enum model_sampled which, enum mem_kind kind)
{
	struct sample_event *event = &run->events[run->nr_events];
	bool store = kind == MEM_STORE;

	if (!run->model->sampled[which])
		return;
	*event = sample_event_of(run->host.pmus, run->model->sampled[which]);
	event->addresses = true;
	event->callers = LINE_PATH_DEPTH;
	event->first_period = store ? SAFE_PERIOD : FIRST_LOAD_PERIOD;
	event->min_period = store ? MIN_STORE_PERIOD : MIN_LOAD_PERIOD;
	event->hz = store ? STORE_HZ : LOAD_HZ;
	run->kinds[run->nr_events++] = kind;
}

static int choose_events(struct run *run, struct error *err)
{
	const struct host *host = &run->host;

	if (host_require_pmu(host, err))
		return remedy(
			err,
			"Finding cache lines takes an Intel CPU's PEBS, on bare metal or in a virtual machine\nthat is given it.");
	run->model = host_model(host, 0, 0, err);
	if (!run->model || host_require_kernel(host->pmus, run->model, err))
		return -1;
	if (!run->model->sampled[MODEL_SAMPLED_LOCAL_HITM] ||
	    !run->model->sampled[MODEL_SAMPLED_STORES]) {
		fail(err, ENOTSUP, "%s has no event that samples the addresses of contended loads",
		     run->model->title);
		return remedy(
			err,
			"That takes an Intel CPU's PEBS. 'perf c2c' may work with this CPU's own means.");
	}
	add_event(run, MODEL_SAMPLED_LOCAL_HITM, MEM_LOCAL_HITM);
	add_event(run, MODEL_SAMPLED_REMOTE_HITM, MEM_REMOTE_HITM);
	add_event(run, MODEL_SAMPLED_STORES, MEM_STORE);
	return 0;
}

static void take_mem_sample(struct run *run, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct mem_sample mem = {
		.kind = run->kinds[sample->event],
		.address = sample->address,
		.period = sample->period,
		.pid = record->pid,
		.tid = record->tid > 0 ? record->tid :
					 -1 - sample->cpu, /* each CPU's idle task is 0 */
		.core = sample->cpu < run->host.nr_places ? run->host.places[sample->cpu].core :
							    SEVERAL_CORES,
		.exact = sample->exact,
	};

	run->contended += mem.kind != MEM_STORE;
	if (!spaces_data(run->spaces, record->pid, sample->address, &mem.place)) {
		run->unplaced += mem.kind != MEM_STORE;
		return;
	}
	mem.spots[0] = spaces_code(run->spaces, record->pid, sample->ip);
	for (int i = 0; i < sample->nr_callers && i < LINE_PATH_DEPTH; i++) {
		uint64_t spot = spaces_code(run->spaces, record->pid, sample->callers[i]);

		if (spot_object(spot) == SPOT_UNKNOWN_OBJECT)
			break;
		mem.spots[i + 1] = spot;
	}
	mem.process = spaces_process_name(run->spaces, record->pid);
	cacheline_table_add(&run->table, &mem);
}

static void take_record(const struct record *record, void *context)
{
	struct run *run = context;

	if (record->kind != RECORD_SAMPLE)
		spaces_update(run->spaces, record);
	else if (record->sample.event == run->nr_events)
		locks_add(&run->locks, &record->sample);
	else
		take_mem_sample(run, record);
}

static void add_notes(const struct run *run, struct lines *lines)
{
	struct sample_summary *summary = &lines->summary;
	bool nameless = false;

	summary->dropped = run->table.dropped;
	summary_note_gaps(summary);
	symbols_note_gaps(run->symbols, summary);
	if (run->unplaced)
		summary_note(
			summary,
			"%llu contended loads had no address, or were of processes outside this PID namespace.",
			(unsigned long long)run->unplaced);
	for (size_t i = 0; i < lines->nr; i++)
		nameless |= lines->at[i].memory == LINE_KERNEL && !lines->at[i].symbol;
	if (nameless && !summary->events[run->nr_events].opened)
		summary_note(
			summary,
			"Kernel memory without a name may be a lock. Telling takes root, Linux 5.19, and tracefs mounted on /sys/kernel/tracing.");
}

/* A quarter of the memory is left for the symbol tables. */
static int sample(struct run *run, struct workload *workload, const struct lines_request *request,
		  struct lines *lines, struct error *err)
{
	size_t memory = request->memory ?: SAMPLE_DEFAULT_MEMORY;
	struct sampler_request sampling = {
		.host = &run->host,
		.pmu = run->host.pmus,
		.events = run->events,
		.ns = request->ns,
		.memory = memory / 4,
		.handle = take_record,
		.context = run,
	};
	int result;

	run->symbols = symbols_new(lines->names);
	run->spaces = spaces_new(run->symbols, memory / 8, true);
	cacheline_table_init(&run->table, memory / 3);
	locks_init(&run->locks, memory / 128);
	sampling.nr_events =
		run->nr_events + locks_find_event(&run->locks, &run->events[run->nr_events]);
	result = sampler_run(workload, &sampling, &lines->summary, err);
	spaces_free(run->spaces);
	if (!result) {
		lines->contended_samples = run->contended;
		lines_describe(&run->table, &run->locks, run->symbols,
			       request->top ?: LINES_DEFAULT_TOP, lines);
		add_notes(run, lines);
	}
	locks_free(&run->locks);
	cacheline_table_free(&run->table);
	symbols_free(run->symbols);
	return result;
}

int lines_sample(struct workload *workload, const struct lines_request *request,
		 struct lines *lines, struct error *err)
{
	struct run run = { 0 };
	int result;

	*lines = (struct lines){ 0 };
	if (host_read(&run.host, err))
		return -1;
	result = choose_events(&run, err);
	if (!result) {
		lines->names = names_new();
		lines->model = names_add(lines->names, run.model->name);
		result = sample(&run, workload, request, lines, err);
	}
	if (result)
		lines_free(lines);
	if (run.model)
		model_free(run.model);
	host_free(&run.host);
	return result;
}
