// SPDX-License-Identifier: GPL-2.0
/* Summaries and rolling up, against a plain file of the same seconds; and what a kill leaves. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#include "scene.h"
#include "source/recording/block.h"
#include "source/recording/directory.h"
#include "source/recording/own_files.h"
#include "source/recording/roll_up.h"
#include "source/recording/writer.h"
#include "source/window_sum.h"
#include "topdown/tree/tree.h"
#include "util/alloc.h"
#include "util/clock.h"

#define SECOND ((int64_t)NS_PER_S)
#define MIDNIGHT 1709596800 /* of 2024-03-05, in UTC */
#define NR_DIFFERENT 7

static char top[64], directory[96], plain[96];
static struct error err;

static void shell(const char *command)
{
	AUTO_FREE char *line = xasprintf("cd %s && %s", top, command);

	assert_int_equal(system(line), 0); /* NOLINT(cert-env33-c) */
}

static int set_up(void **state __attribute__((unused)))
{
	setenv("TZ", "UTC", 1);
	snprintf(top, sizeof(top), "/tmp/test_roll_up.XXXXXX");
	if (!mkdtemp(top))
		return -1;
	snprintf(directory, sizeof(directory), "%s/history", top);
	snprintf(plain, sizeof(plain), "%s/plain.tma", top);
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	shell("rm -rf history plain.tma copy");
	return rmdir(top);
}

/* Writes each interval to the directory, and to the plain file, which has no summaries. */
struct story {
	struct scene scenes[NR_DIFFERENT];
	struct recording_dir *dir;
	struct writer *writer;
	int64_t second; /* since midnight */
};

/* As the module's are. */
static void make_whole(struct counts *counts)
{
	for (struct scope_counts *scope = counts->scopes;
	     scope < counts->scopes + counts->nr_scopes; scope++) {
		scope->weight = round(scope->weight);
		for (struct tally *t = scope->tallies; t < scope->tallies + scope->nr_tallies;
		     t++) {
			t->weight = round(t->weight);
			for (int i = 0; i < t->nr_events; i++)
				t->sum[i] = round(t->sum[i]);
		}
	}
}

static void cast(struct story *story, const char *model, int level, double noise, bool keys)
{
	for (int i = 0; i < NR_DIFFERENT; i++) {
		struct scene *scene = &story->scenes[i];
		AUTO_FREE char *name = xasprintf("/job-%d", i % 3);

		if (scene->counts.model)
			scene_free(scene);
		scene_init(scene, model, 0, level, 1);
		scene_topology(scene, 1, 1, 1);
		scene->seed[0] = i;
		scene_run(scene, 0, keys, load_contended, 1, noise);
		if (keys) {
			scene_name(scene, 1, name);
			scene->counts.scopes[1].estimated = 1e9;
			scene->counts.scopes[1].samples = 3;
		}
		scene->counts.keys = keys ? KEYS_CGROUP : KEYS_NONE;
		make_whole(&scene->counts);
		/* Not in every second, and on the second socket not by direction. */
		scene->counts.traffic = (struct traffic){
			.nr = i % 3, { { 0, 1, 0.5, 1e9 * i, 1e8 * i }, { 1, 1, 1, 2e9, NAN } }
		};
	}
}

static void begin(struct story *story, uint64_t max_size)
{
	story->dir = recording_dir_open(directory, max_size, NULL, &err);
	story->writer = story->writer ?: writer_open(plain, WRITER_NEW, NULL, &err);
}

static struct span span_at(int64_t from, int64_t to)
{
	return (struct span){ (MIDNIGHT + from) * SECOND, (MIDNIGHT + to) * SECOND };
}

static void put(struct story *story, int64_t from, int64_t to, bool repeats)
{
	struct interval interval = { span_at(from, to),
				     { 1, { story->scenes[from % NR_DIFFERENT].counts } },
				     .repeats = repeats };

	assert_int_equal(story->dir ? recording_dir_add(story->dir, &interval, &err) : 0, 0);
	assert_int_equal(writer_add(story->writer, &interval, &err), 0);
	assert_int_equal(writer_flush(story->writer, &err), 0);
}

static void go_until(struct story *story, int64_t end)
{
	for (; story->second < end; story->second++)
		put(story, story->second, story->second + 1, false);
}

static void end(struct story *story)
{
	recording_dir_close(story->dir);
	writer_close(story->writer);
	for (int i = 0; i < NR_DIFFERENT; i++)
		scene_free(&story->scenes[i]);
}

static struct window_sum read_window(const char *path, int64_t from, int64_t to, enum key_kind keys)
{
	AUTO_FREE char *at = xasprintf("@%lld", (long long)(MIDNIGHT + to));
	struct source_spec spec = { .path = path,
				    .when = { at, (to - from) * SECOND },
				    .keys = keys };
	struct window_sum window = { 0 };

	assert_int_equal(window_sum_read(&window, &spec, NULL, NULL, &err), 0);
	return window;
}

static void assert_close(double got, double wanted, double share)
{
	if (isnan(got) != isnan(wanted) || fabs(got - wanted) > share * fabs(wanted) + 1e-9)
		fail_msg("%.12g is not %.12g", got, wanted);
}

static void assert_same_rows(const struct counts *got, const struct counts *wanted,
			     enum scope_kind per)
{
	struct rows ours = tree_rows_of(got, per), theirs = tree_rows_of(wanted, per);

	assert_int_equal(ours.nr, theirs.nr);
	for (size_t row = 0; row < ours.nr; row++) {
		assert_string_equal(ours.at[row].scope.name, theirs.at[row].scope.name);
		assert_close(ours.at[row].cycles, theirs.at[row].cycles, 0);
		for (int i = 0; i < got->model->nr_values; i++) {
			const struct value *a = &ours.at[row].values[i],
					   *b = &theirs.at[row].values[i];

			assert_int_equal(a->state, b->state);
			assert_close(a->value, b->value, 0);
			assert_close(a->coverage, b->coverage, 0);
			assert_close(a->error, b->error, 1e-4);
		}
	}
	rows_free(&ours);
	rows_free(&theirs);
}

static void assert_same_traffic(const struct traffic *got, const struct traffic *wanted)
{
	assert_int_equal(got->nr, wanted->nr);
	for (int i = 0; i < got->nr; i++) {
		assert_true(got->at[i].seconds == wanted->at[i].seconds);
		assert_true(got->at[i].covered == (i ? 1 : 0.5) * got->at[i].seconds);
		assert_true(got->at[i].bytes == wanted->at[i].bytes);
		assert_true(i ? isnan(got->at[i].written) :
				got->at[i].written == got->at[i].bytes / 10);
	}
}

static void assert_same(const struct window_sum *got, const struct window_sum *wanted)
{
	const struct counts *ours = got->sum.reading.part, *theirs = wanted->sum.reading.part;

	assert_memory_equal(&got->span, &wanted->span, sizeof(got->span));
	assert_int_equal(got->changed, wanted->changed);
	assert_int_equal(got->gaps.nr, wanted->gaps.nr);
	for (size_t i = 0; i < got->gaps.nr; i++)
		assert_memory_equal(&got->gaps.at[i], &wanted->gaps.at[i], sizeof(struct span));
	assert_int_equal(ours->notes.nr, theirs->notes.nr);
	for (size_t i = 0; i < ours->notes.nr; i++)
		assert_string_equal(ours->notes.at[i], theirs->notes.at[i]);
	assert_string_equal(ours->model->name, theirs->model->name);
	assert_close(ours->seconds, theirs->seconds, 0);
	assert_same_traffic(&ours->traffic, &theirs->traffic);
	assert_same_rows(ours, theirs, ours->keys ? SCOPE_CGROUP : SCOPE_CPU);
}

/* Returns the number of intervals that it took. */
static size_t expect_as_plain(int64_t from, int64_t to, enum key_kind keys)
{
	struct window_sum got = read_window(directory, from, to, keys);
	struct window_sum wanted = read_window(plain, from, to, keys);
	size_t nr = got.sum.nr_added;

	assert_same(&got, &wanted);
	assert_int_equal(got.sum.reading.part->omissions.nr, 0);
	window_sum_free(&got);
	window_sum_free(&wanted);
	return nr;
}

static void roll_all(void)
{
	struct paths files;

	assert_int_equal(recording_dir_list(directory, &files, &err), 0);
	for (size_t i = 0; i < files.nr; i++)
		assert_int_equal(
			roll_up(&(struct roll_up){ files.at[i], .max_size = UINT64_MAX }, &err), 0);
	paths_free(&files);
}

/* Another model until 00:02:10, a gap from 00:11:40, and from 00:15 keys, with one repeat. */
static void record_eventful_hour(void)
{
	struct story story = { 0 };

	begin(&story, UINT64_MAX);
	cast(&story, "EMR", 2, 0.5, false);
	go_until(&story, 130);
	cast(&story, "SPR", 2, 0.5, false);
	go_until(&story, 700);
	story.second = 745;
	go_until(&story, 900);
	cast(&story, "SPR", 2, 0.5, true);
	put(&story, 895, 900, true);
	go_until(&story, 1000);
	notes_add(&story.scenes[0].counts.notes, "Something happened.");
	go_until(&story, 2500);
	end(&story);
}

TEST(summaries_give_what_the_seconds_do_in_any_window)
{
	record_eventful_hour();
	assert_in_range(expect_as_plain(0, 2500, KEYS_NONE), 1, 10);
	assert_int_equal(expect_as_plain(1195, 2465, KEYS_CGROUP), 5 + 2 + 1 + 5);
	assert_int_equal(expect_as_plain(1201, 1259, KEYS_NONE), 58);
	expect_as_plain(17, 129, KEYS_NONE);
	expect_as_plain(650, 1333, KEYS_NONE);
	expect_as_plain(650, 1333, KEYS_CGROUP);
	/* Without its end, as while it is being written, a file's index cannot be found. */
	shell("truncate -s -44 history/*.tma");
	assert_int_equal(expect_as_plain(1195, 2465, KEYS_CGROUP), 5 + 2 + 1 + 5);
}

TEST(rolled_up_time_keeps_its_sums_intervals_gaps_keys_and_models)
{
	record_eventful_hour();
	for (int again = 0; again < 2; again++) {
		roll_all();
		expect_as_plain(0, 2500, KEYS_NONE);
		expect_as_plain(0, 130, KEYS_NONE);
		expect_as_plain(600, 1800, KEYS_NONE);
		expect_as_plain(600, 2400, KEYS_CGROUP);
		assert_int_equal(expect_as_plain(1200, 1800, KEYS_CGROUP), 1);
	}
}

TEST(how_much_of_a_key_was_estimated_comes_back)
{
	struct window_sum window;
	struct scope_counts *job;

	record_eventful_hour();
	roll_all();
	window = read_window(directory, 2400, 2500, KEYS_CGROUP);
	job = counts_find(window.sum.reading.part,
			  &(struct scope){ SCOPE_CGROUP, .name = "/job-1" }, false);
	/* Its seconds are those that leave 1 or 4 when divided by 7. */
	assert_int_equal(job->estimated, 28e9);
	assert_int_equal(job->samples, 28 * 3);
	window_sum_free(&window);
}

/* Products that were rounded to floats would give intervals many times too wide, or none. */
TEST(a_steady_load_keeps_its_narrow_intervals)
{
	struct story story = { 0 };

	begin(&story, UINT64_MAX);
	cast(&story, "SPR", 3, 1e-3, false);
	go_until(&story, 600);
	end(&story);
	roll_all();
	assert_int_equal(expect_as_plain(0, 600, KEYS_NONE), 1);
}

TEST(an_edge_in_rolled_up_time_moves_outwards_and_the_report_says_so)
{
	struct window_sum got, wanted;

	record_eventful_hour();
	roll_all();
	got = read_window(directory, 1790, 1810, KEYS_NONE);
	wanted = read_window(plain, 1200, 2400, KEYS_NONE);
	assert_same(&got, &wanted);
	assert_string_equal(
		got.sum.reading.part->omissions.at[0],
		"The window's start was moved from 00:29:50 to 00:20:00, and its end was moved from "
		"00:30:10 to 00:40:00: that time has been rolled up into longer intervals.");
	window_sum_free(&got);
	window_sum_free(&wanted);
}

TEST(more_notes_than_a_block_holds_are_not_lost)
{
	struct story story = { 0 };

	begin(&story, UINT64_MAX);
	cast(&story, "SPR", 1, 0.5, false);
	for (int i = 0; i < 25; i++) {
		notes_free(&story.scenes[0].counts.notes);
		notes_add(&story.scenes[0].counts.notes, "Note %d.", i);
		go_until(&story, story.second + 3L * NR_DIFFERENT);
	}
	end(&story);
	expect_as_plain(0, 600, KEYS_NONE);
	roll_all();
	expect_as_plain(0, 600, KEYS_NONE);
}

static struct own_files own_files(void)
{
	struct own_files files = { 0 };

	assert_int_equal(own_files_refresh(&files, directory, NULL, &err), 0);
	return files;
}

static uint64_t size_on_disk(void)
{
	AUTO_FREE char *pattern = xasprintf("%s/*", directory);
	struct stat status;
	uint64_t size = 0;
	glob_t found;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		size += stat(found.gl_pathv[i], &status) ? 0 : status.st_size;
	globfree(&found);
	return size;
}

static bool has_second(int64_t second)
{
	struct window_sum window = read_window(directory, second, second + 1, KEYS_NONE);
	bool exact = span_seconds(window.span) == 1;

	window_sum_free(&window);
	return exact;
}

static int64_t first_second(void)
{
	struct window_sum window = { 0 };
	int64_t first;

	assert_int_equal(window_sum_read(&window, &(struct source_spec){ .path = directory }, NULL,
					 NULL, &err),
			 0);
	first = window.span.from / SECOND - MIDNIGHT;
	window_sum_free(&window);
	return first;
}

#define SMALL (1 << 20)

TEST(a_full_directory_keeps_recent_seconds_and_those_around_a_trigger)
{
	struct story story = { 0 };
	uint64_t max_size;

	begin(&story, 16L * SMALL);
	cast(&story, "SPR", 3, 0.5, false);
	go_until(&story, 1000);
	assert_int_equal(recording_dir_mark_trigger(story.dir, span_at(0, 1000).to, &err), 0);
	go_until(&story, 3000);
	recording_dir_close(story.dir);
	max_size = size_on_disk() + SMALL / 2;
	begin(&story, max_size);
	while (story.second < 5000) {
		go_until(&story, story.second + 50);
		assert_true(size_on_disk() <= max_size);
	}
	end(&story);
	expect_as_plain(0, 5000, KEYS_NONE);
	assert_false(has_second(899) || has_second(1080));
	assert_true(has_second(900) && has_second(1079) && has_second(3500));
	expect_as_plain(937, 1061, KEYS_NONE);
}

TEST(triggers_without_end_do_not_crowd_out_the_old_time)
{
	struct story story = { 0 };

	begin(&story, SMALL);
	cast(&story, "SPR", 3, 0.5, false);
	while (story.second < 6000) {
		go_until(&story, story.second + 300);
		assert_int_equal(
			recording_dir_mark_trigger(story.dir, span_at(0, story.second).to, &err),
			0);
		assert_true(size_on_disk() <= SMALL);
	}
	end(&story);
	assert_false(has_second(300));
	expect_as_plain(0, 6000, KEYS_NONE);
}

TEST(the_oldest_rolled_up_files_go_and_leave_no_gap)
{
	struct story story = { 0 };
	int64_t first;

	begin(&story, SMALL / 2);
	cast(&story, "SPR", 3, 0.5, false);
	go_until(&story, 9000);
	end(&story);
	first = first_second();
	/* By the second, the directory would hold some 1,100. */
	assert_in_range(first, 1, 9000 - 3000);
	assert_in_range(size_on_disk(), SMALL / 2 * 7 / 8, SMALL / 2);
	expect_as_plain(first, 9000, KEYS_NONE);
	assert_true(has_second(8700));
}

/* The release removed a file once it and all that came after no longer fitted. */
TEST(a_file_of_the_release_keeps_its_seconds_as_long_as_the_release_would)
{
	struct story story = { 0 };
	AUTO_FREE char *old = xasprintf("%s/000001-20240305T000000Z.tma", directory);
	struct own_files files;
	struct stat status;

	cast(&story, "SPR", 3, 0.5, false);
	story.writer = writer_open(plain, WRITER_NEW, NULL, &err);
	go_until(&story, 150);
	shell("mkdir history && cp plain.tma history/000001-20240305T000000Z.tma && cp plain.tma copy");
	begin(&story, SMALL);
	while (size_on_disk() < SMALL - 4096)
		go_until(&story, story.second + 1);
	shell("cmp copy history/000001-20240305T000000Z.tma");
	/* The release needed the room of the plain file, and a description for each of 16 files. */
	assert_int_equal(stat(plain, &status), 0);
	assert_true(status.st_size > SMALL - 17 * 3000);
	go_until(&story, story.second + 600);
	assert_int_equal(access(old, F_OK), -1);
	expect_as_plain(150, story.second, KEYS_NONE);
	end(&story);
	files = own_files();
	assert_int_equal(files.at->stage, STAGE_ROLLED_UP);
	own_files_free(&files);
}

static void tidy(uint64_t max_size)
{
	struct recording_dir *dir = recording_dir_open(directory, max_size, NULL, &err);

	if (!dir || recording_dir_tidy(dir, &err))
		_exit(error_print(&err));
	recording_dir_close(dir);
}

static bool changes_files(const struct __ptrace_syscall_info *call)
{
	static const long changing[] = { SYS_write,	SYS_fdatasync, SYS_fsync,  SYS_renameat,
					 SYS_renameat2, SYS_unlinkat,  SYS_fchmod, SYS_ftruncate };

	for (size_t i = 0; i < ARRAY_SIZE(changing); i++)
		if ((long)call->entry.nr == changing[i])
			return true;
	return call->entry.nr == SYS_openat && call->entry.args[2] & O_CREAT;
}

/* Kills a tidying process before the @nth call that changes a file. False if it ends sooner. */
static bool kill_at(int nth, uint64_t max_size, int *renames)
{
	struct __ptrace_syscall_info call;
	pid_t pid = fork();
	long previous = 0;
	int status;

	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0) && !raise(SIGSTOP))
			tidy(max_size);
		_exit(EXIT_SUCCESS);
	}
	waitpid(pid, &status, 0);
	if (ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL))
		skip();
	for (*renames = 0; !ptrace(PTRACE_SYSCALL, pid, 0, 0) && waitpid(pid, &status, 0) == pid &&
			   WIFSTOPPED(status);) {
		ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call);
		if (call.op != PTRACE_SYSCALL_INFO_ENTRY || !changes_files(&call))
			continue;
		/* A power cut must not find the new name on a file without its content. */
		if (call.entry.nr == SYS_renameat || call.entry.nr == SYS_renameat2) {
			assert_int_equal(previous, SYS_fdatasync);
			++*renames;
		}
		previous = (long)call.entry.nr;
		if (!nth--)
			return !kill(pid, SIGKILL) && waitpid(pid, &status, 0) == pid;
	}
	assert_int_equal(status, 0);
	return false;
}

static void expect_whole(const struct window_sum *wanted, int64_t seconds)
{
	struct window_sum got = read_window(directory, 0, seconds, KEYS_NONE);

	assert_same(&got, wanted);
	window_sum_free(&got);
}

TEST(a_kill_at_any_step_of_rolling_up_loses_and_doubles_nothing)
{
	struct story story = { 0 };
	struct window_sum wanted;
	uint64_t max_size;
	int step = 0, renames;

	begin(&story, 2L * SMALL);
	cast(&story, "SPR", 3, 0.5, false);
	go_until(&story, 1200);
	assert_int_equal(recording_dir_mark_trigger(story.dir, span_at(0, 0).to, &err), 0);
	end(&story);
	max_size = size_on_disk() * 2 / 3;
	wanted = read_window(plain, 0, 1200, KEYS_NONE);
	shell("mv history copy");
	for (bool killed = true; killed; step++) {
		shell("rm -rf history && cp -r copy history");
		killed = kill_at(step, max_size, &renames);
		expect_whole(&wanted, 1200);
		tidy(max_size);
		expect_whole(&wanted, 1200);
		assert_true(size_on_disk() <= max_size);
		shell("! ls history | grep -q tmp");
	}
	assert_true(renames >= 2 && step > 6 * renames);
	window_sum_free(&wanted);
}

TEST(the_next_recorder_removes_an_empty_file_that_a_kill_left)
{
	shell("mkdir history && cd history && touch 000007-20260101T000000Z.tma notes.tma"
	      " 000007-20260101T000000Z.trigger");
	tidy(1 << 20);
	shell("cd history && test \"$(echo *)\" = '000007-20260101T000000Z.trigger notes.tma'");
}

#define in_directory(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		in_directory(summaries_give_what_the_seconds_do_in_any_window),
		in_directory(rolled_up_time_keeps_its_sums_intervals_gaps_keys_and_models),
		in_directory(how_much_of_a_key_was_estimated_comes_back),
		in_directory(a_steady_load_keeps_its_narrow_intervals),
		in_directory(an_edge_in_rolled_up_time_moves_outwards_and_the_report_says_so),
		in_directory(more_notes_than_a_block_holds_are_not_lost),
		in_directory(a_full_directory_keeps_recent_seconds_and_those_around_a_trigger),
		in_directory(triggers_without_end_do_not_crowd_out_the_old_time),
		in_directory(the_oldest_rolled_up_files_go_and_leave_no_gap),
		in_directory(a_file_of_the_release_keeps_its_seconds_as_long_as_the_release_would),
		in_directory(a_kill_at_any_step_of_rolling_up_loses_and_doubles_nothing),
		in_directory(the_next_recorder_removes_an_empty_file_that_a_kill_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
