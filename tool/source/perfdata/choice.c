// SPDX-License-Identifier: GPL-2.0
/* Events are told by their attributes, because their names differ with each version of perf. */
#include "source/perfdata/choice.h"

#include <errno.h>
#include <strings.h>

#include "util/strbuf.h"

#define AMD_CYCLES 0x76
#define AMD_RETIRED_OPS 0xc1
#define INTEL_CYCLES 0x3c
#define INTEL_LOADS_AUX 0x8203 /* it only leads the group of the timed loads */
#define ARM_CYCLES 0x11
#define IBS_SKIPS_HITS (1ULL << 16)
#define MOST_NAMED 8

#define for_each_event(event, choice)                              \
	for (struct file_event *event = (choice)->file->events.at; \
	     (event) < (choice)->file->events.at + (choice)->file->events.nr; (event)++)

struct choice {
	struct description *file;
	const char *name;
	const struct sample_request *request;
	const struct model *model;
	const struct model_node *node;
	const struct file_event *like;
	struct sample_summary *summary;
};

typedef bool event_test(const struct choice *choice, const struct file_event *event);

static bool is_vendor(const struct description *file, enum model_vendor vendor)
{
	return file->knows_cpu && file->cpu.vendor == vendor;
}

/* On a hybrid CPU, the upper half of the config names the PMU. */
static bool is_generic(const struct perf_event_attr *attr, uint32_t which)
{
	return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == which;
}

static bool is_software(const struct perf_event_attr *attr, uint64_t which)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == which;
}

static bool is_of_cpu(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

/* AMD's driver hands precise cycles and operations to IBS. */
static enum op_sampler sampler_of(const struct description *file,
				  const struct perf_event_attr *attr)
{
	if (attr->type == file->spe_pmu)
		return SAMPLER_SPE;
	if (attr->type == file->ibs_pmu ||
	    (is_vendor(file, MODEL_VENDOR_AMD) && attr->precise_ip && is_of_cpu(attr)))
		return SAMPLER_IBS;
	return !file->has_pmu_names && attr->type >= PERF_TYPE_MAX &&
			       !(attr->config & ~(IBS_COUNTS_OPS | IBS_SKIPS_HITS)) &&
			       attr->sample_type & PERF_SAMPLE_DATA_SRC ?
		       SAMPLER_IBS :
		       SAMPLER_EVENTS;
}

bool file_event_samples(const struct description *file, const struct file_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == file->spe_pmu)
		return true;
	return attr->sample_period && attr->sample_type & PERF_SAMPLE_IP &&
	       attr->type != file->trace_pmu && !is_software(attr, PERF_COUNT_SW_DUMMY) &&
	       !(is_vendor(file, MODEL_VENDOR_INTEL) && is_of_cpu(attr) &&
		 attr->config == INTEL_LOADS_AUX);
}

static bool counts_cycles(const struct choice *choice, const struct file_event *event)
{
	const struct description *file = choice->file;
	const struct perf_event_attr *attr = &event->attr;
	enum op_sampler sampler = sampler_of(file, attr);

	if (is_generic(attr, PERF_COUNT_HW_CPU_CYCLES))
		return true;
	if (sampler == SAMPLER_IBS)
		return attr->config != AMD_RETIRED_OPS && !(attr->config & IBS_COUNTS_OPS);
	return sampler == SAMPLER_EVENTS && file->knows_cpu &&
	       (attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX) &&
	       attr->config == (is_vendor(file, MODEL_VENDOR_INTEL) ? INTEL_CYCLES :
				is_vendor(file, MODEL_VENDOR_AMD)   ? AMD_CYCLES :
								      ARM_CYCLES);
}

static bool counts_time(const struct choice *choice __attribute__((unused)),
			const struct file_event *event)
{
	return is_software(&event->attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(&event->attr, PERF_COUNT_SW_TASK_CLOCK);
}

/* "perf record -d" asks every event for data sources. Elsewhere than on AMD, cycles have none. */
static bool has_sources(const struct choice *choice, const struct file_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	enum op_sampler sampler = sampler_of(choice->file, attr);

	if (sampler == SAMPLER_SPE ||
	    (sampler == SAMPLER_IBS && attr->sample_type & PERF_SAMPLE_RAW))
		return true;
	return attr->sample_type & PERF_SAMPLE_ADDR && attr->sample_type & PERF_SAMPLE_DATA_SRC &&
	       is_of_cpu(attr) && (sampler == SAMPLER_IBS || !counts_cycles(choice, event));
}

static bool has_name(const struct choice *choice, const struct file_event *event)
{
	const char *wanted = choice->request->event, *name = event->summary.name;
	size_t length = strlen(wanted);
	const char *inner = strchr(name, '/');

	if (!strncasecmp(name, wanted, length) && strchr(":/", name[length]))
		return true;
	return inner && !strncasecmp(inner + 1, wanted, length) && strchr(":/,", inner[1 + length]);
}

static bool locates_node(const struct choice *choice, const struct file_event *event)
{
	const struct model_node *node = choice->node;
	const struct perf_event_attr *attr = &event->attr;

	for (int i = 0; i < node->nr_locate; i++)
		if ((attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX) &&
		    attr->config == node->locate[i].config &&
		    attr->config1 == node->locate[i].config1)
			return true;
	return node->traits & TRAIT_MISPREDICTS && is_generic(attr, PERF_COUNT_HW_BRANCH_MISSES);
}

/* A hybrid CPU has each event once for each core type. */
static bool is_alike(const struct choice *choice, const struct file_event *event)
{
	const struct perf_event_attr *a = &choice->like->attr, *b = &event->attr;

	return event == choice->like || (a->type == PERF_TYPE_HARDWARE && a->config != b->config &&
					 is_generic(b, (uint32_t)a->config));
}

static bool is_any(const struct choice *choice __attribute__((unused)),
		   const struct file_event *event __attribute__((unused)))
{
	return true;
}

static const struct file_event *find(const struct choice *choice, event_test *test)
{
	for_each_event(event, choice)
		if (file_event_samples(choice->file, event) && test(choice, event))
			return event;
	return NULL;
}

/* Returns the first of them. */
static const struct file_event *use(const struct choice *choice, event_test *test, int kind)
{
	const struct file_event *first = find(choice, test);

	for_each_event(event, choice) {
		if (!event->summary.unused || !file_event_samples(choice->file, event) ||
		    !test(choice, event))
			continue;
		event->summary.unused = false;
		event->summary.kind = kind;
	}
	return first;
}

static void take_sampler(const struct choice *choice, const struct file_event *event)
{
	struct sample_summary *summary = choice->summary;

	summary->sampler = sampler_of(choice->file, &event->attr);
	summary->by_time = summary->sampler == SAMPLER_IBS && counts_cycles(choice, event);
	summary->hides_updates =
		summary->sampler == SAMPLER_IBS && !(event->attr.sample_type & PERF_SAMPLE_RAW);
	summary->tells_dies =
		summary->sampler == SAMPLER_IBS && operation_tells_dies(&choice->file->cpu);
	summary->user_only = event->attr.exclude_kernel;
	if (summary->sampler == SAMPLER_IBS && event->attr.config & IBS_SKIPS_HITS)
		notes_add(
			&summary->notes,
			"With l3missonly, IBS skews its periods, and misses what moves inside a core complex.");
}

static int lacks(const struct choice *choice, const char *what, struct error *err)
{
	int nr = 0;
	STRBUF(names);

	for_each_event(event, choice)
		if (file_event_samples(choice->file, event) && nr++ < MOST_NAMED)
			strbuf_join(&names, ", ", "%s", event->summary.name);
	return fail(err, ENOTSUP, "%.150s has no %.120s: it sampled %.200s%s", choice->name, what,
		    names.text, nr > MOST_NAMED ? " and more" : "");
}

static int choose_accesses(const struct choice *choice, struct error *err)
{
	const struct file_event *first = use(choice, has_sources, ANY_SAMPLE_KIND);

	if (!first) {
		lacks(choice, "data addresses with their sources", err);
		return remedy(
			err,
			"Record those with 'perf c2c record'. 'tmactl profile -i' shows this file's code.");
	}
	take_sampler(choice, first);
	choice->summary->classed = true;
	if (!choice->summary->by_time)
		use(choice, counts_cycles, MEM_CYCLES);
	return 0;
}

static void use_one(struct choice *choice, const struct file_event *event)
{
	choice->like = event;
	use(choice, is_alike, NO_SAMPLE_KIND);
	take_sampler(choice, event);
	choice->summary->basis = counts_cycles(choice, event) ? BASIS_CYCLES :
				 counts_time(choice, event)   ? BASIS_CLOCK :
								BASIS_EVENT;
}

static bool use_operations(struct choice *choice, enum op_choice *operations)
{
	const struct file_event *event = find(choice, has_sources);
	enum op_sampler sampler = event ? sampler_of(choice->file, &event->attr) : SAMPLER_EVENTS;

	if (!event)
		return false;
	*operations = operations_of_node(
		choice->model, choice->node, sampler,
		sampler == SAMPLER_SPE ||
			(sampler == SAMPLER_IBS && event->attr.sample_type & PERF_SAMPLE_RAW),
		&choice->summary->notes);
	if (*operations)
		take_sampler(choice, use(choice, has_sources, NO_SAMPLE_KIND));
	return *operations;
}

static int choose_for_node(struct choice *choice, enum op_choice *operations, struct error *err)
{
	const struct file_event *event;
	STRBUF(what);

	if (!choice->model) {
		fail(err, ENOTSUP, "there is no model for the CPU of %.300s, and so no nodes",
		     choice->name);
		return remedy(err, "Leave the node out, or pick one of its events with --event.");
	}
	choice->node = model_require_node(choice->model, choice->request->node, err);
	if (!choice->node)
		return -1;
	choice->summary->node = choice->node->index;
	event = use(choice, locates_node, NO_SAMPLE_KIND);
	if (event)
		take_sampler(choice, event);
	if (event || use_operations(choice, operations))
		return 0;
	strbuf_add(&what, "event that locates %s", choice->node->name);
	lacks(choice, what.text, err);
	if (!choice->node->nr_locate)
		return remedy(err, "Leave the node out, to see where those samples are.");
	return remedy(err, "Record it with 'perf record -e %s%s', or leave the node out.",
		      choice->node->locate->name, choice->node->locate->precise ? ":pp" : "");
}

static int choose_event(struct choice *choice, struct error *err)
{
	const struct sample_request *request = choice->request;
	const struct file_event *event = find(choice, request->event ? has_name : counts_cycles);
	STRBUF(what);

	if (!event && !request->event && request->basis == BASIS_EVENT)
		event = find(choice, counts_time) ?: find(choice, is_any);
	if (event) {
		use_one(choice, event);
		return 0;
	}
	strbuf_add(&what, "event '%s'", request->event ?: "cycles");
	lacks(choice, what.text, err);
	return remedy(err, "Name one of those with --event, or none.");
}

int choose_file_events(struct description *description, const char *file,
		       const struct sample_request *request, struct source *source,
		       enum op_choice *operations, struct error *err)
{
	struct choice choice = { description, file, request, source->machine.model,
				 .summary = &source->samples };

	source->samples.basis = request->basis;
	source->samples.node = MODEL_NONE;
	*operations = request->basis == BASIS_ACCESSES ? OPS_ACCESSES : OPS_ALL;
	for_each_event(event, &choice) {
		event->summary.kind = NO_SAMPLE_KIND;
		event->summary.precise = event->attr.precise_ip ||
					 sampler_of(description, &event->attr) ||
					 (!is_of_cpu(&event->attr) && !counts_time(&choice, event));
	}
	if (!find(&choice, is_any)) {
		fail(err, ENOTSUP, "%.300s has %s", file,
		     description->trace_pmu == NO_PMU ? "no event that takes samples" :
							"a trace of branches, and no samples");
		return remedy(
			err, "Record some with 'perf record -e cycles' or 'perf c2c record'.%s",
			description->has_pt ? " 'tmactl latency FUNCTION -i' reads the trace." :
					      "");
	}
	if (request->basis == BASIS_ACCESSES)
		return choose_accesses(&choice, err);
	return request->basis == BASIS_NODE ? choose_for_node(&choice, operations, err) :
					      choose_event(&choice, err);
}
