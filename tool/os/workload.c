// SPDX-License-Identifier: GPL-2.0
/* Waits for a time, a process or a signal, whichever comes first. */
#include "os/workload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "os/cgroup_tree.h"
#include "os/child.h"
#include "os/process.h"
#include "util/alloc.h"
#include "util/clock.h"

#define GRACE_NS (5 * NS_PER_S)
#define LOOK_AGAIN_NS (50 * NS_PER_MS) /* at a process, on kernels without pidfd_open() */
#define OWN_FDS 2

struct workload {
	struct target target;
	struct cgroup_found cgroup;
	struct child child; /* its pid is 0 if there is none, or no more */
	int status;
	int signals, pidfd;
	sigset_t old_mask;
	bool ended, interrupted;
};

/* Like the signals themselves, this belongs to the whole process. */
static bool signal_taken;

static int catch_signals(struct workload *workload, struct error *err)
{
	struct sigaction hangup;
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGINT);
	sigaddset(&mask, SIGTERM);
	sigaddset(&mask, SIGQUIT);
	sigaddset(&mask, SIGCHLD);
	/* A blocked signal arrives even if it is ignored, which would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&mask, SIGHUP);
	/* If our parent left it ignored, there would be no exit status to collect. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &mask, &workload->old_mask);
	workload->signals = signalfd(-1, &mask, SFD_NONBLOCK | SFD_CLOEXEC);
	if (workload->signals < 0)
		return fail(err, errno, "cannot watch for signals: %s", strerror(errno));
	return 0;
}

static int attach(struct workload *workload, pid_t pid, struct error *err)
{
	process_outrank_queue();
	workload->target.pid = process_of(pid);
	if (!workload->target.pid || process_has_ended(workload->target.pid))
		return fail(err, ESRCH, "there is no running process %d", pid);
	workload->pidfd = syscall(SYS_pidfd_open, workload->target.pid, 0);
	return 0;
}

/* The root has all that the CPUs run. */
static int find_cgroup(struct workload *workload, const char *which, struct error *err)
{
	if (cgroup_find(which, &workload->cgroup, err))
		return -1;
	if (strcmp(workload->cgroup.path, "/") != 0) {
		workload->target.cgroup = workload->cgroup.path;
		workload->target.cgroup_name = workload->cgroup.name;
	}
	return 0;
}

static int hold(struct workload *workload, char **command, unsigned int flags, struct error *err)
{
	int output = flags & WORKLOAD_DIVERT_OUTPUT ? STDERR_FILENO : STDOUT_FILENO;

	if (child_hold(&workload->child, command, &workload->old_mask, output, err)) {
		workload->child.pid = 0;
		return -1;
	}
	workload->target.pid = workload->child.pid;
	workload->target.at_exec = true;
	return 0;
}

struct workload *workload_open(const struct target_options *options, unsigned int flags,
			       struct error *err)
{
	struct workload *workload = xcalloc(1, sizeof(*workload));

	workload->pidfd = -1;
	workload->target.cpus = options->cpus;
	if (catch_signals(workload, err) || (options->pid && attach(workload, options->pid, err)) ||
	    (options->cgroup && find_cgroup(workload, options->cgroup, err)) ||
	    (options->command && hold(workload, options->command, flags, err))) {
		workload_close(workload);
		return NULL;
	}
	return workload;
}

const struct target *workload_target(const struct workload *workload)
{
	return &workload->target;
}

int workload_release(struct workload *workload, struct error *err)
{
	if (!workload->target.at_exec)
		return 0;
	workload->target.at_exec = false;
	return child_release(&workload->child, err);
}

bool workload_signal_pending(void)
{
	sigset_t pending;

	if (signal_taken)
		return true;
	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

static void take_signals(struct workload *workload)
{
	struct signalfd_siginfo info;

	while (read(workload->signals, &info, sizeof(info)) == sizeof(info)) {
		bool keyboard = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
		pid_t child = workload->child.pid;

		if (info.ssi_signo == SIGCHLD)
			continue;
		workload->interrupted = signal_taken = true;
		/* The terminal has already sent its signals to the whole process group. */
		if (child && !(keyboard && getpgid(child) == getpgrp()))
			kill(child, (int)info.ssi_signo);
	}
}

static bool must_look_again(const struct workload *workload)
{
	return workload->target.pid && !workload->child.pid && workload->pidfd < 0;
}

/* Sleeps until anything at all happens, and takes note. Returns whether one of @fds is ready. */
static bool sleep_once(struct workload *workload, uint64_t deadline, struct pollfd *fds, size_t nr)
{
	AUTO_FREE struct pollfd *all = xcalloc(OWN_FDS + nr, sizeof(*all));
	uint64_t left = clock_until(deadline);
	struct timespec timeout;
	bool ready = false;

	if (must_look_again(workload) && left > LOOK_AGAIN_NS)
		left = LOOK_AGAIN_NS;
	timeout = (struct timespec){ left / NS_PER_S, left % NS_PER_S };
	all[0] = (struct pollfd){ .fd = workload->signals, .events = POLLIN };
	all[1] = (struct pollfd){ .fd = workload->pidfd, .events = POLLIN };
	for (size_t i = 0; i < nr; i++)
		all[OWN_FDS + i] = (struct pollfd){ .fd = fds[i].fd, .events = fds[i].events };
	ppoll(all, OWN_FDS + nr, &timeout, NULL);
	for (size_t i = 0; i < nr; i++) {
		fds[i].revents = all[OWN_FDS + i].revents;
		ready |= fds[i].revents != 0;
	}
	if (all[0].revents)
		take_signals(workload);
	if (all[1].revents || (workload->child.pid && child_has_ended(&workload->child)) ||
	    (must_look_again(workload) && process_has_ended(workload->target.pid)))
		workload->ended = true;
	return ready;
}

enum wake workload_poll(struct workload *workload, uint64_t deadline, struct pollfd *fds, size_t nr)
{
	while (!workload->ended && !workload->interrupted) {
		bool ready = sleep_once(workload, deadline, fds, nr);

		if (workload->ended || workload->interrupted)
			break;
		if (clock_now() >= deadline)
			return WAKE_TIME;
		if (ready)
			return WAKE_READY;
	}
	return workload_state(workload);
}

enum wake workload_state(const struct workload *workload)
{
	return workload->interrupted ? WAKE_INTERRUPTED : workload->ended ? WAKE_ENDED : WAKE_TIME;
}

enum wake workload_wait(struct workload *workload, uint64_t deadline)
{
	return workload_poll(workload, deadline, NULL, 0);
}

/* Signals those of @family's processes that are left, and returns how many they are. */
static int signal_family(struct threads *family, int number)
{
	int left = 0;

	for (struct thread_id *id = family->at; id < family->at + family->nr; id++) {
		if (id->tid != id->pid)
			continue;
		if (process_has_ended(id->pid) || kill(id->pid, number))
			id->tid = 0;
		else
			left++;
	}
	return left;
}

/* A shell that is ended alone would leave the real work running. */
static void end_family(struct workload *workload)
{
	struct threads family = process_threads(workload->child.pid, true);
	uint64_t deadline = clock_now() + GRACE_NS;

	for (int number = SIGTERM; signal_family(&family, number) && clock_now() < deadline;
	     number = 0)
		sleep_once(workload, clock_now() + LOOK_AGAIN_NS, NULL, 0);
	signal_family(&family, SIGKILL);
	kill(workload->child.pid, SIGKILL);
	free(family.at);
}

int workload_finish(struct workload *workload, bool terminate)
{
	if (!workload->child.pid)
		return workload->status;
	if (workload->target.at_exec) {
		child_reap(&workload->child);
	} else if (terminate && !child_has_ended(&workload->child)) {
		end_family(workload);
		child_reap(&workload->child);
	} else {
		while (!workload->ended)
			sleep_once(workload, FOREVER, NULL, 0);
		workload->status = child_reap(&workload->child);
	}
	workload->ended = true;
	return workload->status;
}

void workload_close(struct workload *workload)
{
	if (!workload)
		return;
	workload_finish(workload, true);
	if (workload->pidfd >= 0)
		close(workload->pidfd);
	if (workload->signals >= 0) {
		take_signals(workload);
		close(workload->signals);
	}
	signal_taken = false;
	sigprocmask(SIG_SETMASK, &workload->old_mask, NULL);
	free(workload->cgroup.path);
	free(workload->cgroup.name);
	free(workload);
}

void workload_mention_failure(const char *name, int status)
{
	if (WIFSIGNALED(status))
		notice("'%.200s' was ended by signal %d (%s)", name, WTERMSIG(status),
		       strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		notice("'%.200s' failed with exit status %d", name, WEXITSTATUS(status));
}

void workload_end(struct workload *workload, const struct target_options *options)
{
	int status;

	if (!options->command)
		return;
	if (!options->for_ns && workload_wait(workload, 0) == WAKE_TIME)
		notice("waiting for '%.200s' to end; Ctrl-C ends it now", options->command[0]);
	status = workload_finish(workload, options->for_ns);
	if (!workload->interrupted)
		workload_mention_failure(options->command[0], status);
}

int workload_exit_like(int status)
{
	sigset_t mask;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	fflush(NULL);
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&mask);
	sigaddset(&mask, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &mask, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
