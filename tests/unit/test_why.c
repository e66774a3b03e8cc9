// SPDX-License-Identifier: GPL-2.0
/* What why counts next, and which of its findings it gives as the answer. */
#include "analysis/why/why.h"
#include "render/text/sections.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"
#include "topdown/tree/drill.h"
#include "util/alloc.h"

/* Two sockets of four CPUs, each with a load or none, counted down to @level. */
static void add_round(struct why *why, int level, const struct rate *first,
		      const struct rate *second, double second_busy)
{
	struct scene scene;

	scene_init(&scene, "SPR", 0, level, 5);
	scene_topology(&scene, 8, 2, 1);
	scene_run(&scene, 0, 3, first, 1, 0.01);
	scene_run(&scene, 4, 7, second, second_busy, 0.01);
	topdown_add(&why->topdown, &(struct reading){ 1, { scene.counts } });
	scene_free(&scene);
}

static struct why *busy_machine(void)
{
	struct why *why = xcalloc(1, sizeof(*why));

	why->usage = (struct usage){ .seconds = 5, .nr_cpus = 8, .running = 8, .busiest = 1 };
	why->steps[STEP_TOP_DOWN].state = STEP_DONE;
	return why;
}

static const char *verdict(struct why *why, struct strbuf *buf)
{
	why->troubles = troubles_of(&why->usage);
	why->answer = answer_of(&why->usage, &why->troubles, topdown_main(&why->topdown),
				why->lines.nr ? &why->lines : NULL, &why->waits);
	strbuf_free(buf);
	why_verdict(buf, why);
	return buf->text;
}

TEST(the_next_round_opens_each_sockets_branch_and_adds_to_the_last)
{
	struct why *why = busy_machine();
	struct request request = { 0 };
	STRBUF(buf);

	add_round(why, 1, load_dram, load_icache, 1);
	assert_int_equal(drill_next(topdown_main(&why->topdown), &request), 5);
	assert_int_equal(request.level, 1);
	assert_true(request.nr_focus >= 2);
	add_round(why, 6, load_dram, load_icache, 1);
	assert_int_equal(drill_next(topdown_main(&why->topdown), &request), 0);
	assert_true(why->topdown.counts[0].seconds == 10);
	assert_non_null(strstr(verdict(why, &buf), "Socket 0 (CPUs 0-3) is waiting"));
	why_free(why);
}

TEST(a_doubtful_bottleneck_is_to_be_measured_for_longer_before_anything_is_changed)
{
	for (int brief = 0; brief < 2; brief++) {
		struct why *why = busy_machine();
		struct scene scene;
		STRBUF(advice);
		STRBUF(buf);

		scene_init(&scene, "SPR", 0, 3, brief ? 0.6 : 5);
		scene_topology(&scene, 1, 1, 1);
		scene_run(&scene, 0, 0, load_icache, 1, 0);
		topdown_add(&why->topdown, &(struct reading){ 1, { scene.counts } });
		scene_free(&scene);
		assert_int_equal(!!strstr(verdict(why, &buf), "probably tma_icache_misses"), brief);
		why_advice(&advice, why);
		assert_int_equal(!!strstr(advice.text, "make sure, with a longer --for"), brief);
		why_free(why);
	}
}

TEST(contention_on_cpus_that_hardly_ran_is_not_the_answer)
{
	struct why *why = busy_machine();
	STRBUF(buf);

	add_round(why, 6, load_icache, load_contended, 0.04);
	assert_non_null(strstr(verdict(why, &buf), "the bottleneck is tma_code_l2_hit"));
	why_free(why);
}

TEST(a_few_of_ibss_samples_do_not_gainsay_a_storm_in_the_counts_and_many_do)
{
	struct lines lines = { .summary.classed = true,
			       .contended_samples = 5,
			       .scattered = { 0.15, 0.2 } };
	struct why *why = busy_machine();
	struct contention contention;

	add_round(why, 6, load_contended, load_contended, 1);
	contention = contention_of(topdown_main(&why->topdown), &lines);
	assert_int_equal(contention.basis, CONTENTION_COUNTED);
	assert_false(contention.diffuse);
	lines.contended_samples = 500;
	assert_int_equal(contention_of(topdown_main(&why->topdown), &lines).basis,
			 CONTENTION_SAMPLED);
	why_free(why);
}

TEST(contention_outranks_a_full_run_queue_but_not_a_quota)
{
	struct why *why = busy_machine();
	STRBUF(buf);

	add_round(why, 6, load_icache, load_contended, 1);
	why->usage.queued = 100;
	assert_non_null(strstr(verdict(why, &buf), "Socket 1 (CPUs 4-7) is waiting for cache"));
	why->usage.throttling = (struct throttling){ .cgroup = "/pod", .quota = 8, .denied = 20 };
	assert_non_null(strstr(verdict(why, &buf), "/pod is throttled"));
	why_free(why);
}

TEST(spinning_is_the_answer_only_with_a_line_behind_it)
{
	static const struct rate retrying[] = { { "slots", 6 },
						{ "topdown-retiring", 4.8 },
						{ "topdown-be-bound", 1.2 },
						{ "CPU_CLK_UNHALTED.PAUSE", 0.18 },
						{ 0 } };
	struct line line = { .title = "lock", .lost = { 0.18, 0.02, 0.18 } };
	struct why *why = busy_machine();
	STRBUF(buf);

	add_round(why, 6, retrying, retrying, 1);
	verdict(why, &buf);
	assert_int_equal(why->answer.kind, ANSWER_BOTTLENECK);
	why->lines = (struct lines){ .at = &line, .nr = 1, .lost = line.lost };
	assert_non_null(strstr(verdict(why, &buf), "of lock: contention costs 18% of the time"));
	why->lines.lost.error = 0.09;
	verdict(why, &buf);
	assert_int_equal(why->answer.kind, ANSWER_BOTTLENECK);
	why_free(why);
}

TEST(no_line_is_blamed_without_a_real_share)
{
	struct line line = { .title = "largest", .lost = { 0.03, 0.01, 0 } };
	struct why *why = busy_machine();
	STRBUF(buf);

	add_round(why, 6, load_contended, load_contended, 1);
	why->lines = (struct lines){
		.at = &line, .nr = 1, .lost = line.lost, .scattered = { 0.47, 0.03, 0 }
	};
	assert_non_null(strstr(verdict(why, &buf), "diffuse contention costs 50% of the time"));
	assert_null(strstr(buf.text, "largest"));
	why->lines.scattered.share = 0.15;
	verdict(why, &buf);
	assert_int_equal(why->answer.kind, ANSWER_BOTTLENECK);
	why_free(why);
}

TEST(the_verdict_says_what_was_not_looked_for)
{
	static const struct rate stalled[] = { { "STALL_BACKEND", 0.8 }, { 0 } };
	struct why *why = busy_machine(), *arm = busy_machine();
	struct scene scene;
	STRBUF(buf);

	add_round(why, 6, load_spinning, load_spinning, 1);
	assert_non_null(strstr(verdict(why, &buf), "could be the cause, but were not looked for"));
	why_free(why);
	scene_init(&scene, "N1", 0, 1, 5);
	scene_run(&scene, 0, 7, stalled, 1, 0.01);
	topdown_add(&arm->topdown, &(struct reading){ 1, { scene.counts } });
	scene_free(&scene);
	assert_non_null(
		strstr(verdict(arm, &buf), "not looked for: this CPU has no events for it"));
	why_free(arm);
}

TEST(writers_that_were_not_sampled_are_called_unknown)
{
	struct line_access load = { .code.function = "peek", .process = "app", .samples = 90 };
	struct line line = {
		.title = "flag", .lost.share = 0.5, .accesses = &load, .nr_accesses = 1
	};
	struct why *why = busy_machine();
	STRBUF(buf);

	add_round(why, 6, load_contended, load_contended, 1);
	why->lines = (struct lines){ .at = &line, .nr = 1, .lost = line.lost };
	assert_non_null(strstr(verdict(why, &buf), "CPUs 0-7, on 2 sockets, are fighting"));
	assert_non_null(strstr(buf.text, "read by peek (in app); its writers are unknown."));
	assert_null(strstr(buf.text, "sharing"));
	why_free(why);
}

TEST(high_retiring_points_to_the_algorithm)
{
	static const struct rate working[] = {
		{ "slots", 6 }, { "topdown-retiring", 5.4 }, { "topdown-be-bound", 0.6 }, { 0 }
	};
	struct why *why = busy_machine();
	STRBUF(buf);
	STRBUF(advice);

	add_round(why, 6, working, working, 1);
	verdict(why, &buf);
	why_advice(&advice, why);
	assert_int_equal(why->answer.kind, ANSWER_BOTTLENECK);
	assert_non_null(strstr(advice.text, "Look at the algorithm"));
	why_free(why);
}

TEST(an_indented_paragraph_wraps_under_its_first_word)
{
	struct screen screen = { 0 };
	char *output;
	size_t size;
	FILE *out = open_memstream(&output, &size);

	screen_say(&screen, NULL, "\a\a%070d wrapped next", 0);
	screen_flush(&screen, out, false);
	fclose(out);
	assert_string_equal(output + 72, " wrapped\n  next\n");
	free(output);
}

TEST(every_node_of_every_model_has_advice_that_stands_alone)
{
	struct why *why = busy_machine();
	struct error err;

	why->answer.kind = ANSWER_BOTTLENECK;
	why->topdown.nr_parts = 1;
	for (int m = 0; model_name_at(m); m++) {
		struct model *model = model_load(model_name_at(m), 0, &err);

		why->topdown.breakdowns[0].model = model;
		for (int i = 0; i < model->nr_nodes; i++) {
			STRBUF(buf);

			why->answer.where.node = i;
			why_advice(&buf, why);
			if (!buf.text[0] || !strncmp(buf.text, "See tma_", 8))
				fail_msg("%s of %s: '%s'\n", model->nodes[i].name, model->name,
					 buf.text);
		}
		model_put(model);
	}
	free(why);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_next_round_opens_each_sockets_branch_and_adds_to_the_last),
		cmocka_unit_test(
			a_doubtful_bottleneck_is_to_be_measured_for_longer_before_anything_is_changed),
		cmocka_unit_test(contention_on_cpus_that_hardly_ran_is_not_the_answer),
		cmocka_unit_test(
			a_few_of_ibss_samples_do_not_gainsay_a_storm_in_the_counts_and_many_do),
		cmocka_unit_test(contention_outranks_a_full_run_queue_but_not_a_quota),
		cmocka_unit_test(spinning_is_the_answer_only_with_a_line_behind_it),
		cmocka_unit_test(no_line_is_blamed_without_a_real_share),
		cmocka_unit_test(the_verdict_says_what_was_not_looked_for),
		cmocka_unit_test(writers_that_were_not_sampled_are_called_unknown),
		cmocka_unit_test(high_retiring_points_to_the_algorithm),
		cmocka_unit_test(an_indented_paragraph_wraps_under_its_first_word),
		cmocka_unit_test(every_node_of_every_model_has_advice_that_stands_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
