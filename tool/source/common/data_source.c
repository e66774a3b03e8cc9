// SPDX-License-Identifier: GPL-2.0
/*
 * Reads perf's data source of a sample, whose levels mean one thing on AMD and another elsewhere.
 */
#include "source/common/operation.h"
#include "util/alloc.h"
#include "util/bytes.h"

#define FIELD(source, name, bits) ((source) >> PERF_MEM_##name##_SHIFT & ((1U << (bits)) - 1))
#define LVL(name) PERF_MEM_LVL_##name
#define OWN_LEVELS (LVL(L1) | LVL(LFB) | LVL(L2))
#define MEMORY_LEVELS (LVL(LOC_RAM) | LVL(REM_RAM1) | LVL(REM_RAM2))
/* These are newer than some of the kernel headers that the tool is built with. */
#define SNOOPX_PEER 0x02
#define LVLNUM_L2_BUFFER 0x05
#define LVLNUM_L0 0x07
#define LVLNUM_CXL 0x09

/* Zen 2 and 3 have one source for L3 and for the node's other caches. An L3 hit takes 50 cycles. */
#define SLOWEST_L3_HIT 150

/* The raw sample has 32 bits of capabilities, and then the registers from IbsOpCtl on. */
enum {
	IBS_CTL,
	IBS_RIP,
	IBS_DATA,
	IBS_DATA2,
	IBS_DATA3,
	IBS_ADDRESS,
	NR_IBS_REGISTERS
};
#define CAPS_ZEN4 (1U << 11)
#define DATA_MISPREDICTED (1ULL << 36)
#define DATA2_SOURCE(data2) (((data2)&7) | ((data2) >> 3 & 0x18))
#define DATA2_OWNED (1ULL << 5) /* and not modified */
#define DATA3_LOAD (1ULL << 0)
#define DATA3_STORE (1ULL << 1)
#define DATA3_L1_MISS (1ULL << 7)
#define DATA3_JOINED_MISS (1ULL << 16)
#define DATA3_HAS_ADDRESS (1ULL << 17)
#define DATA3_L2_MISS (1ULL << 20)
#define DATA3_PREFETCH (1ULL << 21)
#define DATA3_WIDTH(data3) ((data3) >> 22 & 0xf) /* 1 is a byte, and each step doubles it */
#define DATA3_LATENCY(data3) ((data3) >> 32 & 0xffff)
#define WIDEST 7

struct ibs_registers {
	uint32_t caps;
	uint64_t at[NR_IBS_REGISTERS];
};

static enum op_level plain_level(uint64_t source)
{
	unsigned int level = FIELD(source, LVL, 14), number = FIELD(source, LVLNUM, 4);

	if (level & MEMORY_LEVELS || number == PERF_MEM_LVLNUM_RAM ||
	    number == PERF_MEM_LVLNUM_PMEM || number == LVLNUM_CXL)
		return LEVEL_MEMORY;
	if (level & LVL(MISS))
		return LEVEL_MISSED;
	if (level & OWN_LEVELS || number == LVLNUM_L2_BUFFER || number == LVLNUM_L0)
		return LEVEL_OWN;
	return level & LVL(HIT) && !(level & (LVL(IO) | LVL(UNC))) ? LEVEL_MISSED : LEVEL_UNKNOWN;
}

static void place_by_snoop(uint64_t source, struct operation *operation)
{
	if (!operation->modified && !(FIELD(source, SNOOPX, 2) & SNOOPX_PEER))
		return;
	operation->level = LEVEL_PEER;
	if (FIELD(source, REMOTE, 1) || FIELD(source, LVL, 14) & (LVL(REM_CCE1) | LVL(REM_CCE2)))
		operation->distance = DISTANCE_SOCKET;
}

/*
 * Only the old levels are set by every kernel. A store has none once it has missed L2. The core's
 * own victims lie in L3 as modified, so there that state proves nothing.
 */
static void place_on_amd(const struct sample *sample, bool several_sockets,
			 struct operation *operation)
{
	unsigned int level = FIELD(sample->data_source, LVL, 14);

	if (!operation->load) {
		operation->level = level & LVL(NA) ? LEVEL_MISSED : operation->level;
	} else if (level & LVL(L3)) {
		if (operation->modified ||
		    (level & LVL(REM_CCE1) && sample->latency > SLOWEST_L3_HIT))
			operation->level = LEVEL_PEER;
		operation->modified = false;
	} else if (level & (LVL(REM_CCE1) | LVL(REM_CCE2))) {
		operation->level = LEVEL_PEER;
		operation->distance =
			level & LVL(REM_CCE2) && several_sockets ? DISTANCE_SOCKET : DISTANCE_DIE;
	}
}

static bool read_ibs_registers(const struct sample *sample, struct ibs_registers *registers)
{
	struct cursor raw = cursor_of(sample->raw ?: "", sample->raw_size);

	registers->caps = cursor_u32(&raw);
	for (int i = 0; i < NR_IBS_REGISTERS; i++)
		registers->at[i] = cursor_u64(&raw);
	return !raw.bad;
}

static unsigned int ibs_level(const struct ibs_registers *registers)
{
	static const unsigned int levels[2][8] = {
		{ [2] = LVL(L3) | LVL(REM_CCE1), [3] = LVL(LOC_RAM), [4] = LVL(REM_CCE2) },
		{ [1] = LVL(L3), [2] = LVL(REM_CCE1), [3] = LVL(LOC_RAM), [5] = LVL(REM_CCE2) },
	};
	uint64_t data3 = registers->at[IBS_DATA3], source = DATA2_SOURCE(registers->at[IBS_DATA2]);

	if (!(data3 & DATA3_L1_MISS) || !(data3 & DATA3_L2_MISS) || data3 & DATA3_JOINED_MISS)
		return LVL(L1) | LVL(HIT);
	if (!(data3 & DATA3_LOAD) || source >= ARRAY_SIZE(*levels))
		return LVL(NA);
	return levels[!!(registers->caps & CAPS_ZEN4)][source] | LVL(HIT);
}

static void stand_in_for_kernel(const struct ibs_registers *registers, struct sample *sample)
{
	uint64_t data3 = registers->at[IBS_DATA3], level = ibs_level(registers);

	sample->data_source = (data3 & DATA3_LOAD ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE) |
			      level << PERF_MEM_LVL_SHIFT;
	if (registers->caps & CAPS_ZEN4 && level & (LVL(L3) | LVL(REM_CCE1) | LVL(REM_CCE2)) &&
	    !(registers->at[IBS_DATA2] & DATA2_OWNED))
		sample->data_source |= PERF_MEM_S(SNOOP, HITM);
	sample->address = data3 & DATA3_HAS_ADDRESS ? registers->at[IBS_ADDRESS] : 0;
	sample->latency = data3 & DATA3_LOAD && data3 & DATA3_L1_MISS ? DATA3_LATENCY(data3) : 0;
}

static struct operation operation_by_source(uint64_t source)
{
	struct operation operation = { .load = source & PERF_MEM_OP_LOAD,
				       .store = source & PERF_MEM_OP_STORE,
				       .level = plain_level(source),
				       .modified = FIELD(source, SNOOP, 5) & PERF_MEM_SNOOP_HITM };

	operation.store |= operation.load && FIELD(source, LOCK, 2) & PERF_MEM_LOCK_LOCKED;
	return operation;
}

static struct operation operation_by_ibs(struct sample *sample, bool several_sockets)
{
	struct ibs_registers registers;
	uint64_t data3 = read_ibs_registers(sample, &registers) ? registers.at[IBS_DATA3] : 0;
	uint64_t width = DATA3_WIDTH(data3);
	struct operation operation;

	if (data3 & (DATA3_LOAD | DATA3_STORE) &&
	    !(sample->data_source & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
		stand_in_for_kernel(&registers, sample);
	operation = operation_by_source(data3 & DATA3_PREFETCH ? 0 : sample->data_source);
	place_on_amd(sample, several_sockets, &operation);
	operation.mispredicted = registers.at[IBS_DATA] & DATA_MISPREDICTED;
	operation.store |= operation.load && data3 & DATA3_STORE;
	operation.width = width && width <= WIDEST ? 1 << (width - 1) : 0;
	return operation;
}

struct operation operation_of(struct sample *sample, enum op_sampler sampler, bool several_sockets)
{
	struct operation operation;

	if (sampler == SAMPLER_IBS)
		return operation_by_ibs(sample, several_sockets);
	operation = operation_by_source(sample->data_source);
	place_by_snoop(sample->data_source, &operation);
	return operation;
}

/* From Zen 4 on. It shares family 19h with Zen 3. */
bool operation_tells_dies(const struct model_cpu_id *cpu)
{
	if (cpu->family == 0x19)
		return cpu->model >= 0x60 || (cpu->model >= 0x10 && cpu->model < 0x20);
	return cpu->family > 0x19;
}

void operation_note_ibs_limits(int nr_sockets, int nr_nodes, struct notes *notes)
{
	if (nr_sockets > 1 && nr_nodes > nr_sockets)
		notes_add(
			notes,
			"IBS tells NUMA nodes apart, and each socket here has several. So a remote load may be from another die of the same socket.");
}
