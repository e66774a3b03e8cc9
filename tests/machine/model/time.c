// SPDX-License-Identifier: GPL-2.0
/*
 * Turns elapsed time into counts. Nothing ticks: whenever a CPU is about to change what it does or
 * to look at a counter, its core is settled up to now, and an alarm covers the next overflow.
 */
#include "tally.h"
#include "uncore.h"

/* Alarms come no closer than this, so that the guest always gets on between them. */
#define SHORTEST_ALARM (100 * CYCLES_PER_US)
#define LONGEST_ALARM 1e12

/* What one thread of a core did since the core was last settled. */
struct span {
	struct cpu *thread;
	u64 cycles;
	u64 load_time; /* at the start */
	struct retired retired;
};

static int column_of(struct counter *counter, const struct cpu *thread)
{
	struct lookup *lookup = &counter->lookup[thread - thread->core->threads];

	if (lookup->load != thread->load)
		*lookup =
			(struct lookup){ thread->load, load_column(thread->load, counter->event) };
	return lookup->column;
}

static double listed_amount(int column, const struct span *span)
{
	return load_amount(span->thread->load, column, span->load_time, span->cycles);
}

static double ordinary_amount(enum basic basic, const struct span *span)
{
	switch (basic) {
	case BASIC_CYCLES:
	case BASIC_REFERENCE:
		return span->cycles;
	case BASIC_INSTRUCTIONS:
		return span->retired.instructions;
	case BASIC_BRANCHES:
		return span->retired.branches;
	default:
		return 0;
	}
}

static double thread_amount(struct counter *counter, const struct span *span)
{
	int clock;

	if (!counter_sees(counter, span->thread))
		return 0;
	if (!span->thread->load)
		return ordinary_amount(counter->basic, span);
	if (counter->basic != BASIC_CYCLES)
		return listed_amount(column_of(counter, span->thread), span);
	clock = load_clock_column(span->thread->load);
	return clock < 0 ? span->cycles : listed_amount(clock, span);
}

/*
 * Cycles count while either thread runs. An event that a load lists with the AnyThread bit is
 * already the core's; any other is the sum of both threads'.
 */
static double core_amount(struct counter *counter, const struct span *own, const struct span *other)
{
	struct event plain = { counter->event.config & ~SELECT_ANY_THREAD, counter->event.extra };
	const struct span *spans[] = { own, other };
	double total = 0;

	for (size_t i = 0; i < (own == other ? 1 : 2); i++) {
		const struct span *span = spans[i];
		const struct load *load = span->thread->load;
		double amount;

		if (!counter_sees(counter, span->thread))
			continue;
		if (counter->basic == BASIC_CYCLES)
			return span->cycles;
		if (load && column_of(counter, span->thread) >= 0)
			return thread_amount(counter, span);
		amount = load ? listed_amount(load_column(load, plain), span) :
				ordinary_amount(counter->basic, span);
		total = counter->basic == BASIC_REFERENCE ? MAX(total, amount) : total + amount;
	}
	return total;
}

/* MPERF runs at the reference rate, so that a load's frequency is the same by either measure. */
static void settle_frequency(struct cpu *cpu, const struct span *span)
{
	int column = cpu->load ? column_of(&cpu->mperf, cpu) : -1;
	double ticks = cpu->mperf.fraction;

	ticks += column < 0 ? span->cycles : listed_amount(column, span);
	cpu->mperf.value += (u64)ticks;
	cpu->mperf.fraction = ticks - (u64)ticks;
	cpu->aperf += span->cycles;
}

static void settle_thread(struct cpu *cpu, const struct span *own, const struct span *other)
{
	for_each_running(counter, cpu) {
		bool any = counter->event.config & SELECT_ANY_THREAD;

		counter_add(cpu, counter,
			    any ? core_amount(counter, own, other) : thread_amount(counter, own));
	}
	if (cpu->halted)
		return;
	settle_frequency(cpu, own);
	if (cpu->pipeline && !cpu->load)
		credit_time(cpu, own->cycles);
	if (cpu->load && machine.uncore)
		traffic_from_load(cpu, own->load_time, own->cycles);
	if (cpu->load && metrics_running(cpu))
		for (unsigned int i = 0; i < machine.metrics; i++)
			cpu->metrics[i] += listed_amount(load_metric_column(cpu->load, i), own);
}

static struct span close_span(struct cpu *cpu, u64 elapsed)
{
	struct span span = { .thread = cpu, .cycles = cpu->halted ? 0 : elapsed };

	span.retired.instructions = __atomic_load_n(&cpu->retired->instructions, __ATOMIC_RELAXED) -
				    cpu->settled.instructions;
	span.retired.branches =
		__atomic_load_n(&cpu->retired->branches, __ATOMIC_RELAXED) - cpu->settled.branches;
	cpu->settled.instructions += span.retired.instructions;
	cpu->settled.branches += span.retired.branches;

	cpu->stats.cycles += span.cycles;
	if (!cpu->user)
		cpu->stats.kernel_instructions += span.retired.instructions;
	else if (!cpu->load)
		cpu->stats.user_instructions += span.retired.instructions;
	if (cpu->load) {
		span.load_time = load_advance(cpu->load, span.cycles);
		cpu->stats.load_cycles += span.cycles;
	}
	return span;
}

/* With the core's lock, from any thread. */
void core_settle(struct core *core)
{
	unsigned int threads = machine.topology.threads;
	u64 now = machine.emulator->tsc();
	struct span spans[MAX_THREADS];

	for (unsigned int i = 0; i < threads; i++)
		spans[i] = close_span(&core->threads[i], now - core->settled);
	for (unsigned int i = 0; i < threads; i++)
		settle_thread(&core->threads[i], &spans[i], &spans[threads - 1 - i]);
	core->settled = now;
}

/* At least the counter's rate until the CPU next changes task or halts. */
static double peak_rate(struct cpu *cpu, struct counter *counter)
{
	if (counter->basic == BASIC_CYCLES || counter->event.config & SELECT_ANY_THREAD)
		return 1;
	if (cpu->load)
		return load_peak_rate(cpu->load, column_of(counter, cpu));
	return counter->basic != NOT_BASIC;
}

static void set_alarm(struct cpu *cpu)
{
	double soonest = cpu->wants_pmi ? 0 : LONGEST_ALARM;
	u64 when;

	if (cpu->halted && !cpu->wants_pmi)
		return;
	for_each_running(counter, cpu) {
		double left = BIT(machine.counter_bits) - counter->value, rate;

		if (!counter->precise && !(counter->select & SELECT_INTERRUPT))
			continue;
		if (counter->armed && pebs_waits_for_cycle(cpu, counter))
			continue;
		rate = peak_rate(cpu, counter);
		if (left < soonest * rate)
			soonest = left / rate;
	}
	when = cpu->core->settled + MAX(soonest, SHORTEST_ALARM);
	if (soonest < LONGEST_ALARM && (!cpu->alarm || when + SHORTEST_ALARM < cpu->alarm)) {
		cpu->alarm = when;
		machine.emulator->set_alarm(cpu->vcpu, when);
	}
}

static void enter(struct cpu *cpu, bool changes)
{
	pthread_mutex_lock(&cpu->core->lock);
	core_settle(cpu->core);
	if (cpu->pipeline)
		credit_counters(cpu, changes);
	if (cpu->controls.pebs_enable)
		pebs_record_here(cpu);
}

/* A CPU's own thread brackets each change to its state with this and cpu_leave(). */
void cpu_enter(struct cpu *cpu)
{
	enter(cpu, true);
}

/* The same, only to look for overflows or to write a PEBS record. */
void cpu_enter_unchanged(struct cpu *cpu)
{
	enter(cpu, false);
}

void cpu_leave(struct cpu *cpu)
{
	bool pmi = cpu->wants_pmi && cpu->controls.status & ~STATUS_LBR_FROZEN;

	if (pmi && cpu->controls.debug & DEBUG_FREEZE_LBR)
		cpu->controls.status |= STATUS_LBR_FROZEN;
	if (cpu->pipeline)
		credit_watch_counters(cpu);
	cpu->wants_pmi = false;
	set_alarm(cpu);
	pthread_mutex_unlock(&cpu->core->lock);
	if (!pmi || machine.emulator->raise_pmi(cpu->vcpu, !(machine.chip->family & ZEN)))
		return;

	/*
	 * Linux unmasks the interrupt a few instructions after it restarts the counters. Here that
	 * can take longer than a sampling period, so an interrupt that falls between is kept.
	 */
	pthread_mutex_lock(&cpu->core->lock);
	cpu->wants_pmi = true;
	set_alarm(cpu);
	pthread_mutex_unlock(&cpu->core->lock);
}
