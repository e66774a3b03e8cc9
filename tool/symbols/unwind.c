// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel has unwound its own stack. The user's is unwound here, as far as the sample's copy of
 * it goes. Beyond that, the chain that the kernel found by frame pointers takes over, if it agrees.
 */
#include "symbols/unwind.h"

#include <string.h>

/* Arm signs return addresses in the bits above these. */
#define ADDRESS_BITS ((1ULL << 48) - 1)
#define LARGEST_FRAME (1 << 20)
/* A call this near a sample counts as its own function's: symbols are not read while sampling. */
#define SKID_BYTES 128

struct walk {
	struct spaces *spaces;
	pid_t pid;
	const struct user_stack *stack;
	const uint64_t *chain, *chain_end; /* the kernel's callers that have not been passed yet */
	bool on_chain;			   /* the latest caller was one of them */
	uint64_t *spots;
	int nr, most;
};

/* 0 is a value that is not known. */
struct registers {
	uint64_t ip;
	uint64_t by_base[NR_CFI_BASES];
};

/* False past an address that is not code: what follows that is only noise. */
static bool add_caller(struct walk *walk, uint64_t address)
{
	uint64_t spot = spaces_code(walk->spaces, walk->pid, address);

	if (walk->nr == walk->most || spot_object(spot) == SPOT_UNKNOWN_OBJECT)
		return false;
	walk->spots[walk->nr++] = spot;
	return true;
}

static uint64_t evaluate(const struct walk *walk, const struct registers *registers,
			 struct cfi_value value)
{
	uint64_t result = registers->by_base[value.base] + value.offset;
	uint64_t into = result - walk->stack->sp;

	if (!registers->by_base[value.base])
		return 0;
	if (!value.load)
		return result;
	if (into > walk->stack->size || walk->stack->size - into < sizeof(result))
		return 0;
	memcpy(&result, walk->stack->bytes + into, sizeof(result));
	return result;
}

/* /proc does not show the frame pointer. The nearest thing that looks like a frame stands in. */
static uint64_t guess_frame(const struct walk *walk, const struct registers *registers)
{
	struct registers at = *registers;
	uint64_t *sp = &at.by_base[CFI_SP];

	for (; *sp - walk->stack->sp < walk->stack->size; *sp += sizeof(*sp)) {
		uint64_t above = evaluate(walk, &at, (struct cfi_value){ 0, CFI_SP, true }) - *sp;
		uint64_t ip = evaluate(walk, &at, (struct cfi_value){ sizeof(*sp), CFI_SP, true });

		if (above && above < LARGEST_FRAME &&
		    spot_object(spaces_code(walk->spaces, walk->pid, ip & ADDRESS_BITS)))
			return *sp;
	}
	return 0;
}

/* Moves @registers on to the caller. */
static bool step(const struct walk *walk, struct registers *registers)
{
	struct cfi_rule rule = spaces_cfi(walk->spaces, walk->pid, registers->ip);
	uint64_t *by_base = registers->by_base, ip;

	if (rule.cfa.base == CFI_FP && !by_base[CFI_FP] && walk->stack->lacks_fp)
		by_base[CFI_FP] = guess_frame(walk, registers);
	by_base[CFI_CFA] = evaluate(walk, registers, rule.cfa);
	ip = evaluate(walk, registers, rule.ip) & ADDRESS_BITS;
	/* A handler may have a stack of its own. */
	if (!ip || (by_base[CFI_CFA] < by_base[CFI_SP] && !rule.signal))
		return false;
	/* An epilogue's rule may still name the slot that it has just popped. */
	if (rule.fp.base != CFI_CFA || by_base[CFI_CFA] + rule.fp.offset >= by_base[CFI_SP])
		by_base[CFI_FP] = evaluate(walk, registers, rule.fp);
	by_base[CFI_SP] = by_base[CFI_CFA];
	by_base[CFI_LR] = 0;
	registers->ip = ip - !rule.signal;
	return true;
}

static struct registers registers_at(const struct user_stack *stack, uint64_t ip)
{
	return (struct registers){
		ip, { [CFI_SP] = stack->sp, [CFI_FP] = stack->fp, [CFI_LR] = stack->lr }
	};
}

static void pass_chain(struct walk *walk, uint64_t caller)
{
	walk->on_chain = walk->chain < walk->chain_end && *walk->chain == caller;
	walk->chain += walk->on_chain;
}

static void walk_copy(struct walk *walk, struct registers registers)
{
	while (step(walk, &registers) && add_caller(walk, registers.ip))
		pass_chain(walk, registers.ip);
}

static bool in_one_object(const struct walk *walk, uint64_t a, uint64_t b)
{
	return spot_object(spaces_code(walk->spaces, walk->pid, a)) ==
	       spot_object(spaces_code(walk->spaces, walk->pid, b));
}

static bool is_stub(const struct walk *walk, uint64_t ip)
{
	return spaces_cfi(walk->spaces, walk->pid, ip).stub;
}

/*
 * Steps out of a call to another object that began after the sample at @ip, and adds the caller
 * that its function has since returned to.
 */
static void undo_skid(struct walk *walk, uint64_t ip, struct registers *registers)
{
	bool stub = is_stub(walk, registers->ip);
	struct registers caller = *registers;

	if ((!stub && in_one_object(walk, ip, registers->ip)) || is_stub(walk, ip))
		return;
	if (step(walk, &caller) && (stub || caller.ip - (ip - SKID_BYTES) <= 2 * SKID_BYTES)) {
		*registers = caller;
		pass_chain(walk, caller.ip);
	}
	if (!in_one_object(walk, ip, registers->ip))
		add_caller(walk, registers->ip);
}

/*
 * For a precise sample, most kernels give the instruction's address but the stack pointer of the
 * interrupt, which came a little later: perhaps after a library's function had returned, or had
 * been called.
 */
static void walk_user(struct walk *walk, const struct sample *sample)
{
	const struct user_stack *stack = walk->stack;

	if (stack->interrupted && stack->interrupted != stack->ip) {
		struct registers registers = registers_at(stack, stack->interrupted);
		int before = walk->nr;

		if (!is_kernel_address(sample->ip))
			undo_skid(walk, stack->ip, &registers);
		walk_copy(walk, registers);
		if (walk->nr > before)
			return;
	}
	walk_copy(walk, registers_at(stack, stack->ip));
}

int unwind_callers(struct spaces *spaces, const struct record *record, uint64_t *spots, int most)
{
	const struct sample *sample = &record->sample;
	struct walk walk = { spaces,
			     record->pid,
			     &sample->user,
			     sample->callers,
			     sample->callers + sample->nr_callers,
			     .on_chain = true,
			     .most = most };
	bool in_user = !is_kernel_address(sample->ip);

	walk.spots = spots;
	/* Up to the instruction that entered the kernel. */
	for (; !in_user && walk.chain < walk.chain_end; walk.chain++) {
		if (!add_caller(&walk, *walk.chain))
			return walk.nr;
		in_user = !is_kernel_address(*walk.chain);
	}
	/* With "--call-graph dwarf", perf has the kernel's chain end with the kernel. */
	if (!in_user && sample->user.size)
		in_user = add_caller(&walk, sample->user.ip);
	if (in_user && sample->user.size)
		walk_user(&walk, sample);
	while (walk.on_chain && walk.chain < walk.chain_end && add_caller(&walk, *walk.chain))
		walk.chain++;
	return walk.nr;
}
