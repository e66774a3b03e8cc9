// SPDX-License-Identifier: GPL-2.0
/* The calls of a function in the Intel PT of a perf.data, where no probe has a part. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/latency/tail.h"
#include "analysis/latency/trace/file_calls.h"
#include "symbols/points/naming.h"

#define SPACE_MEMORY ((size_t)64 << 20)

static void take_record(const struct record *record, void *spaces)
{
	if (record->kind != RECORD_SAMPLE)
		spaces_update(spaces, record);
}

static struct call_in_trace call_of(const struct kept_call *kept, const struct branch_trace *trace)
{
	return (struct call_in_trace){ &kept->call, kept->ns, trace };
}

static void compare(const struct call_store *store, const struct branch_trace *trace,
		    const struct flow_code *code, struct latency *latency)
{
	struct call_in_trace slow[TRACED_SLOW];
	int nr = (int)MIN(store->nr_worst, TRACED_SLOW);

	for (int i = 0; i < nr; i++)
		slow[i] = call_of(&store->worst[i], trace);
	if (nr)
		call_traces_compare(&latency->traces, code, latency->function,
				    call_of(&store->sample[(store->nr_sampled - 1) / 2], trace),
				    slow, nr, &latency->notes);
}

static void add_notes(struct latency *latency, const struct file_calls *found,
		      const struct trace_config *config)
{
	struct notes *notes = &latency->notes;
	STRBUF(list);

	flow_note_gaps(&found->flow, config, notes);
	naming_list(&list, &found->names, " and ");
	if (found->names.nr > 1)
		notes_add(notes, "That name fits %s. Only the first is measured.", list.text);
	if (latency->summary.unfinished)
		notes_add(notes,
			  "%" PRIu64 " more began, but the trace has a gap or ends within them.",
			  latency->summary.unfinished);
	if (found->names.nr)
		notes_add(notes, "The instructions are those of user mode.");
	if (latency->nr_worst && latency->worst->cpu < 0)
		notes_add(
			notes,
			"With --per-thread, perf records no context switches, so time off the CPU passes for the kernel's.");
	if (found->names.nr && !config->has_cycles)
		notes_add(
			notes,
			"Without intel_pt/cyc/, times are only good to some tenths of a microsecond.");
}

static int refuse_unread(const struct flow_summary *flow, const struct trace_config *config,
			 const struct notes *damage, struct error *err)
{
	if (damage->nr) {
		fail(err, ENOENT, "none of the trace can be decoded");
		return remedy(err, "%s", damage->at[0]);
	}
	if (!flow->lacking_code) {
		fail(err, ENOENT, "the trace has no user-mode code of that process");
		return remedy(err, "'perf report --sort pid' shows what it has.");
	}
	fail(err, ENOENT, "none of the trace can be decoded: its code is not at hand");
	return remedy(
		err,
		"Decoding takes the very programs that ran: use that host, or unpack 'perf archive' into ~/.debug.%s",
		config->has_kernel ?
			"\nRecord user mode only, with 'perf record -e intel_pt/cyc/u'." :
			"");
}

static int analyse(const struct source *source, const struct flow_code *code,
		   const struct latency_request *request, struct latency *latency,
		   struct error *err)
{
	const struct branch_trace *trace = &source->trace;
	struct call_store store;
	struct file_calls found;

	latency->summary.nr_events = CALL_FIRST_LEVEL_1;
	call_store_init(&store, request->top);
	found = file_calls_find(trace, code, naming_function(request->function, latency->names),
				&store, &latency->summary);
	latency->function = found.names.at[0] ?: names_add(latency->names, request->function);
	latency->has_gaps = found.flow.lacking_code || found.flow.other_gaps;
	latency->summary.start = found.flow.first;
	latency->summary.end = found.flow.last;
	latency->seconds = (double)(found.flow.last - found.flow.first) / NS_PER_S;
	call_store_rank(&store, &latency->summary);
	tail_explain(&store, 0, latency);
	compare(&store, trace, code, latency);
	call_store_free(&store);
	add_notes(latency, &found, &trace->config);
	symbols_note_gaps(code->symbols, &latency->notes);
	if (found.flow.instructions)
		return 0;
	return refuse_unread(&found.flow, &trace->config, &source->samples.notes, err);
}

int latency_read(const char *path, const struct target *target,
		 const struct latency_request *request, struct latency *latency, struct error *err)
{
	struct source_spec spec = { SOURCE_TRACE, path, .target = *target };
	struct flow_code code;
	struct source *source;
	int result;

	if (!flow_can_decode())
		return fail(err, ENOTSUP, "Intel PT can only be decoded by tmactl for x86-64");
	source = source_open(&spec, err);
	if (!source)
		return -1;
	*latency = (struct latency){ .names = names_new(), .recorded = true };
	latency->file = names_add(latency->names, path);
	code.symbols = symbols_new(latency->names);
	symbols_set_host(code.symbols, source->machine.recorded);
	code.spaces = spaces_new(code.symbols, SPACE_MEMORY, false);
	result =
		source_run(&source, 1, NULL, FOREVER, &(struct sink){ .record = take_record, .context = code.spaces }, err) ?:
			analyse(source, &code, request, latency, err);
	notes_add_all(&latency->notes, &source->samples.notes);
	spaces_free(code.spaces);
	symbols_free(code.symbols);
	source_close(source);
	if (result)
		latency_free(latency);
	return result;
}
