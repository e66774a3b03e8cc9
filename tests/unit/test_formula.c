// SPDX-License-Identifier: GPL-2.0
/* The data files' language and its evaluator, on small models and on seeded random ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/model/data_files.h"
#include "unit.h"
#include "util/alloc.h"

#define NR_LETTERS 4 /* the events A, B, C and D */

static const char preamble[] = "title Test\nsource none\npmu cpu\ncounters 8 smt=4\n"
			       "event CYCLES 0x3c cycles\n"
			       "event A 0x01\nevent B 0x02\nevent C 0x03 counters=0,2-5\n"
			       "event D 0x04\n"
			       "info clock per_cycle\nclock = CYCLES\n"
			       "node 1 tma_top slots > 50\n";
static const struct model_constants constants = { 2e9, 1, 1 };

struct outcome {
	struct model_value value; /* of the first node, as a fraction */
	double slope[NR_LETTERS];
};

static struct model *try_load(const char *statements, unsigned int flags, struct error *err)
{
	char *text = xasprintf("%s%s\n", preamble, statements);
	struct model *model = model_load_text("TEST", text, flags, err);

	free(text);
	return model;
}

static struct model *load(const char *statements, unsigned int flags)
{
	struct error err = { 0 };
	struct model *model = try_load(statements, flags, &err);

	if (!model)
		fail_msg("%s: %s\n", statements, err.message);
	return model;
}

static struct outcome run_node(const char *statements, int node, const double *letters)
{
	double totals[NR_LETTERS + 1], gradient[NR_LETTERS + 1];
	struct model *model = load(statements, 0);
	struct model_eval *eval = model_eval_new(model);
	struct outcome outcome = { 0 };

	for (int i = 0; i < model->nr_events; i++)
		totals[i] = i == model->cycles ? 1 : letters[model->events[i].config - 1];
	outcome.value = model_eval_run(eval, totals, &constants)[node];
	outcome.value.value /= 100;
	model_eval_gradient(eval, node, gradient);
	for (int i = 0; i < model->nr_events; i++)
		if (i != model->cycles)
			outcome.slope[model->events[i].config - 1] = gradient[i] / 100;
	model_eval_free(eval);
	model_put(model);
	return outcome;
}

static struct outcome run_formula(const char *formula, const double *letters)
{
	char *statement = xasprintf("tma_top = %s", formula);
	struct outcome outcome = run_node(statement, 0, letters);

	free(statement);
	return outcome;
}

#define RUN(formula, ...) run_formula(formula, (double[NR_LETTERS]){ __VA_ARGS__ })

TEST(operators_bind_as_in_arithmetic)
{
	assert_true(RUN("A - B - C * D / 2 + 1", 20, 3, 4, 5).value.value == 8);
	assert_true(RUN("A / B / (C - D)", 24, 3, 6, 2).value.value == 2);
	assert_true(RUN("if(A < B + 1, C, D)", 2, 2, 7, 9).value.value == 7);
	assert_true(RUN("A +\n\tB", 1, 2).value.value == 3);
}

TEST(missing_is_told_from_undefined_and_is_never_zero)
{
	assert_int_equal(RUN("A / B", 0, 0).value.state, MODEL_UNDEFINED);
	assert_int_equal(RUN("A / B", 1, 0).value.state, MODEL_UNDEFINED);
	assert_int_equal(RUN("A / B + C", 0, 0, NAN).value.state, MODEL_MISSING);
	assert_int_equal(RUN("A / B + C", 0, 0, NAN).value.missing_event, 2);
	assert_int_equal(RUN("A * B", 0, NAN).value.state, MODEL_MISSING);
	assert_int_equal(RUN("max(A, 0)", NAN).value.state, MODEL_MISSING);
	assert_true(isnan(RUN("at_least(A / B, 0)", 0, 0).value.value));
}

TEST(zero_times_an_undefined_ratio_is_zero)
{
	assert_true(RUN("A * (B / (B + C))", 0, 0, 0).value.value == 0);
	assert_true(RUN("(1 + B / C) * A", 0, 0, 0).value.value == 0);
	assert_true(RUN("A * (B / C)", 0, 0, 0).slope[0] == 0);
	assert_int_equal(RUN("A * (B / C)", 1, 0, 0).value.state, MODEL_UNDEFINED);
}

TEST(a_fallback_is_marked_and_its_events_are_not_asked_for)
{
	struct model *model = load("tma_top = if_missing(A, B)", 0);

	assert_int_equal(model->nodes->events.nr, 1);
	assert_int_equal(model->nodes->inputs.nr, 2);
	assert_true(RUN("if_missing(A, B)", NAN, 3).value.simplified);
	assert_true(RUN("if_missing(A, B)", NAN, 3).slope[1] == 1);
	assert_false(RUN("if_missing(A, B)", 2, 3).value.simplified);
	assert_true(RUN("C * if_undefined(A / B, 1)", 0, 0, 5).value.simplified);
	assert_int_equal(RUN("if_undefined(A / B, 1)", NAN, 0).value.state, MODEL_MISSING);
	model_put(model);
}

TEST(a_clamp_is_reported_by_its_own_node_and_keeps_its_gradient)
{
	const char *two = "tma_top = at_least(A - B, 0)\nnode 1 tma_next slots\n"
			  "tma_next = tma_top + C";
	const double letters[NR_LETTERS] = { 1, 2, 3 };

	assert_true(run_node(two, 0, letters).value.clamped);
	assert_true(run_node(two, 0, letters).value.value == 0);
	assert_true(run_node(two, 0, letters).slope[1] == -1);
	assert_false(run_node(two, 1, letters).value.clamped);
	assert_true(RUN("at_most(A, B) / B", 3, 2).value.clamped);
	assert_false(RUN("at_least(A - B, 0)", 2, 1).value.clamped);
	assert_false(RUN("at_least(A, 0.0001)", 0).value.clamped);
	assert_false(RUN("max(A - B, 0)", 1, 2).value.clamped);
}

static enum model_verdict verdict(const char *join, double top, double own)
{
	char *text =
		xasprintf("tma_top = A\nnode 2 tma_sub slots > 10 %s parent\ntma_sub = B", join);
	enum model_verdict over = run_node(text, 1, (double[NR_LETTERS]){ top, own }).value.over;

	free(text);
	return over;
}

TEST(a_threshold_is_unknown_only_if_the_missing_side_could_change_it)
{
	assert_int_equal(verdict("and", 0.6, 0.2), MODEL_OVER);
	assert_int_equal(verdict("and", 0.5, 0.2), MODEL_UNDER);
	assert_int_equal(verdict("and", NAN, 0.2), MODEL_UNKNOWN);
	assert_int_equal(verdict("and", 0.6, NAN), MODEL_UNKNOWN);
	assert_int_equal(verdict("and", NAN, 0.05), MODEL_UNDER);
	assert_int_equal(verdict("and", 0.4, NAN), MODEL_UNDER);
	assert_int_equal(verdict("or", 0.6, NAN), MODEL_OVER);
	assert_int_equal(verdict("or", NAN, 0.05), MODEL_UNKNOWN);
	assert_int_equal(verdict("or", 0.4, 0.05), MODEL_UNDER);
}

TEST(a_folded_branch_leaves_no_event_behind)
{
	struct model *on = load("tma_top = if(smt, C, B)", MODEL_SMT);
	struct model *off = load("tma_top = if(smt, B, C:c2:e1)", 0);

	assert_int_equal(on->nr_events, 2);
	assert_int_equal(model_find_event(on, "C")->counters, 0x0d);
	assert_null(model_find_event(off, "B"));
	assert_int_equal(model_find_event(off, "C:e1:c2")->counters, 0x3d);
	assert_int_equal(model_find_event(off, "C:c2:e1")->config, 0x02040003);
	model_put(on);
	model_put(off);
}

static bool reads(const char *statements, unsigned int flags, const char *event)
{
	struct model *model = load(statements, flags);
	bool found = model_find_event(model, event);

	model_put(model);
	return found;
}

TEST(a_formula_for_a_pmu_without_a_part_stands_in_until_its_name_is_defined_anew)
{
	static const char event[] = "tma_top = A\nwithout offcore A = B";
	static const char anew[] = "tma_top = A\nwithout offcore tma_top = B\ntma_top = C";
	struct error err;

	assert_true(reads(event, MODEL_NO_METRICS, "A") && !reads(event, MODEL_NO_METRICS, "B"));
	assert_true(reads(event, MODEL_NO_OFFCORE, "B") && !reads(event, MODEL_NO_OFFCORE, "A"));
	assert_true(reads(anew, MODEL_NO_OFFCORE, "C") && !reads(anew, MODEL_NO_OFFCORE, "B"));
	assert_null(try_load("tma_top = A\nwithout wings A = B", 0, &err));
	assert_null(try_load("tma_top = A\nwithout offcore E = B", 0, &err));
	assert_null(try_load("tma_top = A\nwithout offcore A B", 0, &err));
}

TEST(a_simplified_term_is_marked_and_keeps_its_gradient)
{
	struct outcome outcome =
		run_node("tma_top = simplified(3 * A) + B", 0, (double[]){ 2, 1, 0, 0 });

	assert_true(outcome.value.simplified);
	assert_true(fabs(outcome.value.value - 7) < 1e-9 && fabs(outcome.slope[0] - 3) < 1e-9);
}

TEST(events_that_are_subtracted_or_divided_have_an_affinity)
{
	struct model *model = load("tma_top = (A - B) / CYCLES + C / (C + D)", 0);

	assert_int_equal(model->nr_affinities, 2);
	assert_string_equal(model->events[model->affinities[0].b].name, "B");
	assert_true(model->affinities[0].subtracts);
	assert_string_equal(model->events[model->affinities[1].a].name, "C");
	assert_string_equal(model->events[model->affinities[1].b].name, "D");
	assert_false(model->affinities[1].subtracts);
	model_put(model);
}

TEST(a_broken_file_is_refused_with_its_cause)
{
	static const char *const cases[][2] = {
		{ "tma_top = A +", "in tma_top, a name or a number is expected" },
		{ "tma_top = (A", "')' is expected" },
		{ "tma_top = A B", "an operator is expected at 'B'" },
		{ "tma_top = min(A)", "',' is expected" },
		{ "tma_top = sqrt(A)", "sqrt is not a function" },
		{ "tma_top = E", "E is neither a formula nor an event" },
		{ "tma_top = A:c256", "':c256' is not a modifier" },
		{ "tma_top = x\nx = tma_top", "tma_top is defined by itself" },
		{ "tma_top = A\nnode 3 deep slots\ndeep = B", "deep has no parent" },
		{ "tma_top = A\nnode 1 tma_top furlongs", "badly declared at 'furlongs'" },
		{ "tma_top = A\nnode 1 tma_top slots > 1 or tma_top", "has no end" },
		{ "tma_top = A\nevent A 0x01 counters=9-2", "bad attribute" },
		{ "tma_top = A\ndrop tma_tip", "no formula 'tma_tip'" },
		{ "include nothing.inc", "no file 'nothing.inc'" },
		{ "frobnicate", "no statement 'frobnicate'" },
		{ "", "no nodes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err = { 0 };

		assert_null(try_load(cases[i][0], 0, &err));
		if (!strstr(err.message, cases[i][1]))
			fail_msg("'%s' does not say '%s'\n", err.message, cases[i][1]);
	}
}

/* A random formula, built together with its value and gradient by the forward rules. */
struct term {
	char *text;
	double value;
	double slope[NR_LETTERS];
};

static struct term random_leaf(unsigned int *seed, const double *letters)
{
	int letter = rand_r(seed) % (NR_LETTERS + 1);
	struct term term = { 0 };

	if (letter == NR_LETTERS) {
		term.value = 1 + rand_r(seed) % 9;
		term.text = xasprintf("%d", (int)term.value);
	} else {
		term.value = letters[letter];
		term.slope[letter] = 1;
		term.text = xasprintf("%c", 'A' + letter);
	}
	return term;
}

static struct term random_term(unsigned int *seed, const double *letters, int depth)
{
	int kind = rand_r(seed) % 6;
	struct term a, b, term;
	double by_a = 1, by_b;

	if (!depth || rand_r(seed) % 5 == 0)
		return random_leaf(seed, letters);
	a = random_term(seed, letters, depth - 1);
	b = random_term(seed, letters, depth - 1);
	if (kind == 3 && fabs(b.value) < 0.01)
		kind = 0;
	if (kind < 2) {
		by_b = kind ? -1 : 1;
		term.value = a.value + by_b * b.value;
	} else if (kind < 4) {
		term.value = kind == 2 ? a.value * b.value : a.value / b.value;
		by_a = kind == 2 ? b.value : 1 / b.value;
		by_b = kind == 2 ? a.value : -term.value / b.value;
	} else {
		term.value = kind == 4 ? fmin(a.value, b.value) : fmax(a.value, b.value);
		by_a = term.value == a.value;
		by_b = !by_a;
	}
	term.text = kind < 4 ? xasprintf("(%s %c %s)", a.text, "+-*/"[kind], b.text) :
			       xasprintf("%s(%s,%s)", kind == 4 ? "min" : "max", a.text, b.text);
	for (int i = 0; i < NR_LETTERS; i++)
		term.slope[i] = by_a * a.slope[i] + by_b * b.slope[i];
	free(a.text);
	free(b.text);
	return term;
}

static void assert_close(double got, double expected, const char *what)
{
	if (!(fabs(got - expected) <= 1e-7 * (1 + fabs(expected))))
		fail_msg("%s: %.15g, not %.15g\n", what, got, expected);
}

TEST(random_formulas_have_the_values_and_gradients_of_calculus)
{
	for (unsigned int round = 0; round < 2000; round++) {
		unsigned int seed = round;
		double letters[NR_LETTERS];
		struct outcome outcome;
		struct term term;

		for (int i = 0; i < NR_LETTERS; i++)
			letters[i] = 0.5 + 4.0 * rand_r(&seed) / RAND_MAX;
		term = random_term(&seed, letters, 5);
		outcome = run_formula(term.text, letters);
		assert_close(outcome.value.value, term.value, term.text);
		for (int i = 0; i < NR_LETTERS; i++)
			assert_close(outcome.slope[i], term.slope[i], term.text);

		letters[0] = NAN;
		assert_int_equal(run_formula(term.text, letters).value.state,
				 strchr(term.text, 'A') ? MODEL_MISSING : MODEL_OK);
		free(term.text);
	}
}

/* Every node has a value exactly if its state says so, and a finite gradient on its inputs. */
static void check_on_random_totals(const struct model *model, unsigned int *seed)
{
	double totals[MODEL_MAX_EVENTS], gradient[MODEL_MAX_EVENTS];
	struct model_eval *eval = model_eval_new(model);
	const struct model_value *values;

	for (int i = 0; i < model->nr_events; i++) {
		int kind = rand_r(seed) % 20;

		totals[i] = kind == 0 ? NAN : kind < 4 ? 0.0 : rand_r(seed);
	}
	values = model_eval_run(eval, totals, &constants);
	for (int node = 0; node < model->nr_values; node++) {
		const struct model_list *inputs = &model->nodes[node].inputs;

		assert_int_equal(!!isfinite(values[node].value), values[node].state == MODEL_OK);
		if (values[node].state == MODEL_MISSING)
			assert_true(isnan(totals[values[node].missing_event]));
		model_eval_gradient(eval, node, gradient);
		for (int i = 0; i < inputs->nr && values[node].state == MODEL_OK; i++) {
			assert_true(isfinite(gradient[inputs->at[i]]));
			gradient[inputs->at[i]] = 0;
		}
		for (int i = 0; i < model->nr_events; i++)
			assert_true(gradient[i] == 0);
	}
	model_eval_free(eval);
}

TEST(built_in_models_stay_sound_with_zero_and_missing_totals)
{
	unsigned int seed = 1;
	const char *name;

	for (int m = 0; (name = model_name_at(m)); m++) {
		struct error err = { 0 };
		struct model *model = model_load(name, MODEL_SMT | MODEL_EXTRAS, &err);

		for (int round = 0; round < 30; round++)
			check_on_random_totals(model, &seed);
		model_put(model);
	}
}

TEST(a_damaged_file_loads_soundly_or_is_refused)
{
	static const char *const files[] = { "ZEN4", "N1", "SRF", "GNR" };
	static const char damage[] = "\n\t ()+-*/<,:=#019AZ_x\377";
	int loaded = 0, refused = 0;

	for (unsigned int round = 0; round < 1200; round++) {
		char *text = xstrdup(builtin_text(files[round % ARRAY_SIZE(files)]));
		struct error err = { 0 };
		unsigned int seed = round;
		struct model *model;

		for (int hits = 1 + rand_r(&seed) % 3; hits; hits--)
			text[rand_r(&seed) % strlen(text)] = damage[rand_r(&seed) % strlen(damage)];
		model = model_load_text("DAMAGED", text, round / 4 % 8, &err);
		if (model)
			check_on_random_totals(model, &seed);
		else
			assert_non_null(strstr(err.message, "model DAMAGED is broken: "));
		loaded += !!model;
		refused += !model;
		model_put(model);
		free(text);
	}
	assert_true(loaded > 100 && refused > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_arithmetic),
		cmocka_unit_test(missing_is_told_from_undefined_and_is_never_zero),
		cmocka_unit_test(zero_times_an_undefined_ratio_is_zero),
		cmocka_unit_test(a_fallback_is_marked_and_its_events_are_not_asked_for),
		cmocka_unit_test(a_clamp_is_reported_by_its_own_node_and_keeps_its_gradient),
		cmocka_unit_test(a_threshold_is_unknown_only_if_the_missing_side_could_change_it),
		cmocka_unit_test(a_folded_branch_leaves_no_event_behind),
		cmocka_unit_test(
			a_formula_for_a_pmu_without_a_part_stands_in_until_its_name_is_defined_anew),
		cmocka_unit_test(a_simplified_term_is_marked_and_keeps_its_gradient),
		cmocka_unit_test(events_that_are_subtracted_or_divided_have_an_affinity),
		cmocka_unit_test(a_broken_file_is_refused_with_its_cause),
		cmocka_unit_test(random_formulas_have_the_values_and_gradients_of_calculus),
		cmocka_unit_test(built_in_models_stay_sound_with_zero_and_missing_totals),
		cmocka_unit_test(a_damaged_file_loads_soundly_or_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
