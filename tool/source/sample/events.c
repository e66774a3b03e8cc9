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
	int nr_sockets;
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

static struct sample_event cycles_event(const struct model *model, uint32_t type)
{
	struct sample_event event = { .type = PERF_TYPE_HARDWARE,
				      .config = PERF_COUNT_HW_CPU_CYCLES,
				      .kind = NO_SAMPLE_KIND };

	if (model)
		event = sample_event_of(type, &model->events[model->cycles]);
	event.name = "cycles";
	/* On AMD, precise cycles would take IBS. */
	event.precise = model && model->vendor == MODEL_VENDOR_INTEL;
	return event;
}

/* What the accesses' cost is measured against. */
static void add_time(struct sample_events *events, const struct model *model, uint32_t type,
		     int callers)
{
	struct sample_event event = cycles_event(model, type);

	event.kind = MEM_CYCLES;
	event.optional = true;
	add_event(events, event, callers, TIME_HZ, CYCLES_PERIOD, TIME_MIN_PERIOD);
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
	add_time(events, model, type, callers);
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

static int choose_access_events(const struct choice *choice, struct error *err)
{
	const struct host *host = choice->host;
	const struct model *model = choice->model;
	int callers = choice->request->callers;

	if (choice->events->op_pmu.name[0]) {
		events_add_operations(choice->events, host, OPS_ACCESSES, callers, choice->summary);
		add_time(choice->events, model, host->pmus->type, callers);
		return 0;
	}
	if (!host->nr_pmus)
		return refusal_advise_addresses(host, err);
	if (host->known_vendor && host->id.vendor != MODEL_VENDOR_INTEL)
		return refusal_no_op_pmu(host, err);
	if (!model)
		return -1;
	if (!model->sampled[MODEL_SAMPLED_LOCAL_HITM] || !model->sampled[MODEL_SAMPLED_STORES]) {
		fail(err, ENOTSUP, "%s has no event that samples the addresses of contended loads",
		     model->title);
		return remedy(err,
			      "If 'perf c2c record' works here, 'tmactl lines -i' reads its file.");
	}
	events_add_accesses(choice->events, model, host->pmus->type, callers,
			    choice->nr_sockets > 1);
	return 0;
}

static int choose_accesses(const struct choice *choice, struct error *err)
{
	struct sample_event lock = {
		"lock:contention_begin", PERF_TYPE_TRACEPOINT, .kind = NO_SAMPLE_KIND,
		.kernel_only = true,	 .raw = true,	       .optional = true
	};

	if (choose_access_events(choice, err))
		return -1;
	if (choice->summary->sampler == SAMPLER_IBS)
		operation_note_ibs_limits(choice->nr_sockets, choice->events->op_pmu.nr_nodes,
					  &choice->summary->notes);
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

/* IBS and SPE name the very instruction, but give no branch records, and few samples of a kind. */
static enum op_sampler sampler_for_code(const struct choice *choice)
{
	if (!choice->events->op_pmu.name[0] || choice->request->branches == BRANCHES_ALWAYS)
		return SAMPLER_EVENTS;
	return choice->host->id.vendor == MODEL_VENDOR_AMD ? SAMPLER_IBS : SAMPLER_SPE;
}

/* SPE samples by operations, and never by time. */
static void choose_cycles(const struct choice *choice)
{
	int callers = choice->request->callers;

	choice->summary->basis = BASIS_CYCLES;
	if (sampler_for_code(choice) == SAMPLER_IBS)
		events_add_operations(choice->events, choice->host, OPS_ALL, callers,
				      choice->summary);
	else
		add_event(choice->events, cycles_event(choice->model, choice->host->pmus->type),
			  callers, CODE_HZ, CYCLES_PERIOD, CYCLES_PERIOD);
}

/* SPE's records have no callers. */
static bool choose_operations(const struct choice *choice, const struct model_node *node)
{
	enum op_sampler sampler = sampler_for_code(choice);
	enum op_choice operations;

	if (!sampler || (sampler == SAMPLER_SPE && choice->request->callers))
		return false;
	operations =
		operations_of_node(choice->model, node, sampler, true, &choice->summary->notes);
	if (operations)
		events_add_operations(choice->events, choice->host, operations,
				      choice->request->callers, choice->summary);
	return operations;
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
		if (!choose_operations(choice, node))
			choose_for_node(choice, node);
	} else {
		choose_cycles(choice);
	}
	choice->events->at->branches = summary->branches =
		request->branches == BRANCHES_ALWAYS ||
		(request->branches && !summary->sampler && node && (node->traits & TRAIT_BRANCHES));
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
	struct model *model = usable_model(host, &no_model);
	struct choice choice = {
		events, host, model, request, &source->samples, machine_sockets(&source->machine)
	};

	if (source->machine.model)
		model_put(source->machine.model);
	source->machine.model = model;
	events->nr = 0;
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
