// SPDX-License-Identifier: GPL-2.0
/*
 * A probe in the middle of an instruction, or on data, would corrupt the program. So a function
 * counts as understood only if it decodes from end to end, and each of its jumps lands on the start
 * of an instruction.
 */
#include "symbols/points/exits.h"

#include <string.h>

#include "symbols/cfi.h"
#include "util/alloc.h"

#define MOST_PARTS 16
#define LARGEST_FUNCTION (1 << 20)
#define RETURN_ADDRESS 8 /* bytes */

enum mark {
	STARTS_INSTRUCTION = 1 << 0,
	IS_JUMPED_TO = 1 << 1,
};

struct sweep {
	struct object *object;
	const struct matches *matches;
	bool follow;
	struct exits *exits;
	struct point parts[MOST_PARTS];
	int nr_parts;
};

static bool add_part(struct sweep *sweep, uint64_t address, uint64_t size)
{
	if (sweep->nr_parts == MOST_PARTS || !size || size > LARGEST_FUNCTION)
		return false;
	sweep->parts[sweep->nr_parts++] = (struct point){ address, .size = size };
	return true;
}

static bool add_exit(struct exits *exits, uint64_t address, bool is_tail_call)
{
	if (exits->nr == MOST_EXITS)
		return false;
	exits->at[exits->nr++] = address;
	exits->nr_tail_calls += is_tail_call;
	return true;
}

/* If so, a jump from here cannot be a tail call. */
static bool has_frame(const struct object *object, uint64_t address)
{
	struct cfi_rule rule;

	return cfi_rule_at(object->cfi, address, &rule) &&
	       (rule.cfa.base != CFI_SP || rule.cfa.offset != RETURN_ADDRESS);
}

static bool is_known(const struct sweep *sweep, uint64_t address)
{
	for (int i = 0; i < sweep->nr_parts; i++)
		if (address - sweep->parts[i].address < sweep->parts[i].size)
			return true;
	return false;
}

/* A cold part without a symbol nearly always jumps back, throws or aborts. */
static bool take_jump(struct sweep *sweep, uint64_t address, const struct instruction *jump)
{
	const struct symtab *symtab = &sweep->object->symtab;
	uint64_t target = address + jump->distance;
	const struct symbol *symbol = symtab_find(symtab, target);
	bool is_cold = has_frame(sweep->object, address) ||
		       (symbol && strstr(symtab_name(symtab, symbol), ".cold"));

	for (size_t i = 0; i < sweep->matches->nr; i++)
		sweep->exits->loops_to_entry |= target == sweep->matches->at[i].address;
	if (is_known(sweep, target) || (is_cold && !symbol))
		return true;
	if (symbol && (is_cold || sweep->follow))
		return add_part(sweep, symbol->start, symbol->size);
	return !jump->goes_on && add_exit(sweep->exits, address, true);
}

/* A switch indexes its table, or in position-independent code adds the table's address first. */
static bool is_switch(const struct instruction *jump, const struct instruction *before)
{
	return strchr(jump->text, ',') || strstr(jump->text, "notrack") ||
	       (!jump->width && !strncmp(before->text, "add", 3) && !strchr(before->text, '$'));
}

static bool take_instruction(struct sweep *sweep, uint64_t address,
			     const struct instruction *instruction,
			     const struct instruction *before)
{
	if (instruction->returns)
		return add_exit(sweep->exits, address, false);
	if (instruction->jumps)
		return take_jump(sweep, address, instruction);
	if (instruction->jumps_indirectly && !has_frame(sweep->object, address) &&
	    !is_switch(instruction, before))
		return add_exit(sweep->exits, address, true);
	return true;
}

static bool sweep_part(struct sweep *sweep, struct point part)
{
	AUTO_FREE uint8_t *bytes = xcalloc(part.size, 1);
	AUTO_FREE uint8_t *marks = xcalloc(part.size, 1);
	struct instruction instruction, before = { 0 };

	if (image_read(&sweep->object->image, part.address, bytes, part.size) != part.size)
		return false;
	for (uint64_t at = 0; at < part.size; at += instruction.length, before = instruction) {
		if (!decode(sweep->object->decoder, bytes + at, part.size - at, part.address + at,
			    &instruction) ||
		    !take_instruction(sweep, part.address + at, &instruction, &before))
			return false;
		marks[at] |= STARTS_INSTRUCTION;
		if (instruction.jumps && at + instruction.distance < part.size)
			marks[at + instruction.distance] |= IS_JUMPED_TO;
		/* Code that reads its own bytes has a table among them. */
		if (instruction.refers && at + instruction.distance - 1 < part.size - 1)
			return false;
	}
	return !memchr(marks, IS_JUMPED_TO, part.size);
}

bool exits_find(struct object *object, const struct matches *matches, bool follow,
		struct exits *exits)
{
	struct sweep sweep = { object, matches, follow, .exits = exits };
	GElf_Ehdr header;

	*exits = (struct exits){ 0 };
	if (!gelf_getehdr(object->image.elf, &header) || header.e_machine != EM_X86_64)
		return false;
	for (size_t i = 0; i < matches->nr; i++)
		if (!add_part(&sweep, matches->at[i].address, matches->at[i].size))
			return false;
	for (int i = 0; i < sweep.nr_parts; i++)
		if (!sweep_part(&sweep, sweep.parts[i]))
			return false;
	return true;
}
