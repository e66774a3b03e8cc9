/* SPDX-License-Identifier: GPL-2.0 */
/* Included by QEMU's x86 translator: adds the model's counting and tracing to translated code. */
#ifndef MACHINE_INSTRUMENT_H
#define MACHINE_INSTRUMENT_H

/* The block that this thread is translating. */
static __thread struct {
	struct translation model;
	/* Moves of constants that are not yet known. */
	TCGOp *instructions, *branches, *summary[SUMMARY_WORDS];
	unsigned int offset;
	bool tracing;
} block;

static TCGv_i64 gen_placeholder(TCGOp **move)
{
	TCGv_i64 value = tcg_temp_new_i64();

	tcg_gen_mov_i64(value, tcg_constant_i64(0));
	*move = tcg_last_op();
	return value;
}

static void fill_placeholder(TCGOp *move, uint64_t value)
{
	tcg_set_insn_param(move, 1, tcgv_i64_arg(tcg_constant_i64(value)));
}

static void gen_count(size_t field, TCGOp **move)
{
	TCGv_i64 total = tcg_temp_new_i64(), step = gen_placeholder(move);

	tcg_gen_ld_i64(total, cpu_env, field);
	tcg_gen_add_i64(total, total, step);
	tcg_gen_st_i64(total, cpu_env, field);
	tcg_temp_free_i64(step);
	tcg_temp_free_i64(total);
}

static void machine_block_start(DisasContextBase *base)
{
	memset(&block, 0, sizeof(block));
	block.tracing = base->tb->flags & HF_MACHINE_TRACING;
	if (block.tracing) {
		TCGv_i64 words[SUMMARY_WORDS];

		for (int i = 0; i < SUMMARY_WORDS; i++)
			words[i] = gen_placeholder(&block.summary[i]);
		gen_helper_machine_block(cpu_env, words[0], words[1], words[2]);
		for (int i = 0; i < SUMMARY_WORDS; i++)
			tcg_temp_free_i64(words[i]);
	}
	gen_count(offsetof(CPUX86State, retired.instructions), &block.instructions);
	gen_count(offsetof(CPUX86State, retired.branches), &block.branches);
}

/* After each instruction has been translated; @end is the address of the next. */
static void machine_instruction(CPUX86State *env, DisasContextBase *base, target_ulong end)
{
	target_ulong start = base->pc_first + block.offset;
	uint8_t bytes[32] = { 0 };
	unsigned int length = MIN(end - start, 15);

	for (unsigned int i = 0; i < length; i++)
		bytes[i] = translator_ldub(env, base, start + i);
	if (machine_hooks->decode(&block.model, bytes, length, block.offset) &&
	    base->is_jmp != DISAS_NORETURN) {
		gen_helper_machine_executed(cpu_env);
		if (base->is_jmp == DISAS_NEXT)
			base->is_jmp = DISAS_TOO_MANY;
	}
	block.offset = end - base->pc_first;
}

static void machine_block_end(void)
{
	fill_placeholder(block.instructions, block.model.retired.instructions);
	fill_placeholder(block.branches, block.model.retired.branches);
	for (int i = 0; block.tracing && i < SUMMARY_WORDS; i++)
		fill_placeholder(block.summary[i], block.model.summary[i]);
}

/* A load may overwrite its own address. */
static TCGv keep_address(TCGv address)
{
	TCGv copy;

	if (!block.tracing)
		return NULL;
	copy = tcg_temp_new();
	tcg_gen_mov_tl(copy, address);
	return copy;
}

static void gen_access(TCGv address, enum access_kind kind, unsigned int mmu, MemOp op)
{
	uint32_t what = mmu | kind << 4 | memop_size(op) << 8 | block.offset << 16;

	if (!address)
		return;
	gen_helper_machine_access(cpu_env, address, tcg_constant_i32(what));
	tcg_temp_free(address);
}

#define TRACED(kind, address, mmu, op, call)       \
	do {                                       \
		TCGv kept = keep_address(address); \
		call;                              \
		gen_access(kept, kind, mmu, op);   \
	} while (0)
#define PLAIN(kind, name, value, address, mmu, op) \
	TRACED(kind, address, mmu, op, (name)(value, address, mmu, op))
#define ATOMIC(name, result, address, value, mmu, op) \
	TRACED(ACCESS_LOCKED, address, mmu, op, (name)(result, address, value, mmu, op))

/* Every way in which the translator reaches memory, but for helpers such as XSAVE's. */
#define tcg_gen_qemu_ld_i32(...) PLAIN(ACCESS_LOAD, tcg_gen_qemu_ld_i32, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...) PLAIN(ACCESS_LOAD, tcg_gen_qemu_ld_i64, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...) PLAIN(ACCESS_STORE, tcg_gen_qemu_st_i32, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...) PLAIN(ACCESS_STORE, tcg_gen_qemu_st_i64, __VA_ARGS__)
#define tcg_gen_atomic_xchg_i64(...) ATOMIC(tcg_gen_atomic_xchg_i64, __VA_ARGS__)
#define tcg_gen_atomic_add_fetch_i64(...) ATOMIC(tcg_gen_atomic_add_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_and_fetch_i64(...) ATOMIC(tcg_gen_atomic_and_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_or_fetch_i64(...) ATOMIC(tcg_gen_atomic_or_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_xor_fetch_i64(...) ATOMIC(tcg_gen_atomic_xor_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_add_i64(...) ATOMIC(tcg_gen_atomic_fetch_add_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_and_i64(...) ATOMIC(tcg_gen_atomic_fetch_and_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_or_i64(...) ATOMIC(tcg_gen_atomic_fetch_or_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_xor_i64(...) ATOMIC(tcg_gen_atomic_fetch_xor_i64, __VA_ARGS__)
#define tcg_gen_atomic_cmpxchg_i64(result, address, old, new, mmu, op) \
	TRACED(ACCESS_LOCKED, address, mmu, op,                        \
	       (tcg_gen_atomic_cmpxchg_i64)(result, address, old, new, mmu, op))

#endif
