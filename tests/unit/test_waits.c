// SPDX-License-Identifier: GPL-2.0
/* The analysis of waits on scripted snapshots, and their weight in why's answer. */
#include <linux/futex.h>
#include <string.h>

#include "analysis/waits/waits.h"
#include "analysis/why/answer.h"
#include "source/waits/calls.h"
#include "unit.h"
#include "util/alloc.h"

#define MS NS_PER_MS
#define PID 4194303 /* no process has it */
#define LOCK_A 0x1000
#define LOCK_B 0x2000

static const struct wait_on running = { .kind = WAIT_NONE };
static const struct wait_on on_a = { LOCK_A, WAIT_FUTEX, 0 }, on_b = { LOCK_B, WAIT_FUTEX, 0 };

static void finish(struct source *source, const struct sink *sink __attribute__((unused)))
{
	source->waits.end = 1000 * MS;
}

static char *no_name(struct source *source __attribute__((unused)),
		     const struct wait_on *on __attribute__((unused)),
		     pid_t pid __attribute__((unused)))
{
	return NULL;
}

static void close_script(struct source *source)
{
	free(source);
}

/* A run of one second. */
static struct waits_job *script(void)
{
	static const struct source_ops ops = { .close = close_script,
					       .finish = finish,
					       .name_wait = no_name };
	struct source *source = xcalloc(1, sizeof(*source));

	source->ops = &ops;
	return waits_of(source, NULL, &(struct waits_request){ 0 });
}

/* Thread 1 is called "a", 2 "b", and so on. */
static struct wait_thread thread(uint32_t tid)
{
	return (struct wait_thread){ PID, tid, "db", { (char)('a' + tid - 1) } };
}

static struct thread_state seen(uint32_t tid, struct wait_on on, uint64_t since, uint32_t owner)
{
	return (struct thread_state){ thread(tid), on, since, tid, owner, tid, THREAD_TARGET };
}

#define SNAPSHOT(job, time, is_final, ...)                                        \
	do {                                                                      \
		const struct thread_state all[] = { __VA_ARGS__ };                \
		waits_take(&(struct record){ RECORD_SNAPSHOT, time,               \
					     .snapshot = { all, ARRAY_SIZE(all),  \
							   .final = is_final } }, \
			   job);                                                  \
	} while (0)

static void wake(struct waits_job *job, uint32_t tid, uint64_t since, uint64_t at, uint32_t waker)
{
	waits_take(&(struct record){ RECORD_WAIT_EVENT, at,
				     .event = { thread(tid), on_a, since, at - since, WAIT_ENDED,
						.waker = waker } },
		   job);
}

static void total(struct waits_job *job, uint32_t tid, struct wait_on on, uint64_t ns,
		  uint64_t ended, uint64_t ran)
{
	waits_take(
		&(struct record){ RECORD_WAIT_TOTAL,
				  .total = { thread(tid), on, ns, ns / (ended ?: 1), ended, ran } },
		job);
}

static struct waits result(struct waits_job *job)
{
	struct waits waits;

	waits_close(job, &waits);
	return waits;
}

TEST(a_lock_without_an_owner_falls_on_its_first_releaser_not_on_those_who_hand_it_on)
{
	struct waits_job *job = script();
	struct waits waits;

	/* a holds it until 900 ms, and wakes b. b wakes c at once, and c wakes d. */
	for (uint64_t time = 100 * MS; time < 900 * MS; time += 100 * MS)
		SNAPSHOT(job, time, false, seen(1, running, 0, 0), seen(2, on_a, 1, 0),
			 seen(3, on_a, 2, 0), seen(4, on_a, 3, 0));
	for (uint32_t tid = 2; tid <= 4; tid++) {
		wake(job, tid, tid - 1, 900 * MS + tid, tid - 1);
		total(job, tid, on_a, 900 * MS, 1, 0);
	}
	waits = result(job);
	assert_int_equal(waits.at->nr_holders, 1);
	assert_string_equal(waits.at->holders->thread, "a");
	assert_float_equal(waits.at->holders->share, 1, 1e-6);
	assert_float_equal(waits.at->seconds, 2.7, 1e-6);
	assert_string_equal(waits.at->name, "lock at 0x1000");
	waits_free(&waits);
}

TEST(holders_share_a_wait_by_how_many_waited_for_how_long)
{
	struct waits_job *job = script();
	struct waits waits;

	/* a keeps one thread waiting for 300 ms, and b keeps two for 600. */
	SNAPSHOT(job, 300 * MS, false, seen(1, running, 0, 0), seen(3, on_a, 1, 1));
	SNAPSHOT(job, 900 * MS, true, seen(2, running, 0, 0), seen(3, on_a, 1, 2),
		 seen(4, on_a, 2, 2));
	total(job, 3, on_a, 1500 * MS, 0, 0);
	waits = result(job);
	assert_string_equal(waits.at->holders[0].thread, "b");
	assert_float_equal(waits.at->holders[0].share, 0.8, 1e-6);
	assert_float_equal(waits.at->holders[1].share, 0.2, 1e-6);
	waits_free(&waits);
}

static enum chain_end end_of_cycle(uint64_t since, bool final)
{
	struct waits_job *job = script();
	struct waits waits;
	enum chain_end end;

	SNAPSHOT(job, 990 * MS, false, seen(1, on_b, since, 2), seen(2, on_a, since, 1));
	if (final)
		SNAPSHOT(job, 1000 * MS, true, seen(1, on_b, since, 2), seen(2, on_a, since, 1));
	total(job, 1, on_b, 900 * MS, 0, 0);
	waits = result(job);
	end = waits.at->end;
	waits_free(&waits);
	return end;
}

TEST(a_cycle_is_a_deadlock_only_if_it_is_old_and_lasts_to_the_end)
{
	assert_int_equal(end_of_cycle(100 * MS, true), CHAIN_DEADLOCK);
	assert_int_equal(end_of_cycle(980 * MS, true), CHAIN_OPEN);
	assert_int_equal(end_of_cycle(100 * MS, false), CHAIN_OPEN);
}

TEST(many_small_locks_are_one_finding_even_beyond_the_table)
{
	struct waits_job *job = script();
	struct waits waits;

	for (uint64_t lock = 1; lock <= 100000; lock++)
		total(job, 1, (struct wait_on){ 64 * lock, WAIT_FUTEX, 0 }, MS / 200, 1, 0);
	waits = result(job);
	assert_float_equal(waits.waited, 0.5, 1e-6);
	assert_true(waits.nr >= 1 && waits.nr <= 2);
	assert_int_equal(waits.notes.nr, 0);
	waits_free(&waits);
}

static size_t findings_of(enum wait_kind kind, uint64_t ended, uint64_t ran)
{
	struct waits_job *job = script();
	struct waits waits;
	size_t nr;

	total(job, 1, (struct wait_on){ 0, kind, WAIT_PERHAPS_FOR_WORK }, 900 * MS, ended, ran);
	waits = result(job);
	nr = waits.nr;
	waits_free(&waits);
	return nr;
}

TEST(a_sleep_or_a_read_counts_only_in_a_thread_that_gets_something_done)
{
	assert_int_equal(findings_of(WAIT_TIMER, 100, 100 * MS), 1);
	assert_int_equal(findings_of(WAIT_TIMER, 100, MS / 10), 0);
	assert_int_equal(findings_of(WAIT_TIMER, 1, 100 * MS), 0);
	assert_int_equal(findings_of(WAIT_PIPE, 100, MS / 10), 1);
	assert_int_equal(findings_of(WAIT_NETWORK, 1, 100 * MS), 1);
	assert_int_equal(findings_of(WAIT_PIPE, 0, 100 * MS), 0);
}

TEST(the_expected_value_tells_a_lock_from_a_wait_for_work)
{
	const struct {
		uint32_t operation, value;
		uint64_t object;
	} cases[] = {
		{ FUTEX_WAIT_PRIVATE, 2, 0x100c },	    /* a mutex */
		{ FUTEX_WAIT_BITSET_PRIVATE, 3, 0x1008 },   /* an rwlock's second word */
		{ FUTEX_WAIT, FUTEX_WAITERS | 77, 0x100c }, /* a robust mutex */
		{ FUTEX_LOCK_PI_PRIVATE, 0, 0x100c },
		{ FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 0,
		  0 },						       /* a condition variable */
		{ FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 4321, 0 }, /* joining a thread */
		{ FUTEX_WAIT_BITSET_PRIVATE, UINT32_MAX, 0 },	       /* Rust's park */
		{ FUTEX_WAIT, 1U << 31, 0 },			       /* std::future */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wait_on on = wait_on_futex(0x100c, cases[i].operation, cases[i].value);

		assert_int_equal(on.object, cases[i].object);
		assert_int_equal(wait_is_lock(&on), cases[i].object != 0);
	}
}

/* On 200 CPUs, with this many threads waiting on average. */
static const char *answer_with(enum wait_kind kind, double threads, struct usage usage)
{
	struct wait wait = { kind, .seconds = 5 * threads, .ended = 1 };
	struct waits waits = { .seconds = 5, .at = &wait, .nr = 1, .nr_found = 1 };
	struct troubles troubles;
	struct answer answer;

	usage.seconds = 5;
	usage.nr_cpus = 200;
	usage.busiest = usage.running;
	troubles = troubles_of(&usage);
	answer = answer_of(&usage, &troubles, NULL, NULL, &waits);
	return answer_name(&answer);
}

TEST(a_lock_is_the_answer_only_if_it_holds_back_more_than_anything_else)
{
	assert_string_equal(answer_with(WAIT_FUTEX, 16, (struct usage){ .running = 0.01 }), "lock");
	assert_string_equal(answer_with(WAIT_RWSEM, 80, (struct usage){ .running = 100 }),
			    "blocked");
	assert_string_equal(answer_with(WAIT_FUTEX, 16, (struct usage){ .running = 180 }), "busy");
	assert_string_equal(answer_with(WAIT_FUTEX, 0.1, (struct usage){ .running = 0.01 }),
			    "idle");
	assert_string_equal(answer_with(WAIT_FUTEX, 8, (struct usage){ .io_wait = 1 }), "lock");
	assert_string_equal(answer_with(WAIT_FUTEX, 8, (struct usage){ .io_wait = 50 }), "io_wait");
	assert_string_equal(
		answer_with(WAIT_FUTEX, 100, (struct usage){ .running = 200, .queued = 400 }),
		"run_queue");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_lock_without_an_owner_falls_on_its_first_releaser_not_on_those_who_hand_it_on),
		cmocka_unit_test(holders_share_a_wait_by_how_many_waited_for_how_long),
		cmocka_unit_test(a_cycle_is_a_deadlock_only_if_it_is_old_and_lasts_to_the_end),
		cmocka_unit_test(many_small_locks_are_one_finding_even_beyond_the_table),
		cmocka_unit_test(
			a_sleep_or_a_read_counts_only_in_a_thread_that_gets_something_done),
		cmocka_unit_test(the_expected_value_tells_a_lock_from_a_wait_for_work),
		cmocka_unit_test(
			a_lock_is_the_answer_only_if_it_holds_back_more_than_anything_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
