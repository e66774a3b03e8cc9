// SPDX-License-Identifier: GPL-2.0
/* churn N [DIRECTORY]: runs N short processes in turn, each in a new cgroup below DIRECTORY. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Moving a process would wait for a grace period, so it is born in its cgroup. */
static void run_one(const char *cgroup)
{
	struct clone_args args = { .exit_signal = SIGCHLD };
	long pid;

	if (cgroup && mkdir(cgroup, 0755))
		err(1, "%s", cgroup);
	if (cgroup) {
		args.flags = CLONE_INTO_CGROUP;
		args.cgroup = open(cgroup, O_PATH);
	}
	pid = syscall(SYS_clone3, &args, sizeof(args));
	if (!pid)
		_exit(0);
	if (pid < 0 || waitpid((pid_t)pid, NULL, 0) < 0)
		err(1, "clone3");
	if (cgroup && (close((int)args.cgroup) || rmdir(cgroup)))
		err(1, "%s", cgroup);
}

int main(int argc, char **argv)
{
	char cgroup[PATH_MAX];

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		snprintf(cgroup, sizeof(cgroup), "%s/job-%ld", argc > 2 ? argv[2] : "", left);
		run_one(argc > 2 ? cgroup : NULL);
	}
	return 0;
}
