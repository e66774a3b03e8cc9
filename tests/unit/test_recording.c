// SPDX-License-Identifier: GPL-2.0
/* Recordings: what comes back, what survives, the reader under a fuzzer, and rotation. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"

#include "cmd/record/trigger.h"
#include "cmd/show.h"
#include "scene.h"
#include "source/recording/block.h"
#include "source/recording/description.h"
#include "source/recording/directory.h"
#include "source/recording/reader.h"
#include "source/recording/writer.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"
#include "util/clock.h"

#define SECOND ((int64_t)NS_PER_S)
#define FUZZ_ROUNDS 1500 /* unless the environment has FUZZ_ROUNDS */

static char directory[64], path[96];
static struct error err;

static int make_directory(void **state __attribute__((unused)))
{
	snprintf(directory, sizeof(directory), "/tmp/test_recording.XXXXXX");
	if (!mkdtemp(directory))
		return -1;
	snprintf(path, sizeof(path), "%s/a.tma", directory);
	return 0;
}

static int remove_entry(const char *name, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(name);
}

static int remove_directory(void **state __attribute__((unused)))
{
	return nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void stage(struct scene *scene, int cpus, double seconds, double noise)
{
	scene_init(scene, "SPR", MODEL_SMT, 3, seconds);
	scene_topology(scene, cpus, 1, 1);
	scene_run(scene, 0, cpus - 1, load_contended, 1, noise);
}

static struct interval second_of(const struct counts *counts, int64_t second)
{
	return (struct interval){ .span = { second * SECOND, (second + 1) * SECOND },
				  .reading = { 1, { *counts } } };
}

/* Returns the file's size after it. */
static size_t write_second(struct writer *writer, const struct counts *counts, int64_t second)
{
	struct interval interval = second_of(counts, second);

	assert_int_equal(writer_add(writer, &interval, &err), 0);
	assert_int_equal(writer_flush(writer, &err), 0);
	return writer_size(writer) - BLOCK_HEADER_SIZE;
}

static int count_interval(const struct interval *interval __attribute__((unused)), void *nr,
			  struct error *error __attribute__((unused)))
{
	++*(int *)nr;
	return 0;
}

static int intervals_in(struct reader *reader)
{
	int nr = 0;

	reader_walk(reader, path, SPAN_ALL, count_interval, &nr, &err);
	return nr;
}

static struct bytes slurp(void)
{
	struct bytes bytes = { 0 };
	struct stat status;
	int fd = open(path, O_RDONLY);

	assert_int_equal(fstat(fd, &status), 0);
	assert_int_equal(read(fd, bytes_extend(&bytes, status.st_size), status.st_size),
			 status.st_size);
	close(fd);
	return bytes;
}

static void spit(const void *data, size_t size)
{
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT, 0600);
	assert_int_equal(write(fd, data, size), size);
	close(fd);
}

static struct value value_of(const struct counts *counts, const char *node)
{
	struct rows rows = tree_rows_of(counts, SCOPE_ALL);
	struct value value = rows.at->values[model_find_node(counts->model, node)->index];

	rows_free(&rows);
	return value;
}

TEST(every_models_events_come_back_as_themselves)
{
	struct recording_header *header = xcalloc(1, sizeof(*header));

	for (int i = 0; model_name_at(i / 2); i++) {
		struct reading reading = { 1,
					   { { .model = model_load(model_name_at(i / 2),
								   i % 2 ? MODEL_SMT : 0,
								   &err) } } };
		json_t *description = description_of(&reading, NULL);
		char *text = json_dumps(description, 0);

		assert_int_equal(recording_header_load(header, text, strlen(text), &err), 0);
		assert_int_equal(header->blank.part[0].model->flags, reading.part[0].model->flags);
		for (int event = 0; event < reading.part[0].model->nr_events; event++)
			assert_int_equal(header->event[0][event], event);
		free(text);
		json_decref(description);
		model_put(reading.part[0].model);
	}
	recording_header_free(header);
	free(header);
}

TEST(a_long_interval_comes_back_with_its_values_and_intervals)
{
	struct writer *writer = writer_open(path, WRITER_NEW, NULL, &err);
	struct window_sum window = { 0 };
	struct interval interval;
	struct value kept, live;
	struct scene scene;

	stage(&scene, 2, 300, 0.5);
	interval = (struct interval){ .span = { 0, 300 * SECOND },
				      .reading = { 1, { scene.counts } } };
	assert_int_equal(writer_add(writer, &interval, &err) ?: writer_flush(writer, &err), 0);
	writer_close(writer);
	assert_int_equal(
		window_sum_read(&window, &(struct source_spec){ .path = path }, NULL, NULL, &err),
		0);
	live = value_of(&scene.counts, "contested_accesses");
	kept = value_of(window.sum.reading.part, "contested_accesses");
	assert_true(live.error > 0.2);
	assert_float_equal(kept.value, live.value, 1e-4);
	assert_float_equal(kept.error, live.error, 1e-3);
	assert_float_equal(kept.coverage, live.coverage, 1e-6);
	window_sum_free(&window);
	scene_free(&scene);
}

#define WINDOWS 1000
#define WINDOW_SECONDS 10

struct trial {
	struct sum sum;
	double truth;
	int within;
};

static int judge_windows(const struct interval *interval, void *context, struct error *error)
{
	struct trial *trial = context;
	int result = sum_add(&trial->sum, &interval->reading, error);

	if (trial->sum.nr_added == WINDOW_SECONDS) {
		struct value value = value_of(trial->sum.reading.part, "l3_bound");

		trial->within += fabs(value.value - trial->truth) <= value.error;
		sum_clear(&trial->sum);
	}
	return result;
}

TEST(seconds_without_products_still_give_intervals_that_hold)
{
	struct writer *writer = writer_open(path, WRITER_NEW, NULL, &err);
	struct reader *reader = reader_new();
	struct trial trial = { .truth =
				       50 }; /* the load's stalls beyond L2, less those beyond L3 */
	struct scene scene;

	stage(&scene, 1, 1, 0);
	for (int second = 0; second < WINDOWS * WINDOW_SECONDS; second++) {
		scene_forget(&scene);
		scene_run(&scene, 0, 0, load_contended, 1, 0.5);
		write_second(writer, &scene.counts, second);
	}
	writer_close(writer);
	assert_int_equal(reader_walk(reader, path, SPAN_ALL, judge_windows, &trial, &err), 0);
	assert_in_range(trial.within, WINDOWS * 90 / 100, WINDOWS * 99 / 100);
	reader_free(reader);
	sum_clear(&trial.sum);
	scene_free(&scene);
}

TEST(cut_off_anywhere_a_file_keeps_every_complete_second)
{
	struct writer *writer = writer_open(path, WRITER_NEW, NULL, &err);
	struct reader *reader = reader_new();
	struct scene scene;
	size_t ends[4];
	int complete = ARRAY_SIZE(ends);

	stage(&scene, 1, 1, 0.5);
	for (int i = 0; i < complete; i++)
		ends[i] = write_second(writer, &scene.counts, i);
	writer_close(writer);
	for (size_t size = ends[complete - 1] + BLOCK_HEADER_SIZE; size; size--) {
		complete -= complete && size < ends[complete - 1];
		assert_int_equal(truncate(path, size), 0);
		assert_int_equal(intervals_in(reader), complete);
	}
	reader_free(reader);
	scene_free(&scene);
}

TEST(a_flipped_bit_costs_one_second_at_most)
{
	struct writer *writer = writer_open(path, WRITER_NEW, NULL, &err);
	struct reader *reader = reader_new();
	struct scene scene;
	struct bytes file;
	size_t ends[3];
	int lost = 0;

	stage(&scene, 1, 1, 0.5);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		ends[i] = write_second(writer, &scene.counts, (int64_t)i);
	writer_close(writer);
	file = slurp();
	for (size_t at = ends[0]; at < ends[1]; at++) {
		int nr;

		file.at[at] ^= 1 << at % 8;
		spit(file.at, file.size);
		file.at[at] ^= 1 << at % 8;
		nr = intervals_in(reader);
		assert_in_range(nr, 2, 3);
		assert_int_equal(reader_damage(reader).bytes, nr == 2 ? ends[1] - ends[0] : 0);
		lost += nr == 2;
	}
	/* A zstd frame has a few bits that mean nothing. */
	assert_in_range(ends[1] - ends[0] - lost, 0, 4);
	bytes_free(&file);
	reader_free(reader);
	scene_free(&scene);
}

TEST(a_write_that_fails_leaves_the_file_whole)
{
	struct writer *writer = writer_open(path, WRITER_NEW, NULL, &err);
	struct reader *reader = reader_new();
	struct rlimit usual, tight;
	struct interval interval;
	struct scene scene;
	int result;

	stage(&scene, 1, 1, 0.5);
	getrlimit(RLIMIT_FSIZE, &usual);
	tight = (struct rlimit){ write_second(writer, &scene.counts, 0) + 100, usual.rlim_max };
	interval = second_of(&scene.counts, 1);
	setrlimit(RLIMIT_FSIZE, &tight);
	result = writer_add(writer, &interval, &err) ?: writer_sync(writer, &err);
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_int_equal(result, -1);
	assert_int_equal(err.code, EFBIG);
	writer_close(writer);
	assert_int_equal(reader_span(reader, path, &interval.span, &err), 0);
	assert_int_equal(interval.span.to, SECOND);
	assert_int_equal(intervals_in(reader), 1);
	assert_int_equal(reader_damage(reader).bytes, 0);
	reader_free(reader);
	scene_free(&scene);
}

static void mutate(struct bytes *bytes, unsigned short seed[3])
{
	static const char likely[] = "\x00\x01\x02\x03\x05\x7f\x80\xff-9\"{[,";

	for (int n = 1 + (int)(nrand48(seed) % 3); n && bytes->size > 16; n--) {
		/* Half of the time in the first bytes, where the structure is. */
		size_t at = nrand48(seed) %
			    (nrand48(seed) % 2 || bytes->size < 400 ? bytes->size - 12 : 300);
		size_t from = nrand48(seed) % (bytes->size - 12);

		switch (nrand48(seed) % 8) {
		case 0:
			bytes->size = at + 1;
			break;
		case 1:
			memset(bytes->at + at, 0xff, 1 + nrand48(seed) % 10);
			break;
		case 2:
			memmove(bytes->at + at, bytes->at + from, 12);
			break;
		case 3:
		case 4:
			bytes->at[at] = likely[nrand48(seed) % (sizeof(likely) - 1)];
			break;
		default:
			bytes->at[at] ^= 1 << nrand48(seed) % 7;
		}
	}
}

/* Changes a body or a header's fields, and makes the checksums fit, to get past them. */
static void forge(const struct bytes *file, unsigned short seed[3])
{
	ZSTD_DCtx *unpacker = ZSTD_createDCtx();
	ZSTD_CCtx *packer = ZSTD_createCCtx();
	struct bytes forged = { 0 }, body = { 0 };
	struct block block;

	for (size_t at = 0; at < file->size; at += BLOCK_HEADER_SIZE + block.size) {
		struct block changed;

		assert_true(block_parse(file->at + at, &block));
		changed = block;
		body.size = 0;
		block_unpack(unpacker,
			     &(struct bytes){ .at = file->at + at + BLOCK_HEADER_SIZE,
					      .size = block.size },
			     &body);
		if (nrand48(seed) % (block.kind == BLOCK_DESCRIPTION ? 6 : 2) == 0)
			mutate(&body, seed);
		if (nrand48(seed) % 16 == 0)
			changed.span.to = nrand48(seed) % 2 ? TIME_MAX : changed.span.from;
		if (nrand48(seed) % 32 == 0)
			changed.kind = nrand48(seed) % 7;
		assert_int_equal(block_put(&forged, packer, changed, &body, &err), 0);
	}
	if (nrand48(seed) % 8 == 0)
		mutate(&forged, seed);
	spit(forged.at, forged.size);
	bytes_free(&forged);
	bytes_free(&body);
	ZSTD_freeDCtx(unpacker);
	ZSTD_freeCCtx(packer);
}

static struct bytes fuzz_seed(bool of_runs)
{
	json_t *origin = json_pack("{s:[s], s:s, s:s}", "command", "true", "host", "db7",
				   "utc_offset", "+01:00");
	struct writer *writer = writer_open(path, WRITER_REPLACE, origin, &err);
	struct scene scene;

	stage(&scene, 2, 1, 0.5);
	scene.counts.keys = KEYS_CGROUP;
	notes_add(&scene.counts.notes, "A note.");
	scope_add_slice(counts_scope(&scene.counts, (struct scope){ SCOPE_CGROUP, .name = "/a" }),
			1, (int[]){ 0 }, (double[]){ 5 }, 9);
	counts_scope(&scene.counts, (struct scope){ SCOPE_CGROUP, .name = "/a" })->weight = 9;
	for (int64_t second = 0; second < 4; second += 3) {
		struct interval interval = second_of(&scene.counts, second);

		interval.joined = second && !of_runs;
		interval.run = of_runs ? &(struct run){ SECOND, 5, 5, .has_counts = true } : NULL;
		assert_int_equal(writer_add(writer, &interval, &err) ?: writer_sync(writer, &err),
				 0);
	}
	writer_close(writer);
	json_decref(origin);
	scene_free(&scene);
	return slurp();
}

/* The sanitizers judge, and the counts show that the forgeries go both ways. */
TEST(forged_files_are_reported_or_refused_and_nothing_worse)
{
	const char *asked = getenv("FUZZ_ROUNDS");
	int rounds = asked ? atoi(asked) : FUZZ_ROUNDS;
	struct bytes seeds[] = { fuzz_seed(false), fuzz_seed(true) };
	unsigned short seed[3] = { 7, 7, (unsigned short)rounds };
	FILE *sink = fopen("/dev/null", "w");
	int opened = 0;

	for (int round = 0; round < rounds; round++) {
		struct source_spec spec = { .path = path,
					    .keys = round % 3 ? KEYS_NONE : KEYS_CGROUP };
		struct window_sum window = { 0 };
		struct show_options show = { .format =
						     nrand48(seed) % 2 ? FORMAT_TEXT : FORMAT_JSON,
					     .all = nrand48(seed) % 8 == 0,
					     .scope = nrand48(seed) % (SCOPE_CGROUP + 1),
					     .window = &window };

		forge(&seeds[round % 2], seed);
		err.message[0] = '\0';
		if (!window_sum_read(&window, &spec, NULL, NULL, &err)) {
			show_reading(sink, &window.sum.reading, &show);
			opened++;
		} else {
			assert_true(strlen(err.message) > 10);
		}
		window_sum_free(&window);
	}
	assert_in_range(opened, rounds / 4, rounds * 9 / 10);
	fclose(sink);
	bytes_free(&seeds[0]);
	bytes_free(&seeds[1]);
}

static size_t size_of_dir(void)
{
	struct stat status;
	struct paths files;
	size_t size = 0;

	assert_int_equal(recording_dir_list(directory, &files, &err), 0);
	for (size_t i = 0; i < files.nr; i++)
		if (strcmp(files.at[i], path) != 0 && !stat(files.at[i], &status))
			size += status.st_size;
	paths_free(&files);
	return size;
}

TEST(a_directory_stays_within_its_size_and_gives_up_only_its_own_oldest)
{
	const size_t limit = 256 << 10;
	struct window_sum window = { 0 };
	struct scene scene;
	int64_t second = 0;

	stage(&scene, 8, 1, 0.5);
	spit("somebody else's", 15);
	for (int start = 0; start < 2; start++) {
		struct recording_dir *dir = recording_dir_open(directory, limit, NULL, &err);

		assert_int_equal(recording_dir_end(directory).end, second * SECOND);
		assert_null(recording_dir_open(directory, limit, NULL, &err));
		assert_int_equal(err.code, EBUSY);
		for (int i = 0; i < 150; i++) {
			struct interval interval = second_of(&scene.counts, second++);

			assert_int_equal(recording_dir_add(dir, &interval, &err), 0);
			assert_true(size_of_dir() <= limit);
		}
		recording_dir_close(dir);
	}
	assert_in_range(size_of_dir(), limit * 7 / 8, limit);
	assert_int_equal(unlink(path), 0);
	assert_int_equal(window_sum_read(&window, &(struct source_spec){ .path = directory }, NULL,
					 NULL, &err),
			 0);
	assert_true(window.span.from > 0 && window.span.to == second * SECOND);
	assert_int_equal(window.gaps.nr, 0);
	window_sum_free(&window);
	scene_free(&scene);
}

/* In @story, a digit is a second's value in tens, ? one without a turn, and a space a gap. */
static void expect_firings(const char *text, const char *story, const char *firings)
{
	struct model *model = model_load("SPR", 0, &err);
	struct row row = { .values = xcalloc(model->nr_values, sizeof(*row.values)) };
	struct value *value = &row.values[model_find_node(model, "contested_accesses")->index];
	struct trigger trigger;
	char seen[32] = "";

	assert_int_equal(trigger_parse(&trigger, text, &err), 0);
	for (int i = 0; story[i]; i++) {
		struct interval second = second_of(&(struct counts){ .model = model }, i);

		*value = story[i] == '?' ? (struct value){ NAN, .state = VALUE_NO_TURN } :
					   (struct value){ .value = 10.0 * (story[i] - '0') };
		seen[i] = story[i] != ' ' && trigger_step(&trigger, &second,
							  &(struct rows){ &row, 1 }) ?
				  '!' :
				  '.';
	}
	assert_string_equal(seen, firings);
	free(row.values);
	model_put(model);
}

TEST(a_trigger_fires_once_its_condition_has_held_without_a_break)
{
	expect_firings("tma_contested_accesses>30 for 3s", "4434444", ".....!!");
	expect_firings("tma_contested_accesses>30 for 3s", "44 444", ".....!");
	expect_firings("tma_contested_accesses>30 for 3s", "4?4?4", "....!");
	expect_firings(" contested_accesses >= 30%  for 1.5s", "2333", "..!!");
	expect_firings("tma_contested_accesses<10", "0?10", "!..!");
}

#define in_directory(test) cmocka_unit_test_setup_teardown(test, make_directory, remove_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_models_events_come_back_as_themselves),
		in_directory(a_long_interval_comes_back_with_its_values_and_intervals),
		in_directory(seconds_without_products_still_give_intervals_that_hold),
		in_directory(cut_off_anywhere_a_file_keeps_every_complete_second),
		in_directory(a_flipped_bit_costs_one_second_at_most),
		in_directory(a_write_that_fails_leaves_the_file_whole),
		in_directory(forged_files_are_reported_or_refused_and_nothing_worse),
		in_directory(a_directory_stays_within_its_size_and_gives_up_only_its_own_oldest),
		cmocka_unit_test(a_trigger_fires_once_its_condition_has_held_without_a_break),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
