// SPDX-License-Identifier: GPL-2.0
/* The cause of the slow calls in plain words: the verdict, its evidence, and what to try. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "render/text/latency.h"

#define NAME(name) (cell_phrase(name, 48).text)
#define TIME(ns) (cell_nanoseconds(ns).text)
#define MOST 0.5
#define NEARLY_ALL 0.8
#define LEAST_CAUSE 0.05
#define ALWAYS_MEASURED 0.99

const char *const measure_titles[NR_MEASURES] = { "Time", "Cycles", "Instructions" };

struct cell cell_measure(enum call_measure measure, double value)
{
	if (isnan(value))
		return cell_format("-");
	return measure == MEASURE_NS ? cell_nanoseconds(value) : cell_count(value, false);
}

struct cell cell_began(const struct latency *latency, const struct worst_call *worst)
{
	char text[WHEN_SIZE];

	if (latency->recorded)
		return cell_format("%.6f", (double)worst->began / NS_PER_S);
	return cell_format("%.12s", strchr(when_iso(worst->began, text), 'T') + 1);
}

struct cell cell_call_cpu(const struct worst_call *worst)
{
	return worst->cpu < 0 ? cell_format("-") : cell_format("%d", worst->cpu);
}

struct cell cell_blame(const struct blame *blame)
{
	static const char *const words[][2] = {
		[SLOW_PREEMPTED] = { "pre-empted", " by " },
		[SLOW_THROTTLED] = { "throttled", " in " },
		[SLOW_BLOCKED] = { "blocked", " on " },
		[SLOW_WAKING] = { "slow wake-up", " from " },
		[SLOW_FAULTS] = { "page faults", " on " },
		[SLOW_INTERRUPTS] = { "interrupts", ": " },
		[SLOW_WORK] = { "more work" },
		[SLOW_STALLS] = { "stalls", ": " },
		[SLOW_SIBLING] = { "busy sibling", ": " },
		[SLOW_CLOCK] = { "lower frequency" },
		[SLOW_CLOCK_OR_HOST] = { "frequency, or stolen time" },
		[SLOW_ON_CPU] = { "longer on the CPU" },
		[NOT_SLOW] = { "" },
	};
	const char *const *own = words[blame->slowness];

	return cell_format("%s%s%s", own[0], blame->by ? own[1] : "", NAME(blame->by ?: ""));
}

static void say_thread(struct strbuf *buf, const struct tail_cause *cause)
{
	const struct blame *blame = &cause->blame;

	if (!blame->by || cause->blamed < NEARLY_ALL)
		strbuf_add(buf, "other threads%s",
			   !blame->by		 ? "" :
			   cause->blamed >= MOST ? ", mostly " :
						   ", such as ");
	if (blame->by)
		wait_say_thread(buf, blame->by, blame->process, blame->pid);
}

static void say_blocked(struct strbuf *buf, const struct tail_cause *cause)
{
	const struct wait *wait = cause->blame.wait;

	strbuf_add(buf, "they sleep, %swaiting for ", cause->blamed < NEARLY_ALL ? "often " : "");
	if (!wait) {
		strbuf_add(buf, "something%s%s.", cause->blame.by ? " of the kind " : "",
			   NAME(cause->blame.by ?: ""));
		return;
	}
	wait_say_what(buf, wait);
	if (wait->nr_waiters && wait->waiters->site.function) {
		strbuf_add(buf, ",");
		wait_say_site(buf, &wait->waiters->site);
	}
	strbuf_add(buf, ".");
	wait_say_chain(buf, wait, NULL);
}

static void say_faults(struct strbuf *buf, const struct tail_cause *cause,
		       const struct call_figures *median)
{
	strbuf_add(buf, "they take %s page fault%s, against a median call's %s",
		   cell_count(cause->mean.faults, false).text, plural(round(cause->mean.faults)),
		   cell_count(median->faults, false).text);
	if (cause->mean.major_faults >= MOST)
		strbuf_add(buf, ", and %s of those read from %s%s",
			   cell_count(cause->mean.major_faults, false).text,
			   cause->blame.by ? "the disk " : "a disk", NAME(cause->blame.by ?: ""));
	strbuf_add(buf, ".");
}

static double cycles_an_instruction(const struct call_figures *figures)
{
	return figures->own_cycles / figures->own_instructions;
}

static void say_stalls(struct strbuf *buf, const struct latency *latency,
		       const struct tail_cause *cause)
{
	double ratio =
		cycles_an_instruction(&cause->mean) / cycles_an_instruction(&latency->median);

	if (isnormal(ratio))
		strbuf_add(buf, "each instruction takes %.1f times the cycles", ratio);
	else
		strbuf_add(buf, "the same work takes more cycles");
	for (const struct root_shares *root = latency->roots;
	     root < latency->roots + latency->nr_roots; root++)
		if (cause->blame.by == root->node->name)
			strbuf_add(buf, ". They are %s (%s: %.0f%% of the slots, against %.0f%%)",
				   root->node->phrase, root->node->name, root->slow, root->median);
	if (cause->blame.slowness == SLOW_SIBLING) {
		strbuf_add(buf, ", while the core's other hardware thread runs ");
		say_thread(buf, cause);
	}
	strbuf_add(buf, ".");
}

/* Completes "..., because ". */
static void say_cause(struct strbuf *buf, const struct latency *latency,
		      const struct tail_cause *cause)
{
	const struct call_figures *slow = &cause->mean, *median = &latency->median;
	const char *by = cause->blame.by;

	switch (cause->blame.slowness) {
	case SLOW_PREEMPTED:
		strbuf_add(buf, "they are pre-empted by ");
		say_thread(buf, cause);
		strbuf_add(buf, ".");
		break;
	case SLOW_THROTTLED:
		strbuf_add(buf, "the CPU quota of %s stops them.", NAME(by ?: "their cgroup"));
		break;
	case SLOW_BLOCKED:
		say_blocked(buf, cause);
		break;
	case SLOW_WAKING:
		strbuf_add(buf, "after a sleep they wait for their CPU to wake from %s%s.",
			   by ? "the idle state " : "idle", NAME(by ?: ""));
		break;
	case SLOW_FAULTS:
		say_faults(buf, cause, median);
		break;
	case SLOW_INTERRUPTS:
		strbuf_add(buf, "interrupts take %s of each, %s %s.",
			   TIME(slow->part_ns[PART_INTERRUPTS]),
			   cause->blamed >= MOST ? "mostly" : "such as",
			   NAME(by ?: "unknown ones"));
		break;
	case SLOW_WORK:
		strbuf_add(buf, "they do more work: %s instructions, against a median call's %s.",
			   cell_count(slow->own_instructions, false).text,
			   cell_count(median->own_instructions, false).text);
		break;
	case SLOW_STALLS:
	case SLOW_SIBLING:
		say_stalls(buf, latency, cause);
		break;
	case SLOW_CLOCK:
	case SLOW_CLOCK_OR_HOST:
		strbuf_add(buf,
			   "the CPU runs them at %.1f GHz, against %.1f GHz for a median call.%s",
			   slow->own_cycles / slow->own_ns, median->own_cycles / median->own_ns,
			   cause->blame.slowness == SLOW_CLOCK ?
				   "" :
				   " In a virtual machine, that may be time that the host took.");
		break;
	default:
		strbuf_add(
			buf,
			latency->recorded ?
				"they take longer over their instructions, or in the kernel." :
				"they run for longer. Only counters could tell more work from more stalls.");
	}
}

static const char *call_noun(const struct latency *latency, uint64_t count)
{
	return latency->until ? count == 1 ? "stretch" : "stretches" :
	       count == 1     ? "call" :
				"calls";
}

static void say_no_calls(struct strbuf *buf, const struct latency *latency)
{
	const struct call_summary *summary = &latency->summary;

	if (summary->abandoned || summary->unfinished)
		strbuf_add(buf, "%s was reached, but no %s ended.", NAME(latency->function),
			   call_noun(latency, 1));
	else if (latency->has_gaps)
		strbuf_add(buf, "No call of %s is in the part of the trace that can be decoded.",
			   NAME(latency->function));
	else if (latency->target_ended)
		strbuf_add(buf, "%s was not reached while the probes were set.",
			   NAME(latency->function));
	else
		strbuf_add(buf, "%s was never %s%s.", NAME(latency->function),
			   latency->until ? "reached" : "called",
			   latency->recorded ?
				   " in the trace, unless it is inlined or has no symbol" :
				   "");
}

/* Where the slowest call is not just one of the tail. */
static void say_worst(struct strbuf *buf, const struct latency *latency)
{
	const struct worst_call *worst = latency->worst;
	double ns = worst->figures.measures[MEASURE_NS];

	if (worst->blame.slowness == NOT_SLOW ||
	    (latency->nr_causes && (worst->blame.slowness == latency->causes->blame.slowness ||
				    ns < SLOW_FACTOR * latency->distributions[MEASURE_NS].p99)))
		return;
	if (latency->nr_causes)
		strbuf_add(buf, " The worst took");
	else if (latency->nr_slow > 1)
		strbuf_add(buf, " Still, %s took over twice the median, and the worst",
			   cell_count((double)latency->nr_slow, false).text);
	else
		strbuf_add(buf, " Still, the worst took");
	strbuf_add(buf, " %s (%s).", TIME(ns), cell_blame(&worst->blame).text);
}

static double measured_share(const struct call_summary *summary)
{
	return (double)summary->measuring_ns / (double)(summary->end - summary->start);
}

/* What the figures leave out. */
static void say_reservations(struct strbuf *buf, const struct latency *latency)
{
	const struct distribution *time = &latency->distributions[MEASURE_NS];
	const struct call_summary *summary = &latency->summary;
	double longest = (double)summary->longest_open_ns, measured = measured_share(summary);

	if (latency->ends_at_jumps)
		strbuf_add(buf,
			   " It can end by jumping to another function, whose time is left out.");
	if (summary->unfinished && longest > time->max)
		strbuf_add(
			buf,
			" A call had not ended after %s, and is in no figure; 'tmactl waits' shows what holds it up.",
			TIME(longest));
	if (!latency->recorded && measured < MOST)
		strbuf_add(
			buf,
			" Calls were measured for only %.*f%% of the time, so rare slow ones may be missing.",
			measured < 0.1, 100 * measured);
	if (latency->target_ended)
		strbuf_add(buf, " The process ended before the time was up.");
}

void latency_verdict(struct strbuf *buf, const struct latency *latency)
{
	const struct distribution *time = &latency->distributions[MEASURE_NS];

	if (!time->count) {
		say_no_calls(buf, latency);
		say_reservations(buf, latency);
		return;
	}
	if (latency->nr_causes) {
		strbuf_add(buf,
			   "The slowest 1%% of %s take %s or more, against a median of %s, %s ",
			   call_noun(latency, 2), TIME(time->p99), TIME(time->p50),
			   latency->causes->share >= NEARLY_ALL ? "because" :
			   latency->causes->share >= MOST	? "mostly because" :
								  "partly because");
		say_cause(buf, latency, latency->causes);
	} else if (time->count == 1) {
		strbuf_add(buf, "The only %s took %s.", call_noun(latency, 1), TIME(time->max));
	} else {
		strbuf_add(buf, "The %s are even%s: the median takes %s, and 99%% at most %s.",
			   call_noun(latency, 2),
			   latency->below_noise ? ", as far as probes can tell" : "",
			   TIME(time->p50), TIME(time->p99));
	}
	say_worst(buf, latency);
	latency_say_trace(buf, &latency->traces);
	say_reservations(buf, latency);
}

static const char *advice_for(const struct tail_cause *cause, const struct latency *latency)
{
	const struct blame *blame = &cause->blame;

	switch (blame->slowness) {
	case SLOW_PREEMPTED:
		return "Keep the two on different CPUs, with taskset or a cpuset, or give this thread the higher priority, with chrt or nice.";
	case SLOW_THROTTLED:
		return "Raise the cgroup's CPU quota (the container's CPU limit), allow it a burst with cpu.max.burst, or run fewer threads in it.";
	case SLOW_BLOCKED:
		if (blame->wait && (blame->wait->is_lock || (blame->wait->kind != WAIT_FUTEX &&
							     blame->wait->kind != WAIT_OTHER)))
			return wait_advice(blame->wait);
		return "Take that wait out of the call, or have whoever ends it answer sooner.";
	case SLOW_WAKING:
		return "Keep these CPUs out of deep idle states, with /dev/cpu_dma_latency or 'cpupower idle-set', or poll instead of sleeping.";
	case SLOW_FAULTS:
		return cause->mean.major_faults >= MOST ?
			       "Keep the data in memory: read it ahead, lock it with mlock(), or raise the memory limit." :
			       "Reuse memory instead of mapping and freeing it, or touch it ahead of time. If the faults are few and long, try without transparent huge pages.";
	case SLOW_INTERRUPTS:
		return "Run the thread on other CPUs than those interrupts: see /proc/interrupts. A device's can be moved with /proc/irq/N/smp_affinity_list; for timers and IPIs, find the program that causes them.";
	case SLOW_WORK:
		if (latency->traces.nr_slow)
			return "Spread that work over more calls, or move it to another thread.";
		return "Look for the path that few calls take, such as a resize, a flush or a retry, and spread or move that work. With Intel PT, --trace shows its functions.";
	case SLOW_STALLS:
		for (int i = 0; i < latency->nr_roots; i++)
			if (blame->by == latency->roots[i].node->name &&
			    *latency->roots[i].node->full_advice)
				return latency->roots[i].node->full_advice;
		return "Look for what empties the caches in between: other work on this core or its L3, or a long sleep. 'tmactl why -p' goes deeper.";
	case SLOW_SIBLING:
		return "Give the thread a whole core: keep other work off both CPUs in its topology/thread_siblings_list.";
	case SLOW_CLOCK:
		return "Use the 'performance' governor, and check for thermal and power limits with turbostat.";
	case SLOW_CLOCK_OR_HOST:
		return "Check the steal time in top or vmstat. If there is any, use dedicated vCPUs.";
	default:
		if (latency->recorded)
			return "Run 'tmactl latency' on the live process, where it sees the kernel's part and the counters.";
		return "Measure the functions that it calls, to see which of them has the tail.";
	}
}

void latency_advice(struct strbuf *buf, const struct latency *latency)
{
	const struct call_summary *summary = &latency->summary;

	if (latency->nr_causes)
		strbuf_add(buf, "%s", advice_for(latency->causes, latency));
	else if (!latency->distributions[MEASURE_NS].count && !summary->abandoned &&
		 !summary->unfinished && !latency->recorded && !latency->target_ended)
		strbuf_add(
			buf,
			"Put the program under load, or measure for longer. 'tmactl profile cycles' shows which functions do run.");
}

void section_latency_verdict(struct screen *screen, const struct latency *latency,
			     const char *target)
{
	uint64_t count = latency->distributions[MEASURE_NS].count;
	STRBUF(buf);

	strbuf_add(&buf, "%s, %s: %" PRIu64 " %s %s %s", target,
		   cell_duration(latency->seconds).text, count, call_noun(latency, count),
		   latency->until ? "from" : "of", NAME(latency->function));
	if (latency->until)
		strbuf_add(&buf, " to %s", NAME(latency->until));
	if (!latency->recorded)
		strbuf_add(&buf, " (in %s)", NAME(names_base(latency->file)));
	if (latency->nr_threads > 1)
		strbuf_add(&buf, " on %zu threads", latency->nr_threads);
	screen_text(screen, RANK_ALWAYS, INK_FAINT, NULL, "%s", buf.text);
	strbuf_free(&buf);
	latency_verdict(&buf, latency);
	screen_text(screen, RANK_ALWAYS, INK_STRONG, NULL, "%s", buf.text);
}

static void put_cycles(struct screen *screen, const struct latency *latency)
{
	const struct distribution *cycles = &latency->distributions[MEASURE_CYCLES];

	if (latency->constant_cycles)
		screen_say(screen, "Cycles", "Constant, at about %s a %s.",
			   cell_count(cycles->p50, false).text, call_noun(latency, 1));
	else if (cycles->count)
		screen_say(screen, "Cycles", "Not constant: 98%% of the %s take from %s to %s.",
			   call_noun(latency, 2), cell_count(cycles->p1, false).text,
			   cell_count(cycles->p99, false).text);
}

static void put_causes(struct screen *screen, const struct latency *latency)
{
	STRBUF(list);

	for (int i = 0; latency->nr_causes > 1 && i < latency->nr_causes; i++)
		if (latency->causes[i].share >= LEAST_CAUSE)
			strbuf_join(&list, "; ", "%.0f%% %s", 100 * latency->causes[i].share,
				    cell_blame(&latency->causes[i].blame).text);
	if (strchr(list.text, ';'))
		screen_say(screen, "Causes", "Of the slow %s: %s.", call_noun(latency, 2),
			   list.text);
}

static void put_cost(struct screen *screen, const struct latency *latency)
{
	const struct call_summary *summary = &latency->summary;
	double whole = (double)(summary->end - summary->start);
	double measured = measured_share(summary);
	STRBUF(buf);

	strbuf_add(
		&buf,
		"They add %s to a %s, and took %.1f%% of the busiest CPU. %s of that falls between them, and is subtracted.",
		TIME(summary->cost.whole_ns), call_noun(latency, 1),
		100 * (double)summary->probes_ns / whole, TIME(summary->cost.ns));
	if (measured < ALWAYS_MEASURED)
		strbuf_add(&buf, " To keep to --budget, they measured only %.*f%% of the time.",
			   measured < 0.1, 100 * measured);
	screen_text(screen, RANK_ALWAYS, INK_FAINT, "Probes", "%s", buf.text);
}

void section_latency_findings(struct screen *screen, const struct latency *latency)
{
	STRBUF(advice);

	put_causes(screen, latency);
	put_cycles(screen, latency);
	latency_advice(&advice, latency);
	if (advice.length)
		screen_text(screen, RANK_ALWAYS, INK_STRONG, "Try", "%s", advice.text);
	for (size_t i = 0; i < latency->notes.nr; i++)
		screen_note(screen, RANK_ALWAYS, latency->notes.at[i]);
	if (latency->distributions[MEASURE_NS].count && !latency->recorded)
		put_cost(screen, latency);
}
