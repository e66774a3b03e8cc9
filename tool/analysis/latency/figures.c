// SPDX-License-Identifier: GPL-2.0
/*
 * A call's time is its parts, and its own. Its own is instructions, times cycles for each, over the
 * frequency: what it has grown by is shared among these three by the logarithms of their ratios.
 */
#include "analysis/latency/figures.h"

#include <math.h>

#define NR_FIGURES (sizeof(struct call_figures) / sizeof(double))
#define TRAPS_A_HIT 2	  /* with the step over the probed instruction */
#define LEAST_COUNTED 0.5 /* of a call, for its cycles and instructions to be scaled up */
#define BUSY_SIBLING 0.6
#define IDLE_SIBLING 0.3

static double added_ns(const struct timed_call *call, const struct probe_cost *cost)
{
	return cost->ns + call->inner_hits * cost->hit_ns;
}

struct partial_count call_count_of(const struct timed_call *call,
				   const struct call_summary *summary, int event)
{
	const struct probe_cost *cost = &summary->cost;
	double whole = (double)call->on_cpu_ns, share, added;

	if (event >= summary->nr_events || call->unread >> event & 1 || !call->on_cpu_ns)
		return (struct partial_count){ 0 };
	share = fmax(1 - (double)call->counts[event].missed_ns / whole, 0);
	added = cost->ns > 0 ? cost->counts[event] * added_ns(call, cost) / cost->ns : 0;
	return (struct partial_count){ fmax((double)call->counts[event].count - share * added, 0),
				       share * whole };
}

static double whole_count(const struct timed_call *call, const struct call_summary *summary,
			  int event)
{
	struct partial_count part = call_count_of(call, summary, event);
	double share = part.counted_ns / (double)call->on_cpu_ns;

	return share >= LEAST_COUNTED ? round(part.count / share) : NAN;
}

struct call_figures call_figures_of(const struct timed_call *call,
				    const struct call_summary *summary)
{
	double added = added_ns(call, &summary->cost), own_share;
	struct call_figures figures = {
		{ round(fmax((double)call->ns - added, 0)), whole_count(call, summary, CALL_CYCLES),
		  whole_count(call, summary, CALL_INSTRUCTIONS) },
		.faults = call->faults,
		.major_faults = call->major_faults,
		.interrupts = call->interrupts,
		.sibling = fmin((double)call->sibling_ns / fmax((double)call->on_cpu_ns, 1), 1),
	};

	figures.own_ns = figures.measures[MEASURE_NS];
	for (int part = 0; part < NR_CALL_PARTS; part++) {
		figures.part_ns[part] = (double)call->part_ns[part];
		figures.own_ns = fmax(figures.own_ns - figures.part_ns[part], 0);
	}
	own_share = fmin(figures.own_ns / fmax((double)call->on_cpu_ns - added, 1), 1);
	figures.own_cycles = own_share * figures.measures[MEASURE_CYCLES];
	figures.own_instructions = own_share * figures.measures[MEASURE_INSTRUCTIONS];
	return figures;
}

/* For what is done to every figure alike. */
union figure_list {
	struct call_figures figures;
	double at[NR_FIGURES];
};

void figure_sum_add(struct figure_sum *sum, const struct call_figures *figures)
{
	union figure_list one = { *figures }, all = { sum->sum }, nr = { sum->nr };

	for (size_t i = 0; i < NR_FIGURES; i++) {
		all.at[i] += isnan(one.at[i]) ? 0 : one.at[i];
		nr.at[i] += !isnan(one.at[i]);
	}
	*sum = (struct figure_sum){ all.figures, nr.figures };
}

struct call_figures figure_sum_mean(const struct figure_sum *sum)
{
	union figure_list mean = { sum->sum }, nr = { sum->nr };

	for (size_t i = 0; i < NR_FIGURES; i++)
		mean.at[i] = nr.at[i] ? mean.at[i] / nr.at[i] : NAN;
	return mean.figures;
}

/* 0 unless it has grown. A median of nothing counts as one. */
static double growth(double now, double before)
{
	return fmax(log(fmax(now, 1) / fmax(before, 1)), 0);
}

static void share_own_time(const struct call_figures *call, const struct call_figures *median,
			   bool virtual_machine, double ns, double excess[NR_SLOWNESSES])
{
	bool has_cycles = !isnan(call->own_cycles + median->own_cycles);
	double time = growth(call->own_ns, median->own_ns);
	double cycles = has_cycles ? growth(call->own_cycles, median->own_cycles) : time;
	double work = fmin(growth(call->own_instructions, median->own_instructions), cycles);
	double stalls = cycles - work, clock = fmax(time - cycles, 0), all = cycles + clock;
	bool shared_core = call->sibling >= BUSY_SIBLING && median->sibling <= IDLE_SIBLING;

	if (isnan(call->own_instructions + median->own_instructions) || !(all > 0)) {
		excess[SLOW_ON_CPU] = ns;
		return;
	}
	excess[SLOW_WORK] = ns * work / all;
	excess[!has_cycles ? SLOW_ON_CPU :
	       shared_core ? SLOW_SIBLING :
			     SLOW_STALLS] = ns * stalls / all;
	excess[virtual_machine ? SLOW_CLOCK_OR_HOST : SLOW_CLOCK] = ns * clock / all;
}

/* The way into the kernel and back is outside a handler's time. It costs about what a probe's does.
 */
static void add_traps(double *excess, double more_traps, const struct probe_cost *cost, double *own)
{
	double ns = fmin(fmax(more_traps, 0) * cost->hit_ns / TRAPS_A_HIT, *own);

	*excess += ns;
	*own -= ns;
}

enum slowness call_figures_compare(const struct call_figures *call,
				   const struct call_figures *median,
				   const struct call_summary *summary)
{
	double excess[NR_SLOWNESSES] = { 0 }, own = fmax(call->own_ns - median->own_ns, 0);
	enum slowness most = SLOW_ON_CPU;

	for (int part = 0; part < NR_CALL_PARTS; part++)
		excess[part] = call->part_ns[part] - median->part_ns[part];
	add_traps(&excess[SLOW_FAULTS], call->faults - median->faults, &summary->cost, &own);
	add_traps(&excess[SLOW_INTERRUPTS], call->interrupts - median->interrupts, &summary->cost,
		  &own);
	share_own_time(call, median, summary->virtual_machine, own, excess);
	for (int i = 0; i < NR_SLOWNESSES; i++)
		most = excess[i] > excess[most] ? (enum slowness)i : most;
	return most;
}
