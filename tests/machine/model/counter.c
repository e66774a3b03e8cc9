// SPDX-License-Identifier: GPL-2.0
/* One counter: what its registers make it count, and its overflow. All under the core's lock. */
#include <math.h>

#include "tally.h"

#define METRICS_ENABLE BIT(48)
#define MOST_WITHHELD (16000ULL * CYCLES_PER_US)
#define SHORTEST_PERIOD 64 /* less is the rest of a period, from before a change of task */

/* Its bit in the global control and status registers. */
u64 counter_bit(const struct cpu *cpu, const struct counter *counter)
{
	unsigned int index = counter - cpu->counters;

	return BIT(index < MAX_GENERAL ? index : 32 + index - MAX_GENERAL);
}

bool counter_sees(const struct counter *counter, const struct cpu *thread)
{
	if (thread->halted)
		return false;
	return machine.lie == LIE_FILTER ||
	       counter->select & (thread->user ? SELECT_USER : SELECT_KERNEL);
}

void counter_set(struct counter *counter, u64 value)
{
	u64 left = -value & MASK(machine.counter_bits);

	counter->value = value & MASK(machine.counter_bits);
	counter->armed = false;
	if (left >= SHORTEST_PERIOD)
		counter->period = left;
}

/* A write to a general counter's event select. */
void counter_select(struct cpu *cpu, struct counter *counter, u64 select)
{
	if (machine.lie == LIE_STICKY && counter->select & select & SELECT_ENABLE)
		return;
	counter->select = select;
	cpu->stretch.wrote_select = true;
	if (select & SELECT_ENABLE &&
	    chip_placement(chip_canonical(select), counter - cpu->counters) != ALLOWED)
		cpu->stats.misplaced_events++;
}

static void overflow(struct cpu *cpu, struct counter *counter)
{
	cpu->stats.overflows++;
	if (counter->precise) {
		counter->armed = true;
		counter->skip = 0;
		return;
	}
	cpu->controls.status |= counter_bit(cpu, counter);
	if (counter->select & SELECT_INTERRUPT)
		cpu->wants_pmi = true;
}

/*
 * The record of a precise cycle may be up to a period away. Until then the counter stays one short
 * of its overflow, so that the sample is not lost if Linux saves and restores the counter.
 */
static void add_withholding(struct cpu *cpu, struct counter *counter, u64 cycles)
{
	u64 owed = counter->withheld + cycles;
	u64 given = MIN(owed, MASK(machine.counter_bits) - counter->value);

	counter->value += given;
	counter->withheld = MIN(owed - given, MOST_WITHHELD);
	if (counter->withheld && !counter->armed)
		overflow(cpu, counter);
}

void counter_add(struct cpu *cpu, struct counter *counter, double amount)
{
	bool general = counter < &cpu->counters[MAX_GENERAL];
	double whole;

	if (amount <= 0 || (general && machine.lie == LIE_DEAD))
		return;
	if (general && machine.lie == LIE_DOUBLE)
		amount *= 2;
	if (counter == &cpu->counters[FIXED(3)] && machine.lie == LIE_SLOTS)
		amount *= 64;
	counter->fraction = modf(counter->fraction + amount, &whole);
	if (pebs_waits_for_cycle(cpu, counter)) {
		add_withholding(cpu, counter, whole);
		return;
	}
	counter->value += (u64)MIN(whole, 0x1p62);
	if (counter->value >> machine.counter_bits) {
		counter->value &= MASK(machine.counter_bits);
		overflow(cpu, counter);
	}
}

static void configure(struct cpu *cpu, struct counter *counter)
{
	const u64 *extra = chip_extra_register(&cpu->controls, counter->select);
	struct event event = { chip_canonical(counter->select), extra ? *extra : 0 };
	u64 bit = counter_bit(cpu, counter);

	counter->running = counter->select & SELECT_ENABLE && cpu->controls.enabled & bit &&
			   chip_placement(event.config, counter - cpu->counters) != FORBIDDEN;
	counter->precise = cpu->controls.pebs_enable & bit;
	if (event.config == counter->event.config && event.extra == counter->event.extra)
		return;
	counter->event = event;
	counter->basic = chip_basic(event.config);
	if (machine.coherence && counter->basic == NOT_BASIC)
		counter->recipe = event_recipe(event);
	else
		counter->recipe = (struct recipe){ 0 };
	counter->fraction = 0;
	counter->credited = 0;
	counter->withheld = 0;
	counter->armed = false;
	for (int i = 0; i < MAX_THREADS; i++)
		counter->lookup[i].load = NULL;
}

/* After any write that may change what counts. */
void counters_configure(struct cpu *cpu)
{
	for (int i = 0; i < MAX_COUNTERS; i++)
		configure(cpu, &cpu->counters[i]);
}

bool metrics_running(const struct cpu *cpu)
{
	const struct counter *slots = &cpu->counters[FIXED(3)];

	return cpu->controls.enabled & METRICS_ENABLE && slots->running && counter_sees(slots, cpu);
}
