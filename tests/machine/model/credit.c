// SPDX-License-Identifier: GPL-2.0
/*
 * Turns tallies into counts. Cycles are elapsed time, in which emulation gets far less done than
 * the model says a processor would. So what was done is stretched to fill the time: it stands for
 * that much more of the same.
 */
#include <string.h>

#include "tally.h"

#define CYCLES_PER_CRYSTAL_TICK 80
#define NEAR_OVERFLOW BIT(31)

struct stretching {
	const u64 *tallies;
	double factor; /* elapsed cycles for each modelled one */
	double share;  /* of the core */
};

/* From any thread. */
void credit_time(struct cpu *cpu, u64 cycles)
{
	bool alone = true;

	for_each_thread(thread, cpu->core)
		alone &= thread == cpu || thread->halted;
	cpu->pipeline->cycles += cycles;
	cpu->pipeline->cycles_alone += alone ? cycles : 0;
}

static double sum(const u64 *tallies, u64 which, bool in_cycles)
{
	double total = 0;

	for (; which; which &= which - 1) {
		int tally = __builtin_ctzll(which);

		total += (int64_t)tallies[tally] * (in_cycles ? costs[tally] : 1);
	}
	return total;
}

static double amount(const struct stretching *stretching, struct recipe recipe)
{
	double total = sum(stretching->tallies, recipe.tallies, recipe.unit >= UNIT_CYCLES);

	if (recipe.unit >= UNIT_SCALED)
		total *= stretching->factor;
	if (recipe.unit >= UNIT_CORE_CYCLES)
		total *= stretching->share;
	return recipe.unit == UNIT_SLOTS ? total * machine.chip->width : total;
}

static void complete_tallies(struct pipeline *pipeline)
{
	u64 *tallies = pipeline->tallies, crowded = pipeline->cycles - pipeline->cycles_alone;

	tallies[TALLY_FETCH_BUBBLE] = tallies[TALLY_RETIRE];
	tallies[TALLY_PORT_WAIT] = tallies[TALLY_RETIRE];
	tallies[TALLY_CORE_CYCLES] = pipeline->cycles - crowded / 2;
	tallies[TALLY_LOST_SLOTS] = crowded / 2 * machine.chip->width;
	tallies[TALLY_CRYSTAL] = pipeline->cycles / CYCLES_PER_CRYSTAL_TICK;
	tallies[TALLY_CRYSTAL_ALONE] = pipeline->cycles_alone / CYCLES_PER_CRYSTAL_TICK;
}

static void credit_counter(struct cpu *cpu, struct counter *counter,
			   const struct stretching *stretching)
{
	bool was_armed = counter->armed;

	counter_add(cpu, counter, amount(stretching, counter->recipe));
	/* The very next occurrence would favour those that follow a long gap. */
	if (counter->armed && !was_armed) {
		u32 lately = sum(stretching->tallies, counter->recipe.tallies, false);

		counter->skip = pipeline_random(cpu->pipeline) % MIN(lately + 1, 64);
	}
}

static void credit_all(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct stretching stretching = { .tallies = pipeline->tallies };

	complete_tallies(pipeline);
	stretching.factor = pipeline->cycles / sum(pipeline->tallies, MASK(TALLIES), true);
	stretching.share = pipeline->tallies[TALLY_CORE_CYCLES] / (double)pipeline->cycles;
	for_each_running(counter, cpu)
		if (counter->recipe.unit && counter_sees(counter, cpu))
			credit_counter(cpu, counter, &stretching);
	for (unsigned int i = 0; metrics_running(cpu) && i < machine.metrics; i++)
		cpu->metrics[i] += amount(&stretching, metric_recipe(i));
}

/* Time in which no block began waits for the next credit. */
void credit_counters(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (pipeline->tallies[TALLY_RETIRE] && pipeline->cycles)
		credit_all(cpu);
	else if (pipeline->tracing)
		return;
	memset(pipeline->tallies, 0, sizeof(pipeline->tallies));
	pipeline->cycles = 0;
	pipeline->cycles_alone = 0;
}

/* Notes what the pipeline must look out for until the CPU's state next changes. */
void credit_watch_counters(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;

	pipeline->armed = 0;
	pipeline->sampling = false;
	pipeline->wanted = false;
	for_each_running(counter, cpu) {
		bool sampling = counter->precise ||
				BIT(machine.counter_bits) - counter->value < NEAR_OVERFLOW;

		pipeline->wanted |= counter->recipe.unit || sampling;
		if (!counter_sees(counter, cpu))
			continue;
		pipeline->sampling |= sampling;
		if (counter->armed && counter->precise)
			pipeline->armed |= counter->recipe.tallies;
	}
}
