// SPDX-License-Identifier: GPL-2.0
/*
 * Learns a grant from two probes. The first asks for the always-on events and then for every
 * general counter. The second asks for the extra registers in their place, and so also shows how
 * many general counters the always-on events took.
 */
#include "topdown/plan/grant.h"

#include <stddef.h>

#define LOW_COUNTERS 0xfU
#define INTEL_LOADS_HIT_L1 0x01d1 /* perf keeps it on the low counters of every big core */
#define INTEL_BRANCHES 0x00c4
#define AMD_BRANCHES 0x00c2
#define ARM_BRANCHES 0x0021

/* A probe, and for each of its events the member of a grant that counts it. */
struct questions {
	struct probe probe;
	int *answer[TMA_MAX_PROBE];
};

struct classes model_classes(const struct model *model, int nr_counters)
{
	struct classes classes = { 0 };

	if (!nr_counters || nr_counters > model->nr_counters)
		nr_counters = model->nr_counters;
	classes.low = classes.wide = (1U << nr_counters) - 1;
	for (int i = 0; i < model->nr_events; i++)
		if (model->events[i].counters == LOW_COUNTERS)
			classes.low &= LOW_COUNTERS;
	return classes;
}

struct tma_event class_event(const struct model *model, const struct classes *classes, bool low)
{
	static const uint64_t branches[] = {
		[MODEL_VENDOR_INTEL] = INTEL_BRANCHES,
		[MODEL_VENDOR_AMD] = AMD_BRANCHES,
		[MODEL_VENDOR_ARM] = ARM_BRANCHES,
	};

	if (low && classes->low == LOW_COUNTERS && model->vendor == MODEL_VENDOR_INTEL)
		return (struct tma_event){ .config = INTEL_LOADS_HIT_L1, .counters = classes->low };
	return (struct tma_event){ .config = branches[model->vendor], .counters = classes->wide };
}

struct tma_event encode_event(const struct model_event *event, int reg, uint32_t counters)
{
	return (struct tma_event){
		.config = reg ? event->config_alt : event->config,
		.config1 = event->config1,
		.counters = event->counters & counters,
	};
}

static unsigned int part_for(const struct model_event *event)
{
	if (event->kind == MODEL_EVENT_SLOTS)
		return MODEL_NO_METRICS;
	if (event->extra_reg == MODEL_EXTRA_OFFCORE)
		return MODEL_NO_OFFCORE;
	if (event->extra_reg == MODEL_EXTRA_FRONTEND)
		return MODEL_NO_FRONTEND;
	return event->any_thread ? MODEL_NO_ANY_THREAD : 0;
}

static const struct model_event *first_needing(const struct model *model, unsigned int part)
{
	for (int i = 0; model->vendor == MODEL_VENDOR_INTEL && i < model->nr_events; i++)
		if (part_for(&model->events[i]) == part)
			return &model->events[i];
	return NULL;
}

bool grant_probe_part(const struct model *model, const struct classes *classes, unsigned int part,
		      struct probe *probe)
{
	const struct model_event *event = first_needing(model, part);

	if (!event)
		return false;
	*probe = (struct probe){ 1, { encode_event(event, 0, classes->wide) } };
	if (part == MODEL_NO_METRICS)
		probe->events[0].flags = TMA_EVENT_F_METRICS;
	/* As on a lane: without a counter mask, the module refuses the core's cycles. */
	if (part == MODEL_NO_ANY_THREAD)
		probe->events[0].config |= COUNTER_MASK(1);
	return true;
}

unsigned int grant_lacks(const struct model *model, const struct grant *grant)
{
	unsigned int lacks = 0;

	if (!grant->slots && model->perf_metrics)
		lacks |= MODEL_NO_METRICS;
	if (!grant->offcore[0] && !grant->offcore[1] && first_needing(model, MODEL_NO_OFFCORE))
		lacks |= MODEL_NO_OFFCORE;
	if (!grant->frontend && first_needing(model, MODEL_NO_FRONTEND))
		lacks |= MODEL_NO_FRONTEND;
	return lacks;
}

static void ask(struct questions *questions, struct tma_event event, int *answer)
{
	int at = questions->probe.nr_events;

	if (at == TMA_MAX_PROBE)
		return;
	questions->probe.events[at] = event;
	questions->answer[at] = answer;
	questions->probe.nr_events++;
}

static void ask_always(struct questions *questions, const struct model *model, int event,
		       int *answer)
{
	if (event != MODEL_NONE)
		ask(questions, encode_event(&model->events[event], 0, 0), answer);
}

/* The registers are asked for from opposite ends of the list, since equal values can share one. */
static void ask_extra(struct questions *questions, const struct model *model,
		      const struct classes *classes, enum model_extra_reg kind, int reg,
		      int *answer)
{
	for (int i = 0; i < model->nr_events; i++) {
		const struct model_event *event =
			&model->events[reg ? model->nr_events - 1 - i : i];

		if (event->extra_reg == kind && (!reg || event->config_alt)) {
			if (!(classes->absent & part_for(event)))
				ask(questions, encode_event(event, reg, classes->wide), answer);
			return;
		}
	}
}

static void ask_lanes(struct questions *questions, const struct model *model,
		      const struct classes *classes, int *low, int *wide)
{
	for (uint32_t counter = 1; counter & classes->wide; counter <<= 1) {
		bool is_low = counter & classes->low;

		ask(questions, class_event(model, classes, is_low), is_low ? low : wide);
	}
}

static void make_questions(struct questions questions[GRANT_PROBES], const struct model *model,
			   const struct classes *classes, struct grant *grant, int *plain)
{
	struct questions *first = &questions[0], *second = &questions[1];

	ask_always(first, model, model->cycles, &grant->cycles);
	/* Elsewhere there are no fixed counters for these, and they take turns on a lane. */
	if (model->vendor == MODEL_VENDOR_INTEL) {
		ask_always(first, model, model->instructions, &grant->instructions);
		ask_always(first, model, model->ref_cycles, &grant->ref_cycles);
	}
	if (model->perf_metrics && !(classes->absent & MODEL_NO_METRICS))
		ask_always(first, model, model->slots, &grant->slots);
	ask_lanes(first, model, classes, &grant->low, &grant->wide);

	ask_extra(second, model, classes, MODEL_EXTRA_OFFCORE, 0, &grant->offcore[0]);
	ask_extra(second, model, classes, MODEL_EXTRA_FRONTEND, 0, &grant->frontend);
	ask_extra(second, model, classes, MODEL_EXTRA_OFFCORE, 1, &grant->offcore[1]);
	ask_lanes(second, model, classes, plain, plain);
}

void grant_probes(const struct model *model, const struct classes *classes,
		  struct probe probes[GRANT_PROBES])
{
	struct questions questions[GRANT_PROBES] = { 0 };
	struct grant unused;
	int plain;

	make_questions(questions, model, classes, &unused, &plain);
	for (int i = 0; i < GRANT_PROBES; i++)
		probes[i] = questions[i].probe;
}

struct grant grant_decode(const struct model *model, const struct classes *classes,
			  const uint16_t granted[GRANT_PROBES])
{
	struct questions questions[GRANT_PROBES] = { 0 };
	struct grant grant = { 0 };
	int plain = 0, general;

	make_questions(questions, model, classes, &grant, &plain);
	for (int p = 0; p < GRANT_PROBES; p++)
		for (int i = 0; i < questions[p].probe.nr_events; i++)
			*questions[p].answer[i] += granted[p] >> i & 1;
	general = plain + grant.offcore[0] + grant.offcore[1] + grant.frontend;
	if (general > grant.low + grant.wide)
		grant.always_general = general - grant.low - grant.wide;
	return grant;
}

struct grant grant_typical(const struct model *model)
{
	struct classes classes = model_classes(model, 0);
	bool intel = model->vendor == MODEL_VENDOR_INTEL;
	/* Our cycles take one; on AMD, which has no counter for cycles, so does the watchdog. */
	int lanes = model->nr_counters - (model->vendor == MODEL_VENDOR_AMD ? 2 : 1);
	int low = __builtin_popcount(classes.low);

	return (struct grant){
		.cycles = true,
		.instructions = intel && model->instructions != MODEL_NONE,
		.ref_cycles = intel && model->ref_cycles != MODEL_NONE,
		.slots = model->perf_metrics,
		.always_general = 1,
		.low = lanes < low ? lanes : low,
		.wide = lanes < low ? 0 : lanes - low,
		.offcore = { model->nr_offcore > 0, model->nr_offcore > 1 },
		.frontend = true,
	};
}
