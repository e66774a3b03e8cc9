// SPDX-License-Identifier: GPL-2.0
/* Keeps the probes in the target's processes, for as much of the time as the budget allows. */
#include "source/waits/timing/timing.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "source/waits/timing/calibrate.h"
#include "source/waits/timing/counters.h"
#include "source/waits/timing/duty.h"
#include "source/waits/timing/recorder.h"
#include "util/alloc.h"

#define TURN_NS (10 * NS_PER_MS)
/* Each process has its own probes, which are slow to remove. Beyond this, all have the same. */
#define MOST_PROCESSES 8
#define MOST_CALLS_A_SECOND 50000 /* on average: the tool has one thread to take them */

struct timing {
	struct source *source;
	struct probes *probes;
	const struct call_request *request;
	struct call_counters counters;
	struct call_ring *ring;
	struct pt_recorder *recorder; /* NULL without a trace */
	struct family family;
	/* A thread of each process that has been in the target. The first nr_probed have probes. */
	pid_t tids[MOST_PROCESSES];
	size_t nr_tids, nr_probed;
	bool wants_everywhere;
	struct uprobes uprobes;
	double load;	  /* the probes' share of the busiest CPU in the last turn */
	uint64_t removed; /* when calls were last left open */
	struct duty duty;
	struct call_tally *tallies, sum; /* by CPU, at the last turn */
	uint64_t taken;			 /* sum.ended, when the calls were last taken */
	const struct sink *sink;	 /* of the drain at hand */
};

static bool is_everywhere(const struct timing *timing)
{
	return timing->probes->control->probes_everywhere;
}

static void add_process(struct timing *timing, pid_t pid)
{
	if (timing->nr_tids < MOST_PROCESSES)
		timing->tids[timing->nr_tids++] = process_living_thread(pid);
	else
		timing->wants_everywhere = true;
}

static void find_processes(struct timing *timing, pid_t root)
{
	struct threads threads;

	family_init(&timing->family, root);
	threads = family_threads(&timing->family);
	for (size_t i = 0; i < threads.nr; i++)
		if (!i || threads.at[i].pid != threads.at[i - 1].pid)
			add_process(timing, threads.at[i].pid);
	free(threads.at);
}

static bool has_thread(const struct timing *timing, pid_t tid)
{
	for (size_t i = 0; i < timing->nr_tids; i++)
		if (timing->tids[i] == tid)
			return true;
	return false;
}

/* A process loses its probes when the thread by which they were set exits. */
void timing_follow(struct timing *timing, const struct record *record)
{
	family_update(&timing->family, record);
	if (record->kind == RECORD_FORK && record->pid == record->tid &&
	    family_has(&timing->family, record->pid)) {
		add_process(timing, record->pid);
		timing->source->calls.late_processes += !is_everywhere(timing);
	} else if (record->kind == RECORD_EXIT && has_thread(timing, record->tid) &&
		   !process_has_ended(record->pid)) {
		add_process(timing, record->pid);
	}
}

/* Returns what has been spent of the budget since the last time. */
static double read_tallies(struct timing *timing)
{
	struct call_summary *summary = &timing->source->calls;
	struct call_tally *now = call_maps_tallies(timing->probes), sum = { 0 };
	double probes_ns = 0, reader_ns, measuring_ns;

	measuring_ns = summary->cost.whole_ns - HITS_A_CALL * summary->cost.hit_ns;
	for (int cpu = 0; cpu < timing->probes->nr_cpus; cpu++) {
		const struct call_tally *before = &timing->tallies[cpu];

		probes_ns = fmax(probes_ns,
				 (double)(now[cpu].hits - before->hits) * summary->cost.hit_ns +
					 (double)(now[cpu].begun - before->begun) * measuring_ns);
		sum.begun += now[cpu].begun;
		sum.ended += now[cpu].ended;
		sum.abandoned += now[cpu].abandoned;
		sum.lost += now[cpu].lost;
	}
	reader_ns = (double)(sum.ended - timing->sum.ended) * timing->request->budget * NS_PER_S /
		    MOST_CALLS_A_SECOND;
	summary->probes_ns += (uint64_t)probes_ns;
	free(timing->tallies);
	timing->tallies = now;
	timing->sum = sum;
	return fmax(probes_ns, reader_ns);
}

/* The CPUs' tallies are not read at one moment. */
static uint64_t calls_open(const struct timing *timing)
{
	const struct call_tally *sum = &timing->sum;
	uint64_t closed = sum->ended + sum->abandoned + timing->source->calls.unfinished;

	return sum->begun > closed ? sum->begun - closed : 0;
}

static bool has_threads(struct timing *timing)
{
	struct threads threads = family_threads(&timing->family);

	free(threads.at);
	return threads.nr;
}

static void remove_probes(struct timing *timing)
{
	struct call_summary *summary = &timing->source->calls;
	uint64_t now = clock_now(), oldest;
	double unseen_ns =
		timing->load * (double)uprobes_remove(&timing->uprobes, has_threads(timing));

	summary->probes_ns += (uint64_t)unseen_ns;
	timing->nr_probed = 0;
	timing->probes->control->probes_everywhere = false;
	timing->probes->control->call_turn++;
	duty_spend(&timing->duty, read_tallies(timing) + unseen_ns);
	if (!calls_open(timing))
		return;
	summary->unfinished += calls_open(timing);
	oldest = call_maps_oldest_open(timing->probes, timing->removed);
	summary->longest_open_ns = MAX(summary->longest_open_ns, now - MIN(oldest, now));
	timing->removed = clock_now();
}

/* In the processes that lack them. Those that have their own keep them: removing any takes long. */
static int set_probes(struct timing *timing, struct error *err)
{
	if (timing->wants_everywhere && !is_everywhere(timing)) {
		timing->source->calls.probed_everywhere = true;
		if (uprobes_add(&timing->uprobes, timing->probes, timing->request, EVERY_PROCESS,
				err))
			return -1;
		timing->probes->control->probes_everywhere = true;
	}
	while (!is_everywhere(timing) && timing->nr_probed < timing->nr_tids)
		if (uprobes_add(&timing->uprobes, timing->probes, timing->request,
				timing->tids[timing->nr_probed++], err))
			return -1;
	return 0;
}

static void take_call(const struct timed_call *call, void *context)
{
	const struct sink *sink = ((struct timing *)context)->sink;
	struct record record = { RECORD_CALL, call->start + call->ns, (pid_t)call->thread.pid,
				 (pid_t)call->thread.tid, .call = call };

	sink->record(&record, sink->context);
}

static void take_calls(struct timing *timing, const struct sink *sink)
{
	timing->sink = sink;
	timing->taken = timing->sum.ended;
	call_maps_take(timing->ring, take_call, timing);
}

static enum duty_state take_turn(struct timing *timing)
{
	double cost_ns = read_tallies(timing);
	uint64_t now = clock_now();
	enum duty_state state;

	timing->load = fmin(cost_ns / (double)MAX(now - timing->duty.checked, TURN_NS), 1);
	state = duty_turn(&timing->duty, now, cost_ns, calls_open(timing));
	timing->probes->control->admits_calls = state == DUTY_MEASURING;
	return state;
}

/*
 * The tool's own work can slow the calls, so it waits for a pause. But a lock can be named only
 * while its process lives, and a trace is soon overwritten.
 */
static bool is_time_to_take(const struct timing *timing)
{
	return timing->recorder || timing->duty.state != DUTY_MEASURING ||
	       timing->probes->control->calls_sleep ||
	       timing->sum.ended - timing->taken >= CALL_RING_SIZE / sizeof(struct timed_call) / 4;
}

int timing_drain(struct timing *timing, bool last, const struct sink *sink, struct error *err)
{
	enum duty_state before = timing->duty.state, state = take_turn(timing);
	int result = state == DUTY_MEASURING && !last ? set_probes(timing, err) : 0;

	if (is_time_to_take(timing))
		take_calls(timing, sink);
	if (state == DUTY_RESTING && before != DUTY_RESTING && !last)
		remove_probes(timing);
	/* Setting the probes may have taken long. */
	if (state == DUTY_MEASURING && before == DUTY_RESTING)
		timing->duty.checked = clock_now();
	timing->source->due = MIN(timing->source->due, clock_now() + TURN_NS);
	return result;
}

void timing_snapshot(struct timing *timing, const struct timed_call *call,
		     struct branch_trace *trace)
{
	pt_recorder_copy(timing->recorder, call, trace);
}

void timing_finish(struct timing *timing, const struct sink *sink)
{
	struct call_summary *summary = &timing->source->calls;

	take_turn(timing);
	timing->probes->control->admits_calls = false;
	summary->end = timing->duty.checked;
	summary->measuring_ns = timing->duty.measuring_ns;
	remove_probes(timing);
	take_calls(timing, sink);
	summary->abandoned = timing->sum.abandoned;
	summary->lost = timing->sum.lost;
}

void timing_prepare(const struct probes *probes, const struct host *host)
{
	cpuset_for_each(cpu, &host->online) {
		struct cpuset own = { 0 }, others;

		cpuset_add(&own, cpu);
		others = host_whole_cores(host, &own);
		cpuset_remove(&others, cpu);
		call_maps_set_sibling(probes, cpu, cpuset_next(&others, 0));
	}
}

/* Each end before its beginning, or an interrupt could be left open. Arm has no vectors. */
static void hook_interrupts(struct probes *probes)
{
	static const char *const hooks[][2] = {
		{ "irq_handler", "on_device_interrupt" },
		{ "softirq", "on_soft_interrupt" },
		{ "local_timer", "on_vector" },
		{ "reschedule", "on_vector" },
		{ "call_function", "on_vector" },
		{ "call_function_single", "on_vector" },
		{ "irq_work", "on_vector" },
		{ "thermal_apic", "on_vector" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		AUTO_FREE char *entry = xasprintf("%s_entry", hooks[i][0]);
		AUTO_FREE char *exit = xasprintf("%s_exit", hooks[i][0]);

		if (probes_attach_to(probes, "on_interrupt_end", exit))
			probes_attach_to(probes, hooks[i][1], entry);
	}
	probes_attach_to(probes, "on_idle", "cpu_idle");
}

static void start_trace(struct timing *timing, const struct host *host)
{
	struct source *source = timing->source;
	struct error err = { 0 };

	timing->recorder = pt_recorder_open(host, &timing->family, &err);
	source->calls.is_traced = timing->recorder;
	if (timing->recorder)
		*APPEND(source->fds, source->nr_fds) =
			(struct pollfd){ .fd = call_maps_urgent_fd(timing->ring),
					 .events = POLLIN };
	else
		notes_add(&source->notes, "--trace needs Intel PT, and %s. The rest does not.",
			  err.message);
}

static int begin(struct timing *timing, const struct source_spec *spec, const struct host *host,
		 struct error *err)
{
	struct call_summary *summary = &timing->source->calls;
	struct control *control = timing->probes->control;

	summary->virtual_machine = host->virtual_machine;
	call_counters_open(&timing->counters, host, timing->probes, timing->source);
	control->nr_call_events = summary->nr_events;
	control->urgent_ns = FOREVER;
	control->ending = timing->request->ending;
	if (!probes_attach_to(timing->probes, "on_switch_in_call", "sched_switch"))
		return fail(err, errno, "cannot follow the calls through the scheduler: %s",
			    strerror(errno));
	hook_interrupts(timing->probes);
	timing->ring = call_maps_open_ring(timing->probes, err);
	if (!timing->ring ||
	    calibrate_probes(timing->probes, timing->ring, timing->request, &summary->cost, err))
		return -1;
	timing->tallies = call_maps_tallies(timing->probes);
	read_tallies(timing);
	control->loops_to_entry = timing->request->loops_to_entry;
	find_processes(timing, spec->target.pid);
	if (timing->request->with_trace)
		start_trace(timing, host);
	if (set_probes(timing, err))
		return -1;
	control->admits_calls = true;
	summary->start = clock_now();
	timing->duty = duty_new(timing->request->budget, timing->request->ns, summary->start);
	return 0;
}

struct timing *timing_open(struct source *source, struct probes *probes,
			   const struct source_spec *spec, const struct host *host,
			   struct error *err)
{
	struct timing *timing = xcalloc(1, sizeof(*timing));

	*timing = (struct timing){ source, probes, .request = spec->calls };
	if (!begin(timing, spec, host, err))
		return timing;
	timing_close(timing);
	return NULL;
}

void timing_close(struct timing *timing)
{
	if (!timing)
		return;
	uprobes_remove(&timing->uprobes, true);
	pt_recorder_close(timing->recorder);
	call_counters_close(&timing->counters);
	call_maps_close_ring(timing->ring);
	family_free(&timing->family);
	free(timing->tallies);
	free(timing);
}
