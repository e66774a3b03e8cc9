// SPDX-License-Identifier: GPL-2.0
/*
 * Sets the BPF programs up for a target, paces the snapshots, and keeps the stacks within budget.
 */
#include "source/waits/tracer.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cgroup_tree.h"
#include "source/common/perf_record.h"
#include "source/waits/chase.h"
#include "source/waits/names.h"
#include "source/waits/pace.h"
#include "source/waits/timing/timing.h"
#include "util/alloc.h"
#include "util/statfile.h"

#define RING_MEMORY_A_CPU ((size_t)64 << 10)
#define LEAST_RING_MEMORY ((size_t)4 << 20)
#define STACK_BYTES 8192
#define TOTALS_NS (250 * NS_PER_MS)

#define STACKS_A_SECOND 400 /* from the tracepoints; they aim at half of it */
#define LASTING_STACKS 24   /* in each snapshot */
#define IDLE_STACKS 4
#define SPIN_REPORTS_A_SECOND 20000 /* if all CPUs did nothing but spin */
#define SHORTEST_SPIN_QUANTUM (NS_PER_MS / 4)

struct tracer {
	struct source source;
	struct cpuset cpus; /* that have rings, and may be interrupted */
	struct evsel_target where;
	struct evsel tasks, events, stacks;
	struct probes probes;
	struct timing *timing; /* NULL unless calls are timed */
	struct pass pass;
	const struct sink *sink; /* of the drain at hand */
	struct snapshot_pace pace;
	uint64_t next_snapshot, next_totals;
	bool side_is_full; /* the one that is not in use */
	int stacks_granted;
	uint64_t next_spinlock; /* whose holder the next snapshot asks for */
};

static int choose_cpus(struct tracer *tracer, const struct target *target, const struct host *host,
		       struct cpuset *counted, struct error *err)
{
	struct cpuset usual = target_usual_cpus(target, host);

	*counted = cpuset_count(&target->cpus) ? target->cpus : usual;
	tracer->cpus = cpuset_or(&usual, counted);
	return host_require_cpus(host, &target->cpus, err);
}

static int aim_at_cgroup(struct control *control, const char *path, struct error *err)
{
	int folder = cgroup_open(HIERARCHY_UNIFIED, path);
	struct stat status;

	control->cgroup_is_perf = folder < 0;
	folder = folder < 0 ? cgroup_open(HIERARCHY_PERF, path) : folder;
	if (folder >= 0 && !fstat(folder, &status))
		control->cgroup = status.st_ino;
	if (folder >= 0)
		close(folder);
	return control->cgroup ? 0 : fail(err, ESRCH, "the cgroup '%.300s' is gone", path);
}

static int aim(struct tracer *tracer, const struct source_spec *spec, const struct cpuset *counted,
	       struct error *err)
{
	struct control *control = tracer->probes.control;
	const struct target *target = &spec->target;

	_Static_assert(sizeof(control->cpus) == sizeof(counted->word), "as a cpuset has them");
	memcpy(control->cpus, counted->word, sizeof(control->cpus));
	memcpy(control->call_classes, call_classes, sizeof(call_classes));
	control->pid = target->pid;
	control->idle_stacks = spec->idle_stacks;
	control->call_turn = !!spec->calls;
	control->draw_period_ns = SHORTEST_DRAW_PERIOD;
	control->spin_quantum_ns = MAX(NS_PER_S * cpuset_count(counted) / SPIN_REPORTS_A_SECOND,
				       SHORTEST_SPIN_QUANTUM);
	return target->cgroup ? aim_at_cgroup(control, target->cgroup, err) : 0;
}

static int open_evsel(struct tracer *tracer, struct evsel *evsel, struct perf_event_attr attr)
{
	attr.disabled = 0;
	*evsel = (struct evsel){ attr, .cpus = tracer->cpus };
	return evsel_open(evsel, &tracer->where);
}

static int open_rings(struct tracer *tracer, struct error *err)
{
	struct perf_event_attr plain = evsel_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT),
			       deep;
	size_t memory = MAX(RING_MEMORY_A_CPU * cpuset_count(&tracer->cpus), LEAST_RING_MEMORY);
	int code;

	plain.sample_type |= PERF_SAMPLE_RAW;
	plain.sample_period = 1;
	deep = plain;
	record_ask_for_callers(&deep, RECORD_MAX_CALLERS, STACK_BYTES);
	process_raise_file_limit();
	code = evsel_rings_open(&tracer->where, &tracer->cpus, memory)	      ?:
		       open_evsel(tracer, &tracer->tasks, evsel_tasks_attr()) ?:
		       open_evsel(tracer, &tracer->events, plain)	      ?:
		       open_evsel(tracer, &tracer->stacks, deep);
	if (code) {
		fail(err, -code, "cannot open perf's buffers for the waits' stacks: %s",
		     strerror(-code));
		return remedy(err, "Run it as root.");
	}
	for (size_t i = 0; i < tracer->where.nr_rings; i++)
		*APPEND(tracer->source.fds, tracer->source.nr_fds) =
			(struct pollfd){ .fd = tracer->where.rings[i].fd, .events = POLLIN };
	return 0;
}

static void take_event(struct tracer *tracer, struct record *record, bool has_stack)
{
	const struct wait_event *event = &record->event;

	if (record->sample.raw_size < sizeof(*event))
		return;
	memcpy(&record->event, record->sample.raw, sizeof(*event));
	record->kind = RECORD_WAIT_EVENT;
	record->sample.ip = has_stack ? record->sample.ip : 0;
	tracer->source.waits.stacks += has_stack;
	/* The latest is a fair draw among the spinlocks, by the time spent on them. */
	if (event->type == WAIT_SPUN)
		tracer->next_spinlock = event->on.object;
	tracer->sink->record(record, tracer->sink->context);
}

static void take_record(const struct perf_event_header *header, void *context)
{
	struct tracer *tracer = context;
	bool has_stack = evsel_find(&tracer->stacks, record_event_id(header));
	struct record record;

	if (!record_parse(header, &(has_stack ? &tracer->stacks : &tracer->events)->attr, &record))
		return;
	if (tracer->timing)
		timing_follow(tracer->timing, &record);
	if (record.kind == RECORD_SAMPLE)
		take_event(tracer, &record, has_stack);
	else if (record.kind == RECORD_LOST)
		tracer->source.waits.lost_records += record.lost;
	else
		tracer->sink->record(&record, tracer->sink->context);
}

static void drain_rings(struct tracer *tracer)
{
	rings_drain(tracer->where.rings, tracer->where.nr_rings, clock_now(), take_record, tracer);
}

static void take_total(const struct wait_total *total, void *context)
{
	const struct sink *sink = ((struct tracer *)context)->sink;
	struct record record = { RECORD_WAIT_TOTAL, 0, (pid_t)total->thread.pid,
				 (pid_t)total->thread.tid, .total = *total };

	sink->record(&record, sink->context);
}

/* A side is emptied one snapshot after the programs were turned away from it. */
static void turn_totals(struct tracer *tracer, uint64_t now)
{
	struct control *control = tracer->probes.control;

	if (tracer->side_is_full) {
		probes_take_totals(&tracer->probes, !control->side, take_total, tracer);
		tracer->side_is_full = false;
	} else if (now >= tracer->next_totals) {
		control->side = !control->side;
		tracer->side_is_full = true;
		tracer->next_totals = now + TOTALS_NS;
	}
}

/* The odds grow when the tracepoints use up their stacks, and shrink when they leave many. */
static void grant_stacks(struct tracer *tracer, uint64_t ns)
{
	struct control *control = tracer->probes.control;
	int used = tracer->stacks_granted - control->stacks_left;

	if (tracer->stacks_granted && used >= tracer->stacks_granted)
		control->draw_period_ns = MIN(2 * control->draw_period_ns, 1000 * NS_PER_S);
	else if (used < tracer->stacks_granted / 2)
		control->draw_period_ns =
			MAX(control->draw_period_ns / 8 * 7, SHORTEST_DRAW_PERIOD);
	control->stacks_left = tracer->stacks_granted = (int)(STACKS_A_SECOND * ns / NS_PER_S) + 1;
}

/* Without it the totals still stand. */
static void take_snapshot(struct tracer *tracer, bool final)
{
	struct control *control = tracer->probes.control;
	struct wait_summary *summary = &tracer->source.waits;
	struct error err;

	control->lasting_left = LASTING_STACKS;
	control->idle_left = IDLE_STACKS;
	control->snapshot++;
	control->taken_at = 0;
	control->spinlock = tracer->next_spinlock;
	tracer->next_spinlock = 0;
	control->snapshot_time = summary->end = clock_now();
	if (probes_iterate(&tracer->probes, &tracer->pass, &err)) {
		notes_add(&tracer->source.notes,
			  "Snapshots are missing, and with them holders and open waits: %s.",
			  err.message);
		return;
	}
	summary->snapshots++;
	summary->stacks +=
		chase_holders(&tracer->probes, &tracer->pass, &tracer->cpus, final, tracer->sink);
}

/* Snapshots would only disturb calls that never sleep. */
static bool needs_snapshots(const struct tracer *tracer)
{
	return !tracer->timing || tracer->probes.control->calls_sleep;
}

static int drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	struct tracer *tracer = (struct tracer *)source;
	uint64_t began = clock_thread(), before_snapshot;
	int result = 0;

	tracer->sink = sink;
	drain_rings(tracer);
	if (clock_now() >= tracer->next_snapshot && needs_snapshots(tracer)) {
		turn_totals(tracer, clock_now());
		before_snapshot = clock_thread();
		take_snapshot(tracer, false);
		tracer->next_snapshot =
			snapshot_due(&tracer->pace, clock_thread() - before_snapshot);
		grant_stacks(tracer, clock_until(tracer->next_snapshot));
	}
	source->due = needs_snapshots(tracer) ? tracer->next_snapshot : FOREVER;
	if (tracer->timing)
		result = timing_drain(tracer->timing, last, sink, err);
	source->waits.cpu_ns += clock_thread() - began;
	return result ?: 1;
}

static void finish(struct source *source, const struct sink *sink)
{
	struct tracer *tracer = (struct tracer *)source;
	struct control *control = tracer->probes.control;

	tracer->sink = sink;
	drain_rings(tracer);
	if (tracer->timing)
		timing_finish(tracer->timing, sink);
	/* The last snapshot adds every thread's remainder, for which it needs an empty side. */
	probes_take_totals(&tracer->probes, !control->side, take_total, tracer);
	control->side = !control->side;
	control->stopped = true;
	take_snapshot(tracer, true);
	drain_rings(tracer);
	for (unsigned int side = 0; side < 2; side++)
		probes_take_totals(&tracer->probes, side, take_total, tracer);
	source->waits.worst_delay = probes_worst_delay(&tracer->probes);
	source->waits.lost_ns = control->lost_ns;
	source->waits.untracked_threads = control->untracked_threads;
}

static char *name_wait(struct source *source, const struct wait_on *on, pid_t pid)
{
	struct tracer *tracer = (struct tracer *)source;
	const struct control *control = tracer->probes.control;

	if (on->kind != WAIT_RWSEM && !(on->traits & WAIT_FILE_LOCK))
		return wait_name_here(on, pid);
	if (on->traits & WAIT_MMAP_LOCK)
		return xstrdup("mmap_lock");
	probes_name_lock(&tracer->probes, on->object);
	if (control->lock_home == HOME_INODE || on->kind != WAIT_RWSEM)
		return xasprintf("%s %.*s", on->kind == WAIT_RWSEM ? "i_rwsem of" : "file lock on",
				 LOCK_NAME_SIZE,
				 control->lock_name[0] ? control->lock_name : "an inode");
	return control->lock_home == HOME_MM ? xstrdup("mmap_lock") : NULL;
}

static void snapshot(struct source *source, const struct timed_call *call,
		     struct branch_trace *trace)
{
	timing_snapshot(((struct tracer *)source)->timing, call, trace);
}

static void hurry_calls(struct source *source, uint64_t ns)
{
	((struct tracer *)source)->probes.control->urgent_ns = ns;
}

static void close_tracer(struct source *source)
{
	struct tracer *tracer = (struct tracer *)source;

	timing_close(tracer->timing);
	probes_close(&tracer->probes);
	evsel_close(&tracer->stacks);
	evsel_close(&tracer->events);
	evsel_close(&tracer->tasks);
	evsel_rings_close(&tracer->where);
	free(tracer->pass.bytes);
	free(source->fds);
	free(tracer);
}

/* /proc/loadavg's fourth column is "RUNNING/ALL". */
static size_t threads_on_machine(void)
{
	AUTO_FREE char *text = statfile_read("/proc/loadavg");
	const char *slash = text ? strchr(text, '/') : NULL;

	return slash ? strtoul(slash + 1, NULL, 10) : 0;
}

static int set_up(struct tracer *tracer, const struct source_spec *spec, const struct host *host,
		  struct error *err)
{
	struct cpuset counted;

	if (choose_cpus(tracer, &spec->target, host, &counted, err) ||
	    probes_load(&tracer->probes, threads_on_machine(), spec->calls, err) ||
	    aim(tracer, spec, &counted, err) || open_rings(tracer, err))
		return -1;
	if (spec->calls)
		timing_prepare(&tracer->probes, host);
	if (probes_attach(&tracer->probes, &tracer->events, &tracer->stacks, err) ||
	    probes_iterate(&tracer->probes, &tracer->pass, err))
		return -1;
	if (spec->calls)
		tracer->timing = timing_open(&tracer->source, &tracer->probes, spec, host, err);
	return spec->calls && !tracer->timing ? -1 : 0;
}

struct source *tracer_open(const struct source_spec *spec, struct error *err)
{
	static const struct source_ops ops = {
		.drain = drain,
		.close = close_tracer,
		.finish = finish,
		.name_wait = name_wait,
		.snapshot = snapshot,
		.hurry_calls = hurry_calls,
	};
	struct tracer *tracer;
	struct source *source;
	struct host host;
	int result;

	if (host_get(&host, spec->host, err))
		return NULL;
	tracer = xcalloc(1, sizeof(*tracer));
	source = &tracer->source;
	source->ops = &ops;
	result = set_up(tracer, spec, &host, err);
	host_free(&host);
	if (result) {
		source_close(source);
		return NULL;
	}
	source->waits =
		(struct wait_summary){ true, tracer->probes.kernel_locks, .start = clock_now() };
	source->due = tracer->next_snapshot = snapshot_due(&tracer->pace, 0);
	tracer->next_totals = source->waits.start + TOTALS_NS;
	grant_stacks(tracer, SNAPSHOT_NS);
	return source;
}
