// SPDX-License-Identifier: GPL-2.0
/* Runs a source of memory samples, and feeds the table of cache lines. */
#include "analysis/lines/lines.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/lines/accesses.h"
#include "analysis/lines/watching.h"
#include "source/source.h"
#include "symbols/unwind.h"

struct lines_ctx {
	struct source *source;
	const struct lines_request *request;
	struct spaces *spaces;
	struct evidence evidence;
	struct watching watching;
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

static void take_mem_sample(struct lines_ctx *ctx, const struct record *record)
{
	const struct machine *machine = &ctx->source->machine;
	const struct sample *sample = &record->sample;
	bool contended = sample->mem == MEM_LOCAL_HITM || sample->mem == MEM_REMOTE_HITM;
	struct mem_sample mem = {
		.kind = sample->mem,
		.address = sample->address,
		.period = sample->period,
		.latency = sample->latency,
		.pid = record->pid,
		/* Each CPU's idle task is 0. */
		.tid = record->tid > 0 ? record->tid : -1 - sample->cpu,
		.cpu = sample->cpu,
		.core = sample->cpu < machine->nr_places ? machine->places[sample->cpu].core :
							   SEVERAL_CORES,
		.exact = sample->exact,
		.missed = sample->missed && sample->mem == MEM_STORE,
	};

	ctx->contended += contended;
	find_spots(ctx, record, &mem);
	time_table_add(&ctx->evidence.time, &mem);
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

static void add_notes(const struct lines_ctx *ctx, struct lines *lines)
{
	struct sample_summary *summary = &lines->summary;
	bool nameless = false;

	summary->dropped = ctx->evidence.table.dropped;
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
	if (nameless && !summary->locks)
		notes_add(
			&summary->notes,
			"Kernel memory without a name may be a lock. Telling takes root, Linux 5.19, and tracefs mounted on /sys/kernel/tracing.");
}

int lines_analyse(struct source *source, struct workload *workload,
		  const struct lines_request *request, struct lines *lines, struct error *err)
{
	size_t memory = request->memory ?: SAMPLE_DEFAULT_MEMORY;
	struct lines_ctx ctx = { .source = source, .request = request };
	struct sink sink = { .record = take_record, .turn = take_turn, .context = &ctx };
	int result;

	*lines = (struct lines){ .names = names_new() };
	decoder_preload();
	evidence_init(&ctx.evidence, memory, lines->names);
	ctx.spaces = spaces_new(ctx.evidence.symbols, memory / 8, true);
	result = source_run(&source, 1, workload, workload ? request->ns : FOREVER, &sink, err);
	spaces_free(ctx.spaces);
	summary_move(&lines->summary, &source->samples);
	lines->model = names_add(lines->names, source->machine.model->name);
	source_close(source);
	if (!result) {
		lines->contended_samples = ctx.contended;
		lines->blind = !ctx.placed;
		lines_describe(&ctx.evidence, request->top ?: LINES_DEFAULT_TOP, lines);
		add_notes(&ctx, lines);
	}
	evidence_free(&ctx.evidence);
	if (result)
		lines_free(lines);
	return result;
}

int lines_sample(struct workload *workload, const struct lines_request *request,
		 struct lines *lines, struct error *err)
{
	struct sample_request samples = { BASIS_ACCESSES, .callers = LINE_PATH_DEPTH,
					  .memory =
						  (request->memory ?: SAMPLE_DEFAULT_MEMORY) / 4 };
	struct source_spec spec = { SOURCE_SAMPLES, .target = *workload_target(workload),
				    .samples = &samples };
	struct source *source = source_open(&spec, err);

	*lines = (struct lines){ 0 };
	return source ? lines_analyse(source, workload, request, lines, err) : -1;
}
