// SPDX-License-Identifier: GPL-2.0
/* Follows every thread's stack. As with probes, only outermost calls count. */
#include "analysis/latency/trace/file_calls.h"

#include <stdio.h>

#define THREAD_MEMORY ((size_t)8 << 20)
#define NAME_MEMORY ((size_t)4 << 20)

struct traced_thread {
	uint64_t tid;
	struct flow_stack stack;
	size_t depth; /* of the open call's frame, or 0 */
	struct timed_call call;
};

struct verdict_on_name {
	const char *function;
	bool is_known, fits;
};

struct finder {
	const struct flow_code *code;
	const char *name;
	struct call_store *store;
	struct call_summary *summary;
	struct file_calls found;
	struct function_cache functions;
	struct stack_watcher watcher;
	struct hashmap threads, names;
	struct traced_thread *thread; /* of the step at hand */
};

static bool is_wanted(struct finder *finder, const char *function)
{
	struct verdict_on_name *verdict = hashmap_get(&finder->names, &function);
	bool fits = verdict && verdict->is_known ? verdict->fits :
						   lookup_name_fits(function, finder->name);

	if (verdict)
		*verdict = (struct verdict_on_name){ function, true, fits };
	if (fits)
		few_names_add(&finder->found.names, function);
	return fits && function == finder->found.names.at[0];
}

static void enter(struct flow_stack *stack, struct flow_frame *frame, void *context)
{
	struct finder *finder = context;
	struct traced_thread *thread = finder->thread;

	if (!frame->is_whole || !is_wanted(finder, frame->function))
		return;
	if (thread->depth) {
		thread->call.nested++;
		return;
	}
	thread->depth = stack->depth;
	thread->call = (struct timed_call){ .start = frame->since, .unread = 1 << CALL_CYCLES };
}

static void end_call(struct finder *finder, const struct trace_run *run, uint64_t time)
{
	struct timed_call *call = &finder->thread->call;

	call->ns = time - call->start;
	call->on_cpu_ns = call->ns - call->part_ns[PART_PREEMPTED] - call->part_ns[PART_BLOCKED];
	call->cpu = run->cpu;
	call->thread = (struct wait_thread){ run->pid, .tid = run->tid };
	snprintf(call->thread.process, WAIT_NAME_SIZE, "%s",
		 spaces_process_name(finder->code->spaces, run->pid));
	memcpy(call->thread.name, call->thread.process, WAIT_NAME_SIZE);
	call->blocked_on.kind = WAIT_NONE;
	call_store_add(finder->store, call, NO_CAUSE, finder->summary);
}

static void leave(struct flow_stack *stack, const struct flow_frame *frame, uint64_t time,
		  bool returned, void *context)
{
	struct finder *finder = context;
	struct traced_thread *thread = finder->thread;

	if (frame->function == off_cpu)
		thread->call.part_ns[stack->last.run->preempted ? PART_PREEMPTED : PART_BLOCKED] +=
			time - frame->since;
	if (stack->depth != thread->depth)
		return;
	thread->depth = 0;
	if (returned)
		end_call(finder, stack->last.run, time);
	else
		finder->summary->abandoned++;
}

/* What happened in a gap is not known, so its calls have no times. */
static void end_stack(struct finder *finder)
{
	struct traced_thread *thread = finder->thread;

	finder->summary->unfinished += !!thread->depth;
	thread->depth = 0;
	flow_stack_end(&thread->stack, thread->stack.last.time);
}

static void take_step(const struct flow_step *step, void *context)
{
	struct finder *finder = context;
	uint64_t tid = step->run->tid;

	if (!finder->thread || finder->thread->tid != tid)
		finder->thread = hashmap_get(&finder->threads, &tid);
	if (!finder->thread)
		return;
	finder->thread->stack.functions = &finder->functions;
	finder->thread->stack.watcher = &finder->watcher;
	if (step->kind == FLOW_GAP) {
		end_stack(finder);
		return;
	}
	flow_stack_step(&finder->thread->stack, step);
	finder->thread->call.counts[CALL_INSTRUCTIONS].count += step->instructions;
}

struct file_calls file_calls_find(const struct branch_trace *trace, const struct flow_code *code,
				  const char *name, struct call_store *store,
				  struct call_summary *summary)
{
	struct finder finder = { code, name, store, summary, .watcher = { enter, leave, &finder } };

	function_cache_init(&finder.functions, code);
	hashmap_init(&finder.threads, sizeof(uint64_t), sizeof(struct traced_thread),
		     THREAD_MEMORY);
	hashmap_init(&finder.names, sizeof(const char *), sizeof(struct verdict_on_name),
		     NAME_MEMORY);
	finder.found.flow = flow_walk(trace, code, 0, UINT64_MAX, take_step, &finder);
	for (size_t i = 0; i < finder.threads.nr; i++) {
		finder.thread = hashmap_at(&finder.threads, i);
		end_stack(&finder);
	}
	hashmap_free(&finder.names);
	hashmap_free(&finder.threads);
	function_cache_free(&finder.functions);
	return finder.found;
}
