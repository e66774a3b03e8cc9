// SPDX-License-Identifier: GPL-2.0
/*
 * Does to the kernel what a host full of starting containers does: some processes mount and
 * unmount stacks of layers, while others look up paths.
 *
 * The mounts are in a namespace of its own, and go with it. The lock that it fights over is the
 * whole machine's, though: every path look-up there slows down while it runs.
 */
#define _GNU_SOURCE 1
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAYERS 50
#define LATE_USES 500
#define STAGE "/tmp"

static void check(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void build_image(void)
{
	char path[32];

	if (unshare(CLONE_NEWNS))
		err(1, "cannot make a mount namespace, which takes root");
	check(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "cannot make the mounts private");
	check(mount("storm", STAGE, "tmpfs", 0, NULL), STAGE);
	check(chdir(STAGE), STAGE);
	check(mkdir("image", 0755), "image");
	for (int i = 0; i < LAYERS; i++) {
		snprintf(path, sizeof(path), "image/%d", i);
		check(mkdir(path, 0755), path);
		check(mount(path, path, NULL, MS_BIND, NULL), path);
	}
}

/* As when a container is torn down, the unmount is lazy and its files stay in use for a moment. */
static void mount_for_ever(const char *own)
{
	struct stat status;

	for (;;) {
		int root;

		check(mount("image", own, NULL, MS_BIND | MS_REC, NULL), "mount");
		root = open(own, O_PATH);
		check(root, own);
		check(umount2(own, MNT_DETACH), "umount");
		for (int i = 0; i < LATE_USES; i++)
			check(fstatat(root, "0", &status, 0), "a layer");
		close(root);
	}
}

static void look_up_for_ever(const char *own)
{
	struct stat status;

	for (;;)
		check(stat(own, &status), own);
}

/* Each has a folder of its own, so that all they share is the kernel's. */
static void spawn(int cpu, const char *name, void (*work)(const char *own))
{
	pid_t parent = getpid(), child = fork();
	char own[32];
	cpu_set_t one;

	check(child, "fork");
	if (child)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	prctl(PR_SET_NAME, name);
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	check(sched_setaffinity(0, sizeof(one), &one), "cannot choose a CPU");
	snprintf(own, sizeof(own), "%d", getpid());
	check(mkdir(own, 0755), own);
	work(own);
}

static void finish(int number __attribute__((unused)))
{
	_exit(0);
}

int main(int argc, char **argv)
{
	char *end = "";
	double seconds = argc == 2 ? strtod(argv[1], &end) : 0;
	struct itimerval timer = { 0 };
	cpu_set_t allowed;

	if (*end || !(seconds >= 0.001 && seconds <= 86400))
		errx(2, "usage: mount-storm SECONDS");
	check(sched_getaffinity(0, sizeof(allowed), &allowed), "cannot tell which CPUs to use");
	build_image();
	for (int cpu = 0, nr = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		if (nr++ % 2)
			spawn(cpu, "walker", look_up_for_ever);
		else
			spawn(cpu, "mounter", mount_for_ever);
	}
	fputs("mount-storm: running\n", stderr);
	signal(SIGALRM, finish);
	timer.it_value.tv_sec = (time_t)seconds;
	timer.it_value.tv_usec = (suseconds_t)(1e6 * (seconds - (double)timer.it_value.tv_sec));
	setitimer(ITIMER_REAL, &timer, NULL);
	wait(NULL);
	errx(1, "a worker has died");
}
