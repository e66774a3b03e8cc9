// SPDX-License-Identifier: GPL-2.0
/* Which tallies each event counts under the coherence model. Any other event counts nothing. */
#include "tally.h"

#define INTEL (SKYLAKE | ICE_LAKE | GOLDEN_COVE)
#define OLDER (SKYLAKE | ICE_LAKE)
#define NEWER (ICE_LAKE | GOLDEN_COVE)

/* Sets of sources. */
#define ANYWHERE MASK(SOURCES)
#define BEYOND(source) (ANYWHERE & ~MASK((source) + 1))
#define L3_MISS BEYOND(FROM_CORE_MODIFIED)
#define L3_HIT (BEYOND(FROM_L2) & ~L3_MISS)
#define DEMANDED(sources) ((sources) & ~BIT(FROM_PREFETCH))

/* Sets of tallies. */
#define OF(kind, sources) ((u128)(sources) << TALLY_ACCESS(kind, 0))
#define LOADS(sources) (OF(ACCESS_LOAD, sources) | OF(ACCESS_LOCKED, sources))
#define STORES(sources) (OF(ACCESS_STORE, sources) | OF(ACCESS_LOCKED, sources))
#define ACCESSES(sources) (LOADS(sources) | STORES(sources))
#define T(name) TALLY_BIT(TALLY_##name)
#define BRANCHES(kind) TALLY_BIT(TALLY_BRANCH + BRANCH_##kind)
#define NOT_TAKEN T(BRANCH)
#define TAKEN ((u128)MASK(BRANCH_FAR - 1) << (TALLY_BRANCH + 1))
#define CALLS (BRANCHES(CALL) | BRANCHES(INDIRECT_CALL))
#define MISPREDICTS (T(MISPREDICT_TAKEN) | T(MISPREDICT_NOT_TAKEN) | T(MISPREDICT_INDIRECT))
#define LOAD_WALKS (3 * T(LOAD_WALK))
#define STORE_WALKS (3 * T(STORE_WALK))

/* Where the cycles go. */
#define LOAD_STALLS (LOADS(ANYWHERE) | LOAD_WALKS)
#define STORE_STALLS (OF(ACCESS_STORE, ANYWHERE) | STORE_WALKS)
#define EXECUTION_STALLS (LOAD_STALLS | T(PAUSE) | T(DIVISION))
#define MEMORY_BOUND (LOAD_STALLS | STORE_STALLS)
#define BACKEND (MEMORY_BOUND | T(PAUSE) | T(DIVISION) | T(PORT_WAIT))
#define FETCH_LATENCY (T(CODE_MISS) | T(RESTEER))
#define FRONTEND (FETCH_LATENCY | T(FETCH_BUBBLE))
/* Without stores to modified lines, or tma_store_latency would always hide tma_false_sharing. */
#define OWNERSHIP_WAITS (STORES(BEYOND(FROM_L2)) & ~OF(ACCESS_STORE, MODIFIED))
#define EVERYTHING (T(RETIRE) | MISPREDICTS | FRONTEND | BACKEND)

static const struct row {
	unsigned int families;
	u64 config;
	struct recipe recipe;
} rows[] = {
	/* Slots. */
	{ NEWER, EVENT_SLOTS, { UNIT_SLOTS, EVERYTHING } },
	{ NEWER, 0x01a4, { UNIT_SLOTS, EVERYTHING } },
	{ NEWER, 0x02a4, { UNIT_SLOTS, BACKEND } },
	{ GOLDEN_COVE, 0x04a4, { UNIT_SLOTS, MISPREDICTS } },
	{ NEWER, 0x08a4, { UNIT_SLOTS, MISPREDICTS } },
	{ GOLDEN_COVE, 0x10a4, { UNIT_SLOTS, MEMORY_BOUND } },
	{ INTEL, 0x019c, { UNIT_SLOTS, FRONTEND } },
	{ INTEL, 0x02c2, { UNIT_SLOTS, T(RETIRE) } },
	{ OLDER, 0x010e, { UNIT_SLOTS, T(RETIRE) | MISPREDICTS } },
	{ GOLDEN_COVE, 0x01ae, { UNIT_SLOTS, T(RETIRE) | MISPREDICTS } },
	{ INTEL, 0x01b1, { UNIT_SLOTS, T(RETIRE) } },

	/* Clocks. */
	{ NEWER, 0x02ec, { UNIT_REAL, T(CORE_CYCLES) } },
	{ OLDER, 0x013c, { UNIT_REAL, T(CRYSTAL) } },
	{ INTEL, 0x023c, { UNIT_REAL, T(CRYSTAL_ALONE) } },

	/* The front end, and branches. */
	{ SKYLAKE, 0x400019c, { UNIT_CORE_CYCLES, FETCH_LATENCY } },
	{ ICE_LAKE, 0x500019c, { UNIT_CORE_CYCLES, FETCH_LATENCY } },
	{ GOLDEN_COVE, 0x600019c, { UNIT_CORE_CYCLES, FETCH_LATENCY } },
	{ INTEL, 0x0480, { UNIT_CYCLES, T(CODE_MISS) } },
	{ OLDER, 0x800d, { UNIT_CYCLES, T(RESTEER) } },
	{ GOLDEN_COVE, 0x80ad, { UNIT_CYCLES, T(RESTEER) } },
	{ INTEL, 0x00c5, { UNIT_REAL, MISPREDICTS } },
	{ SKYLAKE, 0x04c5, { UNIT_REAL, MISPREDICTS } },
	{ SKYLAKE, 0x01c5, { UNIT_REAL, T(MISPREDICT_TAKEN) | T(MISPREDICT_NOT_TAKEN) } },
	{ NEWER, 0x11c5, { UNIT_REAL, T(MISPREDICT_TAKEN) | T(MISPREDICT_NOT_TAKEN) } },
	{ NEWER, 0x01c5, { UNIT_REAL, T(MISPREDICT_TAKEN) } },
	{ NEWER, 0x10c5, { UNIT_REAL, T(MISPREDICT_NOT_TAKEN) } },
	{ NEWER, 0x80c5, { UNIT_REAL, T(MISPREDICT_INDIRECT) } },
	{ INTEL, 0x20c5, { UNIT_REAL, T(MISPREDICT_TAKEN) | T(MISPREDICT_INDIRECT) } },
	{ SKYLAKE, 0x01c4, { UNIT_REAL, BRANCHES(CONDITIONAL) | NOT_TAKEN } },
	{ NEWER, 0x11c4, { UNIT_REAL, BRANCHES(CONDITIONAL) | NOT_TAKEN } },
	{ NEWER, 0x01c4, { UNIT_REAL, BRANCHES(CONDITIONAL) } },
	{ INTEL, 0x02c4, { UNIT_REAL, CALLS } },
	{ INTEL, 0x08c4, { UNIT_REAL, BRANCHES(RETURN) } },
	{ INTEL, 0x10c4, { UNIT_REAL, NOT_TAKEN } },
	{ INTEL, 0x20c4, { UNIT_REAL, TAKEN } },

	/* The core. */
	{ INTEL, 0x40004a3, { UNIT_CYCLES, EXECUTION_STALLS } },
	{ INTEL, 0x02a6, { UNIT_CYCLES, T(PORT_WAIT) } },
	{ SKYLAKE, 0x1000114, { UNIT_CYCLES, T(DIVISION) } },
	{ ICE_LAKE, 0x1000914, { UNIT_CYCLES, T(DIVISION) } },
	{ GOLDEN_COVE, 0x10009b0, { UNIT_CYCLES, T(DIVISION) } },
	{ SKYLAKE, 0x0159, { UNIT_CYCLES, T(PAUSE) } },
	{ NEWER, 0x02a2, { UNIT_CYCLES, T(PAUSE) } },
	{ GOLDEN_COVE, 0x40ec, { UNIT_CYCLES, T(PAUSE) } },
	{ OLDER, 0x40cc, { UNIT_SCALED, T(PAUSE) } },

	/* Stalls on memory. */
	{ OLDER, 0x140014a3, { UNIT_CYCLES, LOAD_STALLS } },
	{ GOLDEN_COVE, 0x50021a6, { UNIT_CYCLES, LOAD_STALLS } },
	{ INTEL, 0x100010a3, { UNIT_CYCLES, LOAD_STALLS } },
	{ INTEL, 0x80008a3, { UNIT_CYCLES, LOADS(BEYOND(FROM_L1)) } },
	{ INTEL, 0xc000ca3, { UNIT_CYCLES, LOADS(BEYOND(FROM_L1)) } },
	{ INTEL, 0x50005a3, { UNIT_CYCLES, LOADS(BEYOND(FROM_L2)) } },
	{ INTEL, 0x60006a3, { UNIT_CYCLES, LOADS(L3_MISS) } },
	{ GOLDEN_COVE, 0x2000247, { UNIT_CYCLES, LOADS(BEYOND(FROM_L1)) } },
	{ GOLDEN_COVE, 0x3000347, { UNIT_CYCLES, LOADS(BEYOND(FROM_L1)) } },
	{ GOLDEN_COVE, 0x5000547, { UNIT_CYCLES, LOADS(BEYOND(FROM_L2)) } },
	{ GOLDEN_COVE, 0x9000947, { UNIT_CYCLES, LOADS(L3_MISS) } },
	{ INTEL, 0x0148, { UNIT_CYCLES, LOADS(BEYOND(FROM_L1)) } },
	{ INTEL, 0x1000148, { UNIT_CYCLES, LOADS(BEYOND(FROM_L1)) } },
	{ SKYLAKE, 0x40a6, { UNIT_CYCLES, STORE_STALLS } },
	{ NEWER, 0x20040a6, { UNIT_CYCLES, STORE_STALLS } },
	{ GOLDEN_COVE, 0x0242, { UNIT_CYCLES, OF(ACCESS_LOCKED, ANYWHERE) } },
	{ OLDER, 0x1000860, { UNIT_CYCLES, LOADS(BEYOND(FROM_L2)) } },
	{ GOLDEN_COVE, 0x1000820, { UNIT_CYCLES, LOADS(BEYOND(FROM_L2)) } },
	{ OLDER, 0x4000860, { UNIT_CYCLES, LOADS(BIT(FROM_PREFETCH)) } },
	{ GOLDEN_COVE, 0x4000820, { UNIT_CYCLES, LOADS(BIT(FROM_PREFETCH)) } },
	{ GOLDEN_COVE, 0xc000820, { UNIT_CYCLES, LOADS(BIT(FROM_PREFETCH)) } },
	{ OLDER, 0x1000460, { UNIT_CYCLES, OWNERSHIP_WAITS } },
	{ GOLDEN_COVE, 0x1000420, { UNIT_CYCLES, OWNERSHIP_WAITS } },

	/* Page walks. */
	{ OLDER, 0x1001008, { UNIT_CYCLES, LOAD_WALKS } },
	{ GOLDEN_COVE, 0x1001012, { UNIT_CYCLES, LOAD_WALKS } },
	{ OLDER, 0x1001049, { UNIT_CYCLES, STORE_WALKS } },
	{ GOLDEN_COVE, 0x1001013, { UNIT_CYCLES, STORE_WALKS } },
	{ INTEL, 0x11d0, { UNIT_REAL, LOAD_WALKS } },
	{ INTEL, 0x12d0, { UNIT_REAL, STORE_WALKS } },

	/* Loads and stores. */
	{ INTEL, 0x21d0, { UNIT_SCALED, OF(ACCESS_LOCKED, ANYWHERE) } },
	{ INTEL, 0x81d0, { UNIT_SCALED, LOADS(ANYWHERE) } },
	{ INTEL, 0x82d0, { UNIT_SCALED, STORES(ANYWHERE) } },
	{ INTEL, 0x83d0, { UNIT_SCALED, ACCESSES(ANYWHERE) } },
	{ INTEL, EVENT_LOAD_LATENCY, { UNIT_SCALED, T(SLOW_LOAD) } },
	{ GOLDEN_COVE, 0x02cd, { UNIT_SCALED, STORES(ANYWHERE) } },
	{ GOLDEN_COVE, 0x03e5, { UNIT_SCALED, ACCESSES(ANYWHERE) } },
	{ GOLDEN_COVE, 0xfd43, { UNIT_SCALED, LOADS(BEYOND(FROM_L1)) } },
	{ INTEL, 0xe224, { UNIT_SCALED, STORES(BEYOND(FROM_L1)) } },
	{ INTEL, 0xc224, { UNIT_SCALED, STORES(BIT(FROM_L2)) } },
	{ GOLDEN_COVE, 0x0144, { UNIT_SCALED, STORES(BIT(FROM_L2)) } },

	/* Traffic. */
	{ INTEL, 0x0151, { UNIT_REAL, ACCESSES(BEYOND(FROM_L1)) } },
	{ OLDER, 0x1ff1, { UNIT_REAL, ACCESSES(BEYOND(FROM_L2)) } },
	{ GOLDEN_COVE, 0x1f25, { UNIT_REAL, ACCESSES(BEYOND(FROM_L2)) } },
	{ INTEL, 0x4f2e, { UNIT_REAL, ACCESSES(BEYOND(FROM_L2)) } },
	{ INTEL, 0x412e, { UNIT_REAL, ACCESSES(L3_MISS) } },

	{ ZEN4, 0x1000001a0, { UNIT_SLOTS, FRONTEND } },
	{ ZEN4, 0x1060001a0, { UNIT_CORE_CYCLES, FETCH_LATENCY } },
	{ ZEN4, 0x100001ea0, { UNIT_SLOTS, BACKEND } },
	{ ZEN4, 0x1000060a0, { UNIT_REAL, T(LOST_SLOTS) } },
	{ ZEN4, 0x07aa, { UNIT_SLOTS, T(RETIRE) | MISPREDICTS } },
	{ ZEN, 0x00c1, { UNIT_SLOTS, T(RETIRE) } },
	{ ZEN4, 0x02d6, { UNIT_CYCLES, BACKEND } },
	{ ZEN4, 0xa2d6, { UNIT_CYCLES, MEMORY_BOUND } },
	{ ZEN3, 0x00a9, { UNIT_CYCLES, FRONTEND } },
	{ ZEN3, 0x1007fae, { UNIT_CYCLES, BACKEND } },
	{ ZEN3, 0x016d, { UNIT_CYCLES, ACCESSES(BEYOND(FROM_L2)) } },
	{ ZEN3, 0x0287, { UNIT_CYCLES, FRONTEND } },
	{ ZEN3, 0x0187, { UNIT_CYCLES, BACKEND } },
	{ ZEN3, 0x0487, { UNIT_CYCLES, FRONTEND | BACKEND } },
	{ ZEN, 0x00c3, { UNIT_REAL, MISPREDICTS } },
	{ ZEN, 0xf045, { UNIT_REAL, LOAD_WALKS | STORE_WALKS } },
	{ ZEN, 0x00c4, { UNIT_REAL, TAKEN } },
};

/* The sources that the set bits of @bits select, from a table with an entry for each bit. */
static u64 select_sources(u64 bits, const u64 *table, size_t count)
{
	u64 sources = 0;

	for (size_t i = 0; i < count; i++)
		sources |= bits >> i & 1 ? table[i] : 0;
	return sources;
}

/* The clean lines that count as forwarded. Skylake's XSNP_HIT has them, and later XSNP_FWD. */
static u64 forwarded(void)
{
	return machine.chip->family == SKYLAKE ? 0 : BIT(FROM_CORE_CLEAN);
}

static u64 not_forwarded(void)
{
	return (BIT(FROM_SNOOP_HIT) | BIT(FROM_CORE_CLEAN)) & ~forwarded();
}

/* MEM_LOAD_RETIRED, MEM_LOAD_L3_HIT_RETIRED and MEM_LOAD_L3_MISS_RETIRED. */
static u128 retired_loads(u8 code, u8 umask)
{
	const u64 tables[][7] = {
		{ BIT(FROM_L1), BIT(FROM_L2), BIT(FROM_L3), DEMANDED(BEYOND(FROM_L1)),
		  DEMANDED(BEYOND(FROM_L2)), DEMANDED(L3_MISS),
		  BIT(FROM_FILL_BUFFER) | BIT(FROM_PREFETCH) },
		{ BIT(FROM_SNOOP_MISS), not_forwarded(), BIT(FROM_CORE_MODIFIED) | forwarded(),
		  BIT(FROM_L3) },
		{ BIT(FROM_LOCAL_MEMORY), BIT(FROM_REMOTE_MEMORY), BIT(FROM_REMOTE_MODIFIED),
		  BIT(FROM_REMOTE_CLEAN) },
	};

	return LOADS(select_sources(umask, tables[code - 0xd1], ARRAY_SIZE(tables[0])));
}

/* A request must match, and then either "any response", or both a supplier and a snoop result. */
static u128 offcore_response(u64 value)
{
	static const u64 memory = BIT(FROM_LOCAL_MEMORY) | BIT(FROM_PREFETCH);
	static const u64 remote = BEYOND(FROM_LOCAL_MEMORY);
	static const u64 unsnooped = BIT(FROM_L3) | memory | BIT(FROM_REMOTE_MEMORY);
	u64 suppliers = (value & 0x3c0000 ? L3_HIT : 0) | (value & 0x4000000 ? memory : 0) |
			(value & 0x3b800000 ? remote : 0);
	u64 snoops = (value & 0x380000000 ? unsnooped : 0) |
		     (value & BIT(33) ? BIT(FROM_SNOOP_MISS) : 0) |
		     (value & BIT(34) ? not_forwarded() : 0) |
		     (value & BIT(35) ? forwarded() | BIT(FROM_REMOTE_CLEAN) : 0) |
		     (value & BIT(36) ? MODIFIED : 0);
	u64 sources = value & BIT(16) ? BEYOND(FROM_L2) : suppliers & snoops;

	return (value & BIT(0) ? OF(ACCESS_LOAD, sources) : 0) |
	       (value & BIT(1) ? STORES(sources) : 0);
}

/* FRONTEND_RETIRED: a miss in the instruction cache or the decoded one, or a gap no longer. */
static u128 front_end_retired(u64 value)
{
	u8 kind = value;
	bool gap = kind == 0x06 && (value >> 8 & 0xfff) <= 16;

	return kind == 0x01 || kind == 0x11 || kind == 0x12 || gap ? T(CODE_MISS) : 0;
}

/* The events whose umask or extra register is a set of conditions. */
static struct recipe intel_recipe(u64 config, u64 extra)
{
	bool golden_cove = machine.chip->family == GOLDEN_COVE;
	u8 code = config, umask = config >> 8;

	if (config >> 16)
		return (struct recipe){ 0 };
	if (code >= 0xd1 && code <= 0xd3)
		return (struct recipe){ UNIT_SCALED, retired_loads(code, umask) };
	if (config == (golden_cove ? 0x012a : 0x01b7))
		return (struct recipe){ UNIT_SCALED, offcore_response(extra) };
	if (code == 0xc6)
		return (struct recipe){ UNIT_SCALED, front_end_retired(extra) };
	if (code == 0xc7)
		return (struct recipe){ UNIT_REAL,
					(umask & MASK(ARITHMETIC_KINDS)) * T(ARITHMETIC) };
	if (code == (golden_cove ? 0x12 : 0x08))
		return (struct recipe){ UNIT_REAL, (umask >> 1 & 3) * T(LOAD_WALK) };
	if (code == (golden_cove ? 0x13 : 0x49))
		return (struct recipe){ UNIT_REAL, (umask >> 1 & 3) * T(STORE_WALK) };
	return (struct recipe){ 0 };
}

/* The sources that a umask of LS_DMND_FILLS_FROM_SYS or LS_ANY_FILLS_FROM_SYS selects. */
static u64 fill_sources(u8 umask)
{
	static const u64 table[] = {
		BIT(FROM_L2),
		L3_HIT,
		BIT(FROM_DIE_CLEAN) | BIT(FROM_DIE_MODIFIED),
		BIT(FROM_LOCAL_MEMORY) | BIT(FROM_PREFETCH),
		BIT(FROM_REMOTE_CLEAN) | BIT(FROM_REMOTE_MODIFIED),
		0,
		BIT(FROM_REMOTE_MEMORY),
	};

	return select_sources(umask, table, ARRAY_SIZE(table));
}

/* Zen 3's LS_LOCKS: a lock is speculative if the line is at hand. Zen 4 lists only bus locks. */
static u64 lock_sources(u8 umask)
{
	static const u64 table[] = { 0, BEYOND(FROM_L2), BIT(FROM_L2), BIT(FROM_L1) };

	return machine.chip->family == ZEN3 ? select_sources(umask, table, ARRAY_SIZE(table)) : 0;
}

static struct recipe amd_recipe(u64 config)
{
	u8 code = config, umask = config >> 8;

	if (config >> 16)
		return (struct recipe){ 0 };
	if (code == 0x25)
		return (struct recipe){ UNIT_SCALED, OF(ACCESS_LOCKED, lock_sources(umask)) };
	if (code == 0x43)
		return (struct recipe){ UNIT_SCALED, ACCESSES(DEMANDED(fill_sources(umask))) };
	if (code == 0x44)
		return (struct recipe){ UNIT_REAL, ACCESSES(fill_sources(umask)) };
	return (struct recipe){ 0 };
}

struct recipe event_recipe(struct event event)
{
	u64 config = event.config & ~SELECT_ANY_THREAD;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (rows[i].config == config && rows[i].families & machine.chip->family)
			return rows[i].recipe;
	return machine.chip->family & ZEN ? amd_recipe(config) : intel_recipe(config, event.extra);
}

/* The fields of PERF_METRICS. */
struct recipe metric_recipe(unsigned int metric)
{
	static const u128 fields[METRICS] = { T(RETIRE), MISPREDICTS, FRONTEND,	     BACKEND,
					      0,	 MISPREDICTS, FETCH_LATENCY, MEMORY_BOUND };

	return (struct recipe){ UNIT_SLOTS, fields[metric] };
}
