/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes machine code, with capstone. */
#ifndef SYMBOLS_DECODE_H
#define SYMBOLS_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_INSTRUCTION 15

struct instruction {
	int length;
	int width;     /* of its one memory operand, in bytes; 0 if it has none, or several */
	bool modifies; /* it reads that operand and writes it back */
	/* The rest, up to the text, is known for x86 only. */
	bool goes_on; /* the next instruction can follow it, with no call in between */
	bool jumps;   /* or the one that is @distance bytes from its start */
	bool refers;  /* its operand is in memory at that distance */
	int64_t distance;
	bool jumps_indirectly, returns;
	bool pauses;
	bool only_tests; /* it loads, compares or jumps, and computes nothing */
	char text[200];
};

struct decoder;

/* Loads capstone ahead of a time when that would hold things up. */
void decoder_preload(void);
/* For an ELF machine number. NULL without capstone, or for one that it does not know. */
struct decoder *decoder_new(int machine);
void decoder_free(struct decoder *decoder);

bool decode(struct decoder *decoder, const void *bytes, size_t size, uint64_t address,
	    struct instruction *instruction);

#endif
