// SPDX-License-Identifier: GPL-2.0
/*
 * Only user mode is traced. Returns are not compressed, so that decoding needs no history, and the
 * points at which it can begin come as often as the CPU allows.
 */
#include "source/waits/timing/recorder.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "os/tsc.h"
#include "source/common/pt_packets.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

#define PMU "/sys/bus/event_source/devices/intel_pt/"
#define CONFIG_BRANCHES (1 << 0 | 1 << 13)
#define CONFIG_CYCLES (1 << 1)
#define CONFIG_MTC (1 << 9)
#define CONFIG_TSC (1 << 10)
#define CONFIG_WHOLE_RETURNS (1 << 11)
#define MTC_PERIOD_SHIFT 14
#define CYCLE_THRESHOLD_SHIFT 19
#define USUAL_MTC_PERIOD 3
#define CYCLE_THRESHOLD 5 /* a CYC packet at most every 16 cycles */

#define ALL_BUFFERS ((size_t)512 << 20)
#define LARGEST_BUFFER ((size_t)8 << 20)
#define LEAST_COPY (16 << 10) /* bytes, which hold several points to begin at */
#define HEADROOM \
	8 /* the oldest such part of a buffer is not copied: it is about to be overwritten */
#define SCALE_SHIFT 32

struct pt_recorder {
	struct evsel evsel;
	struct evsel_target where;
	struct trace_config config;
	struct tsc_mark opened;
};

static unsigned long capability(const char *name)
{
	AUTO_FREE char *text = statfile_read(PMU "caps/%s", name);

	return text ? strtoul(text, NULL, 16) : 0;
}

static uint64_t choose_config(const struct host *host, struct trace_config *config)
{
	AUTO_FREE char *ratio = statfile_read(PMU "tsc_art_ratio");
	unsigned long periods = capability("mtc_periods") >> USUAL_MTC_PERIOD << USUAL_MTC_PERIOD;
	uint64_t bits = CONFIG_BRANCHES | CONFIG_TSC | CONFIG_WHOLE_RETURNS;
	char *rest = NULL;

	config->cpu = host->id;
	config->nominal_ratio = (uint8_t)statfile_number(PMU "max_nonturbo_ratio", 0);
	config->tsc_ticks = ratio ? strtoul(ratio, &rest, 10) : 0;
	config->crystal_ticks = rest && *rest == ':' ? strtoul(rest + 1, NULL, 10) : 0;
	if (capability("mtc") && periods) {
		config->mtc_period = __builtin_ctzl(periods);
		bits |= CONFIG_MTC | (uint64_t)config->mtc_period << MTC_PERIOD_SHIFT;
	}
	config->has_cycles = capability("psb_cyc");
	if (config->has_cycles && capability("cycle_thresholds") >> CYCLE_THRESHOLD & 1)
		bits |= CYCLE_THRESHOLD << CYCLE_THRESHOLD_SHIFT;
	return bits | (config->has_cycles ? CONFIG_CYCLES : 0);
}

/* A command can still move itself anywhere that the tool may run. */
static struct cpuset allowed_cpus(const struct host *host, struct family *family)
{
	struct threads threads = family_threads(family);
	struct cpuset allowed = family_allowed_among(&threads, &host->online);

	free(threads.at);
	return allowed;
}

static int open_events(struct pt_recorder *recorder, struct family *family)
{
	struct evsel_target *where = &recorder->where;
	size_t size = LARGEST_BUFFER;

	cpuset_for_each(cpu, &recorder->evsel.cpus)
		*APPEND(where->rings, where->nr_rings) = (struct ring){ .cpu = cpu };
	while (size * where->nr_rings > ALL_BUFFERS)
		size /= 2;
	where->family = family;
	where->trace_size = size;
	where->overwrites = true;
	return evsel_open(&recorder->evsel, where);
}

struct pt_recorder *pt_recorder_open(const struct host *host, struct family *family,
				     struct error *err)
{
	long type = statfile_number(PMU "type", -1);
	struct pt_recorder *recorder;
	int code;

	if (type < 0) {
		fail(err, ENODEV, "this %s lacks it",
		     host->virtual_machine ? "virtual machine" : "CPU or its kernel");
		return NULL;
	}
	recorder = xcalloc(1, sizeof(*recorder));
	recorder->opened = tsc_mark_on(CLOCK_MONOTONIC);
	recorder->evsel.attr = evsel_attr(type, choose_config(host, &recorder->config));
	recorder->evsel.attr.exclude_kernel = recorder->evsel.attr.exclude_hv = 1;
	recorder->evsel.cpus = allowed_cpus(host, family);
	code = open_events(recorder, family);
	if (code) {
		fail(err, -code,
		     code == -EBUSY ? "another program is using it" : "it cannot be started (%s)",
		     strerror(-code));
		pt_recorder_close(recorder);
		return NULL;
	}
	evsel_enable(&recorder->evsel, true);
	return recorder;
}

void pt_recorder_close(struct pt_recorder *recorder)
{
	if (!recorder)
		return;
	evsel_close(&recorder->evsel);
	evsel_rings_close(&recorder->where);
	free(recorder);
}

static void enable_on(const struct evsel *evsel, int cpu, bool on)
{
	for (size_t i = 0; i < evsel->nr_fds; i++)
		if (evsel->fds[i].cpu == cpu)
			ioctl(evsel->fds[i].fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
}

/* What was never written is zeroes, and a trace has no such long run of padding. */
static bool has_wrapped(const struct ring *ring)
{
	static const char padding[1024];

	return memcmp(ring->trace + ring->control->aux_size - sizeof(padding), padding,
		      sizeof(padding)) != 0;
}

/* How many bytes before @head go back to @since. */
static size_t size_since(const struct trace_config *config, const struct ring *ring, size_t head,
			 uint64_t since)
{
	size_t whole = ring->control->aux_size, most = whole - whole / HEADROOM;

	most = has_wrapped(ring) ? most : MIN(head, most);
	for (size_t size = LEAST_COPY; size < most; size += size / 4) {
		size_t start = (head - size) % whole;
		struct sync_point point =
			pt_first_sync(config, ring->trace + start, MIN(LEAST_COPY, whole - start));

		if (point.found && point.time < since)
			return size;
	}
	return most;
}

/* The kernel tells where the trace ends only when it stops. It goes on during the copy. */
static void copy_since(const struct pt_recorder *recorder, const struct ring *ring, uint64_t since,
		       struct bytes *bytes)
{
	size_t whole = ring->control->aux_size, head, size, wrapped;

	enable_on(&recorder->evsel, ring->cpu, false);
	head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE) % whole;
	enable_on(&recorder->evsel, ring->cpu, true);
	size = size_since(&recorder->config, ring, head, since);
	wrapped = size - MIN(size, head);
	bytes_put(bytes, ring->trace + whole - wrapped, wrapped);
	bytes_put(bytes, ring->trace + head - (size - wrapped), size - wrapped);
}

static void copy_cpu(const struct pt_recorder *recorder, int cpu, uint64_t since,
		     struct branch_trace *trace)
{
	for (size_t i = 0; i < trace->nr_pieces; i++)
		if (trace->pieces[i].cpu == cpu)
			return;
	for (const struct ring *ring = recorder->where.rings;
	     ring < recorder->where.rings + recorder->where.nr_rings; ring++) {
		struct trace_piece *piece;

		if (ring->cpu != cpu || !ring->trace)
			continue;
		piece = APPEND(trace->pieces, trace->nr_pieces);
		piece->cpu = cpu;
		copy_since(recorder, ring, since, &piece->bytes);
	}
}

/* Exact at this moment, which is close to the call. */
static void set_scale(struct pt_recorder *recorder)
{
	struct trace_config *config = &recorder->config;
	struct tsc_mark now = tsc_mark_on(CLOCK_MONOTONIC);
	double hz = tsc_hz_between(&recorder->opened, &now);

	config->scale = (struct timer_scale){
		SCALE_SHIFT, .mult = hz ? (uint64_t)llround(ldexp(NS_PER_S / hz, SCALE_SHIFT)) : 0
	};
	config->scale.zero = now.ns - timer_scale_ns(&config->scale, now.ticks);
	config->late_tsc = now.ticks;
}

void pt_recorder_copy(struct pt_recorder *recorder, const struct timed_call *call,
		      struct branch_trace *trace)
{
	set_scale(recorder);
	*trace = (struct branch_trace){ recorder->config, .pid = (pid_t)call->thread.pid };
	for (const struct call_run *run = call->runs;
	     run < call->runs + MIN(call->nr_runs, CALL_RUNS); run++) {
		*APPEND(trace->runs, trace->nr_runs) =
			(struct trace_run){ (int)run->cpu, trace->pid, (pid_t)call->thread.tid,
					    .from = run->from, .to = run->from + run->ns };
		copy_cpu(recorder, (int)run->cpu, run->from, trace);
	}
	branch_trace_sort(trace);
}
