/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction's call frame information, cut down to what it takes to find its caller. */
#ifndef SYMBOLS_CFI_H
#define SYMBOLS_CFI_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum cfi_base {
	CFI_UNKNOWN, /* for a return address: this frame is the outermost */
	CFI_SP,
	CFI_FP,
	CFI_LR,
	CFI_CFA, /* the caller's stack pointer */
	NR_CFI_BASES,
};

/* @base plus @offset; with @load, the word at that address. */
struct cfi_value {
	int32_t offset;
	uint8_t base;
	bool load;
};

struct cfi_rule {
	struct cfi_value cfa, fp, ip;
	bool signal; /* the caller was interrupted: its ip is not a return address */
	bool stub;   /* it only jumps on, and so is nobody's caller */
};

/* For a frame that keeps a frame pointer. It stands in where there is no rule. */
extern const struct cfi_rule cfi_frame_pointer;
/* For an entry of the PLT. Linkers give those no rule, or one that computes on the ip. */
extern const struct cfi_rule cfi_stub;

/* @cfi may be NULL. False if it has no rule for @address, or one that takes other registers. */
bool cfi_rule_at(Dwarf_CFI *cfi, uint64_t address, struct cfi_rule *rule);

#endif
