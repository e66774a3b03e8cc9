// SPDX-License-Identifier: GPL-2.0
/* Last-branch records: Skylake's ring of registers, and from Golden Cove on the architectural
 * stack. */
#include <stdlib.h>
#include <string.h>

#include "tally.h"

#define DEPTH 32

#define MSR_SELECT 0x1c8
#define MSR_TOP 0x1c9
#define MSR_CONTROL 0x14ce
#define MSR_DEPTH 0x14cf

#define DEBUG_LBR BIT(0)
#define INFO_MISPREDICTED BIT(63)
#define INFO_CYCLES_VALID BIT(60)

/* The CPU's own thread's. */
struct lbr {
	u64 control;
	unsigned int top;
	double clock; /* at the newest record */
	struct branch_record records[DEPTH];
};

/* For each kind of branch: its bit in the older filter and in the newer, and its type. */
static const struct {
	u8 suppress, allow, type;
} kinds[] = {
	[BRANCH_CONDITIONAL] = { 2, 16, 0 },   [BRANCH_JUMP] = { 7, 17, 2 },
	[BRANCH_CALL] = { 3, 19, 4 },	       [BRANCH_INDIRECT_JUMP] = { 6, 18, 1 },
	[BRANCH_INDIRECT_CALL] = { 4, 20, 3 }, [BRANCH_RETURN] = { 5, 21, 5 },
};

static bool architectural(void)
{
	return machine.chip->family == GOLDEN_COVE;
}

/* Which word of a record the register is, or -1. */
static int word_of(u32 msr)
{
	static const u32 bases[2][3] = { { 0x680, 0x6c0, 0xdc0 }, { 0x1500, 0x1600, 0x1200 } };

	for (int word = 0; word < 3; word++)
		if (msr - bases[architectural()][word] < DEPTH)
			return word;
	return -1;
}

bool lbr_owns(u32 msr)
{
	return msr - (architectural() ? MSR_CONTROL : MSR_SELECT) < 2 || word_of(msr) >= 0;
}

static u64 *record_register(struct lbr *lbr, u32 msr)
{
	struct branch_record *record =
		&lbr->records[(architectural() ? lbr->top - msr : msr) % DEPTH];
	u64 *words[] = { &record->from, &record->to, &record->info };

	return words[MAX(word_of(msr), 0)];
}

/* Most machines never use them. */
static struct lbr *lbr_of(struct cpu *cpu)
{
	if (!cpu->lbr)
		cpu->lbr = calloc(1, sizeof(*cpu->lbr));
	return cpu->lbr;
}

enum outcome lbr_read(struct cpu *cpu, u32 msr, u64 *value)
{
	struct lbr *lbr = lbr_of(cpu);

	if (msr == MSR_SELECT || msr == MSR_CONTROL)
		*value = lbr->control;
	else if (msr == MSR_TOP)
		*value = lbr->top % DEPTH;
	else
		*value = msr == MSR_DEPTH ? DEPTH : *record_register(lbr, msr);
	return OUTCOME_DONE;
}

enum outcome lbr_write(struct cpu *cpu, u32 msr, u64 value)
{
	struct lbr *lbr = lbr_of(cpu);

	if (msr == MSR_SELECT || msr == MSR_CONTROL) {
		if (value & ~(msr == MSR_SELECT ? 0x3ffULL : 0x7f000fULL))
			return OUTCOME_FAULT;
		lbr->control = value;
	} else if (msr == MSR_TOP) {
		lbr->top = value;
	} else if (msr == MSR_DEPTH) {
		if (value != DEPTH)
			return OUTCOME_FAULT;
		memset(lbr->records, 0, sizeof(lbr->records));
	} else {
		*record_register(lbr, msr) = value;
	}
	return OUTCOME_DONE;
}

static bool recording(const struct cpu *cpu, enum branch kind)
{
	u64 control = cpu->lbr->control;

	if (cpu->controls.status & STATUS_LBR_FROZEN)
		return false;
	if (architectural())
		return control & BIT(0) && control & BIT(1 + cpu->user) &&
		       control & BIT(kinds[kind].allow);
	return cpu->controls.debug & DEBUG_LBR &&
	       !(control & (BIT(cpu->user) | BIT(kinds[kind].suppress)));
}

void lbr_add(struct cpu *cpu, enum branch kind, u64 from, u64 to, bool mispredicted)
{
	struct lbr *lbr = cpu->lbr;
	bool call_stack = lbr->control & BIT(architectural() ? 3 : 9);
	u64 info;

	if (!recording(cpu, kind))
		return;
	if (call_stack && kind == BRANCH_RETURN) {
		lbr->records[lbr->top-- % DEPTH] = (struct branch_record){ 0 };
		return;
	}
	info = (u64)MIN(cpu->pipeline->clock - lbr->clock + 1, 0xffff) |
	       (mispredicted ? INFO_MISPREDICTED : 0) |
	       (architectural() ? INFO_CYCLES_VALID | (u64)kinds[kind].type << 56 : 0);
	lbr->clock = cpu->pipeline->clock;
	lbr->records[++lbr->top % DEPTH] = (struct branch_record){ from, to, info };
}

struct branch_record lbr_newest(const struct cpu *cpu, unsigned int age)
{
	if (!cpu->lbr || age >= DEPTH)
		return (struct branch_record){ 0 };
	return cpu->lbr->records[(cpu->lbr->top - age) % DEPTH];
}
