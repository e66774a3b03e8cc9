// SPDX-License-Identifier: GPL-2.0
/*
 * Turns tallies into counts. Cycles are elapsed time, in which emulation gets far less done than
 * the model says a processor would. So what was done is stretched to fill the time: it stands for
 * that much more of the same.
 *
 * That is done for each interval between two changes of the CPU's state. While a counter samples,
 * it also gets advances on the interval so far, which leave its total as it would have been.
 */
#include <math.h>
#include <string.h>

#include "ibs.h"
#include "uncore.h"

#define CYCLES_PER_CRYSTAL_TICK 80
#define NEAR_OVERFLOW BIT(31)
#define ENOUGH_INSTRUCTIONS 2000 /* to judge the speed of a program by */
#define LATELY (16000.0 * CYCLES_PER_US)

struct stretching {
	const struct pipeline *pipeline;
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
	if (ibs_runs(cpu->ibs))
		cpu->ibs->time[cpu->user].elapsed += cycles;
}

static double sum(const struct pipeline *pipeline, u128 which, bool in_cycles)
{
	double total = 0;

	for (; which; which &= which - 1) {
		int tally = (u64)which ? __builtin_ctzll(which) : 64 + __builtin_ctzll(which >> 64);

		total += (int64_t)pipeline->tallies[tally] * (in_cycles ? costs[tally] : 1);
		if (in_cycles && tally < TALLY_RETIRE)
			total += pipeline->queued[tally];
	}
	return total;
}

static double amount(const struct stretching *stretching, struct recipe recipe)
{
	double total = sum(stretching->pipeline, recipe.tallies, recipe.unit >= UNIT_CYCLES);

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
			   const struct stretching *stretching, bool ends_interval)
{
	double earned = amount(stretching, counter->recipe);
	bool was_armed = counter->armed;

	counter_add(cpu, counter, earned - counter->credited);
	counter->credited = MAX(counter->credited, earned) - (ends_interval ? earned : 0);
	/* The very next occurrence would favour those that follow a long gap. */
	if (counter->armed && !was_armed) {
		u32 lately = sum(cpu->pipeline, counter->recipe.tallies, false);

		counter->skip = pipeline_random(cpu->pipeline) % MIN(lately + 1, 64);
	}
}

static double modelled_cycles(const struct pipeline *pipeline)
{
	return sum(pipeline, TALLY_BIT(TALLY_CORE_CYCLES) - 1, true);
}

static void remember_speed(struct cpu *cpu, double modelled)
{
	typeof(&cpu->pipeline->lately[0]) lately = &cpu->pipeline->lately[cpu->user];
	double kept = LATELY / (LATELY + cpu->pipeline->cycles);

	lately->elapsed = lately->elapsed * kept + cpu->pipeline->cycles;
	lately->modelled = lately->modelled * kept + modelled;
}

static void credit_all(struct cpu *cpu, bool ends_interval)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct stretching stretching = { .pipeline = pipeline };
	double modelled;

	complete_tallies(pipeline);
	modelled = modelled_cycles(pipeline);
	stretching.factor = pipeline->cycles / modelled;
	stretching.share = pipeline->tallies[TALLY_CORE_CYCLES] / (double)pipeline->cycles;
	for_each_running(counter, cpu)
		if (counter->recipe.unit && counter_sees(counter, cpu))
			credit_counter(cpu, counter, &stretching, ends_interval);
	if (!ends_interval)
		return;
	for (unsigned int i = 0; metrics_running(cpu) && i < machine.metrics; i++)
		cpu->metrics[i] += amount(&stretching, metric_recipe(i));
	remember_speed(cpu, modelled);
}

/* Time in which no block began waits for the next interval. */
void credit_counters(struct cpu *cpu, bool ends_interval)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (pipeline->tallies[TALLY_RETIRE] && pipeline->cycles)
		credit_all(cpu, ends_interval);
	else if (pipeline->tracing)
		return;
	if (!ends_interval)
		return;
	memset(pipeline->tallies, 0, sizeof(pipeline->tallies));
	memset(pipeline->queued, 0, sizeof(pipeline->queued));
	pipeline->cycles = 0;
	pipeline->cycles_alone = 0;
}

/*
 * A counter of cycles overflows by elapsed time, in which a stall is no longer than any other
 * instruction. So its sample is drawn from the modelled time that the next period will cover.
 */
static void draw_cycle(struct cpu *cpu, const struct counter *counter)
{
	struct pipeline *pipeline = cpu->pipeline;
	double period = MIN(counter->period, LATELY), elapsed = 1, modelled = 0;

	for (int user = 0; user < 2; user++) {
		if (counter->select & (user ? SELECT_USER : SELECT_KERNEL)) {
			elapsed += pipeline->lately[user].elapsed;
			modelled += pipeline->lately[user].modelled;
		}
	}
	pipeline->drawn = pipeline->clock + pipeline_chance(pipeline) * period * modelled / elapsed;
	pipeline->overdue = cpu->core->settled + 2 * period;
}

/* If the drawn cycle is long in coming, the modelled clock runs slower now than it did. */
static void await_cycle(struct cpu *cpu, const struct counter *counter)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (pipeline->drawn < pipeline->clock) {
		draw_cycle(cpu, counter);
	} else if (cpu->core->settled > pipeline->overdue && pipeline->cycles > counter->period &&
		   pipeline->tallies[TALLY_RETIRE] > ENOUGH_INSTRUCTIONS) {
		pipeline->lately[cpu->user].elapsed = pipeline->cycles;
		pipeline->lately[cpu->user].modelled = modelled_cycles(pipeline);
		draw_cycle(cpu, counter);
	}
	pipeline->due = pipeline->drawn;
}

/* Notes what the pipeline must look out for until the CPU's state next changes. */
void credit_watch_counters(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;

	pipeline->armed = 0;
	pipeline->due = INFINITY;
	pipeline->timing_loads = false;
	pipeline->sampling = ibs_runs(cpu->ibs);
	pipeline->wanted = pipeline->sampling || traffic_is_counted();
	for_each_running(counter, cpu) {
		bool sampling = counter->precise ||
				BIT(machine.counter_bits) - counter->value < NEAR_OVERFLOW;

		pipeline->wanted |= counter->recipe.unit || sampling;
		if (!counter_sees(counter, cpu))
			continue;
		pipeline->sampling |= sampling;
		pipeline->timing_loads |= counter->event.config == EVENT_LOAD_LATENCY;
		if (counter->armed && counter->precise)
			pipeline->armed |= counter->recipe.tallies;
		if (counter->armed && pebs_waits_for_cycle(cpu, counter))
			await_cycle(cpu, counter);
	}
}
