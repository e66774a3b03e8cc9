/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a thread's call stack from the steps of its flow. */
#ifndef ANALYSIS_LATENCY_TRACE_STACK_H
#define ANALYSIS_LATENCY_TRACE_STACK_H

#include "analysis/latency/trace/flow.h"
#include "util/hashmap.h"

/* Frames that stand for time outside the thread's own code. */
extern const char in_system_call[], in_interrupt[], off_cpu[], not_traced[];

/* Which function has each address. */
struct function_cache {
	const struct flow_code *code;
	struct hashmap known;
};

void function_cache_init(struct function_cache *cache, const struct flow_code *code);
void function_cache_free(struct function_cache *cache);

const char *function_cache_name(struct function_cache *cache, const struct flow_step *step);

struct flow_frame {
	const char *function; /* from the pool of names, or one of the four above */
	uint64_t since;
	bool is_whole; /* it was seen to begin */
	bool is_tail;  /* it was jumped to, and returns for the one below too */
	void *own;     /* the user's */
};

struct flow_stack;

struct stack_watcher {
	/* For the frame that is on top. */
	void (*enter)(struct flow_stack *stack, struct flow_frame *frame, void *context);
	void (*leave)(struct flow_stack *stack, const struct flow_frame *frame, uint64_t time,
		      bool returned, void *context);
	void *context;
};

/* Starts zeroed, but for the first two. */
struct flow_stack {
	struct function_cache *functions;
	const struct stack_watcher *watcher;
	struct flow_frame *frames;
	size_t depth;
	size_t beyond; /* calls for which there was no room */
	bool assumed;  /* the outermost frame's own code has not been seen yet */
	struct flow_step last, last_code;
};

/* For a trace that begins only @now, somewhere below a call that began at @since. */
void flow_stack_assume(struct flow_stack *stack, const char *function, uint64_t since,
		       uint64_t now);
void flow_stack_step(struct flow_stack *stack, const struct flow_step *given);
/* Leaves every frame at @time, as if none had returned, and frees them. */
void flow_stack_end(struct flow_stack *stack, uint64_t time);

#endif
