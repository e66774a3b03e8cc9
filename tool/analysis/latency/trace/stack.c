// SPDX-License-Identifier: GPL-2.0
/*
 * Calls and returns move the stack. After each, and after any jump, the function that runs must be
 * on top: that mends the stack after a tail call, an exception, or a start in the middle of things.
 */
#include "analysis/latency/trace/stack.h"

#include <sys/param.h>

#include "util/alloc.h"

#define MOST_FRAMES 256
#define CACHE_MEMORY ((size_t)16 << 20)
/* A probe resumes its thread elsewhere too, but sooner than this. */
#define LONGEST_PROBE_NS 100000

const char in_system_call[] = "[system call]", in_interrupt[] = "[interrupt or page fault]",
	   off_cpu[] = "[off CPU]", not_traced[] = "[not traced]";

struct known_function {
	struct code_key {
		uint64_t pid, ip;
	} key;
	const char *name;
	bool at_start;
};

void function_cache_init(struct function_cache *cache, const struct flow_code *code)
{
	cache->code = code;
	hashmap_init(&cache->known, sizeof(struct code_key), sizeof(struct known_function),
		     CACHE_MEMORY);
}

void function_cache_free(struct function_cache *cache)
{
	hashmap_free(&cache->known);
}

static struct known_function function_at(struct function_cache *cache, pid_t pid, uint64_t ip)
{
	struct known_function found = { .key = { pid, ip } }, *known;
	struct code code;

	known = hashmap_get(&cache->known, &found.key);
	if (known && known->name)
		return *known;
	symbols_function(cache->code->symbols, spaces_code(cache->code->spaces, pid, ip), &code);
	found.name = symbols_label(cache->code->symbols, &code);
	found.at_start = code.function && code.address == code.start;
	if (known)
		*known = found;
	return found;
}

const char *function_cache_name(struct function_cache *cache, const struct flow_step *step)
{
	return function_at(cache, step->run->pid, step->ip).name;
}

static struct flow_frame *top_of(const struct flow_stack *stack)
{
	return stack->depth ? &stack->frames[stack->depth - 1] : NULL;
}

static void push(struct flow_stack *stack, struct flow_frame frame)
{
	if (!stack->frames)
		stack->frames = xcalloc(MOST_FRAMES + 1, sizeof(*stack->frames));
	stack->frames[stack->depth++] = frame;
	stack->watcher->enter(stack, top_of(stack), stack->watcher->context);
}

static void pop(struct flow_stack *stack, uint64_t time, bool returned)
{
	stack->watcher->leave(stack, top_of(stack), time, returned, stack->watcher->context);
	stack->depth--;
}

static void take_return(struct flow_stack *stack, uint64_t time)
{
	for (bool is_tail = true; stack->depth && is_tail;) {
		is_tail = top_of(stack)->is_tail;
		pop(stack, time, true);
	}
}

/* A stub of the PLT, which has no name, and a chain of tail calls keep only their last frame. */
static void arrive(struct flow_stack *stack, const struct known_function *function, uint64_t time)
{
	struct flow_frame frame = { function->name, time, function->at_start,
				    .is_tail = stack->depth > stack->assumed };
	size_t depth = stack->depth;

	while (depth && stack->frames[depth - 1].function != function->name)
		depth--;
	if (depth && (depth == stack->depth || !function->at_start)) {
		while (stack->depth > depth)
			pop(stack, time, false);
		stack->assumed &= depth > 1;
		return;
	}
	if (stack->depth && (top_of(stack)->is_tail || top_of(stack)->function[0] == '[' ||
			     stack->depth == MOST_FRAMES)) {
		frame.is_tail = top_of(stack)->is_tail;
		pop(stack, time, true);
	}
	push(stack, frame);
}

static void spend(struct flow_stack *stack, const char *where, uint64_t from, uint64_t to)
{
	if (to <= from || !stack->depth)
		return;
	push(stack, (struct flow_frame){ where, from, .is_whole = true });
	pop(stack, to, true);
}

/* Accounts for the time since the thread's last step, which was no code. */
static void come_back(struct flow_stack *stack, const struct flow_step *step)
{
	const struct flow_step *last = &stack->last;
	const char *where = last->kind == FLOW_SYSTEM_CALL ? in_system_call :
			    last->kind == FLOW_GAP	   ? not_traced :
							     in_interrupt;
	uint64_t left = MAX(MIN(last->run->to, step->time), last->time);

	if (last->kind == FLOW_INTERRUPT && step->ip != last->ip && step->run == last->run &&
	    step->time - last->time > LONGEST_PROBE_NS)
		where = not_traced;
	spend(stack, where, last->time, left);
	if (step->run != last->run) {
		uint64_t back = MAX(MIN(step->run->from, step->time), left);

		spend(stack, off_cpu, left, back);
		spend(stack, where, back, step->time);
	}
}

static void take_code(struct flow_stack *stack, const struct flow_step *step)
{
	struct known_function function = function_at(stack->functions, step->run->pid, step->ip);
	const struct flow_step *last = &stack->last;
	bool in_kernel = last->run && last->kind != FLOW_CODE;
	bool is_signal = in_kernel && last->kind != FLOW_GAP && function.at_start &&
			 step->ip != last->ip && !stack->last_code.calls && stack->depth;
	uint64_t branched = in_kernel ? last->time : step->time;

	if (stack->last_code.returns && stack->beyond)
		stack->beyond--;
	else if (stack->last_code.returns)
		take_return(stack, branched);
	if (in_kernel)
		come_back(stack, step);
	if ((stack->last_code.calls || is_signal) && stack->depth == MOST_FRAMES)
		stack->beyond++;
	else if (stack->last_code.calls || is_signal)
		push(stack, (struct flow_frame){ function.name, step->time, .is_whole = true });
	else if (!stack->beyond)
		arrive(stack, &function, step->time);
	stack->last_code = *step;
}

void flow_stack_assume(struct flow_stack *stack, const char *function, uint64_t since, uint64_t now)
{
	push(stack, (struct flow_frame){ function, .since = since });
	spend(stack, not_traced, since, now);
	stack->assumed = true;
}

/* A thread's time can go back where it changes CPU, if their clocks differ. */
void flow_stack_step(struct flow_stack *stack, const struct flow_step *given)
{
	struct flow_step own = *given, *step = &own;

	own.time = MAX(own.time, stack->last.time);
	if (step->kind == FLOW_CODE)
		take_code(stack, step);
	else if (stack->last.run && stack->last.kind != FLOW_CODE)
		come_back(stack, step);
	if (step->kind == FLOW_GAP)
		stack->last_code = (struct flow_step){ .kind = FLOW_GAP };
	stack->last = *step;
}

void flow_stack_end(struct flow_stack *stack, uint64_t time)
{
	while (stack->depth)
		pop(stack, time, false);
	free(stack->frames);
	*stack = (struct flow_stack){ stack->functions, .watcher = stack->watcher };
}
