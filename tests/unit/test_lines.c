// SPDX-License-Identifier: GPL-2.0
/* The verdict, the ledger and the reports of "lines", on made-up samples. */
#include "analysis/lines/accesses.h"
#include "analysis/lines/lines.h"
#include "render/json/sampled.h"
#include "render/render.h"
#include "render/text/sections.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/lines/sharing.h"
#include "source/sample/lock_event.h"

#define BASE 0xffff888000001000ULL

enum {
	READ,
	UPDATE,
	WRITE,
	TRAPPED, /* by a watchpoint, in the first 16 bytes */
};

struct act {
	int thread, core, kind, offset, size, samples;
};

static enum sharing verdict(const struct act *acts, size_t nr, bool incomplete)
{
	struct cacheline line = { .incomplete = incomplete };
	struct sized_access sized_accesses[16];
	struct access accesses[16];

	for (size_t i = 0; i < nr; i++) {
		const struct act *act = &acts[i];

		accesses[i] = (struct access){ .key = { .tid = act->thread,
							.offset = act->offset,
							.store = act->kind >= WRITE,
							.watched = act->kind == TRAPPED },
					       .core = act->core,
					       .samples = act->samples,
					       .events = act->samples };
		sized_accesses[i] =
			(struct sized_access){ &accesses[i], act->size, act->kind == UPDATE,
					       act->kind == TRAPPED && act->size < WATCHED_BYTES };
		if (act->kind == TRAPPED) {
			sized_accesses[i].size = WATCHED_BYTES;
			line.watched = 0xf;
		}
		line.samples[act->kind >= WRITE ? MEM_STORE : MEM_LOCAL_HITM] += act->samples;
	}
	return sharing_judge(&line, sized_accesses, nr, false).sharing;
}

/* Each act is { thread, core, kind, offset, size, samples }. */
#define ASSERT_VERDICT(expected, ...)                                                        \
	assert_int_equal(verdict((struct act[]){ __VA_ARGS__ },                              \
				 sizeof((struct act[]){ __VA_ARGS__ }) / sizeof(struct act), \
				 false),                                                     \
			 expected)

/* clang-format off */
TEST(neighbouring_counters_are_false_sharing)
{
	ASSERT_VERDICT(SHARING_FALSE, { 1, 0, READ, 0, 8, 90 }, { 1, 0, WRITE, 0, 8, 50 },
				      { 2, 1, READ, 8, 8, 90 }, { 2, 1, WRITE, 8, 8, 50 });
}

TEST(a_lock_with_its_data_is_true_sharing)
{
	ASSERT_VERDICT(SHARING_TRUE, { 1, 0, READ, 0, 4, 90 }, { 2, 1, WRITE, 0, 4, 10 },
				     { 2, 1, WRITE, 8, 8, 200 });
}

TEST(a_wide_write_reaches_a_read_at_another_offset)
{
	ASSERT_VERDICT(SHARING_TRUE, { 1, 0, READ, 8, 8, 90 }, { 2, 1, WRITE, 0, 16, 50 });
	ASSERT_VERDICT(SHARING_FALSE, { 1, 0, READ, 8, 8, 90 }, { 2, 1, WRITE, 0, 8, 50 });
}

TEST(a_shared_and_an_own_counter_in_one_line_are_mixed)
{
	ASSERT_VERDICT(SHARING_MIXED, { 1, 0, UPDATE, 0, 8, 90 }, { 1, 0, WRITE, 0, 8, 90 },
				      { 1, 0, UPDATE, 8, 8, 90 }, { 2, 1, WRITE, 0, 8, 90 });
}

TEST(reading_a_mutex_type_on_the_way_to_locking_it_is_true_sharing)
{
	ASSERT_VERDICT(SHARING_TRUE, { 1, 0, READ, 16, 4, 90 }, { 1, 0, WRITE, 0, 4, 90 },
				     { 2, 1, READ, 16, 4, 90 }, { 2, 1, WRITE, 0, 4, 90 });
}

TEST(atomic_updates_prove_true_sharing_without_any_store)
{
	ASSERT_VERDICT(SHARING_TRUE, { 1, 0, UPDATE, 4, 4, 30 }, { 2, 1, UPDATE, 4, 4, 30 });
}

TEST(missed_writers_leave_it_unknown)
{
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 0, 4, 900 }, { 2, 1, READ, 8, 4, 900 });
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 0, 4, 900 }, { 2, 1, WRITE, 8, 4, 5 });
	/* A sequence lock whose plain stores to the count were not caught. */
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 0, 4, 900 }, { 2, 1, UPDATE, 4, 4, 100 });
}

TEST(a_write_of_unknown_width_that_may_reach_the_read_leaves_it_unknown)
{
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 4, 0, 90 }, { 2, 1, WRITE, 0, 0, 90 });
	ASSERT_VERDICT(SHARING_FALSE, { 1, 0, READ, 8, 0, 90 }, { 2, 1, WRITE, 0, 0, 90 });
}

TEST(a_few_trapped_writes_decide_for_bytes_that_had_a_watchpoint)
{
	ASSERT_VERDICT(SHARING_FALSE, { 1, 0, READ, 8, 8, 90 }, { 2, 1, TRAPPED, 0, 4, 4 });
	ASSERT_VERDICT(SHARING_TRUE, { 1, 0, READ, 0, 8, 90 }, { 2, 1, TRAPPED, 4, 4, 4 });
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 32, 8, 90 }, { 2, 1, TRAPPED, 0, 4, 4 });
}

TEST(a_trapped_byte_is_known_only_to_its_word)
{
	ASSERT_VERDICT(SHARING_TRUE, { 1, 0, READ, 0, 4, 90 }, { 2, 1, TRAPPED, 0, 1, 30 });
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 0, 1, 90 }, { 2, 1, TRAPPED, 0, 1, 30 });
}

TEST(too_few_samples_give_no_verdict)
{
	ASSERT_VERDICT(SHARING_UNKNOWN, { 1, 0, READ, 0, 4, 9 }, { 2, 1, WRITE, 0, 4, 90 });
}

TEST(neither_migration_nor_per_cpu_data_passes_for_true_sharing)
{
	ASSERT_VERDICT(SHARING_FALSE, { 1, 0, READ, 0, 8, 90 }, { 1, 2, WRITE, 0, 8, 90 },
				      { 2, 1, WRITE, 8, 8, 90 });
	ASSERT_VERDICT(SHARING_FALSE, { 1, 0, READ, 0, 8, 90 }, { 3, 0, WRITE, 0, 8, 90 },
				      { 2, 1, WRITE, 8, 8, 90 });
}

TEST(a_line_that_lost_samples_to_its_limit_is_never_called_false)
{
	struct act acts[] = { { 1, 0, READ, 8, 8, 90 }, { 2, 1, WRITE, 0, 8, 90 } };

	assert_int_equal(verdict(acts, 2, true), SHARING_UNKNOWN);
}
/* clang-format on */

static void mem(struct cacheline_table *table, enum mem_kind kind, uint64_t address, int thread,
		uint64_t period, const char *process)
{
	struct mem_sample mem = { .kind = kind,
				  .place.id = { .kind = MEMORY_KERNEL, .offset = address },
				  .address = address,
				  .period = period,
				  .pid = thread,
				  .tid = thread,
				  .process = process,
				  .core = thread };

	cacheline_table_add(table, &mem);
}

/* Takes over @table and @locks. */
static struct lines describe(struct cacheline_table *table, const struct locks *locks)
{
	struct lines lines = { .model = "SPR",
			       .summary = { .seconds = 0.01, .nr_cpus = 2 },
			       .names = names_new() };
	struct evidence evidence;

	evidence_init(&evidence, 1 << 20, lines.names);
	cacheline_table_free(&evidence.table);
	evidence.table = *table;
	if (locks) {
		locks_free(&evidence.locks);
		evidence.locks = *locks;
	}
	lines_describe(&evidence, 10, &lines);
	evidence_free(&evidence);
	return lines;
}

TEST(a_flood_of_cold_stores_is_dropped_and_counted_and_the_hot_line_is_kept_whole)
{
	struct cacheline_table table;
	struct lines lines;

	cacheline_table_init(&table, 256 << 10);
	for (int i = 0; i < 50000; i++) {
		if (i % 100 == 0)
			mem(&table, MEM_LOCAL_HITM, BASE + 8, 1, 10, "a");
		mem(&table, MEM_STORE, BASE + 64 * (i + 1), 2, 10, "b");
	}
	assert_int_equal(table.dropped + table.lines.nr, 50001);
	assert_true(table.lines.nr < 1000);
	lines = describe(&table, NULL);
	assert_int_equal(lines.nr, 1);
	assert_int_equal(lines.at->nr_accesses, 1);
	assert_int_equal(lines.at->accesses->samples, 500);
	lines_free(&lines);
}

TEST(lines_rank_by_events_and_not_by_samples)
{
	struct cacheline_table table;
	struct lines lines;

	cacheline_table_init(&table, 256 << 10);
	for (int i = 0; i < 10; i++) {
		mem(&table, MEM_LOCAL_HITM, BASE, 1, 100, "a");
		mem(&table, MEM_REMOTE_HITM, BASE, 1, 300, "a");
		for (int n = 0; n < 10; n++)
			mem(&table, MEM_LOCAL_HITM, BASE + 64, 1, 10, "a");
	}
	lines = describe(&table, NULL);
	assert_int_equal(lines.at->address, BASE);
	assert_float_equal(lines.at->share, 0.8, 1e-6);
	assert_float_equal(lines.at->remote_share, 0.75, 1e-6);
	lines_free(&lines);
}

TEST(stores_that_alternate_between_cores_show_a_line_that_no_load_does)
{
	struct cacheline_table table;
	struct lines lines;

	cacheline_table_init(&table, 256 << 10);
	for (int i = 0; i < 400; i++) {
		mem(&table, MEM_STORE, BASE + 8 * (i % 2), 1 + i % 2, 1000, "a");
		mem(&table, MEM_STORE, BASE + 64, 1 + i / 200, 1000, "handed over once");
	}
	lines = describe(&table, NULL);
	assert_int_equal(lines.nr, 1);
	assert_int_equal(lines.at->sharing, SHARING_FALSE);
	lines_free(&lines);
}

TEST(a_nameless_kernel_line_is_called_a_lock_if_the_kernel_waited_for_one_there)
{
	char format[] = "name: contention_begin\nID: 437\nformat:\n"
			"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
			"\tfield:void * lock_addr;\toffset:8;\tsize:8;\tsigned:0;\n"
			"\tfield:unsigned int flags;\toffset:16;\tsize:4;\tsigned:0;\n";
	FILE *file = fmemopen(format, strlen(format), "r");
	uint64_t raw[] = { 0, BASE + 24, 1 };
	struct record record = { .sample = { .raw = (char *)raw, .raw_size = 20 } };
	struct lock_format layout;
	struct cacheline_table table;
	struct locks locks;
	struct lines lines;

	locks_init(&locks, 4096);
	assert_true(lock_format_read(&layout, file));
	assert_int_equal(layout.id, 437);
	assert_true(lock_decode(&layout, &record));
	locks_add(&locks, &record.lock);
	cacheline_table_init(&table, 256 << 10);
	for (int i = 0; i < 20; i++)
		mem(&table, MEM_LOCAL_HITM, BASE + 24, 1, 100, "a");
	lines = describe(&table, &locks);
	assert_string_equal(lines.at->title, "kernel spinlock at 0xffff888000001018");
	lines_free(&lines);
	fclose(file);
}

static struct lines with_odd_names(void)
{
	struct cacheline_table table;
	struct lines lines;
	const char *name;

	cacheline_table_init(&table, 256 << 10);
	for (int i = 0; i < 20; i++)
		mem(&table, MEM_REMOTE_HITM, BASE, 4000000, 100, "\033[2J\n\xff\"%s");
	lines = describe(&table, NULL);
	name = names_format(lines.names, "\033]0;%0300d", 7);
	lines.at->title = lines.at->mapping = lines.at->accesses->field = name;
	lines.at->accesses->code =
		(struct code){ .object = name, .function = name, .source = { name, name, 12 } };
	lines.at->accesses->paths[0] = (struct line_path){ 1, 2, { name, name } };
	lines.at->accesses->nr_paths = 1;
	return lines;
}

TEST(names_stay_text_and_the_page_stays_within_80_columns)
{
	struct lines lines = with_odd_names();
	struct screen screen = { 0 };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	render_lines_text(out, &lines, true, false);
	section_lines(&screen, &lines, 3, 100);
	screen_flush(&screen, out, false);
	fclose(out);
	assert_null(strchr(text, '\033'));
	assert_non_null(strstr(text, "\\x1b[2J"));
	for (char *row = strtok(text, "\n"); row; row = strtok(NULL, "\n"))
		assert_in_range(strlen(row), 1, 80);
	free(text);
	lines_free(&lines);
}

TEST(json_takes_any_name_and_lists_an_update_among_the_writers)
{
	struct lines lines = with_odd_names();
	const char *first, *second, *process;
	json_t *report;
	int inferred;

	lines.at->accesses->modifies = true;
	report = lines_json(&lines);
	assert_int_equal(json_unpack(report, "{s:[{s:n, s:[{s:s, s:s}, {s:s, s:b}]}]}", "lines",
				     "symbol", "accesses", "kind", &first, "process", &process,
				     "kind", &second, "inferred", &inferred),
			 0);
	assert_string_equal(process, "\\x1b[2J\\x0a\\xff\"%s");
	assert_string_equal(first, "load");
	assert_string_equal(second, "store");
	assert_true(inferred);
	json_decref(report);
	lines_free(&lines);
}

TEST(the_main_writer_is_the_function_with_most_writes_and_heads_the_list)
{
	struct line_access accesses[] = {
		{ .store = true, .code.function = "spread", .field = "a", .samples = 30 },
		{ .store = true, .code.function = "single", .field = "b", .samples = 50 },
		{ .modifies = true, .code.function = "spread", .field = "c", .samples = 40 },
		{ .code.function = "reader", .field = "a", .samples = 900 },
	};
	struct line line = { .accesses = accesses, .nr_accesses = 4 };
	const struct line_access *actors[4];

	assert_ptr_equal(line_main_actor(&line, true), &accesses[2]);
	assert_ptr_equal(line_main_actor(&line, false), &accesses[3]);
	assert_int_equal(line_actors(&line, true, actors, 4), 3);
	assert_ptr_equal(actors[0], &accesses[2]);
	assert_ptr_equal(actors[1], &accesses[1]);
	assert_ptr_equal(actors[2], &accesses[0]);
}

TEST(a_locks_caller_stands_in_for_it_but_a_clocks_does_not)
{
	struct line_access access = { .nr_paths = 1, .paths = { { 9, 1, { "caller" } } } };

	access.code.function = "pthread_mutex_lock";
	assert_string_equal(line_lock_caller(&access), "caller");
	access.code.function = "sched_clock";
	assert_null(line_lock_caller(&access));
	access.code = (struct code){ .function = "take_lock", .source.file = "own.c" };
	assert_null(line_lock_caller(&access));
	access.code.function = "_raw_spin_lock";
	assert_string_equal(line_lock_caller(&access), "caller");
	access.code.function = "native_queued_spin_lock_slowpath";
	access.paths[0] = (struct line_path){ 9, 2, { "_raw_spin_lock", "mntput_no_expire" } };
	assert_string_equal(line_lock_caller(&access), "mntput_no_expire");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(neighbouring_counters_are_false_sharing),
		cmocka_unit_test(a_lock_with_its_data_is_true_sharing),
		cmocka_unit_test(a_wide_write_reaches_a_read_at_another_offset),
		cmocka_unit_test(a_shared_and_an_own_counter_in_one_line_are_mixed),
		cmocka_unit_test(reading_a_mutex_type_on_the_way_to_locking_it_is_true_sharing),
		cmocka_unit_test(atomic_updates_prove_true_sharing_without_any_store),
		cmocka_unit_test(missed_writers_leave_it_unknown),
		cmocka_unit_test(
			a_write_of_unknown_width_that_may_reach_the_read_leaves_it_unknown),
		cmocka_unit_test(a_few_trapped_writes_decide_for_bytes_that_had_a_watchpoint),
		cmocka_unit_test(a_trapped_byte_is_known_only_to_its_word),
		cmocka_unit_test(too_few_samples_give_no_verdict),
		cmocka_unit_test(neither_migration_nor_per_cpu_data_passes_for_true_sharing),
		cmocka_unit_test(a_line_that_lost_samples_to_its_limit_is_never_called_false),
		cmocka_unit_test(
			a_flood_of_cold_stores_is_dropped_and_counted_and_the_hot_line_is_kept_whole),
		cmocka_unit_test(lines_rank_by_events_and_not_by_samples),
		cmocka_unit_test(stores_that_alternate_between_cores_show_a_line_that_no_load_does),
		cmocka_unit_test(
			a_nameless_kernel_line_is_called_a_lock_if_the_kernel_waited_for_one_there),
		cmocka_unit_test(names_stay_text_and_the_page_stays_within_80_columns),
		cmocka_unit_test(json_takes_any_name_and_lists_an_update_among_the_writers),
		cmocka_unit_test(
			the_main_writer_is_the_function_with_most_writes_and_heads_the_list),
		cmocka_unit_test(a_locks_caller_stands_in_for_it_but_a_clocks_does_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
