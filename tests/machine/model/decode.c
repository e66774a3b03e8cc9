// SPDX-License-Identifier: GPL-2.0
/* Recognises the few kinds of x86-64 instruction that the model counts. QEMU finds the lengths. */
#include <string.h>

#include "decode.h"

#define LONGEST_BLOCK 120
#define STARTS 64 /* bits */

enum map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A
};
enum prefix {
	PREFIX_NONE,
	PREFIX_66,
	PREFIX_F3,
	PREFIX_F2
};

struct instruction {
	enum map map;
	enum prefix prefix;
	bool wide;	  /* VEX.W */
	bool long_vector; /* VEX.L */
	u8 opcode;
	u8 modrm;
};

static const u8 *parse_prefixes(const u8 *byte, struct instruction *in)
{
	for (;; byte++) {
		if (*byte == 0xf3 || *byte == 0xf2)
			in->prefix = *byte == 0xf3 ? PREFIX_F3 : PREFIX_F2;
		else if (*byte == 0x66)
			in->prefix = in->prefix ?: PREFIX_66;
		else if ((*byte & 0xf0) != 0x40 && (*byte & 0xe7) != 0x26 &&
			 (*byte & 0xfc) != 0x64 && *byte != 0xf0) /* REX, segment, size, lock */
			return byte;
	}
}

/* @byte is followed by zeros. */
static struct instruction parse(const u8 *byte)
{
	struct instruction in = { 0 };

	byte = parse_prefixes(byte, &in);
	if (*byte == 0xc4 || *byte == 0xc5) {
		bool three_bytes = *byte++ == 0xc4;

		in.map = three_bytes ? *byte++ & 3 : MAP_0F;
		in.wide = three_bytes && *byte & 0x80;
		in.long_vector = *byte & 4;
		in.prefix = *byte++ & 3;
	} else if (*byte == 0x0f) {
		byte++;
		in.map = *byte == 0x38 ? MAP_0F38 : *byte == 0x3a ? MAP_0F3A : MAP_0F;
		byte += in.map != MAP_0F;
	}
	in.opcode = byte[0];
	in.modrm = byte[1];
	return in;
}

static unsigned int extension(const struct instruction *in)
{
	return in->modrm >> 3 & 7;
}

static enum branch branch_of(const struct instruction *in)
{
	static const u8 group_5[8] = { [2] = BRANCH_INDIRECT_CALL,
				       [3] = BRANCH_FAR,
				       [4] = BRANCH_INDIRECT_JUMP,
				       [5] = BRANCH_FAR };

	if (in->map == MAP_0F && (in->opcode == 0x05 || in->opcode == 0x07)) /* syscall, sysret */
		return BRANCH_FAR;
	if (in->map != MAP_ONE_BYTE)
		return in->map == MAP_0F && in->opcode >> 4 == 8 ? BRANCH_CONDITIONAL :
								   NOT_A_BRANCH;
	switch (in->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return BRANCH_CONDITIONAL;
	case 0xe9:
	case 0xeb:
		return BRANCH_JUMP;
	case 0xe8:
		return BRANCH_CALL;
	case 0xc2:
	case 0xc3:
		return BRANCH_RETURN;
	case 0xca ... 0xcf:
		return BRANCH_FAR;
	case 0xff:
		return group_5[extension(in)];
	}
	return NOT_A_BRANCH;
}

static enum arithmetic arithmetic_kind(const struct instruction *in, bool scalar, bool single)
{
	return (scalar		? SCALAR_DOUBLE :
		in->long_vector ? PACKED_256_DOUBLE :
				  PACKED_128_DOUBLE) +
	       single;
}

static void count_arithmetic(union block *block, const struct instruction *in)
{
	static const u8 simple[] = { 0x51, 0x52, 0x53, 0x58, 0x59, 0x5c, 0x5d, 0x5e, 0x5f };
	u8 row = in->opcode >> 4, column = in->opcode & 15;

	if (in->map == MAP_0F && memchr(simple, in->opcode, sizeof(simple))) {
		bool single = in->prefix == PREFIX_NONE || in->prefix == PREFIX_F3;

		block->arithmetic[arithmetic_kind(in, in->prefix >= PREFIX_F3, single)]++;
	} else if (in->map == MAP_0F38 && row >= 9 && row <= 11 && column >= 6) {
		block->arithmetic[arithmetic_kind(in, column >= 9 && column & 1, !in->wide)] += 2;
	}
}

static bool divides(const struct instruction *in)
{
	if (in->map == MAP_0F)
		return in->opcode == 0x51 || in->opcode == 0x5e;
	return in->map == MAP_ONE_BYTE && (in->opcode & 0xfe) == 0xf6 && extension(in) >= 6;
}

static bool repeats(const struct instruction *in)
{
	return in->map == MAP_ONE_BYTE && in->prefix >= PREFIX_F3 && in->opcode >= 0xa4 &&
	       in->opcode <= 0xaf;
}

/* cli, sti, popf, iret and wrfsbase. */
static bool changes_context(const struct instruction *in)
{
	if (in->map == MAP_0F)
		return in->opcode == 0xae && in->prefix == PREFIX_F3 && in->modrm >> 3 == 0x1a;
	return in->map == MAP_ONE_BYTE && (in->opcode == 0xfa || in->opcode == 0xfb ||
					   in->opcode == 0x9d || in->opcode == 0xcf);
}

/* IBS may tag any instruction, and so must know where each starts. */
static bool is_full(const union block *block)
{
	return block->instructions == LONGEST_BLOCK || (machine.ibs && block->size >= STARTS);
}

bool decode(struct translation *translation, const u8 *bytes, unsigned int length,
	    unsigned int offset)
{
	struct instruction in = parse(bytes);
	union block block;

	memcpy(block.summary, translation->summary, sizeof(block.summary));
	block.starts |= offset < STARTS ? BIT(offset) : 0;
	block.size = offset + length;
	block.last = offset;
	block.instructions++;
	block.branch = branch_of(&in);
	block.pauses = in.map == MAP_ONE_BYTE && in.prefix == PREFIX_F3 && in.opcode == 0x90;
	if (divides(&in)) {
		block.divisions++;
		block.division = offset;
	}
	count_arithmetic(&block, &in);
	memcpy(translation->summary, block.summary, sizeof(block.summary));

	/* QEMU runs each further round of a string instruction as a block of its own. */
	translation->retired.instructions += offset || !repeats(&in);
	translation->retired.branches += block.branch != NOT_A_BRANCH;
	/* On counted time QEMU leaves the block at a pause, so nothing may follow one. */
	return changes_context(&in) || block.pauses || is_full(&block);
}
