// SPDX-License-Identifier: GPL-2.0
/* The planner: seeded properties over every model, and the decisions that users rely on. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "unit.h"

#include "topdown/plan/label.h"
#include "topdown/plan/perf_command.h"
#include "topdown/plan/plans.h"
#include "util/alloc.h"

#define CASES_PER_MODEL 60

/* Worked out from the hardware: the watchdog has the fixed cycles counter, so ours take another. */
static const struct grant eight_counters = {
	1, 1, 1, 1, .always_general = 1, .low = 4, .wide = 3, .offcore = { 1, 1 }, .frontend = 1
};
static const struct grant four_counters = {
	1, 1, 1, 0, .always_general = 1, .low = 3, .offcore = { 1, 1 }, .frontend = 1
};

struct example {
	struct model *model;
	struct request request;
	struct grant grant;
	bool groups, isolated;
	struct plan plan;
	bool planned[MODEL_MAX_EVENTS];
};

static struct model *load(const char *name, unsigned int flags)
{
	struct error err;
	struct model *model = model_load(name, flags, &err);

	assert_non_null(model);
	return model;
}

static struct planning planning_of(const struct example *e)
{
	return (struct planning){ e->model, &e->request, model_classes(e->model, 0),
				  .groups = e->groups };
}

static void make(struct example *e)
{
	struct planning planning = planning_of(e);
	struct plan plan;

	plan_make(&plan, &planning, &e->grant, e->isolated);
	e->plan = plan;
	memset(e->planned, 0, sizeof(e->planned));
	plan_mark_events(&e->plan, e->model, e->planned);
}

static void finish(struct example *e)
{
	plan_free(&e->plan);
	model_put(e->model);
}

static bool covers(const struct example *e, const struct model_node *node)
{
	for (int i = 0; i < node->events.nr; i++)
		if (!e->planned[node->events.at[i]])
			return false;
	return true;
}

static bool covers_named(const struct example *e, const char *name)
{
	return covers(e, model_find_node(e->model, name));
}

static int set_of(const struct plan *plan, int event)
{
	for (int s = 0; s < plan->nr_sets; s++)
		for (int lane = 0; lane < plan->nr_lanes; lane++)
			if (plan->sets[s].used[lane] && plan->sets[s].event[lane] == event)
				return s;
	return -1;
}

enum msr {
	MSR_NONE,
	MSR_OFFCORE0,
	MSR_OFFCORE1,
	MSR_FRONTEND,
	NR_MSRS
};

/* From Intel's manual, and not from the model. */
static enum msr msr_of(const struct tma_event *raw)
{
	uint64_t code = raw->config & 0xff;

	if (!raw->config1)
		return MSR_NONE;
	if (code == 0xbb || code == 0x2b || (raw->config & 0xffff) == 0x02b7)
		return MSR_OFFCORE1;
	return code == 0xb7 || code == 0x2a ? MSR_OFFCORE0 : MSR_FRONTEND;
}

static void check_encoding(const struct example *e, const struct tma_event *raw, int index)
{
	const struct model_event *event = &e->model->events[index];
	uint64_t plain = raw->config & ~0x200000ULL;

	if (raw->config != event->config && raw->config != event->config_alt) {
		assert_int_equal(event->config & ~0x200000ULL, 0x003c);
		assert_int_equal(raw->config, event->config | 1 << 24);
	}
	assert_int_equal(raw->config1, event->config1);
	assert_int_equal(raw->counters & ~event->counters, 0);
	assert_int_equal(raw->flags & TMA_EVENT_F_USER_ONLY && true,
			 event->user_only || e->request.privilege == PRIVILEGE_USER);
	assert_int_equal(raw->flags & TMA_EVENT_F_KERNEL_ONLY && true,
			 event->kernel_only || e->request.privilege == PRIVILEGE_KERNEL);
	assert_int_not_equal(raw->flags, TMA_EVENT_F_USER_ONLY | TMA_EVENT_F_KERNEL_ONLY);
	if (!e->groups && e->model->vendor == MODEL_VENDOR_INTEL)
		assert_false(plain == 0x3c || (plain == 0x13c && e->model->perf_metrics) ||
			     plain == 0xc0 || plain == 0x1c0);
}

static void check_set(const struct example *e, const struct plan_set *set, const bool *owned)
{
	uint64_t value[NR_MSRS] = { 0 };
	int used = 0;

	for (int lane = 0; lane < e->plan.nr_lanes; lane++) {
		const struct tma_event *raw = &set->raw[lane];
		enum msr msr = msr_of(raw);

		if (!set->used[lane]) {
			assert_int_equal(raw->config | raw->config1 | raw->counters | raw->flags,
					 0);
			continue;
		}
		used++;
		check_encoding(e, raw, set->event[lane]);
		assert_int_equal(e->plan.lanes[lane].counters & ~raw->counters, 0);
		if (!msr || e->groups)
			continue;
		assert_true(owned[msr]);
		assert_true(!value[msr] || value[msr] == raw->config1);
		value[msr] = raw->config1;
	}
	assert_true(used > 0 && set->weight > 0);
}

static void check_within_grant(const struct example *e, const bool *owned)
{
	struct classes classes = model_classes(e->model, 0);
	int counters = e->request.counters, low = 0;
	int taken = e->plan.nr_lanes + (e->groups && e->plan.nr_lanes);
	bool leaves_spare = !counters && !e->groups && e->plan.nr_lanes;

	for (int lane = 0; lane < e->plan.nr_lanes; lane++)
		low += e->plan.lanes[lane].counters != classes.wide;
	assert_true(taken + leaves_spare <= e->grant.low + e->grant.wide);
	assert_true(!low || low + leaves_spare <= e->grant.low);
	assert_true(counters <= 0 || !taken || taken + e->grant.always_general <= counters);
	assert_true(owned[MSR_OFFCORE0] <= e->grant.offcore[0]);
	assert_true(owned[MSR_OFFCORE1] <= e->grant.offcore[1]);
	assert_true(owned[MSR_FRONTEND] <= e->grant.frontend);
	assert_true(counters == REQUEST_ALL_COUNTERS || !owned[MSR_OFFCORE0] ||
		    !owned[MSR_OFFCORE1]);
}

static void check_legal(const struct example *e)
{
	const struct plan *plan = &e->plan;
	bool owned[NR_MSRS] = { 0 };

	assert_int_equal(plan->always[0], e->model->cycles);
	assert_true(plan->nr_lanes <= TMA_MAX_LANES && plan->nr_sets <= TMA_MAX_SETS);
	assert_true(plan->nr_lanes + plan->nr_always <= TMA_MAX_COUNTERS);
	assert_true(plan_round(plan) <= TMA_MAX_ROUND);
	assert_int_equal(!plan->nr_lanes, !plan->nr_sets);
	assert_int_equal(!plan->slice_us, e->isolated);
	assert_true(plan->slice_us || plan->nr_sets <= 1);
	for (int lane = 0; lane < plan->nr_lanes; lane++) {
		enum msr msr = msr_of(&plan->lanes[lane]);

		assert_false(msr && owned[msr]);
		owned[msr] = true;
		assert_true(!lane || plan->lanes[lane - 1].counters <= plan->lanes[lane].counters);
	}
	check_within_grant(e, owned);
	for (int s = 0; s < plan->nr_sets; s++)
		check_set(e, &plan->sets[s], owned);
}

/* Each node that was asked for has all its events, or the plan says that something is missing. */
static void check_covered(const struct example *e)
{
	for (int i = 0; !e->isolated && !e->plan.notes.nr && i < e->model->nr_nodes; i++) {
		const struct model_node *node = &e->model->nodes[i];
		bool asked = node->level <= MAX(1, e->request.level);

		for (int f = 0; f < e->request.nr_focus; f++) {
			const struct model_node *focus =
				model_find_node(e->model, e->request.focus[f]);

			asked |=
				focus == node || focus->parent == i || node->parent == focus->index;
		}
		assert_true(!asked || covers(e, node));
	}
}

static bool is_first_of_value(const struct example *e, const struct model_event *event)
{
	for (int i = 0; i < event->index; i++)
		if (e->planned[i] && e->model->events[i].config1 == event->config1)
			return false;
	return true;
}

static int lower_bound(const struct example *e)
{
	struct classes classes = model_classes(e->model, 0);
	int events = 0, restricted = 0, offcore = 0, frontend = 0, low = 0, bound;

	for (int i = 0; i < e->model->nr_events; i++) {
		const struct model_event *event = &e->model->events[i];

		if (set_of(&e->plan, i) < 0)
			continue;
		events++;
		restricted += (event->counters & classes.wide) != classes.wide;
		offcore += event->extra_reg == MODEL_EXTRA_OFFCORE && is_first_of_value(e, event);
		frontend += event->extra_reg == MODEL_EXTRA_FRONTEND && is_first_of_value(e, event);
	}
	for (int lane = 0; lane < e->plan.nr_lanes; lane++)
		low += !(e->plan.lanes[lane].counters & ~classes.low);
	bound = MAX(frontend, howmany(events, MAX(1, e->plan.nr_lanes)));
	bound = MAX(bound, howmany(restricted, MAX(1, low)));
	return MAX(bound, howmany(offcore, MAX(1, e->plan.holds.offcore)));
}

/* They are filled for the focus's sake, and so may have no room for what is scarcest. */
static int focus_sets(const struct plan *plan)
{
	int count = 0;

	for (int s = 0; s < plan->nr_sets; s++)
		count += plan->sets[s].weight > 1;
	return count;
}

static void check_label(const struct example *e)
{
	char *text = label_write(&e->plan, e->model);
	struct model *model = e->model;
	struct error err;
	struct plan read;

	assert_true(strlen(text) <= TMA_MAX_NOTE);
	assert_int_equal(label_read(&read, &model, text, strlen(text), &err), 0);
	assert_int_equal(read.privilege, e->request.privilege);
	assert_int_equal(read.nr_sets, e->plan.nr_sets);
	assert_memory_equal(read.always, e->plan.always, sizeof(read.always));
	for (int s = 0; s < read.nr_sets; s++) {
		int sent[TMA_MAX_LANES] = { 0 }, got[TMA_MAX_LANES] = { 0 };

		assert_int_equal(plan_set_events(&read, s, got),
				 plan_set_events(&e->plan, s, sent));
		assert_memory_equal(got, sent, sizeof(got));
	}
	plan_free(&read);
	free(text);
}

static int pick(unsigned int *seed, int choices)
{
	return rand_r(seed) / 16 % choices;
}

static void draw(struct example *e, unsigned int *seed)
{
	struct grant *grant = &e->grant;
	int choice = pick(seed, 4);

	e->request = (struct request){ .level = pick(seed, 7), .privilege = pick(seed, 3) };
	e->request.counters = choice == 3 ? 1 + pick(seed, 8) : -(choice == 2);
	for (int n = pick(seed, 2) * pick(seed, 5); n; n--)
		e->request.focus[e->request.nr_focus++] =
			e->model->nodes[pick(seed, e->model->nr_nodes)].name;
	e->groups = !pick(seed, 4);
	e->isolated = !pick(seed, 8);
	*grant = grant_typical(e->model);
	if (pick(seed, 2))
		return;
	grant->low -= pick(seed, grant->low + 1);
	grant->wide -= pick(seed, grant->wide + 1);
	grant->slots &= pick(seed, 4) > 0;
	grant->ref_cycles &= pick(seed, 4) > 0;
	grant->offcore[0] &= pick(seed, 2);
	grant->offcore[1] &= pick(seed, 2);
	grant->frontend &= pick(seed, 4) > 0;
}

TEST(random_plans_are_legal_complete_and_within_one_set_of_the_bound)
{
	unsigned int seed = 1;
	int complete = 0;

	for (int m = 0; model_name_at(m / 2); m++) {
		struct example e = { load(model_name_at(m / 2), m % 2 ? MODEL_SMT : 0),
				     .groups = 0 };

		for (int i = 0; i < CASES_PER_MODEL; i++) {
			draw(&e, &seed);
			make(&e);
			check_legal(&e);
			check_covered(&e);
			check_label(&e);

			assert_in_range(e.plan.nr_sets, lower_bound(&e),
					lower_bound(&e) + 1 + focus_sets(&e.plan));
			complete += !e.plan.notes.nr;
			plan_free(&e.plan);
		}
		model_put(e.model);
	}
	assert_true(complete > 1000);
}

TEST(plans_without_parts_of_the_pmu_are_legal_and_their_labels_name_the_formulas)
{
	unsigned int seed = 2;

	for (int m = 0; model_name_at(m); m++) {
		struct example e = { load(model_name_at(m), MODEL_SMT | MODEL_WITHOUT),
				     .groups = 0 };
		struct model *read_model = NULL;
		struct error err;
		struct plan read;
		char *label;

		assert_false(e.model->perf_metrics);
		for (int i = 0; i < CASES_PER_MODEL; i++) {
			plan_free(&e.plan);
			draw(&e, &seed);
			make(&e);
			check_legal(&e);
			check_label(&e);
		}
		label = label_write(&e.plan, e.model);
		assert_int_equal(label_read(&read, &read_model, label, strlen(label), &err), 0);
		assert_int_equal(read_model->flags, e.model->flags);
		plan_free(&read);
		model_put(read_model);
		free(label);
		finish(&e);
	}
}

TEST(in_a_guest_every_big_core_has_levels_1_and_2_and_contested_accesses)
{
	for (int m = 0; model_name_at(m / 2); m++) {
		struct example e = { load(model_name_at(m / 2), MODEL_SMT | MODEL_WITHOUT),
				     .groups = m % 2 };

		e.grant = grant_typical(e.model);
		e.grant.offcore[0] = e.grant.offcore[1] = e.grant.frontend = 0;
		make(&e);
		for (int i = 0; e.model->flags & MODEL_WITHOUT && i < e.model->nr_nodes; i++)
			if (e.model->nodes[i].level <= 2 ||
			    !strcmp(e.model->nodes[i].name, "tma_contested_accesses"))
				assert_true(covers(&e, &e.model->nodes[i]));
		if (e.model->flags & MODEL_NO_METRICS) {
			const struct model_list *events =
				&model_find_node(e.model, "tma_bad_speculation")->events;

			for (int i = 1; i < events->nr; i++)
				assert_int_equal(set_of(&e.plan, events->at[i]),
						 set_of(&e.plan, events->at[0]));
		}
		for (int i = 0; i < e.model->nr_events; i++)
			assert_false(e.model->vendor == MODEL_VENDOR_INTEL &&
				     e.model->events[i].any_thread);
		finish(&e);
	}
}

TEST(the_whole_tree_of_every_server_can_be_measured_beside_the_watchdog)
{
	static const char *const servers[] = { "SKX", "CLX", "ICX", "SPR", "EMR", "GNR" };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(servers); i++) {
		struct example e = { load(servers[i / 2], i % 2 ? MODEL_SMT : 0),
				     .request = { .level = 6, .by = KEYS_CGROUP } };

		e.grant = grant_typical(e.model);
		make(&e);
		for (int node = 0; node < e.model->nr_values; node++)
			assert_true(covers(&e, &e.model->nodes[node]));
		assert_int_equal(e.plan.nr_sets, lower_bound(&e));
		finish(&e);
	}
}

TEST(on_skylake_any_busy_second_has_every_contention_node)
{
	for (int i = 0; i < 2; i++) {
		struct example e = { load(i ? "SKX" : "CLX", MODEL_SMT), .grant = four_counters };

		make(&e);
		assert_int_equal(e.plan.nr_lanes, 2);
		for (int node = 0; node < e.model->nr_nodes; node++)
			assert_true(!e.model->nodes[node].contention ||
				    covers(&e, &e.model->nodes[node]));
		/* At worst a set is first in one round and last in the next. */
		assert_true((2 * plan_round(&e.plan) - 1) * e.plan.slice_us <= 1000000);
		finish(&e);
	}
}

TEST(the_default_leaves_a_low_counter_and_an_offcore_register)
{
	struct example e = { load("SPR", 0), .grant = eight_counters };

	make(&e);
	assert_int_equal(e.plan.nr_lanes, 6);
	assert_int_equal(e.plan.lanes[2].counters, 0x0f);
	assert_int_equal(e.plan.lanes[3].counters, 0xff);
	assert_int_equal(e.plan.holds.general, 7);
	assert_int_equal(e.plan.holds.general_left, 1);
	assert_int_equal(e.plan.holds.offcore_left, 1);
	assert_int_equal(e.plan.always_raw[3].flags, TMA_EVENT_F_METRICS);
	finish(&e);
}

TEST(a_taken_offcore_register_changes_the_event_code)
{
	struct example e = { load("SPR", 0), .grant = eight_counters };
	int seen = 0;

	e.grant.offcore[0] = 0;
	make(&e);
	assert_true(covers_named(&e, "tma_false_sharing"));
	for (int s = 0; s < e.plan.nr_sets; s++) {
		for (int lane = 0; lane < e.plan.nr_lanes; lane++) {
			assert_int_not_equal(e.plan.sets[s].raw[lane].config, 0x012a);
			seen += e.plan.sets[s].raw[lane].config == 0x012b;
		}
	}
	assert_true(seen > 0);
	finish(&e);
}

TEST(without_an_offcore_register_the_nodes_are_named_as_missing)
{
	struct example e = { load("SPR", 0), .grant = eight_counters };

	e.grant.offcore[0] = e.grant.offcore[1] = 0;
	make(&e);
	assert_false(covers_named(&e, "tma_false_sharing"));
	assert_true(covers_named(&e, "tma_lock_latency"));
	assert_int_equal(e.plan.notes.nr, 1);
	assert_non_null(strstr(e.plan.notes.at[0], "tma_false_sharing"));
	assert_non_null(strstr(e.plan.notes.at[0], "no extra register"));
	finish(&e);
}

static double share_of(const struct example *e, const char *event)
{
	int set = set_of(&e->plan, model_find_event(e->model, event)->index);

	assert_true(set >= 0);
	return (double)e->plan.sets[set].weight / plan_round(&e->plan);
}

TEST(on_two_lanes_the_contention_nodes_get_two_turns_and_two_rounds_still_fit_a_second)
{
	struct example e = { load("CLX", MODEL_SMT), .grant = four_counters };

	make(&e);
	assert_int_equal(e.plan.nr_lanes, 2);
	assert_true(share_of(&e, "MEM_INST_RETIRED.LOCK_LOADS") ==
		    2 * share_of(&e, "UOPS_ISSUED.ANY"));
	assert_true((2 * plan_round(&e.plan) - 1) * e.plan.slice_us <= 1000000);
	finish(&e);
}

TEST(focus_alone_drops_the_rest_and_multiplies_its_share)
{
	struct example plain = { load("CLX", MODEL_SMT), .grant = four_counters,
				 .request.level = 2 };
	struct example e = { load("CLX", MODEL_SMT), .grant = four_counters,
			     .request = { .nr_focus = 1, .focus = { "tma_lock_latency" } } };

	make(&plain);
	make(&e);
	assert_true(covers_named(&e, "tma_l1_bound") && covers_named(&e, "tma_memory_bound"));
	assert_true(covers_named(&e, "tma_retiring"));
	assert_false(covers_named(&e, "tma_false_sharing") ||
		     covers_named(&e, "tma_fetch_latency"));
	assert_true(share_of(&e, "MEM_INST_RETIRED.LOCK_LOADS") >
		    4 * share_of(&plain, "MEM_INST_RETIRED.LOCK_LOADS"));
	finish(&plain);
	finish(&e);
}

TEST(events_that_a_formula_subtracts_share_a_set)
{
	struct example e = { load("SPR", 0), .grant = eight_counters };
	static const char *const pairs[][2] = {
		{ "EXE_ACTIVITY.BOUND_ON_LOADS", "MEMORY_ACTIVITY.STALLS_L1D_MISS" },
		{ "IDQ.DSB_CYCLES_ANY", "IDQ.DSB_CYCLES_OK" },
		{ "IDQ.MITE_CYCLES_ANY", "IDQ.MITE_CYCLES_OK" },
	};

	make(&e);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		int set = set_of(&e.plan, model_find_event(e.model, pairs[i][0])->index);

		assert_true(set >= 0);
		assert_int_equal(set,
				 set_of(&e.plan, model_find_event(e.model, pairs[i][1])->index));
	}
	finish(&e);
}

TEST(probes_show_what_the_watchdog_and_a_neighbour_leave)
{
	struct model *model = load("SPR", 0);
	struct classes classes = model_classes(model, 8);
	/* Four always-on events, four low lanes and three wide ones; then all eight counters. */
	struct grant grant = grant_decode(model, &classes, (uint16_t[]){ 0x07ff, 0x039f });

	assert_memory_equal(&grant, &eight_counters, sizeof(grant));
	/* A neighbour has SLOTS, one low counter, and the first offcore register. */
	grant = grant_decode(model, &classes, (uint16_t[]){ 0x0777, 0x039e });
	assert_false(grant.slots || grant.offcore[0]);
	assert_true(grant.offcore[1] && grant.frontend);
	assert_int_equal(grant.low, 3);
	assert_int_equal(grant.always_general, 1);
	model_put(model);
}

TEST(cpus_get_plans_by_grant_and_by_isolation)
{
	struct example e = { .model = load("SPR", 0) };
	struct grant grants[] = { eight_counters, eight_counters, eight_counters, eight_counters };
	struct cpuset cpus = { { 0x1d } }, isolated = { { 0x10 } };
	struct planning planning = planning_of(&e);
	struct plans plans;
	struct error err;

	grants[1].low = 2;
	assert_int_equal(plans_make(&plans, &planning, &cpus, grants, &isolated, &err), 0);
	assert_int_equal(plans.nr, 3);
	assert_int_equal(plans.plan[0].cpus.word[0], 0x09);
	assert_int_equal(plans.plan[1].cpus.word[0], 0x04);
	assert_int_equal(plans.plan[1].nr_lanes, 4);
	assert_int_equal(plans.plan[2].slice_us, 0);
	plans_free(&plans);

	grants[2].cycles = 0;
	assert_int_equal(plans_make(&plans, &planning, &cpus, grants, &isolated, &err), -1);
	assert_string_equal(err.message, "the counters of CPU 3 are taken by someone else");
	finish(&e);
}

#define LABEL(version, sets)                                                                    \
	"{\"label\":" version ",\"model\":\"SPR\",\"smt\":true,\"mode\":\"user\",\"level\":2,"  \
	"\"focus\":[],\"always\":[\"CPU_CLK_UNHALTED.THREAD\"],\"notes\":[],\"added_later\":1," \
	"\"holds\":{\"general\":3,\"general_left\":5,\"offcore\":0,\"offcore_left\":2,"         \
	"\"frontend\":false,\"slots\":false},\"sets\":" sets "}"

TEST(a_label_from_another_version_keeps_the_events_that_we_know)
{
	static const char label[] =
		LABEL("1", "[[2,\"NOT_YET.INVENTED\",\"INT_MISC.UOP_DROPPING\"]]");
	struct model *model = NULL;
	struct error err;
	struct plan plan;

	assert_int_equal(label_read(&plan, &model, label, strlen(label), &err), 0);
	assert_true(model->smt);
	assert_int_equal(plan.privilege, PRIVILEGE_USER);
	assert_int_equal(plan.sets[0].event[0], MODEL_NONE);
	assert_int_equal(model->events[plan.sets[0].event[1]].config, 0x10ad);
	plan_free(&plan);
	model_put(model);
}

TEST(foreign_and_damaged_labels_are_refused)
{
	static const char *const labels[] = { "",
					      "[]",
					      "{\"label\":1}",
					      LABEL("2", "[]"),
					      LABEL("1", "[],\"without\":\"a_later_part\""),
					      LABEL("1", "[[]]"),
					      LABEL("1", "[[1,1,1,1,1,1,1,1,1,1]]") };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		struct model *model = NULL;
		struct error err;
		struct plan plan;

		assert_int_equal(label_read(&plan, &model, labels[i], strlen(labels[i]), &err), -1);
		assert_int_equal(err.code, EBADMSG);
		model_put(model);
	}
}

TEST(the_perf_command_has_slots_lead_the_metrics)
{
	struct model *model = load("SPR", 0);
	struct error err;
	char *text = plan_perf_command(model, &(struct request){ .level = 1 }, &err);

	assert_non_null(strstr(text, "-e '{cpu/config=0x400,name=TOPDOWN.SLOTS"));
	assert_non_null(strstr(text, ",cpu/config=0x8000,"));
	assert_non_null(strstr(text, "config=0x12a,config1=0x10003c0002,"));
	free(text);
	model_put(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_plans_are_legal_complete_and_within_one_set_of_the_bound),
		cmocka_unit_test(
			the_whole_tree_of_every_server_can_be_measured_beside_the_watchdog),
		cmocka_unit_test(
			plans_without_parts_of_the_pmu_are_legal_and_their_labels_name_the_formulas),
		cmocka_unit_test(
			in_a_guest_every_big_core_has_levels_1_and_2_and_contested_accesses),
		cmocka_unit_test(on_skylake_any_busy_second_has_every_contention_node),
		cmocka_unit_test(the_default_leaves_a_low_counter_and_an_offcore_register),
		cmocka_unit_test(a_taken_offcore_register_changes_the_event_code),
		cmocka_unit_test(without_an_offcore_register_the_nodes_are_named_as_missing),
		cmocka_unit_test(
			on_two_lanes_the_contention_nodes_get_two_turns_and_two_rounds_still_fit_a_second),
		cmocka_unit_test(focus_alone_drops_the_rest_and_multiplies_its_share),
		cmocka_unit_test(events_that_a_formula_subtracts_share_a_set),
		cmocka_unit_test(probes_show_what_the_watchdog_and_a_neighbour_leave),
		cmocka_unit_test(cpus_get_plans_by_grant_and_by_isolation),
		cmocka_unit_test(a_label_from_another_version_keeps_the_events_that_we_know),
		cmocka_unit_test(foreign_and_damaged_labels_are_refused),
		cmocka_unit_test(the_perf_command_has_slots_lead_the_metrics),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
