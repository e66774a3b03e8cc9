// SPDX-License-Identifier: GPL-2.0
/* Runs a source of memory samples, and feeds the table of cache lines. */
#include "analysis/lines/lines.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/lines/accesses.h"
#include "analysis/lines/watching.h"
#include "source/source.h"
#include "symbols/unwind.h"
#include "util/strbuf.h"

#define UPDATES_MEMORY ((size_t)2 << 20)
#define ENOUGH_CLASSED 1000 /* samples with an address, of which most are hits */

struct decoded_access {
	uint64_t spot;
	bool modifies;
};

struct lines_ctx {
	struct source *source;
	const struct lines_request *request;
	struct spaces *spaces;
	struct evidence evidence;
	struct watching watching;
	struct hashmap updates; /* of struct decoded_access */
	uint64_t contended, placed, unplaced;
};

static void find_spots(struct lines_ctx *ctx, const struct record *record, struct mem_sample *mem)
{
	const struct sample *sample = &record->sample;

	/* A watchpoint traps after the instruction. */
	mem->spots[0] =
		spaces_code(ctx->spaces, record->pid, sample->ip - (mem->kind == MEM_WATCHED));
	unwind_callers(ctx->spaces, record, mem->spots + 1, LINE_PATH_DEPTH);
}

/* Where the samples do not say so, only its instruction shows that a load also writes. */
static void find_update(struct lines_ctx *ctx, struct mem_sample *mem)
{
	struct decoded_access *known = hashmap_find(&ctx->updates, &mem->spots[0]);
	struct instruction instruction;

	if (!known && (known = hashmap_get(&ctx->updates, &mem->spots[0])))
		known->modifies =
			symbols_instruction(ctx->evidence.symbols, mem->spots[0], &instruction) &&
			instruction.modifies;
	mem->modifies |= known && known->modifies;
	if (mem->modifies && mem->kind == MEM_LOAD)
		mem->kind = MEM_STORE;
}

static struct mem_sample mem_sample_of(const struct machine *machine, const struct record *record)
{
	const struct sample *sample = &record->sample;
	bool is_placed = sample->cpu >= 0 && sample->cpu < machine->nr_places;

	return (struct mem_sample){
		.kind = sample->mem,
		.address = sample->address,
		.period = sample->period,
		.latency = sample->latency,
		.pid = record->pid,
		/* Each CPU's idle task is 0. */
		.tid = record->tid > 0 ? record->tid : -1 - (sample->cpu & (CPUSET_MAX - 1)),
		.cpu = sample->cpu,
		.core = is_placed ? machine->places[sample->cpu].core : SEVERAL_CORES,
		.exact = sample->exact,
		.missed = sample->missed && sample->mem == MEM_STORE,
		.other_die = sample->other_die,
		.maybe_clean = sample->maybe_clean,
		.is_floor = sample->is_floor,
		.modifies = sample->modifies,
		.width = sample->width,
	};
}

static void take_mem_sample(struct lines_ctx *ctx, const struct record *record)
{
	const struct sample_summary *summary = &ctx->source->samples;
	const struct sample *sample = &record->sample;
	bool contended = sample->mem == MEM_LOCAL_HITM || sample->mem == MEM_REMOTE_HITM;
	struct mem_sample mem = mem_sample_of(&ctx->source->machine, record);

	ctx->contended += contended;
	find_spots(ctx, record, &mem);
	if (summary->hides_updates && mem.exact && mem.kind < MEM_TIMED && mem.kind != MEM_STORE)
		find_update(ctx, &mem);
	time_table_add(&ctx->evidence.time, &mem, summary->by_time);
	if (mem.kind >= NR_MEM_KINDS)
		return;
	if (!spaces_data(ctx->spaces, record->pid, sample->address, &mem.place)) {
		ctx->unplaced += contended;
		return;
	}
	ctx->placed++;
	mem.process = spaces_process_name(ctx->spaces, record->pid);
	cacheline_table_add(&ctx->evidence.table, &mem);
}

static void take_record(const struct record *record, void *context)
{
	struct lines_ctx *ctx = context;

	if (record->kind == RECORD_SAMPLE)
		take_mem_sample(ctx, record);
	else if (record->kind == RECORD_LOCK)
		locks_add(&ctx->evidence.locks, &record->lock);
	else
		spaces_update(ctx->spaces, record);
}

static int take_turn(bool last, void *context, struct error *err __attribute__((unused)))
{
	struct lines_ctx *ctx = context;

	watching_turn(&ctx->watching, &ctx->evidence, ctx->source, ctx->request, last);
	return 0;
}

static void note_method(const struct lines *lines, struct notes *notes)
{
	const struct sample_summary *summary = &lines->summary;

	if (lines->nr && summary->by_time)
		notes_add(
			notes,
			"IBS took these samples by time, as operations were dispatched. A load's wait mostly falls on later ones, so the time lost is a floor.");
	else if (lines->nr && summary->classed && summary->sampler == SAMPLER_EVENTS)
		notes_add(notes, "The CPU times only some of its loads, so the moves are a floor.");
	if (lines->nr && isnan(lines->lost.share) && summary->recorded)
		notes_add(notes,
			  "The file has no samples of cycles, so the time lost is not known.");
}

static void add_notes(const struct lines_ctx *ctx, struct lines *lines)
{
	struct sample_summary *summary = &lines->summary;
	bool nameless = false;

	summary->dropped = ctx->evidence.table.dropped;
	if (lines->few_samples && !lines->blind && !lines->nr)
		notes_add(
			&summary->notes,
			"Only %" PRIu64
			" sample%s had a data address, which is too few to rule contention out. Sample for longer.",
			ctx->placed, plural((double)ctx->placed));
	note_method(lines, &summary->notes);
	summary_note_gaps(summary);
	symbols_note_gaps(ctx->evidence.symbols, &summary->notes);
	if (summary->watch.refusal)
		notes_add(&summary->notes,
			  "A watchpoint could not be set (%s), so some writers may be missing.",
			  strerror(summary->watch.refusal));
	if (ctx->unplaced)
		notes_add(
			&summary->notes,
			"%" PRIu64
			" contended loads had no address, or were of processes outside this PID namespace.",
			ctx->unplaced);
	for (size_t i = 0; i < lines->nr; i++)
		nameless |= lines->at[i].memory == LINE_KERNEL && !lines->at[i].symbol;
	if (nameless && !summary->locks && !summary->recorded)
		notes_add(
			&summary->notes,
			"Kernel memory without a name may be a lock. Telling takes root, Linux 5.19, and tracefs mounted on /sys/kernel/tracing.");
}

static void begin(struct lines_ctx *ctx, struct lines *lines)
{
	const struct machine *machine = &ctx->source->machine;
	size_t memory = sample_memory(ctx->request->memory, machine->recorded);

	*lines = (struct lines){ .names = names_new() };
	lines->model = machine->model ? names_add(lines->names, machine->model->name) : NULL;
	decoder_preload();
	evidence_init(&ctx->evidence, memory, lines->names);
	ctx->evidence.fetches_pairs =
		machine->model && machine->model->vendor == MODEL_VENDOR_INTEL;
	symbols_set_host(ctx->evidence.symbols, machine->recorded);
	ctx->spaces = spaces_new(ctx->evidence.symbols, memory / (machine->recorded ? 4 : 8), true);
	hashmap_init(&ctx->updates, sizeof(uint64_t), sizeof(struct decoded_access),
		     UPDATES_MEMORY);
}

int lines_analyse(struct source *source, struct workload *workload,
		  const struct lines_request *request, struct lines *lines, struct error *err)
{
	struct lines_ctx ctx = { .source = source, .request = request };
	struct sink sink = { .record = take_record, .turn = take_turn, .context = &ctx };
	int result;

	begin(&ctx, lines);
	result = source_run(&source, 1, workload, workload ? request->ns : FOREVER, &sink, err);
	spaces_free(ctx.spaces);
	hashmap_free(&ctx.updates);
	summary_move(&lines->summary, &source->samples);
	source_end(&source);
	if (!result) {
		lines->contended_samples = ctx.contended;
		lines->blind = !ctx.placed;
		lines->few_samples = lines->summary.classed && ctx.placed < ENOUGH_CLASSED;
		lines_describe(&ctx.evidence, request->top ?: LINES_DEFAULT_TOP, lines);
		add_notes(&ctx, lines);
	}
	evidence_free(&ctx.evidence);
	source_close(source);
	if (result)
		lines_free(lines);
	return result;
}

static int open_and_analyse(struct source_spec spec, struct workload *workload,
			    const struct lines_request *request, struct lines *lines,
			    struct error *err)
{
	struct sample_request samples = { BASIS_ACCESSES, .callers = LINE_PATH_DEPTH,
					  .memory = sample_memory(request->memory, spec.path) / 4 };
	struct source *source;

	spec.data = SOURCE_SAMPLES;
	spec.samples = &samples;
	source = source_open(&spec, err);
	*lines = (struct lines){ 0 };
	return source ? lines_analyse(source, workload, request, lines, err) : -1;
}

int lines_read(const char *path, const struct target *target, const struct lines_request *request,
	       struct lines *lines, struct error *err)
{
	return open_and_analyse((struct source_spec){ .path = path, .target = *target }, NULL,
				request, lines, err);
}

int lines_sample(struct workload *workload, const struct lines_request *request,
		 struct lines *lines, struct error *err)
{
	return open_and_analyse((struct source_spec){ .target = *workload_target(workload) },
				workload, request, lines, err);
}
