// SPDX-License-Identifier: GPL-2.0
/* Target options, and the care of a command from fork to exit. */
#include "unit.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/list.h"
#include "os/descriptors.h"
#include "os/process.h"
#include "os/workload.h"
#include "util/alloc.h"

static struct workload *run(char *script)
{
	char *command[] = { "sh", "-c", script, NULL };
	struct error err;
	struct workload *workload =
		workload_open(&(struct target_options){ .command = command }, 0, &err);

	assert_non_null(workload);
	assert_true(workload_target(workload)->at_exec);
	assert_int_equal(workload_release(workload, &err), 0);
	return workload;
}

TEST(the_command_is_all_that_follows_the_first_double_dash)
{
	char *argv[] = { "why", "--for", "1", "--", "ls", "--", "-l", NULL };
	char *both[] = { "why", "-p", "12", "--", "ls", NULL };
	struct options options = { 0 };
	struct error err;

	assert_int_equal(command_parse(&cmd_why, 7, argv, &options, &err), 0);
	assert_ptr_equal(options.target.command, argv + 4);
	assert_int_equal(command_parse(&cmd_why, 5, both, &(struct options){ 0 }, &err), -1);
	assert_int_equal(err.status, EXIT_USAGE);
	assert_int_equal(command_parse(&cmd_why, 4, argv, &(struct options){ 0 }, &err), -1);
}

TEST(a_command_that_is_never_released_never_runs)
{
	char folder[] = "/tmp/tmactl-XXXXXX";
	char *command[] = { "rmdir", mkdtemp(folder), NULL };
	struct error err;

	workload_close(workload_open(&(struct target_options){ .command = command }, 0, &err));
	assert_int_equal(rmdir(folder), 0);
}

TEST(a_missing_command_fails_at_the_release)
{
	char *command[] = { "/no/such/program", NULL };
	struct error err;
	struct workload *workload =
		workload_open(&(struct target_options){ .command = command }, 0, &err);

	assert_int_equal(workload_release(workload, &err), -1);
	assert_int_equal(err.code, ENOENT);
	workload_close(workload);
}

TEST(the_exit_status_comes_back)
{
	struct workload *workload = run("exit 7");

	assert_int_equal(workload_wait(workload, FOREVER), WAKE_ENDED);
	assert_int_equal(workload_exit_like(workload_finish(workload, true)), 7);
	workload_close(workload);
}

TEST(a_signal_ends_the_wait_and_reaches_the_command)
{
	struct workload *workload = run("exec sleep 600");

	assert_int_equal(workload_wait(workload, clock_now() + 1000), WAKE_TIME);
	kill(getpid(), SIGTERM);
	assert_int_equal(workload_wait(workload, FOREVER), WAKE_INTERRUPTED);
	assert_int_equal(WTERMSIG(workload_finish(workload, false)), SIGTERM);
	workload_close(workload);
}

TEST(a_process_is_listed_among_descendants_and_watched_to_its_end)
{
	struct workload *child = run("exec sleep 600"), *workload;
	pid_t pid = workload_target(child)->pid;
	struct threads threads = process_threads(getpid(), true);
	struct error err;

	assert_int_equal(threads.nr, 2);
	assert_int_equal(threads.at[1].tid, pid);
	free(threads.at);
	workload = workload_open(&(struct target_options){ .pid = pid }, 0, &err);
	assert_int_equal(workload_wait(workload, 0), WAKE_TIME);
	assert_int_equal(workload_finish(child, true), 0);
	assert_int_equal(workload_wait(workload, FOREVER), WAKE_ENDED);
	workload_close(workload);
	workload_close(child);
	assert_null(workload_open(&(struct target_options){ .pid = pid }, 0, &err));
	assert_int_equal(err.code, ESRCH);
}

TEST(descriptors_are_closed_after_a_signal_that_a_wait_has_taken)
{
	struct workload *workload = workload_open(&(struct target_options){ 0 }, 0, IGNORE_ERROR);
	int fds[600], ends[2];

	assert_int_equal(pipe(ends), 0);
	fds[0] = ends[1];
	for (size_t i = 1; i < ARRAY_SIZE(fds); i++)
		fds[i] = dup(ends[1]);
	assert_false(descriptors_interrupted(ARRAY_SIZE(fds)));
	kill(getpid(), SIGTERM);
	assert_int_equal(workload_wait(workload, FOREVER), WAKE_INTERRUPTED);
	assert_true(descriptors_interrupted(ARRAY_SIZE(fds)));
	descriptors_close(fds, ARRAY_SIZE(fds));
	assert_int_equal(read(ends[0], &(char){ 0 }, 1), 0);
	assert_true(wait(NULL) > 0);
	close(ends[0]);
	workload_close(workload);
	assert_false(workload_signal_pending());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_command_is_all_that_follows_the_first_double_dash),
		cmocka_unit_test(a_command_that_is_never_released_never_runs),
		cmocka_unit_test(a_missing_command_fails_at_the_release),
		cmocka_unit_test(the_exit_status_comes_back),
		cmocka_unit_test(a_signal_ends_the_wait_and_reaches_the_command),
		cmocka_unit_test(a_process_is_listed_among_descendants_and_watched_to_its_end),
		cmocka_unit_test(descriptors_are_closed_after_a_signal_that_a_wait_has_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
