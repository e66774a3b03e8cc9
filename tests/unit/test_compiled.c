// SPDX-License-Identifier: GPL-2.0
/* The short cuts of the model stage against the long way: the built-in image, and the agenda. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/model/image.h"
#include "unit.h"
#include "util/alloc.h"

#define SAME(member) assert_true(a->member == b->member)
#define SAME_TEXT(member) assert_string_equal(a->member, b->member)
#define SAME_LIST(member) assert_same_list(a->member, b->member)

static const struct model_constants constants = { 2e9, 1, 1 };

static struct model *from_text(const char *name, unsigned int flags)
{
	struct model *model = model_load_text(name, builtin_text(name), flags, IGNORE_ERROR);

	assert_non_null(model);
	return model;
}

static void assert_same_number(double a, double b)
{
	assert_true(a == b || (isnan(a) && isnan(b)));
}

static void assert_same_list(struct model_list a, struct model_list b)
{
	assert_int_equal(a.nr, b.nr);
	for (int i = 0; i < a.nr; i++)
		assert_int_equal(a.at[i], b.at[i]);
}

static void assert_same_event(const struct model_event *a, const struct model_event *b)
{
	SAME_TEXT(name);
	SAME(index);
	SAME(config);
	SAME(config1);
	SAME(counters);
}

static void assert_same_node(const struct model_node *a, const struct model_node *b)
{
	SAME_TEXT(name);
	SAME_TEXT(title);
	SAME_TEXT(phrase);
	SAME_TEXT(description);
	SAME_TEXT(advice);
	SAME_TEXT(full_advice);
	SAME_TEXT(threshold_text);
	SAME_TEXT(formula_text);
	SAME_LIST(children);
	SAME_LIST(events);
	SAME_LIST(inputs);
	SAME_LIST(threshold_nodes);
	SAME(traits);
	SAME(nr_locate);
	for (int i = 0; i < a->nr_locate; i++)
		assert_same_event(&a->locate[i], &b->locate[i]);
}

static void assert_same_facts(const struct model *a, const struct model *b)
{
	SAME_TEXT(name);
	SAME_TEXT(title);
	SAME_TEXT(credit);
	SAME_TEXT(pmu);
	SAME_LIST(roots);
	SAME_LIST(metrics);
	SAME(flags);
	SAME(nr_notes);
	SAME(nr_affinities);
	for (int i = 0; i < a->nr_notes; i++)
		SAME_TEXT(notes[i]);
	for (int i = 0; i < a->nr_affinities; i++)
		SAME(affinities[i].b);
	for (int i = 0; i < MODEL_NR_SAMPLED; i++) {
		assert_true(!a->sampled[i] == !b->sampled[i]);
		if (a->sampled[i] && b->sampled[i])
			assert_same_event(a->sampled[i], b->sampled[i]);
	}
}

TEST(the_image_has_every_model_as_its_text_gives_it)
{
	const char *name;

	for (int i = 0; (name = model_name_at(i / 2)); i++) {
		struct model *a = image_load(name, i % 2 ? MODEL_SMT : 0);
		struct model *b = from_text(name, i % 2 ? MODEL_SMT : 0);

		assert_non_null(a);
		assert_same_facts(a, b);
		SAME(nr_values);
		SAME(nr_events);
		for (int node = 0; node < a->nr_values; node++)
			assert_same_node(&a->nodes[node], &b->nodes[node]);
		for (int e = 0; e < a->nr_events; e++) {
			assert_same_event(&a->events[e], &b->events[e]);
			assert_ptr_equal(model_find_event(a, b->events[e].name), &a->events[e]);
		}
		assert_non_null(model_find_node(a, b->nodes[0].name));
		assert_null(a->program->twin);
		model_put(a);
		model_put(b);
	}
}

static void assert_same_value(const struct model_value *a, const struct model_value *b)
{
	assert_same_number(a->value, b->value);
	SAME(state);
	SAME(missing_event);
	SAME(clamped);
	SAME(simplified);
	SAME(over_own);
}

/* An evaluator that has never run goes through every operation. */
static void assert_like_a_first_run(struct model_eval *used, const struct model *model,
				    const double *totals)
{
	double ours[MODEL_MAX_EVENTS], theirs[MODEL_MAX_EVENTS];
	struct model *other = model_load(model->name, MODEL_SMT, IGNORE_ERROR);
	struct model_eval *fresh = model_eval_new(other);
	const struct model_value *b = model_eval_run(fresh, totals, &constants);
	const struct model_value *a = model_eval_level_1(used, totals, &constants);

	for (int i = 0; i < model->roots.nr; i++)
		assert_same_value(&a[model->roots.at[i]], &b[model->roots.at[i]]);
	a = model_eval_run(used, totals, &constants);
	for (int node = 0; node < model->nr_values; node++) {
		assert_same_value(&a[node], &b[node]);
		assert_int_equal(a[node].over, b[node].over);
		model_eval_gradient(used, node, ours);
		model_eval_gradient(fresh, node, theirs);
		for (int e = 0; e < model->nr_events; e++)
			assert_same_number(ours[e], theirs[e]);
	}
	model_eval_free(fresh);
	model_put(other);
}

/* Returns how many nodes were said to rest on a marked event. */
static int check_marks(struct model_eval *eval, const struct model *model, unsigned short seed[3])
{
	double gradient[MODEL_MAX_EVENTS];
	bool marked[MODEL_MAX_EVENTS];
	int nr = 0;

	for (int e = 0; e < MODEL_MAX_EVENTS; e++)
		marked[e] = erand48(seed) < 0.2;
	model_eval_mark(eval, marked);
	for (int node = 0; node < model->nr_values; node++) {
		bool moves = false;

		if (!model_eval_rests_on_marked(eval, node))
			continue;
		model_eval_gradient(eval, node, gradient);
		for (int e = 0; e < model->nr_events; e++)
			moves |= marked[e] && gradient[e] != 0;
		assert_true(moves);
		nr++;
	}
	return nr;
}

/* Some events are never counted, and now and then another is missing or zero. */
static int run_rows(const char *name, double unplanned, unsigned short seed[3])
{
	struct model *model = model_load(name, MODEL_SMT, IGNORE_ERROR);
	struct model_eval *eval = model_eval_new(model);
	double planned[MODEL_MAX_EVENTS], totals[MODEL_MAX_EVENTS];
	int nr_marked = 0;

	for (int e = 0; e < MODEL_MAX_EVENTS; e++)
		planned[e] = erand48(seed) < unplanned ? NAN : 1e9;
	for (int row = 0; row < 12; row++) {
		for (int e = 0; e < MODEL_MAX_EVENTS; e++)
			totals[e] = planned[e] * (erand48(seed) < 0.1 ? 0 : erand48(seed));
		if (row % 3 == 2)
			totals[nrand48(seed) % model->nr_events] = row % 2 ? NAN : 1e8;
		assert_like_a_first_run(eval, model, totals);
		nr_marked += check_marks(eval, model, seed);
	}
	model_eval_free(eval);
	model_put(model);
	return nr_marked;
}

TEST(a_row_owes_nothing_to_the_rows_before_it)
{
	unsigned short seed[3] = { 1, 2, 3 };
	const char *name;
	int nr_marked = 0;

	for (int i = 0; (name = model_name_at(i / 3)); i++)
		nr_marked += run_rows(name, 0.25 * (i % 3), seed);
	assert_true(nr_marked > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_image_has_every_model_as_its_text_gives_it),
		cmocka_unit_test(a_row_owes_nothing_to_the_rows_before_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
