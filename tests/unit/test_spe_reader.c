// SPDX-License-Identifier: GPL-2.0
/* The live reader of SPE's trace, on rings that the tests fill as the kernel would. */
#include <stdlib.h>

#include "unit.h"

#include "source/common/perf_record.h"
#include "source/sample/spe_reader.h"
#include "util/alloc.h"

#define AREA 4096
#define RECORD_BYTES 64
#define CPU 3
#define NS_A_TICK 40

struct bench {
	struct spe_reader spe;
	struct evsel evsel;
	struct ring own, other;
	struct evsel_target others;
	struct {
		uint64_t ip, time;
		pid_t tid;
	} samples[8];
	size_t nr;
};

static void take(const struct perf_event_header *header, void *context)
{
	struct perf_event_attr attr = evsel_attr(0, 0);
	struct bench *bench = context;
	struct record record;

	if (header->type != PERF_RECORD_SPE) {
		assert_true(record_parse(header, &attr, &record));
		spe_trace_follow(&bench->spe.trace, &record);
		return;
	}
	spe_trace_sample(&bench->spe.trace, header, &record);
	assert_int_equal(record.sample.cpu, CPU);
	assert_true(bench->nr < ARRAY_SIZE(bench->samples));
	bench->samples[bench->nr].ip = record.sample.ip;
	bench->samples[bench->nr].time = record.time;
	bench->samples[bench->nr++].tid = record.tid;
}

static struct ring ring_new(void)
{
	struct ring ring = { CPU, .control = xcalloc(3, AREA) };

	ring.control->data_offset = ring.control->data_size = ring.control->aux_size = AREA;
	ring.control->cap_user_time_zero = 1;
	ring.control->time_shift = 10;
	ring.control->time_mult = NS_A_TICK << 10;
	ring.control->time_zero = 1000;
	ring.trace = (char *)ring.control + 2 * AREA;
	return ring;
}

static int set_up(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof(*bench));

	bench->other = ring_new();
	bench->others = (struct evsel_target){ &bench->other, .nr_rings = 1 };
	spe_reader_init(&bench->spe, &bench->others, 1 << 20, take, bench);
	*bench->spe.where.rings = bench->own = ring_new();
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	bench->spe.where.rings->control = NULL;
	spe_reader_free(&bench->spe);
	free(bench->own.control);
	free(bench->other.control);
	free(bench);
	return 0;
}

/* Its own words, and then a thread, @time, the CPU and an id. */
static void put_record(const struct ring *ring, struct perf_event_header header,
		       const uint64_t *words, size_t nr, uint64_t time)
{
	uint64_t end[] = { 0, time, CPU, 1 };
	char *at = (char *)ring->control + AREA + ring->control->data_head;

	header.size = (uint16_t)(sizeof(header) + nr * sizeof(*words) + sizeof(end));
	memcpy(mempcpy(mempcpy(at, &header, sizeof(header)), words, nr * sizeof(*words)), end,
	       sizeof(end));
	ring->control->data_head += header.size;
}

static void switch_to(struct bench *bench, uint64_t tid, uint64_t time)
{
	struct perf_event_header header = { PERF_RECORD_SWITCH_CPU_WIDE,
					    .misc = PERF_RECORD_MISC_SWITCH_OUT };

	put_record(&bench->own, header, &(uint64_t){ tid << 32 | tid }, 1, time);
}

/* The packets of its instruction and its timestamp, and padding. */
static void put_operation(struct bench *bench, uint64_t ip, uint64_t ticks)
{
	char *at = bench->own.trace + bench->own.control->aux_head % AREA;

	at = mempcpy(mempcpy(at, "\xb0", 1), &ip, sizeof(ip));
	memcpy(mempcpy(at, "\x71", 1), &ticks, sizeof(ticks));
	bench->own.control->aux_head += RECORD_BYTES;
}

static void drain(struct bench *bench, bool last)
{
	bench->spe.flushed_at = 0;
	spe_reader_drain(&bench->spe, &bench->evsel, &bench->others, last);
}

static void a_trace_is_read_across_the_end_of_its_area_and_released(void **state)
{
	struct bench *bench = *state;

	bench->own.control->aux_head = bench->own.control->aux_tail = 3 * AREA - RECORD_BYTES;
	put_operation(bench, 0x400000, 100);
	put_operation(bench, 0x400004, 101);
	drain(bench, true);
	assert_int_equal(bench->nr, 2);
	assert_int_equal(bench->samples[1].ip, 0x400004);
	assert_int_equal(bench->samples[1].time, 1000 + 101 * NS_A_TICK);
	assert_int_equal(bench->own.control->aux_tail, 3 * AREA + RECORD_BYTES);
}

static void an_operation_is_its_threads_though_a_later_switch_was_read_first(void **state)
{
	struct bench *bench = *state;

	switch_to(bench, 7, 2000);
	switch_to(bench, 8, 9000);
	drain(bench, false);
	put_operation(bench, 0x400000, 100); /* at 5000 */
	put_operation(bench, 0x400004, 300); /* at 13000 */
	drain(bench, false);
	assert_int_equal(bench->nr, 1);
	drain(bench, true);
	assert_int_equal(bench->nr, 2);
	assert_int_equal(bench->samples[0].tid, 7);
	assert_int_equal(bench->samples[1].tid, 8);
}

static void a_full_buffer_is_noted(void **state)
{
	struct sample_summary summary = { .basis = BASIS_NODE };
	struct bench *bench = *state;

	put_record(&bench->own, (struct perf_event_header){ .type = PERF_RECORD_AUX },
		   (uint64_t[]){ 0, 0, PERF_AUX_FLAG_TRUNCATED }, 3, 2000);
	drain(bench, true);
	spe_reader_note_gaps(&bench->spe, &summary);
	assert_int_equal(summary.notes.nr, 1);
	assert_non_null(strstr(summary.notes.at[0], "was full 1 time,"));
	summary_free(&summary);
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_BENCH(a_trace_is_read_across_the_end_of_its_area_and_released),
		ON_BENCH(an_operation_is_its_threads_though_a_later_switch_was_read_first),
		ON_BENCH(a_full_buffer_is_noted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
