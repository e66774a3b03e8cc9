// SPDX-License-Identifier: GPL-2.0
/* Runs a source of memory samples, and feeds the table of cache lines. */
#include "analysis/lines/lines.h"

#include "analysis/lines/accesses.h"
#include "source/source.h"

struct lines_ctx {
	const struct machine *machine;
	struct symbols *symbols;
	struct spaces *spaces;
	struct cacheline_table table;
	struct locks locks;
	uint64_t contended, unplaced;
};

static void take_mem_sample(struct lines_ctx *ctx, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct mem_sample mem = {
		.kind = sample->mem,
		.address = sample->address,
		.period = sample->period,
		.pid = record->pid,
		.tid = record->tid > 0 ? record->tid :
					 -1 - sample->cpu, /* each CPU's idle task is 0 */
		.core = sample->cpu < ctx->machine->nr_places ?
				ctx->machine->places[sample->cpu].core :
				SEVERAL_CORES,
		.exact = sample->exact,
	};

	ctx->contended += mem.kind != MEM_STORE;
	if (!spaces_data(ctx->spaces, record->pid, sample->address, &mem.place)) {
		ctx->unplaced += mem.kind != MEM_STORE;
		return;
	}
	mem.spots[0] = spaces_code(ctx->spaces, record->pid, sample->ip);
	for (int i = 0; i < sample->nr_callers && i < LINE_PATH_DEPTH; i++) {
		uint64_t spot = spaces_code(ctx->spaces, record->pid, sample->callers[i]);

		if (spot_object(spot) == SPOT_UNKNOWN_OBJECT)
			break;
		mem.spots[i + 1] = spot;
	}
	mem.process = spaces_process_name(ctx->spaces, record->pid);
	cacheline_table_add(&ctx->table, &mem);
}

static void take_record(const struct record *record, void *context)
{
	struct lines_ctx *ctx = context;

	if (record->kind == RECORD_SAMPLE)
		take_mem_sample(ctx, record);
	else if (record->kind == RECORD_LOCK)
		locks_add(&ctx->locks, &record->lock);
	else
		spaces_update(ctx->spaces, record);
}

static void add_notes(const struct lines_ctx *ctx, struct lines *lines)
{
	struct sample_summary *summary = &lines->summary;
	bool nameless = false;

	summary->dropped = ctx->table.dropped;
	summary_note_gaps(summary);
	symbols_note_gaps(ctx->symbols, summary);
	if (ctx->unplaced)
		notes_add(
			&summary->notes,
			"%llu contended loads had no address, or were of processes outside this PID namespace.",
			(unsigned long long)ctx->unplaced);
	for (size_t i = 0; i < lines->nr; i++)
		nameless |= lines->at[i].memory == LINE_KERNEL && !lines->at[i].symbol;
	if (nameless && !summary->locks)
		notes_add(
			&summary->notes,
			"Kernel memory without a name may be a lock. Telling takes root, Linux 5.19, and tracefs mounted on /sys/kernel/tracing.");
}

/* A quarter of the memory is the source's, and about as much is left for the symbol tables. */
static int analyse(struct source *source, struct workload *workload, size_t memory,
		   const struct lines_request *request, struct lines *lines, struct error *err)
{
	struct lines_ctx ctx = { &source->machine, .symbols = symbols_new(lines->names) };
	int result;

	ctx.spaces = spaces_new(ctx.symbols, memory / 8, true);
	cacheline_table_init(&ctx.table, memory / 3);
	locks_init(&ctx.locks, memory / 128);
	result = source_run(&source, 1, workload, request->ns,
			    &(struct sink){ .record = take_record, .context = &ctx }, err);
	spaces_free(ctx.spaces);
	summary_move(&lines->summary, &source->samples);
	lines->model = names_add(lines->names, source->machine.model->name);
	source_close(source);
	if (!result) {
		lines->contended_samples = ctx.contended;
		lines_describe(&ctx.table, &ctx.locks, ctx.symbols,
			       request->top ?: LINES_DEFAULT_TOP, lines);
		add_notes(&ctx, lines);
	}
	locks_free(&ctx.locks);
	cacheline_table_free(&ctx.table);
	symbols_free(ctx.symbols);
	return result;
}

int lines_sample(struct workload *workload, const struct lines_request *request,
		 struct lines *lines, struct error *err)
{
	size_t memory = request->memory ?: SAMPLE_DEFAULT_MEMORY;
	struct sample_request samples = { BASIS_ACCESSES, .callers = LINE_PATH_DEPTH,
					  .memory = memory / 4 };
	struct source_spec spec = { SOURCE_SAMPLES, .target = *workload_target(workload),
				    .samples = &samples };
	struct source *source = source_open(&spec, err);

	*lines = (struct lines){ 0 };
	if (!source)
		return -1;
	lines->names = names_new();
	if (!analyse(source, workload, memory, request, lines, err))
		return 0;
	lines_free(lines);
	return -1;
}
