// SPDX-License-Identifier: GPL-2.0
/* The model says which events show what; this adds how often to sample them, and the fallbacks. */
#include "source/sample/events.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "source/sample/period_ctl.h"
#include "util/alloc.h"

#define CODE_HZ 2000
#define MAX_NODE_EVENTS 3
/* Time passes at a known rate, so these seldom change. The first is in nanoseconds. */
#define CLOCK_PERIOD 500009
#define CYCLES_PERIOD 1000003
#define MIN_PERIOD 101

#define MACHINE_HZ 40000.0 /* of each of three events: about what one reader keeps up with */
#define MACHINE_EVENTS 3
#define MACHINE_STACK_BYTES 100e6 /* a second, likewise */

#define SHORT_STACK 512 /* enough to leave a library's lock code */
#define WHOLE_STACK 8192

#define LOCK_HZ 200
#define FIRST_LOCK_PERIOD 11
#define SLOW_PERIOD 200003 /* safe too, for an event that takes some hundred cycles */
#define FAST_MIN_PERIOD 1009
#define TIME_HZ 350
#define TIME_MIN_PERIOD 200003

/* The first three are required. */
static const struct access_event {
	enum model_sampled which;
	enum mem_kind kind;
	unsigned int hz;
	uint64_t first_period, min_period;
} access_events[] = {
	{ MODEL_SAMPLED_LOCAL_HITM, MEM_LOCAL_HITM, 300, SLOW_PERIOD, MIN_PERIOD },
	{ MODEL_SAMPLED_REMOTE_HITM, MEM_REMOTE_HITM, 300, SLOW_PERIOD, MIN_PERIOD },
	{ MODEL_SAMPLED_STORES, MEM_STORE, 500, SAFE_PERIOD, FAST_MIN_PERIOD },
	{ MODEL_SAMPLED_MISSES, MEM_MISS, 300, SLOW_PERIOD, MIN_PERIOD },
	{ MODEL_SAMPLED_LOADS, MEM_LOAD, 200, SAFE_PERIOD, FAST_MIN_PERIOD },
	{ MODEL_SAMPLED_LATENCY, MEM_TIMED, 200, SLOW_PERIOD, MIN_PERIOD },
	{ MODEL_SAMPLED_STORE_STALLS, MEM_STORE_STALLS, 150, CYCLES_PERIOD, TIME_MIN_PERIOD },
};

struct choice {
	struct sample_events *events;
	const struct host *host;
	const struct model *model;
	const struct sample_request *request;
	struct sample_summary *summary;
};

static struct sample_event sample_event_of(uint32_t type, const struct model_event *event)
{
	return (struct sample_event){
		.name = event->name,
		.type = type,
		.kind = NO_SAMPLE_KIND,
		.config = event->config,
		.config1 = event->config1,
		.user_only = event->user_only,
		.kernel_only = event->kernel_only,
		.precise = event->precise,
	};
}

static void add_event(struct sample_events *events, struct sample_event event, int callers,
		      unsigned int hz, uint64_t first_period, uint64_t min_period)
{
	event.callers = callers;
	event.hz = hz;
	event.first_period = first_period;
	event.min_period = min_period;
	events->at[events->nr++] = event;
}

void events_add_accesses(struct sample_events *events, const struct model *model, uint32_t type,
			 int callers, bool several_sockets)
{
	struct sample_event event;

	for (size_t i = 0; i < ARRAY_SIZE(access_events); i++) {
		const struct access_event *access = &access_events[i];

		/* Four counters serve all the load and store events, so none may go to waste. */
		if (!model->sampled[access->which] ||
		    (access->kind == MEM_REMOTE_HITM && !several_sockets))
			continue;
		event = sample_event_of(type, model->sampled[access->which]);
		event.kind = access->kind;
		event.addresses = access->kind < NR_MEM_KINDS;
		event.optional = access->kind > MEM_STORE;
		add_event(events, event, access->kind < MEM_TIMED ? callers : 0, access->hz,
			  access->first_period, access->min_period);
	}
	event = sample_event_of(type, &model->events[model->cycles]);
	event.name = "cycles";
	event.kind = MEM_CYCLES;
	event.precise = event.optional = true;
	add_event(events, event, callers, TIME_HZ, CYCLES_PERIOD, TIME_MIN_PERIOD);
}

unsigned int events_stack_bytes(int callers)
{
	return !callers ? 0 : callers < RECORD_MAX_CALLERS ? SHORT_STACK : WHOLE_STACK;
}

double events_hz(const struct sample_events *events, const struct sample_event *event, int nr_cpus)
{
	double all = 0, bytes = 1, share;

	for (int i = 0; i < events->nr; i++) {
		all += events->at[i].hz;
		bytes += events->at[i].hz * events_stack_bytes(events->at[i].callers);
	}
	share = fmin(MACHINE_HZ * MIN(events->nr, MACHINE_EVENTS) / all,
		     MACHINE_STACK_BYTES / bytes);
	return event->hz * fmin(share / nr_cpus, 1);
}

static bool has_several_sockets(const struct host *host)
{
	for (int cpu = 0; cpu < host->nr_places; cpu++)
		if (host->places[cpu].socket > 0)
			return true;
	return false;
}

static int choose_accesses(const struct choice *choice, struct error *err)
{
	struct sample_event lock = {
		"lock:contention_begin", PERF_TYPE_TRACEPOINT, .kind = NO_SAMPLE_KIND,
		.kernel_only = true,	 .raw = true,	       .optional = true
	};
	const struct model *model = choice->model;

	if (!choice->host->nr_pmus)
		return remedy(
			err,
			"Finding cache lines needs an Intel CPU's PEBS, on bare metal or in a virtual machine\nthat is given it.");
	if (!model)
		return -1;
	if (!model->sampled[MODEL_SAMPLED_LOCAL_HITM] || !model->sampled[MODEL_SAMPLED_STORES]) {
		fail(err, ENOTSUP, "%s has no event that samples the addresses of contended loads",
		     model->title);
		return remedy(
			err,
			"That needs an Intel CPU's PEBS. 'perf c2c' may work with this CPU's own means.");
	}
	events_add_accesses(choice->events, model, choice->host->pmus->type,
			    choice->request->callers, has_several_sockets(choice->host));
	if (lock_format_read(&choice->events->lock, NULL)) {
		lock.config = choice->events->lock.id;
		add_event(choice->events, lock, 0, LOCK_HZ, FIRST_LOCK_PERIOD, 1);
	}
	return 0;
}

void events_choose_clock(struct sample_events *events, int callers, struct sample_summary *summary)
{
	struct sample_event event = { "cpu-clock", PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_CPU_CLOCK, .kind = NO_SAMPLE_KIND };

	summary->basis = BASIS_CLOCK;
	summary->branches = false;
	events->nr = 0;
	add_event(events, event, callers, CODE_HZ, CLOCK_PERIOD, CLOCK_PERIOD);
}

static void choose_cycles(const struct choice *choice)
{
	struct sample_event event = { .type = PERF_TYPE_HARDWARE,
				      .config = PERF_COUNT_HW_CPU_CYCLES,
				      .kind = NO_SAMPLE_KIND };
	const struct model *model = choice->model;

	if (model)
		event = sample_event_of(choice->host->pmus->type, &model->events[model->cycles]);
	event.name = "cycles";
	event.precise = model && model->vendor == MODEL_VENDOR_INTEL;
	choice->summary->basis = BASIS_CYCLES;
	add_event(choice->events, event, choice->request->callers, CODE_HZ, CYCLES_PERIOD,
		  CYCLES_PERIOD);
}

/* The events of the node, or of the nearest above it that has any; or else cycles. */
static void choose_for_node(const struct choice *choice, const struct model_node *asked)
{
	const struct model_node *node = asked;

	while (!node->nr_locate && node->parent != MODEL_NONE)
		node = &choice->model->nodes[node->parent];
	if (!node->nr_locate)
		choose_cycles(choice);
	if (!asked->nr_locate)
		notes_add(&choice->summary->notes, "No event locates %s, so these are %s%s.",
			  asked->name, node->nr_locate ? "the events of " : "",
			  node->nr_locate ? node->name : "cycles");
	for (int i = 0; i < node->nr_locate && choice->events->nr < MAX_NODE_EVENTS; i++) {
		/*
		 * One register selects the front end's event. The first is the dearest kind of
		 * miss, and the last takes in all kinds, as a node further down needs.
		 */
		if (node->locate[i].extra_reg == MODEL_EXTRA_FRONTEND &&
		    i != (node == asked || node->locate->extra_reg != MODEL_EXTRA_FRONTEND ?
				  0 :
				  node->nr_locate - 1))
			continue;
		/* An imprecise event would only blur one that names its instruction. */
		if (i && node->locate->precise && !node->locate[i].precise)
			continue;
		add_event(choice->events,
			  sample_event_of(choice->host->pmus->type, &node->locate[i]),
			  choice->request->callers, CODE_HZ, SAFE_PERIOD, MIN_PERIOD);
	}
}

/* Even where no node can be sampled, a misspelt one is a mistake worth hearing of. */
static int check_node_name(const char *name, struct error *err)
{
	for (int i = 0; model_name_at(i); i++) {
		struct model *model = model_load(model_name_at(i), 0, err);
		bool known = model && model_find_node(model, name);

		if (model)
			model_put(model);
		if (known)
			return 0;
	}
	fail_usage(err, "there is no node '%.100s'", name);
	return remedy(err, "'tmactl explain' lists the nodes.");
}

static int choose_code(const struct choice *choice, const struct error *no_model, struct error *err)
{
	const struct sample_request *request = choice->request;
	struct sample_summary *summary = choice->summary;
	const struct model_node *node = NULL;

	if (request->basis == BASIS_NODE && choice->model)
		node = model_require_node(choice->model, request->node, err);
	if (request->basis == BASIS_NODE && !node &&
	    (choice->model || check_node_name(request->node, err)))
		return -1;
	if (!choice->host->nr_pmus) {
		notes_add(&summary->notes,
			  "This is the CPU clock, which shows where time goes but not why: %s.",
			  no_model->message);
		events_choose_clock(choice->events, request->callers, summary);
		return 0;
	}
	if (!choice->model)
		notes_add(&summary->notes, "Only cycles can be sampled: %s.", no_model->message);
	if (node) {
		summary->node = node->index;
		choose_for_node(choice, node);
	} else {
		choose_cycles(choice);
	}
	choice->events->at->branches = summary->branches =
		request->branches == BRANCHES_ALWAYS ||
		(request->branches && node && (node->traits & TRAIT_BRANCHES));
	return 0;
}

static struct model *usable_model(const struct host *host, struct error *err)
{
	struct model *model = host_require_pmu(host, err) ? NULL : host_model(host, 0, 0, err);

	if (!model || !host_require_kernel(host->pmus, model, err))
		return model;
	model_put(model);
	return NULL;
}

int events_choose(struct sample_events *events, const struct host *host,
		  const struct sample_request *request, struct source *source, struct error *err)
{
	struct error no_model = { 0 };
	struct choice choice = { events, host,
				 source->machine.model = usable_model(host, &no_model), request,
				 &source->samples };

	source->samples.basis = request->basis;
	source->samples.node = MODEL_NONE;
	if (request->basis == BASIS_ACCESSES) {
		*err = no_model;
		return choose_accesses(&choice, err);
	}
	if (request->basis != BASIS_CLOCK)
		return choose_code(&choice, &no_model, err);
	events_choose_clock(events, request->callers, &source->samples);
	return 0;
}
