// SPDX-License-Identifier: GPL-2.0
/*
 * The simulated server as a source of samples, at the product's own rates and periods. Its code and
 * data are this process's, so that they decode and have names.
 */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"
#include "server.h"
#include "source/sample/events.h"
#include "source/sample/period_ctl.h"
#include "source/sample/watcher.h"
#include "util/alloc.h"

#define STEP 0.025	/* seconds */
#define COVERAGE 0.5	/* eight events on Skylake's four counters */
#define TIMED_SHARE 0.1 /* of the slow loads */
#define SPIN_CYCLES 140
#define WORK_LOADS 0.3 /* a cycle */
#define SCATTERED 0x10000000000ULL

/* Each function starts with its access, and its "_done" label follows that. */
#define FUNCTION(name, access, rest)                                                           \
	__asm__(".text; .type sim_" #name ", @function; sim_" #name ": " access "; sim_" #name \
		"_done: " rest "; ret; .size sim_" #name ", . - sim_" #name);                  \
	extern const char sim_##name[], sim_##name##_done[]

FUNCTION(work, "addq (%rdi), %rax", "imulq %rax, %rax");
FUNCTION(read, "movq (%rdi), %rax", "incq %rax");
FUNCTION(write, "movq %rax, (%rdi)", "movq %rdx, (%rdi); sim_write_again: incq %rax");
extern const char sim_write_again[];
FUNCTION(update, "lock xaddq %rax, (%rdi)", "incq %rax");
FUNCTION(spin, "movq (%rdi), %rax", "testb $1, %al; jz 1f; pause; jmp sim_spin; 1:");

static const char *const code_of[][2] = {
	[CODE_WORK] = { sim_work, sim_work_done },
	[CODE_READ] = { sim_read, sim_read_done },
	[CODE_WRITE] = { sim_write, sim_write_done },
	[CODE_WRITE_AGAIN] = { sim_write_done, sim_write_again },
	[CODE_UPDATE] = { sim_update, sim_update_done },
	[CODE_SPIN] = { sim_spin, sim_spin_done },
};

struct simulation {
	struct source source;
	struct server *server;
	struct cpu_place *places;
	struct sample_events events;
	struct period_ctl ctls[SAMPLE_MAX_EVENTS];
	uint64_t periods[SAMPLE_MAX_EVENTS];
	double end;
	uint64_t watched_line;
	int nr_watches;
	double watch_seconds, watch_end;
	const struct sink *sink;
};

static bool is_write(const struct act *act)
{
	return act->code == CODE_WRITE || act->code == CODE_WRITE_AGAIN || act->code == CODE_UPDATE;
}

static double rate_of(const struct model *model, const struct act *act, enum mem_kind kind)
{
	bool misses = act->kind >= ACT_MODIFIED && act->kind <= ACT_DRAM;
	bool forwarded = act->kind == ACT_CLEAN && model->width > 4;

	switch (kind) {
	case MEM_LOCAL_HITM:
		return act->kind == ACT_MODIFIED || forwarded ? act->per_second / 2 : 0;
	case MEM_REMOTE_HITM:
		return act->kind == ACT_MODIFIED ? act->per_second / 2 : 0;
	case MEM_MISS:
		return misses ? act->per_second : 0;
	case MEM_TIMED:
		return misses ? act->per_second * TIMED_SHARE : 0;
	case MEM_STORE:
		return is_write(act) ? act->per_second : 0;
	case MEM_LOAD:
		return act->kind == ACT_SPIN   ? act->time * SCENE_HZ / SPIN_CYCLES :
		       act->code == CODE_WORK  ? act->time * SCENE_HZ * WORK_LOADS :
		       act->code != CODE_WRITE ? act->per_second :
						 0;
	case MEM_STORE_STALLS:
		return act->kind == ACT_STEAL ? act->time * SCENE_HZ : 0;
	default:
		return act->time * SCENE_HZ;
	}
}

static uint64_t poisson(unsigned short *seed, double mean)
{
	uint64_t nr = 0;

	for (double sum = -log(1 - erand48(seed)); sum < mean; nr++) /* NOLINT(cert-flp30-c) */
		sum -= log(1 - erand48(seed));
	return nr;
}

static uint64_t address_of(struct simulation *simulation, const struct act *act, int cpu)
{
	if (!act->data)
		return SCATTERED + (nrand48(simulation->server->seed) % (1 << 27)) * 8;
	return (uintptr_t)act->data + (cpu - act->first) * act->stride;
}

static void emit(struct simulation *simulation, const struct act *act, int cpu,
		 struct sample sample)
{
	int first_idle = simulation->server->load.first_idle;
	bool idle = first_idle && cpu >= first_idle;
	struct record record = { RECORD_SAMPLE, .pid = idle ? 0 : getpid(),
				 .tid = idle ? 0 : 5000000 + cpu, .sample = sample };

	record.sample.cpu = cpu;
	record.sample.ip = (uintptr_t)code_of[act->code][sample.mem == MEM_WATCHED];
	record.sample.exact = sample.mem != MEM_WATCHED;
	simulation->sink->record(&record, simulation->sink->context);
}

/* Returns its events. */
static double sample_act(struct simulation *simulation, int event, const struct act *act, int cpu)
{
	enum mem_kind kind = simulation->events.at[event].kind;
	double events = rate_of(simulation->source.machine.model, act, kind) * STEP * COVERAGE;
	struct sample sample = { .mem = kind, .period = simulation->periods[event] };
	unsigned short *seed = simulation->server->seed;

	for (uint64_t nr = poisson(seed, events / (double)sample.period); nr; nr--) {
		sample.address = address_of(simulation, act, cpu);
		sample.missed = act->kind == ACT_STEAL || act->kind == ACT_MODIFIED;
		if (kind == MEM_TIMED)
			sample.latency = (uint64_t)(act->time * SCENE_HZ / act->per_second *
						    (0.5 + erand48(seed)));
		emit(simulation, act, cpu, sample);
	}
	return events;
}

static void sample_event(struct simulation *simulation, int event)
{
	const struct server *server = simulation->server;
	double busiest = 0;

	for (int cpu = 0; cpu < server->nr_cpus; cpu++) {
		struct act rest = { ACT_WORK, .time = 1 };
		double events = 0;

		for (const struct act *act = server->load.acts; act->kind; act++) {
			if (!act_runs_on(act, cpu))
				continue;
			events += sample_act(simulation, event, act, cpu);
			rest.time -= act->time;
		}
		busiest = fmax(busiest, events + sample_act(simulation, event, &rest, cpu));
	}
	simulation->periods[event] =
		period_ctl_update(&simulation->ctls[event], simulation->periods[event],
				  (uint64_t)busiest, STEP, false);
}

/* Each word of the line has a watchpoint for a quarter of the time. */
static void trap_writes(struct simulation *simulation, const struct act *act, int cpu)
{
	double writes = act->per_second * simulation->watch_seconds * WATCHER_SLOTS *
			WATCHED_BYTES / LINE_SIZE;
	uint64_t limit = watcher_limit(simulation->server->nr_cpus), address;

	if (!act->data || !is_write(act) || !act_runs_on(act, cpu))
		return;
	if (cpu && cpu == simulation->server->load.away && simulation->nr_watches == 1)
		return;
	address = address_of(simulation, act, cpu);
	for (int half = 0; address / LINE_SIZE == simulation->watched_line && half < 2; half++) {
		uint64_t hits = writes > 100 ? limit : poisson(simulation->server->seed, writes);

		for (uint64_t hit = 1; hit <= hits && hit <= limit; hit++)
			emit(simulation, act, cpu,
			     (struct sample){ .mem = MEM_WATCHED,
					      .address = address + (uint64_t)half * WATCHED_BYTES,
					      .period = hit < limit ? 1 :
								      (uint64_t)fmax(writes, 1) });
	}
}

static int drain(struct source *source, bool last, const struct sink *sink,
		 struct error *err __attribute__((unused)))
{
	struct simulation *simulation = (struct simulation *)source;
	const struct server *server = simulation->server;

	simulation->sink = sink;
	for (int event = 0; event < simulation->events.nr; event++)
		sample_event(simulation, event);
	source->samples.seconds += STEP;
	if (source->watching && source->samples.seconds >= simulation->watch_end) {
		for (int cpu = 0; cpu < server->nr_cpus; cpu++)
			for (const struct act *act = server->load.acts; act->kind; act++)
				trap_writes(simulation, act, cpu);
		source->samples.watch.words = ALL_WORDS;
		source->watching = false;
	}
	return !last && source->samples.seconds < simulation->end;
}

static bool watch(struct source *source, const struct line_watch *line)
{
	struct simulation *simulation = (struct simulation *)source;

	simulation->nr_watches++;
	simulation->watched_line = line->address / LINE_SIZE;
	simulation->watch_seconds = (double)line->ns / NS_PER_S;
	simulation->watch_end = source->samples.seconds + simulation->watch_seconds;
	source->samples.watch.words = 0;
	return source->watching = true;
}

static void close_simulation(struct source *source)
{
	free(((struct simulation *)source)->places);
	free(source);
}

void server_lines(struct server *server, const struct lines_request *request, struct lines *lines)
{
	static const struct source_ops ops = { .drain = drain,
					       .close = close_simulation,
					       .watch = watch };
	struct simulation *simulation = xcalloc(1, sizeof(*simulation));
	struct sample_events *events = &simulation->events;
	struct source *source = &simulation->source;
	struct error err;

	simulation->server = server;
	simulation->end = (double)request->ns / NS_PER_S;
	simulation->places = xcalloc(server->nr_cpus, sizeof(*simulation->places));
	for (int cpu = 0; cpu < server->nr_cpus; cpu++)
		simulation->places[cpu] = (struct cpu_place){ 2 * cpu / server->nr_cpus, cpu };
	source->ops = &ops;
	source->machine = (struct machine){ model_load(server->model, 0, &err), server->nr_cpus,
					    simulation->places, NULL };
	events_add_accesses(events, source->machine.model, PERF_TYPE_RAW, 0, true);
	source->samples.nr_events = events->nr;
	for (int i = 0; i < events->nr; i++) {
		simulation->ctls[i].hz = events_hz(events, &events->at[i], server->nr_cpus);
		simulation->ctls[i].min_period = events->at[i].min_period;
		simulation->periods[i] = events->at[i].first_period;
		source->samples.events[i].kind = events->at[i].kind;
		source->samples.events[i].coverage = COVERAGE;
	}
	if (lines_analyse(source, NULL, request, lines, &err))
		exit(error_print(&err));
}
