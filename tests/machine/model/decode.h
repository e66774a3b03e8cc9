/* SPDX-License-Identifier: GPL-2.0 */
/* What the model remembers of a block of straight-line code. */
#ifndef MACHINE_DECODE_H
#define MACHINE_DECODE_H

#include "model.h"

enum branch {
	NOT_A_BRANCH,
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_FAR,
};

/* In the order of FP_ARITH_INST_RETIRED's umask bits. */
enum arithmetic {
	SCALAR_DOUBLE,
	SCALAR_SINGLE,
	PACKED_128_DOUBLE,
	PACKED_128_SINGLE,
	PACKED_256_DOUBLE,
	PACKED_256_SINGLE,
	ARITHMETIC_KINDS,
};

/* Fits struct translation's summary; a block ends before a count can overflow. */
union block {
	u64 summary[SUMMARY_WORDS];
	struct {
		u16 size; /* bytes */
		u16 last; /* the offset of the last instruction */
		u8 instructions;
		u8 branch; /* enum branch: the last instruction's */
		u8 divisions;
		bool pauses;			 /* in the last instruction */
		u8 arithmetic[ARITHMETIC_KINDS]; /* a fused multiply-add counts twice */
		u16 division;			 /* the offset of the last one */
		u64 starts; /* a bit for each instruction's offset, as far as they fit */
	};
};

#endif
