// SPDX-License-Identifier: GPL-2.0
/* The module's messages, made here as uapi/tma.h describes them, and what becomes of them. */
#include <errno.h>
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

#include "source/common/describe.h"
#include "source/module/modprobe.h"
#include "source/module/sums.h"
#include "util/alloc.h"

#define FAMILY 30
#define PLAN_ID 7

struct bench {
	struct plan_set set;
	struct cached_plan entry;
	struct plan_cache plans;
	struct counts counts;
	struct sums_query query;
	struct error err;
};

/* A plan of cycles, and one set that has events 5 and 9 on the first and third of its lanes. */
static int set_up(void **state)
{
	struct bench *b = *state = xcalloc(1, sizeof(*b));

	b->counts.model = model_load("SPR", 0, &b->err);
	b->set = (struct plan_set){ .event = { 5, 0, 9 }, .used = { true, false, true } };
	b->entry = (struct cached_plan){
		PLAN_ID, true,
		.plan = { .nr_always = 1, .nr_lanes = 3, .nr_sets = 1, .sets = &b->set }
	};
	b->plans = (struct plan_cache){ .nr_own = 1, .nr = 1, .entries = &b->entry };
	b->query = (struct sums_query){ &b->plans, .counts = &b->counts, .nr_counts = 1 };
	return 0;
}

static int tear_down(void **state)
{
	struct bench *b = *state;

	counts_free(&b->counts);
	free(b);
	return 0;
}

static int deliver(struct bench *b, struct nl_msg *message)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	int result = nl_conn_receive(header, header->nlmsg_len, sums_add_reply, &b->query, &b->err);

	nlmsg_free(message);
	return result;
}

static struct nl_msg *sums_of(uint32_t cpu, bool with_head)
{
	struct nl_msg *message = nlmsg_alloc_simple(FAMILY, NLM_F_MULTI);

	nlmsg_append(message, &(struct genlmsghdr){ 0 }, GENL_HDRLEN, NLMSG_ALIGNTO);
	nla_put_u32(message, TMA_A_CPU, cpu);
	nla_put_u32(message, TMA_A_PLAN_ID, PLAN_ID);
	nla_put_u32(message, TMA_A_MAX + 9, 1); /* from a newer module */
	if (with_head) {
		nla_put_u64(message, TMA_A_HELD_NS, 1500000000);
		nla_put_u64(message, TMA_A_SLICES, 3);
		nla_put_u64(message, TMA_A_DROPPED, 1);
		nla_put_u64(message, TMA_A_ALWAYS, 1000);
	}
	return message;
}

static struct nl_msg *with_set(struct nl_msg *message, uint32_t set, uint32_t columns, int cut)
{
	struct {
		struct tma_set_sums head;
		uint64_t sum[3], product[6][2];
	} sums = { { set, columns, 2 },
		   { 600, 50, 70 },
		   { { 11, 0 }, { 12, 0 }, { 22, 0 }, { 13, 0 }, { 23, 0 }, { 0, 3 } } };

	nla_put(message, TMA_A_SET, sizeof(sums) - cut, &sums);
	return message;
}

static void sums_that_span_messages_become_one_scope(void **state)
{
	struct bench *b = *state;
	const struct scope_counts *scope;
	const struct tally *tally;

	assert_int_equal(deliver(b, sums_of(3, true)), 1);
	assert_int_equal(deliver(b, with_set(sums_of(3, false), 0, 3, 0)), 1);
	assert_int_equal(b->counts.nr_scopes, 1);
	scope = b->counts.scopes;
	assert_true(scope->of.id == 3 && scope->seconds == 1.5);
	assert_true(scope->weight == 1000 && scope->dropped == 1);
	tally = &scope->tallies[1];
	assert_true(tally->nr_events == 2 && tally->event[0] == 5 && tally->event[1] == 9);
	assert_true(tally->weight == 600 && tally->sum[1] == 70 && tally->slices == 2);
	assert_true(tally->products[TALLY_PRODUCT(1, 2)] == 23);
	assert_true(tally->products[TALLY_PRODUCT(2, 2)] == 3 * 0x1p64);
}

static void a_dump_of_1024_cpus_has_a_scope_for_each(void **state)
{
	struct bench *b = *state;

	for (int cpu = 0; cpu < 1024; cpu++)
		deliver(b, with_set(sums_of(cpu, true), 0, 3, 0));
	assert_int_equal(b->counts.nr_scopes, 1024);
	assert_int_equal(b->counts.scopes[1023].of.id, 1023);
	assert_int_equal(b->counts.scopes[1023].nr_tallies, 2);
}

static void sums_that_do_not_fit_their_plan_fail_the_dump(void **state)
{
	static const int faults[][3] = { { 1, 3, 0 }, { 0, 2, 0 }, { 0, 3, 8 }, { 0, 3, 130 } };
	struct bench *b = *state;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		b->err.status = 0;
		deliver(b, with_set(sums_of(0, true), faults[i][0], faults[i][1], faults[i][2]));
		assert_int_equal(deliver(b, nlmsg_alloc_simple(NLMSG_DONE, NLM_F_MULTI)), -1);
		assert_int_equal(b->err.code, EPROTO);
	}
}

static void a_refusal_at_the_end_of_a_dump_comes_word_for_word(void **state)
{
	struct nl_msg *done = nlmsg_alloc_simple(NLMSG_DONE, NLM_F_MULTI | NLM_F_ACK_TLVS);
	struct bench *b = *state;

	nlmsg_append(done, &(int){ -ESTALE }, sizeof(int), NLMSG_ALIGNTO);
	nla_put_string(done, NLMSGERR_ATTR_MSG, "it is 100% gone");
	assert_int_equal(deliver(b, done), -1);
	assert_int_equal(b->err.code, ESTALE);
	assert_string_equal(b->err.message, "the module refused: it is 100% gone");
}

TEST(each_failure_of_modprobe_has_its_remedy)
{
	static const char *const cases[][2] = {
		{ "modprobe: FATAL: Module tma not found in directory /lib/modules/6.1.0\n",
		  "dkms" },
		{ "modprobe: ERROR: could not insert 'tma': Key was rejected by service\n",
		  "mokutil" },
		{ "modprobe: ERROR: could not insert 'tma': Operation not permitted\n",
		  "lockdown" },
		{ "modprobe: ERROR: could not insert 'tma': Exec format error\n",
		  "another kernel" },
		{ "modprobe: ERROR: could not insert 'tma': No such device\n", "dmesg" },
	};
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		modprobe_explain(cases[i][0], &err);
		assert_non_null(strstr(err.message, "failed: modprobe: "));
		assert_non_null(strstr(err.remedy, cases[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(sums_that_span_messages_become_one_scope, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_dump_of_1024_cpus_has_a_scope_for_each, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(sums_that_do_not_fit_their_plan_fail_the_dump,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_refusal_at_the_end_of_a_dump_comes_word_for_word,
						set_up, tear_down),
		cmocka_unit_test(each_failure_of_modprobe_has_its_remedy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
