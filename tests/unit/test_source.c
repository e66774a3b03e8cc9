// SPDX-License-Identifier: GPL-2.0
/* The loop that drains sources, on sources that are scripted. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "source/source.h"
#include "unit.h"

struct scripted {
	struct source source;
	int turns;    /* that it has data for; then it is at its end */
	int fails_at; /* the turn, from 1; 0 for none */
	int drains, last_drains;
};

static struct error err;

static int drain(struct source *source, bool last, const struct sink *sink __attribute__((unused)),
		 struct error *error)
{
	struct scripted *scripted = (struct scripted *)source;

	scripted->last_drains += last;
	if (++scripted->drains == scripted->fails_at)
		return fail(error, EIO, "scripted");
	return scripted->drains < scripted->turns;
}

static const struct source_ops ops = { .drain = drain };

static int run(struct scripted *a, struct scripted *b, uint64_t ns, struct sink sink)
{
	a->source.ops = b->source.ops = &ops;
	return source_run((struct source *[]){ &a->source, &b->source }, 2, NULL, ns, &sink, &err);
}

static int end_at_once(bool last, void *lasts, struct error *error __attribute__((unused)))
{
	*(int *)lasts += last;
	return SINK_ENOUGH;
}

TEST(a_run_lasts_until_every_source_is_at_its_end)
{
	struct scripted a = { .turns = 2 }, b = { .turns = 5 };

	assert_int_equal(run(&a, &b, FOREVER, (struct sink){ 0 }), 0);
	assert_int_equal(a.drains, 2);
	assert_int_equal(b.drains, 5);
}

TEST(a_source_that_is_not_due_is_drained_once_when_the_time_is_up)
{
	struct scripted a = { .source.due = FOREVER, .turns = 9 }, b = a;

	assert_int_equal(run(&a, &b, NS_PER_MS, (struct sink){ 0 }), 0);
	assert_true(a.drains == 1 && a.last_drains == 1 && !a.source.ended);
	assert_true(b.drains == 1 && b.last_drains == 1);
}

TEST(a_ready_descriptor_has_only_its_own_source_drained_and_the_sink_can_end_the_run)
{
	struct pollfd ready = { open("/dev/zero", O_RDONLY), POLLIN, 0 }, never = { -1, POLLIN, 0 };
	struct scripted a = { .source = { .due = FOREVER, .fds = &never, .nr_fds = 1 },
			      .turns = 9 };
	struct scripted b = a;
	int lasts = 0;

	b.source.fds = &ready;
	assert_int_equal(
		run(&a, &b, FOREVER, (struct sink){ .turn = end_at_once, .context = &lasts }), 0);
	assert_true(a.drains == 1 && a.last_drains == 1);
	assert_true(b.drains == 2 && b.last_drains == 1);
	assert_int_equal(lasts, 1);
	close(ready.fd);
}

TEST(after_one_fails_the_others_hand_over_what_they_have)
{
	struct scripted a = { .source.due = FOREVER, .turns = 9 },
			b = { .turns = 9, .fails_at = 3 };

	assert_int_equal(run(&a, &b, FOREVER, (struct sink){ 0 }), -1);
	assert_string_equal(err.message, "scripted");
	assert_true(a.drains == 1 && a.last_drains == 1 && b.drains == 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_lasts_until_every_source_is_at_its_end),
		cmocka_unit_test(a_source_that_is_not_due_is_drained_once_when_the_time_is_up),
		cmocka_unit_test(
			a_ready_descriptor_has_only_its_own_source_drained_and_the_sink_can_end_the_run),
		cmocka_unit_test(after_one_fails_the_others_hand_over_what_they_have),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
