// SPDX-License-Identifier: GPL-2.0
/* All the calls share one tree of paths, in which each has a column of times. */
#include "analysis/latency/trace/call_paths.h"

#include <math.h>
#include <sys/param.h>

#include "symbols/points/lookup.h"
#include "util/alloc.h"
#include "util/escape.h"

#define MEDIAN TRACED_SLOW /* its column */
#define PATH_MEMORY ((size_t)16 << 20)
#define LEAST_ROW 0.05 /* of the call's time, or of its extra time */
#define MOST_OF_IT 0.5
#define TIMES_BLUR_NS 500
#define DEEPEST_ROW 12
#define WHOLE 0.9 /* of a call: the trace must cover so much for it to stand for the median */

struct path {
	struct path_key {
		const struct path *parent;
		const char *function;
	} key;
	double ns[TRACED_SLOW + 1];
	uint64_t calls[TRACED_SLOW + 1];
};

struct comparison {
	const struct flow_code *code;
	const char *function;
	struct function_cache functions;
	struct hashmap paths;
	struct notes *notes;
	bool has_median;
	double median_ns;

	/* Of the call at hand. */
	struct traced_call *traced;
	int column;
	uint64_t end;
	struct flow_stack stack;
	double known_ns;
};

static void enter(struct flow_stack *stack, struct flow_frame *frame, void *context)
{
	struct comparison *all = context;
	struct path_key key = { stack->depth > 1 ? frame[-1].own : NULL, frame->function };

	frame->own = stack->depth > 1 && !key.parent ? NULL : hashmap_get(&all->paths, &key);
}

static void leave(struct flow_stack *stack, const struct flow_frame *frame, uint64_t time,
		  bool returned __attribute__((unused)), void *context)
{
	struct comparison *all = context;
	struct traced_call *traced = all->traced;
	uint64_t ns = time - frame->since;
	struct path *path = frame->own;

	if (frame->since >= all->end) /* the caller, at the moment of the return */
		return;
	if (path) {
		path->ns[all->column] += (double)ns;
		path->calls[all->column]++;
	}
	if (stack->depth == 1 || frame->function == not_traced)
		all->known_ns += frame->function == not_traced ? -(double)ns : (double)ns;
	/* What was entered before the room ran out is kept, so that the outer frames are whole. */
	if (traced->nr_spans < MOST_SPANS ||
	    frame->since - traced->start <= traced->spans[MOST_SPANS - 1].from)
		*APPEND(traced->spans, traced->nr_spans) =
			(struct call_span){ frame->function, frame->since - traced->start, ns };
	else
		traced->lacks_spans = true;
}

static bool is_in_function(struct comparison *all, const struct flow_step *step)
{
	return step->kind == FLOW_CODE &&
	       lookup_name_fits(function_cache_name(&all->functions, step), all->function);
}

static void take_step(const struct flow_step *step, void *context)
{
	struct comparison *all = context;
	uint64_t start = all->traced->start;

	if (step->run->tid != all->traced->tid || step->time < start || step->time > all->end)
		return;
	if (!all->stack.last.run && all->function && !is_in_function(all, step)) {
		/* The times cannot tell the function's first instructions from its caller's last.
		 */
		if (step->time < start + TIMES_BLUR_NS || step->kind != FLOW_CODE)
			return;
		flow_stack_assume(&all->stack, all->function, start, step->time);
	}
	flow_stack_step(&all->stack, step);
}

void flow_note_gaps(const struct flow_summary *summary, const struct trace_config *config,
		    struct notes *notes)
{
	AUTO_FREE char *lacking = escape_ascii(summary->lacking);

	if (summary->overflows)
		notes_add(notes, "The CPU could not write all of its trace, which has gaps.");
	if (summary->lacking_code && config->has_kernel)
		notes_add(
			notes,
			"The trace takes in the kernel, which cannot be decoded, and user code is lost after each visit to it. Record with intel_pt/cyc/u.");
	else if (summary->lacking_code && lacking[0])
		notes_add(
			notes,
			"The trace has gaps, which may hide calls, for lack of the code of %s. For a file, bring that from its host with 'perf archive'.",
			lacking);
	else if (summary->lacking_code)
		notes_add(
			notes,
			"The trace has gaps where its code is no longer mapped, as before an exec().");
	else if (summary->other_gaps)
		notes_add(notes, "The trace has gaps where it could not be decoded.");
}

static void follow_call(struct comparison *all, struct call_in_trace one, int column,
			struct traced_call *traced)
{
	const struct stack_watcher watcher = { enter, leave, all };
	const struct timed_call *call = one.call;
	struct flow_summary summary;

	*traced = (struct traced_call){ (pid_t)call->thread.pid, (pid_t)call->thread.tid,
					call->start, .ns = one.ns };
	all->traced = traced;
	all->column = column;
	all->end = call->start + call->ns;
	all->known_ns = 0;
	all->stack = (struct flow_stack){ &all->functions, .watcher = &watcher };
	summary = flow_walk(one.trace, all->code, call->start, all->end, take_step, all);
	flow_stack_end(&all->stack, MAX(all->stack.last.time, call->start));
	traced->covered = fmin(all->known_ns / fmax(one.ns, 1), 1);
	flow_note_gaps(&summary, &one.trace->config, all->notes);
}

static double extra_of(const struct comparison *all, const struct path *path, int column)
{
	return path->ns[column] - (all->has_median ? path->ns[MEDIAN] : 0);
}

/* The child of @parent that has the most time after @before, of those that matter; or NULL. */
static const struct path *next_child(const struct comparison *all, const struct path *parent,
				     const struct path *before, double least)
{
	const struct path *best = NULL;
	int column = all->column;

	for (const struct path *path = hashmap_at(&all->paths, 0);
	     path != hashmap_at(&all->paths, all->paths.nr); path++) {
		double ns = path->ns[column];

		if (path->key.parent != parent || !path->calls[column] ||
		    (ns < LEAST_ROW * all->traced->ns && extra_of(all, path, column) < least &&
		     (!all->has_median || path->ns[MEDIAN] < LEAST_ROW * all->median_ns)))
			continue;
		if ((!before || ns < before->ns[column] ||
		     (ns == before->ns[column] && path > before)) &&
		    (!best || ns > best->ns[column]))
			best = path;
	}
	return best;
}

static void list_rows(const struct comparison *all, const struct path *parent, int depth,
		      double least)
{
	struct traced_call *traced = all->traced;

	for (const struct path *path = NULL;
	     depth < DEEPEST_ROW && (path = next_child(all, parent, path, least));) {
		*APPEND(traced->rows, traced->nr_rows) = (struct path_row){
			path->key.function,	  depth,
			path->ns[all->column],	  all->has_median ? path->ns[MEDIAN] : NAN,
			path->calls[all->column], path->calls[MEDIAN]
		};
		list_rows(all, path, depth + 1, least);
	}
}

/* Those with most of it lie on one path, and so come in the order of their depth. */
static void find_culprit(struct traced_call *traced, double extra)
{
	for (const struct path_row *row = traced->rows; row < traced->rows + traced->nr_rows;
	     row++) {
		double share = (row->ns - row->median_ns) / extra;

		if (share > MOST_OF_IT && row->function != not_traced) {
			traced->caller = traced->culprit;
			traced->culprit = row;
			traced->culprit_share = fmin(share, 1);
		}
	}
}

void call_traces_compare(struct call_traces *traces, const struct flow_code *code,
			 const char *function, struct call_in_trace median,
			 const struct call_in_trace *slow, int nr_slow, struct notes *notes)
{
	struct comparison all = { code, function, .notes = notes, .median_ns = median.ns };

	function_cache_init(&all.functions, code);
	hashmap_init(&all.paths, sizeof(struct path_key), sizeof(struct path), PATH_MEMORY);
	if (median.call)
		follow_call(&all, median, MEDIAN, &traces->median);
	all.has_median = traces->median.covered >= WHOLE;
	for (int i = 0; i < nr_slow; i++) {
		struct traced_call *traced = &traces->slow[traces->nr_slow++];
		double extra = slow[i].ns - median.ns;

		follow_call(&all, slow[i], i, traced);
		list_rows(&all, NULL, 0, LEAST_ROW * fmax(extra, median.ns));
		if (all.has_median && extra >= median.ns && traced->covered >= WHOLE)
			find_culprit(traced, extra);
	}
	if (nr_slow && !all.has_median)
		notes_add(notes,
			  "No median call was traced whole, so there is none to compare with.");
	hashmap_free(&all.paths);
	function_cache_free(&all.functions);
}

void call_traces_free(struct call_traces *traces)
{
	free(traces->median.spans);
	for (int i = 0; i < traces->nr_slow; i++) {
		free(traces->slow[i].spans);
		free(traces->slow[i].rows);
	}
}
