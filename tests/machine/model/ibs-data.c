// SPDX-License-Identifier: GPL-2.0
/*
 * What IBS's registers say of an op that has retired. Where AMD's manual leaves it open how often a
 * field is missing, the shares are those in recordings from an EPYC 9254.
 */
#include "ibs.h"

#define WITHOUT_ADDRESS 0.19 /* of the accesses that hit L1 */
#define NOT_SAID_MODIFIED 0.5

#define DATA_RETURN BIT(34)
#define DATA_TAKEN BIT(35)
#define DATA_MISPREDICTED BIT(36)
#define DATA_BRANCH BIT(37)

#define DATA2_OTHER_NODE BIT(4)
#define DATA2_NOT_MODIFIED BIT(5)

#define DATA3_LOAD BIT(0)
#define DATA3_STORE BIT(1)
#define DATA3_TLB_MISSES (BIT(2) | BIT(3))
#define DATA3_L1_MISS BIT(7)
#define DATA3_MISALIGNED BIT(8)
#define DATA3_LOCKED BIT(15)
#define DATA3_NO_MISS_BUFFER BIT(16)
#define DATA3_LINEAR_VALID BIT(17)
#define DATA3_PHYSICAL_VALID BIT(18)
#define DATA3_L2_MISS BIT(20)
#define DATA3_WIDTH_SHIFT 22
#define DATA3_LATENCY_SHIFT 32
#define DATA3_WALK_SHIFT 48

/* Zen 3 has one code for all the caches of a node. */
enum data_source {
	ZEN4_OWN_CCX = 1,
	ZEN4_NEAR_CCX = 2,
	ZEN4_FAR_CCX = 5,
	ZEN3_THIS_NODE = 2,
	ZEN3_OTHER_NODE = 4,
	DRAM = 3,
};

/* The prefetcher brings its lines as far as L2. */
static bool misses_l2(const struct op *op)
{
	return op->access.origin > FROM_L2 && op->access.origin != FROM_PREFETCH;
}

/* Only a load has a source. */
bool ibs_misses_l3(const struct op *op)
{
	return op->loads && misses_l2(op) && op->access.origin > FROM_CORE_MODIFIED;
}

/* Erratum 1293: of a load that finds its line on the way, Zen 3 knows no more than that. */
static bool origin_is_lost(const struct op *op)
{
	return machine.chip->family == ZEN3 && op->access.source == FROM_FILL_BUFFER;
}

static u64 cache_code(enum source origin)
{
	if (machine.chip->family == ZEN3)
		return origin >= FROM_REMOTE_CLEAN ? ZEN3_OTHER_NODE : ZEN3_THIS_NODE;
	if (origin >= FROM_REMOTE_CLEAN)
		return ZEN4_FAR_CCX;
	return origin >= FROM_DIE_CLEAN ? ZEN4_NEAR_CCX : ZEN4_OWN_CCX;
}

/* On Zen 3 the bit is reserved, and so reads as it would for a modified line. */
static u64 cache_state(struct cpu *cpu, const struct op *op)
{
	if (machine.chip->family == ZEN3)
		return 0;
	if (op->access.modified && pipeline_chance(cpu->pipeline) >= NOT_SAID_MODIFIED)
		return 0;
	return DATA2_NOT_MODIFIED;
}

static u64 data2(struct cpu *cpu, const struct op *op)
{
	enum source origin = op->access.origin;
	u64 node = origin >= FROM_REMOTE_MEMORY ? DATA2_OTHER_NODE : 0;

	if (!op->loads || !misses_l2(op) || origin_is_lost(op))
		return 0;
	if (origin == FROM_LOCAL_MEMORY || origin == FROM_REMOTE_MEMORY)
		return DRAM | node;
	return cache_code(origin) | node | cache_state(cpu, op);
}

static u64 miss_fields(const struct op *op)
{
	u64 latency = MIN(op->access.latency - op->access.walk, MASK(16));

	return DATA3_L1_MISS | (misses_l2(op) && !origin_is_lost(op) ? DATA3_L2_MISS : 0) |
	       (op->access.source == FROM_FILL_BUFFER ? DATA3_NO_MISS_BUFFER : 0) |
	       (op->loads ? latency << DATA3_LATENCY_SHIFT : 0) |
	       (op->access.walk ? DATA3_TLB_MISSES | (u64)op->access.walk << DATA3_WALK_SHIFT : 0);
}

static u64 data3(struct cpu *cpu, const struct op *op)
{
	u64 width = 32 - __builtin_clz(op->size); /* 1 for a byte, 2 for two, 3 for four... */
	u64 fields = (op->loads ? DATA3_LOAD : 0) | (op->stores ? DATA3_STORE : 0) |
		     (op->locked ? DATA3_LOCKED : 0) | width << DATA3_WIDTH_SHIFT |
		     (op->access.address % 64 + op->size > 64 ? DATA3_MISALIGNED : 0) |
		     DATA3_PHYSICAL_VALID;

	if (op->access.source != FROM_L1)
		return fields | miss_fields(op) | DATA3_LINEAR_VALID;
	return fields | (pipeline_chance(cpu->pipeline) < WITHOUT_ADDRESS ? 0 : DATA3_LINEAR_VALID);
}

/* The low half has the cycles to its retirement: from its completion, and from its tagging. */
static u64 data(const struct op *op)
{
	unsigned int own = op->loads ? op->access.latency : 1;

	return MIN(op->behind, MASK(16)) | MIN(op->behind + own, MASK(16)) << 16 |
	       (op->branch ? DATA_BRANCH : 0) | (op->branch == BRANCH_RETURN ? DATA_RETURN : 0) |
	       (op->taken ? DATA_TAKEN : 0) | (op->mispredicted ? DATA_MISPREDICTED : 0);
}

/* An address that is not valid stays as an earlier op left it. */
void ibs_describe(struct cpu *cpu, const struct op *op)
{
	u64 *registers = cpu->ibs->registers;

	registers[IBS_IP] = op->ip;
	registers[IBS_DATA] = data(op);
	registers[IBS_DATA2] = data2(cpu, op);
	registers[IBS_DATA3] = op->size ? data3(cpu, op) : 0;
	registers[IBS_TARGET] = op->target;
	if (registers[IBS_DATA3] & DATA3_LINEAR_VALID)
		registers[IBS_LINEAR] = op->access.address;
	if (registers[IBS_DATA3] & DATA3_PHYSICAL_VALID)
		registers[IBS_PHYSICAL] = op->physical;
}
