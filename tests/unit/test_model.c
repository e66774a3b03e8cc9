// SPDX-License-Identifier: GPL-2.0
/* The built-in models: their shape, their look-ups, and values worked out on paper. */
#include <math.h>
#include <string.h>

#include "topdown/model/model.h"
#include "unit.h"
#include "util/error.h"

struct count {
	const char *event;
	double total;
};

static struct model *load(const char *name, unsigned int flags)
{
	struct error err = { 0 };
	struct model *model = model_load(name, flags, &err);

	if (!model)
		fail_msg("%s\n", err.message);
	return model;
}

/* Events that @counts, which ends in an empty entry, does not name get @others. */
static struct model_value value_in(const struct model *model, const char *node,
				   const struct count *counts, double others)
{
	const struct model_constants constants = { .tsc_hz = 2e9, .seconds = 4, .nr_cpus = 2 };
	struct model_eval *eval = model_eval_new(model);
	double totals[MODEL_MAX_EVENTS];
	struct model_value value;

	for (int i = 0; i < MODEL_MAX_EVENTS; i++)
		totals[i] = others;
	for (; counts->event; counts++)
		totals[model_find_event(model, counts->event)->index] = counts->total;
	value = model_eval_run(eval, totals, &constants)[model_find_node(model, node)->index];
	model_eval_free(eval);
	return value;
}

static struct model_value value_of(const char *name, unsigned int flags, const char *node,
				   const struct count *counts, double others)
{
	struct model *model = load(name, flags);
	struct model_value value = value_in(model, node, counts, others);

	model_put(model);
	return value;
}

static void expect(const char *name, unsigned int flags, const char *node,
		   const struct count *counts, double expected)
{
	struct model_value value = value_of(name, flags, node, counts, NAN);

	if (!(fabs(value.value - expected) < 1e-9))
		fail_msg("%s of %s is %.12g, not %g\n", node, name, value.value, expected);
}

static void check_node(const struct model *model, const struct model_node *node)
{
	assert_ptr_equal(model_find_node(model, node->name), node);
	assert_string_not_equal(node->title, node->name);
	assert_in_range(strlen(node->title), 1, 24);
	assert_true(*node->description);
	assert_true(*node->phrase || !node->level);
	assert_true(node->events.nr > 0);
	for (int i = 0; i < node->children.nr; i++)
		assert_int_equal(model->nodes[node->children.at[i]].parent, node->index);
}

static void check_event(const struct model *model, const struct model_event *event)
{
	assert_ptr_equal(model_find_event(model, event->name), event);
	assert_int_equal(event->counters >> model->nr_counters, 0);
	assert_true(event->counters || event->kind != MODEL_EVENT_GENERAL);
	assert_int_equal(!event->config1, event->extra_reg == MODEL_EXTRA_NONE);
	assert_true(!event->any_thread || model->core_slots);
}

TEST(every_model_is_whole_under_every_flag)
{
	const char *name;

	for (int m = 0; (name = model_name_at(m)); m++) {
		for (unsigned int flags = 0; flags < 2 * MODEL_EXTRAS; flags++) {
			struct model *model = load(name, flags);

			assert_true(model->width && model->kernel_major && model->roots.nr);
			for (int i = 0; i < model->nr_values; i++)
				check_node(model, &model->nodes[i]);
			for (int i = 0; i < model->nr_events; i++)
				check_event(model, &model->events[i]);
			model_put(model);
		}
	}
}

TEST(smt_changes_skylakes_counters_and_events)
{
	struct model *on = load("clx", MODEL_SMT), *off = load("CLX", 0);

	assert_int_equal(on->nr_counters, 4);
	assert_int_equal(off->nr_counters, 8);
	assert_true(on->core_slots && !off->core_slots);
	assert_true(model_find_event(on, "CPU_CLK_UNHALTED.THREAD_ANY")->any_thread);
	assert_null(model_find_event(off, "CPU_CLK_UNHALTED.THREAD_ANY"));
	assert_null(model_find_event(on, "INT_MISC.RECOVERY_CYCLES"));
	assert_true(model_find_node(on, "retiring")->core_scoped);
	assert_false(model_find_node(on, "l3_bound")->core_scoped);
	model_put(on);
	model_put(off);
}

TEST(extras_come_last_and_move_nothing)
{
	struct model *plain = load("SPR", 0), *more = load("SPR", MODEL_EXTRAS);

	assert_null(model_find_node(plain, "flops_per_cycle"));
	assert_true(model_find_node(more, "flops_per_cycle")->index >= plain->nr_values);
	for (int i = 0; i < plain->nr_events; i++)
		assert_string_equal(plain->events[i].name, more->events[i].name);
	model_put(plain);
	model_put(more);
}

TEST(the_contention_nodes_and_sampled_events_are_marked)
{
	static const char *const names[] = { "contested_accesses", "remote_cache", "false_sharing",
					     "data_sharing",	   "lock_latency", "slow_pause" };
	struct model *model = load("SPR", 0), *client = load("SKL", 0);
	int nr = 0;

	for (int i = 0; i < model->nr_nodes; i++)
		nr += model->nodes[i].contention;
	assert_int_equal(nr, 6);
	for (int i = 0; i < 6; i++)
		assert_true(model_find_node(model, names[i])->contention);
	assert_int_equal(model->sampled[MODEL_SAMPLED_LOCAL_HITM]->config, 0x04d2);
	assert_int_equal(model->sampled[MODEL_SAMPLED_REMOTE_HITM]->config, 0x04d3);
	assert_int_equal(model->sampled[MODEL_SAMPLED_STORES]->config, 0x82d0);
	assert_null(client->sampled[MODEL_SAMPLED_REMOTE_HITM]);
	model_put(client);
	model_put(model);
}

static const char *name_for(enum model_vendor vendor, int family, int model, int stepping)
{
	const char *name =
		model_name_for_cpu(&(struct model_cpu_id){ vendor, family, model, stepping, NULL });

	return name ? name : "none";
}

TEST(a_cpu_finds_its_model_and_no_other)
{
	struct model_cpu_id small = { MODEL_VENDOR_INTEL, 6, 0xaa, 4, "cpu_atom" };
	struct model_cpu_id future = { MODEL_VENDOR_INTEL, 6, 250, 0, NULL };
	struct error err = { 0 };

	assert_string_equal(name_for(MODEL_VENDOR_INTEL, 6, 85, 4), "SKX");
	assert_string_equal(name_for(MODEL_VENDOR_INTEL, 6, 85, 7), "CLX");
	assert_string_equal(name_for(MODEL_VENDOR_INTEL, 6, 207, 2), "EMR");
	assert_string_equal(name_for(MODEL_VENDOR_INTEL, 6, 0xaa, 4), "MTL");
	assert_string_equal(model_name_for_cpu(&small), "MTL-E");
	assert_string_equal(name_for(MODEL_VENDOR_AMD, 25, 17, 1), "ZEN4");
	assert_string_equal(name_for(MODEL_VENDOR_AMD, 25, 1, 1), "ZEN3");
	assert_string_equal(name_for(MODEL_VENDOR_AMD, 26, 2, 1), "ZEN5");
	assert_string_equal(name_for(MODEL_VENDOR_AMD, 6, 85, 4), "none");
	assert_string_equal(name_for(MODEL_VENDOR_ARM, 0x41, 0xd49, 0), "N2");
	assert_string_equal(name_for(MODEL_VENDOR_ARM, 0x41, 0xd49, 3), "N2-R0P3");
	assert_null(model_load_cpu(&future, 0, &err));
	assert_non_null(strstr(err.message, "model 250"));
}

TEST(nodes_and_events_answer_to_perfs_names)
{
	struct model *icx = load("ICX", 0), *zen = load("ZEN4", 0);

	assert_string_equal(model_find_node(icx, "DRAM_Bound")->name, "tma_l3_miss_bound");
	assert_string_equal(model_find_node(icx, "tma_local_dram")->name, "tma_local_mem");
	assert_string_equal(model_find_node(icx, "Memory-Bound")->name, "tma_memory_bound");
	assert_string_equal(model_find_node(zen, "backend_bound_cpu")->name, "tma_core_bound");
	assert_null(model_find_node(icx, "clks"));
	assert_null(model_find_node(zen, "tma_dram_bound"));
	assert_int_equal(model_find_event(icx, "topdown-fe-bound")->metric_field, 2);
	assert_int_equal(model_find_event(icx, "cpu_clk_unhalted.thread_p")->index, icx->cycles);
	assert_string_equal(model_find_event(icx, "INT_MISC.RECOVERY_CYCLES:c1:e1")->name,
			    "INT_MISC.CLEARS_COUNT");
	assert_null(model_find_event(icx, "INT_MISC.CLEARS_COUNT:c999"));
	assert_string_equal(model_find_config(icx, 0x01bb, 0x10003c0002)->name,
			    "OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM");
	assert_null(model_find_config(icx, 0, 0));
	model_put(icx);
	model_put(zen);
}

TEST(skylakes_level_1_is_a_share_of_the_cores_slots)
{
	/* 1000 cycles of the core are 4000 slots, of which a thread is given half. */
	const struct count system[] = { { "CPU_CLK_UNHALTED.THREAD_ANY", 1000 },
					{ "IDQ_UOPS_NOT_DELIVERED.CORE", 400 },
					{ "UOPS_ISSUED.ANY", 700 },
					{ "UOPS_RETIRED.RETIRE_SLOTS", 600 },
					{ "INT_MISC.RECOVERY_CYCLES_ANY", 50 },
					{ 0 } };
	/* A task that is alone on its core half the time is given three quarters. */
	const struct count task[] = { { "cycles", 1000 },
				      { "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", 5 },
				      { "CPU_CLK_UNHALTED.REF_XCLK", 10 },
				      { "UOPS_RETIRED.RETIRE_SLOTS", 600 },
				      { "UOPS_ISSUED.ANY", 750 },
				      { "INT_MISC.RECOVERY_CYCLES", 20 },
				      { 0 } };

	expect("SKX", MODEL_SMT, "frontend_bound", system, 20);
	expect("SKX", MODEL_SMT, "bad_speculation", system, 10);
	expect("SKX", MODEL_SMT, "retiring", system, 30);
	expect("SKX", MODEL_SMT, "backend_bound", system, 40);
	expect("SKX", MODEL_SMT | MODEL_PER_TASK, "retiring", task, 20);
	expect("SKX", MODEL_SMT | MODEL_PER_TASK, "bad_speculation", task, 7);
}

TEST(perfs_default_events_give_a_level_1_marked_as_simplified)
{
	const struct count counts[] = { { "slots", 1000 },	     { "topdown-retiring", 100 },
					{ "topdown-bad-spec", 200 }, { "topdown-fe-bound", 300 },
					{ "topdown-be-bound", 400 }, { 0 } };

	expect("ICX", 0, "frontend_bound", counts, 30);
	expect("ICX", 0, "bad_speculation", counts, 20);
	assert_true(value_of("ICX", 0, "bad_speculation", counts, NAN).simplified);
	assert_false(value_of("ICX", 0, "retiring", counts, NAN).simplified);
	assert_false(value_of("ICX", 0, "bad_speculation", counts, 0).simplified);
}

TEST(contested_accesses_cost_their_latency_at_the_measured_frequency)
{
	const struct count counts[] = { { "cycles", 1e6 },
					{ "ref-cycles", 8e5 },
					{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD", 1000 },
					{ "MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS", 0 },
					{ "OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM", 3 },
					{ "OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HIT_WITH_FWD", 1 },
					{ "MEM_LOAD_RETIRED.FB_HIT", 20 },
					{ "MEM_LOAD_RETIRED.L1_MISS", 10 },
					{ 0 } };

	expect("SPR", 0, "frequency", counts, 2.5);
	/* 750 loads of 76.6 ns at 2.5 GHz, doubled for the fill buffer hits, in a million cycles */
	expect("SPR", 0, "contested_accesses", counts, 28.725);
}

TEST(info_metrics_have_their_own_units)
{
	const struct count counts[] = { { "cycles", 5e9 },
					{ "ref-cycles", 4e9 },
					{ "instructions", 1e10 },
					{ "cycles:SUP", 1e9 },
					{ "MEM_LOAD_RETIRED.L3_HIT", 9 },
					{ "MEM_LOAD_RETIRED.L3_MISS", 1 },
					{ "ITLB_MISSES.WALK_COMPLETED", 3e7 },
					{ 0 } };

	expect("EMR", 0, "ipc", counts, 2);
	expect("EMR", 0, "utilisation", counts, 25);
	expect("EMR", 0, "kernel_share", counts, 20);
	expect("EMR", 0, "l3_hit_rate", counts, 90);
	expect("EMR", 0, "itlb_mpki", counts, 3);
}

TEST(amd_and_arm_divide_by_their_width)
{
	const struct count amd[] = { { "cycles", 1000 },
				     { "de_no_dispatch_per_slot.backend_stalls", 2400 },
				     { "ex_no_retire.not_complete", 400 },
				     { "ex_no_retire.load_not_complete", 300 },
				     { 0 } };
	const struct count arm[] = {
		{ "cycles", 1000 }, { "stall_slot_frontend", 2000 }, { "br_mis_pred", 10 }, { 0 }
	};

	expect("ZEN4", 0, "memory_bound", amd, 30);
	expect("ZEN5", 0, "core_bound", amd, 7.5);
	expect("N2-R0P3", 0, "frontend_bound", arm, 39);
	expect("N2", 0, "frontend_bound", arm, 19);
	expect("V1", 0, "frontend_bound", arm, 21);
	expect("V2", 0, "frontend_bound", arm, 24);
}

TEST(a_load_without_sharing_has_zero_contention_not_none)
{
	const char *name;

	for (int m = 0; (name = model_name_at(m)); m++) {
		struct model *model = load(name, 0);
		const char *reference = model->ref_cycles == MODEL_NONE ? NULL : "ref-cycles";
		const struct count counts[] = { { "cycles", 1e6 }, { reference, 1e6 }, { 0 } };

		for (int i = 0; i < model->nr_nodes; i++) {
			struct model_value value;

			if (!model->nodes[i].contention)
				continue;
			value = value_in(model, model->nodes[i].name, counts, 0);
			assert_true(value.value == 0 && !value.simplified);
		}
		model_put(model);
	}
}

TEST(an_idle_cpu_has_no_values)
{
	const struct count none[] = { { 0 } };
	const char *name;

	for (int m = 0; (name = model_name_at(m)); m++) {
		struct model *model = load(name, MODEL_SMT);

		for (int i = 0; i < model->nr_nodes; i++)
			if (value_in(model, model->nodes[i].name, none, 0).state != MODEL_UNDEFINED)
				fail_msg("%s of %s has a value\n", model->nodes[i].name, name);
		model_put(model);
	}
}

TEST(a_measured_retire_latency_replaces_the_published_mean)
{
	const struct count counts[] = { { "cycles", 1e4 },
					{ "MEM_INST_RETIRED.LOCK_LOADS", 10 },
					{ 0 } };
	struct model *model = load("GNR", 0);

	assert_float_equal(value_in(model, "lock_latency", counts, NAN).value, 6.376, 1e-6);
	assert_true(model_set_latency(model, "mem_inst_retired.lock_loads", 200));
	assert_float_equal(value_in(model, "lock_latency", counts, NAN).value, 20, 1e-6);
	assert_false(model_set_latency(model, "INST_RETIRED.ANY", 1));
	assert_int_equal(model->nr_notes, 1);
	model_put(model);
}

TEST(no_advice_names_a_level_that_its_model_lacks)
{
	int deeper = 0;

	for (int m = 0; model_name_at(m); m++) {
		struct model *model = load(model_name_at(m), 0);

		for (int i = 0; i < model->nr_nodes; i++) {
			const char *level = strstr(model->nodes[i].full_advice, "Level ");

			if (level && (!model->nodes[i].children.nr ||
				      level[strlen("Level ")] - '0' != model->nodes[i].level + 1))
				fail_msg("%s of %s: %s\n", model->nodes[i].name, model->name,
					 level);
			deeper += !!level;
		}
		model_put(model);
	}
	assert_true(deeper > 0);
}

TEST(traits_and_advice_come_from_the_data)
{
	struct model *model = load("SPR", 0);
	const struct model_node *resteers = model_find_node(model, "mispredicts_resteers");

	assert_int_equal(model_find_node(model, "lock_latency")->traits,
			 TRAIT_INCONCLUSIVE | TRAIT_SYMPTOM);
	assert_int_equal(model_find_node(model, "slow_pause")->traits, TRAIT_SPINNING);
	assert_int_equal(model_find_node(model, "bad_speculation")->traits,
			 TRAIT_BRANCHES | TRAIT_MISPREDICTS);
	assert_int_equal(model_find_node(model, "divider")->traits, 0);
	assert_int_equal(model_find_node(model, "assists")->traits, TRAIT_RETIRING);
	assert_int_equal(model_find_node(model, "fp_scalar")->traits,
			 TRAIT_RETIRING | TRAIT_UNSTALLED);
	assert_string_equal(resteers->advice, "See tma_branch_mispredicts.");
	assert_string_equal(resteers->full_advice,
			    model_find_node(model, "branch_mispredicts")->advice);
	model_put(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_model_is_whole_under_every_flag),
		cmocka_unit_test(smt_changes_skylakes_counters_and_events),
		cmocka_unit_test(extras_come_last_and_move_nothing),
		cmocka_unit_test(the_contention_nodes_and_sampled_events_are_marked),
		cmocka_unit_test(a_cpu_finds_its_model_and_no_other),
		cmocka_unit_test(nodes_and_events_answer_to_perfs_names),
		cmocka_unit_test(skylakes_level_1_is_a_share_of_the_cores_slots),
		cmocka_unit_test(perfs_default_events_give_a_level_1_marked_as_simplified),
		cmocka_unit_test(contested_accesses_cost_their_latency_at_the_measured_frequency),
		cmocka_unit_test(info_metrics_have_their_own_units),
		cmocka_unit_test(amd_and_arm_divide_by_their_width),
		cmocka_unit_test(a_load_without_sharing_has_zero_contention_not_none),
		cmocka_unit_test(an_idle_cpu_has_no_values),
		cmocka_unit_test(a_measured_retire_latency_replaces_the_published_mean),
		cmocka_unit_test(no_advice_names_a_level_that_its_model_lacks),
		cmocka_unit_test(traits_and_advice_come_from_the_data),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
