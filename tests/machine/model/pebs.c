// SPDX-License-Identifier: GPL-2.0
/* Writes PEBS records to the guest's debug store: format 3 on Skylake, adaptive ones later. */
#include <string.h>

#include "tally.h"

#define STATUS_PEBS BIT(62)
#define GROUP_MEMORY BIT(0)
#define GROUP_REGISTERS BIT(1)
#define GROUP_VECTORS BIT(2)
#define GROUP_BRANCHES BIT(3)
#define VECTOR_WORDS 32
#define MOST_OWED 16

struct debug_store {
	u64 branch_trace[4];
	u64 base;
	u64 index;
	u64 end;
	u64 threshold;
	u64 reset[MAX_COUNTERS];
};

struct record {
	u64 words[4 + 4 + 18 + VECTOR_WORDS + 3 * 256];
	size_t length;
};

static void put(struct record *record, u64 word)
{
	record->words[record->length++] = word;
}

static void fill_format_3(struct record *record, u64 counters, const struct registers *registers,
			  const struct sample *sample)
{
	static const u8 order[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 };

	put(record, registers->flags);
	put(record, registers->ip);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		put(record, registers->gpr[order[i]]);
	put(record, counters);
	put(record, sample->address);
	put(record, sample->source);
	put(record, sample->latency);
	put(record, sample->ip);
	put(record, 0); /* transactions */
	put(record, machine.emulator->tsc());
}

static void put_branches(struct record *record, const struct cpu *cpu, unsigned int count)
{
	for (unsigned int age = 0; age < count; age++) {
		struct branch_record branch = lbr_newest(cpu, age);

		put(record, branch.from);
		put(record, branch.to);
		put(record, branch.info);
	}
}

/* Golden Cove has 16 bits for the whole instruction's latency, and 16 for its cache access. */
static u64 latency_field(u64 latency)
{
	if (machine.chip->family != GOLDEN_COVE)
		return latency;
	return MIN(latency, MASK(16)) | MIN(latency, MASK(16)) << 32;
}

static void fill_adaptive(struct record *record, const struct cpu *cpu, u64 counters,
			  const struct registers *registers, const struct sample *sample,
			  u64 groups)
{
	put(record, groups);
	put(record, sample->ip);
	put(record, counters);
	put(record, machine.emulator->tsc());
	if (groups & GROUP_MEMORY) {
		put(record, sample->address);
		put(record, sample->source);
		put(record, latency_field(sample->latency));
		put(record, 0);
	}
	if (groups & GROUP_REGISTERS) {
		put(record, registers->flags);
		put(record, registers->ip);
		for (size_t i = 0; i < ARRAY_SIZE(registers->gpr); i++)
			put(record, registers->gpr[i]);
	}
	for (int i = 0; groups & GROUP_VECTORS && i < VECTOR_WORDS; i++)
		put(record, 0);
	if (groups & GROUP_BRANCHES)
		put_branches(record, cpu, (u8)(groups >> 24) + 1);
	record->words[0] |= (u64)record->length * sizeof(u64) << 48;
}

static void append(struct cpu *cpu, struct debug_store *store, const struct record *record)
{
	size_t size = record->length * sizeof(u64);

	if (store->index + size <= store->end &&
	    machine.emulator->write(cpu->vcpu, store->index, record->words, size)) {
		store->index += size;
		machine.emulator->write(cpu->vcpu,
					cpu->controls.ds_area + offsetof(struct debug_store, index),
					&store->index, sizeof(store->index));
	}
	if (store->index >= store->threshold) {
		cpu->controls.status |= STATUS_PEBS;
		cpu->wants_pmi = true;
	}
}

/*
 * Counts arrive in a lump when the host has stopped the thread for a while. Some of the periods in
 * the lump are owed as further records, so that a busy host does not starve a profile.
 */
static void reload(struct counter *counter, u64 reset)
{
	u64 period = -reset & MASK(machine.counter_bits);
	u64 excess = period && counter->recipe.unit ? MIN(counter->value, MOST_OWED * period) : 0;

	counter_set(counter, reset + excess);
	counter->armed = period && excess >= period;
}

/* On the CPU's own thread, with the core's lock, for an armed counter. */
void pebs_record(struct cpu *cpu, struct counter *counter, const struct sample *sample)
{
	u64 bit = counter_bit(cpu, counter);
	struct registers registers;
	struct debug_store store;
	struct record record;

	counter->armed = false;
	if (!machine.emulator->read(cpu->vcpu, cpu->controls.ds_area, &store, sizeof(store)))
		return;
	machine.emulator->get_registers(cpu->vcpu, &registers);
	registers.ip = sample->ip;
	record.length = 0;
	if (machine.chip->family == SKYLAKE)
		fill_format_3(&record, bit, &registers, sample);
	else
		fill_adaptive(&record, cpu, bit, &registers, sample,
			      counter->select & SELECT_ADAPTIVE ? cpu->controls.pebs_groups : 0);
	append(cpu, &store, &record);
	reload(counter, store.reset[counter - cpu->counters]);
	/* The cycle that overflowed is spent, and the next one brings in the rest. */
	if (counter->withheld > 1) {
		counter->withheld -= 2;
		counter_add(cpu, counter, 1);
	} else {
		counter->withheld = 0;
	}
}

bool pebs_waits_for_instruction(const struct cpu *cpu, const struct counter *counter)
{
	enum unit unit = counter->recipe.unit;

	return !cpu->load && (unit == UNIT_REAL || unit == UNIT_SCALED);
}

bool pebs_waits_for_cycle(const struct cpu *cpu, const struct counter *counter)
{
	return counter->precise && counter->basic == BASIC_CYCLES && !cpu->load && cpu->pipeline &&
	       cpu->pipeline->tracing;
}

/* Events that belong to no one instruction are sampled wherever the CPU is. */
void pebs_record_here(struct cpu *cpu)
{
	for_each_running(counter, cpu) {
		struct registers registers;

		if (!counter->armed || !counter->precise || !counter_sees(counter, cpu) ||
		    pebs_waits_for_instruction(cpu, counter) || pebs_waits_for_cycle(cpu, counter))
			continue;
		machine.emulator->get_registers(cpu->vcpu, &registers);
		pebs_record(cpu, counter, &(struct sample){ .ip = registers.ip });
	}
}
