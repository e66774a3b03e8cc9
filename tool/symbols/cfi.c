// SPDX-License-Identifier: GPL-2.0
/* libdw runs the CFI program. Its expressions become rules that are quick to apply many times. */
#include "symbols/cfi.h"

#include <dwarf.h>

#include "util/alloc.h"

/* DWARF's numbers. */
#ifdef __aarch64__
#define REGISTER_FP 29
#define REGISTER_LR 30
#define REGISTER_SP 31
#else
#define REGISTER_FP 6
#define REGISTER_LR (-1)
#define REGISTER_SP 7
#endif

const struct cfi_rule cfi_frame_pointer = {
	.cfa = { 2 * sizeof(uint64_t), CFI_FP, false },
	.fp = { 0, CFI_FP, true },
	.ip = { sizeof(uint64_t), CFI_FP, true },
};

const struct cfi_rule cfi_stub = {
#ifdef __aarch64__
	.cfa = { 0, CFI_SP, false },
	.ip = { 0, CFI_LR, false },
#else
	.cfa = { sizeof(uint64_t), CFI_SP, false },
	.ip = { 0, CFI_SP, true },
#endif
	.fp = { 0, CFI_FP, false },
	.stub = true,
};

static enum cfi_base base_of(int64_t number)
{
	return number == REGISTER_SP ? CFI_SP :
	       number == REGISTER_FP ? CFI_FP :
	       number == REGISTER_LR ? CFI_LR :
				       CFI_UNKNOWN;
}

/* Takes a register plus a constant, and at most one load after that. */
static struct cfi_value value_of(const Dwarf_Op *ops, size_t nr)
{
	struct cfi_value value = { 0 };

	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		if (value.load)
			return (struct cfi_value){ 0 };
		if (op->atom == DW_OP_call_frame_cfa)
			value = (struct cfi_value){ .base = CFI_CFA };
		else if (op->atom == DW_OP_bregx)
			value = (struct cfi_value){ .offset = (int32_t)op->number2,
						    .base = base_of((int64_t)op->number) };
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			value = (struct cfi_value){ .offset = (int32_t)op->number,
						    .base = base_of(op->atom - DW_OP_breg0) };
		else if (op->atom == DW_OP_plus_uconst)
			value.offset = (int32_t)(value.offset + op->number);
		else if (op->atom == DW_OP_deref)
			value.load = true;
		else
			return (struct cfi_value){ 0 };
	}
	return value;
}

/* What the caller had in this register. */
static struct cfi_value saved_value(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *ops;
	struct cfi_value place;
	size_t nr;

	if (dwarf_frame_register(frame, number, room, &ops, &nr))
		return (struct cfi_value){ 0 };
	if (!nr)
		return (struct cfi_value){ .base = ops ? CFI_UNKNOWN : base_of(number) };
	place = value_of(ops, nr);
	return place.load ? (struct cfi_value){ 0 } :
			    (struct cfi_value){ place.offset, place.base, true };
}

bool cfi_rule_at(Dwarf_CFI *cfi, uint64_t address, struct cfi_rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	int return_address;
	Dwarf_Op *ops;
	size_t nr;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	return_address = dwarf_frame_info(frame, NULL, NULL, &rule->signal);
	if (return_address < 0 || dwarf_frame_cfa(frame, &ops, &nr))
		return false;
	rule->stub = false;
	rule->cfa = value_of(ops, nr);
	rule->fp = saved_value(frame, REGISTER_FP);
	rule->ip = saved_value(frame, return_address);
	return rule->cfa.base != CFI_UNKNOWN;
}
