// SPDX-License-Identifier: GPL-2.0
/* Turns an event into perf's attributes, and applies what the period control decides. */
#include "source/sample/stream.h"

#include <errno.h>
#include <unistd.h>

#include "source/common/perf_record.h"
#include "util/clock.h"

#define EXACT_IP 2

/* Both are exact by nature. IBS refuses to leave anything out, guests too. */
static void ask_for_operations(struct perf_event_attr *attr, const struct sample_event *event)
{
	attr->precise_ip = 0;
	attr->exclude_guest = 0;
	if (event->sampler == SAMPLER_SPE) {
		attr->sample_type = RECORD_COMMON_FIELDS;
		attr->context_switch = 1;
		attr->aux_watermark = getpagesize();
	} else if (event->addresses || event->config & IBS_COUNTS_OPS) {
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT |
				     PERF_SAMPLE_DATA_SRC;
	}
}

static struct perf_event_attr attr_of(const struct sample_event *event)
{
	struct perf_event_attr attr = evsel_attr(event->type, event->config);

	attr.config1 = event->config1;
	attr.sample_period = event->first_period;
	attr.exclude_user = event->kernel_only;
	attr.exclude_kernel = event->user_only;
	attr.exclude_idle = event->type == PERF_TYPE_SOFTWARE;
	attr.precise_ip = event->precise || event->addresses ? EXACT_IP : 0;
	/* A tracepoint that is asked for its period gives a sample for every hit. */
	attr.sample_type |= event->raw ? PERF_SAMPLE_RAW : PERF_SAMPLE_PERIOD;
	if (event->addresses)
		attr.sample_type |= PERF_SAMPLE_ADDR;
	if (event->kind == MEM_TIMED)
		attr.sample_type |= PERF_SAMPLE_WEIGHT;
	/* Not of a timed load: from Sapphire Rapids on, that would take a second counter. */
	if (event->kind == MEM_STORE)
		attr.sample_type |= PERF_SAMPLE_DATA_SRC;
	if (event->callers)
		record_ask_for_callers(&attr, event->callers, events_stack_bytes(event->callers));
	if (event->branches) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
	if (event->sampler)
		ask_for_operations(&attr, event);
	return attr;
}

/* Gives up one thing that the kernel may have refused with @code. False if nothing is left. */
static bool ask_for_less(struct evsel *evsel, const struct evsel_target *where,
			 const struct sample_event *event, int code)
{
	struct perf_event_attr *attr = &evsel->attr;
	bool ibs = event->sampler == SAMPLER_IBS;

	if (code == EACCES || code == EPERM) {
		if (attr->exclude_kernel || attr->exclude_user || (ibs && !event->can_filter))
			return false;
		attr->exclude_kernel = attr->exclude_hv = 1;
		attr->config2 |= ibs ? IBS_FILTERS : 0;
	} else if (code == EINVAL && ibs && !evsel->needs_cpus &&
		   (evsel->per_thread || (where->cgroup && event->addresses))) {
		evsel->needs_cpus = true; /* before Linux 6.2 */
	} else if (code == EOVERFLOW && attr->sample_max_stack) {
		attr->sample_max_stack = 0;
	} else if (attr->branch_sample_type) {
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = 0;
	} else if (attr->precise_ip > event->addresses) {
		attr->precise_ip--;
	} else {
		return false;
	}
	return true;
}

int stream_open(struct stream *stream, const struct sample_event *event,
		const struct evsel_target *where, const struct cpuset *cpus, bool at_exec)
{
	struct perf_event_attr *attr = &stream->evsel.attr;
	int code;

	*attr = attr_of(event);
	attr->enable_on_exec = at_exec;
	stream->evsel.cpus = *cpus;
	stream->usual =
		(struct pace){ *cpus, { .min_period = event->min_period }, event->first_period };
	stream->usual.ctl.step = event->sampler == SAMPLER_IBS ? IBS_PERIOD_STEP : 1;
	do
		code = evsel_open(&stream->evsel, where);
	while (code && ask_for_less(&stream->evsel, where, event, -code));
	return code;
}

bool stream_is_exact(const struct stream *stream)
{
	return stream->evsel.attr.precise_ip == EXACT_IP;
}

void stream_focus(struct stream *stream, const struct cpuset *cpus, double hz)
{
	if (stream->evsel.per_thread || cpuset_count(&stream->focus.cpus))
		return;
	stream->focus = stream->usual;
	stream->focus.cpus = cpuset_and(&stream->usual.cpus, cpus);
	stream->focus.ctl.hz = hz;
	stream->focus.ctl.peak = 0;
	stream->usual.cpus = cpuset_minus(&stream->usual.cpus, cpus);
}

/* Returns whether any of its CPUs counted an event. */
static bool keep_pace(struct stream *stream, struct pace *pace, const struct evsel_target *where,
		      double seconds)
{
	uint64_t events = evsel_busiest(&stream->evsel, &pace->cpus);
	uint64_t period =
		period_ctl_update(&pace->ctl, pace->period, events, seconds, stream->throttled);

	if (period != pace->period)
		evsel_set_period(&stream->evsel, where, &pace->cpus, period);
	if (stream->evsel.attr.sample_period == period)
		pace->period = period;
	return events;
}

void stream_pace(struct stream *stream, const struct evsel_target *where)
{
	uint64_t now = clock_now();
	double seconds = (double)(now - stream->read_at) / NS_PER_S;

	stream->read_at = now;
	stream->idle = true;
	stream->focus.ctl.affordable_hz = stream->usual.ctl.affordable_hz;
	stream->focus.ctl.boost = stream->usual.ctl.boost;
	evsel_read(&stream->evsel);
	if (cpuset_count(&stream->focus.cpus))
		stream->idle = !keep_pace(stream, &stream->focus, where, seconds);
	if (cpuset_count(&stream->usual.cpus))
		stream->idle &= !keep_pace(stream, &stream->usual, where, seconds);
	stream->throttled = false;
}
