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

#include "os/child.h"
#include "os/process.h"
#include "util/alloc.h"
#include "util/parse.h"

#define GRACE_NS (5 * NS_PER_S)
#define LOOK_AGAIN_NS (50 * NS_PER_MS) /* at a process, on kernels without pidfd_open() */
#define OWN_FDS 2

struct watch {
	struct target target;
	struct child child; /* its pid is 0 if there is none, or no more */
	int status;
	int signals, pidfd;
	sigset_t old_mask;
	bool ended, interrupted;
};

uint64_t watch_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int catch_signals(struct watch *watch, struct error *err)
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
	sigprocmask(SIG_BLOCK, &mask, &watch->old_mask);
	watch->signals = signalfd(-1, &mask, SFD_NONBLOCK | SFD_CLOEXEC);
	if (watch->signals < 0)
		return fail(err, errno, "cannot watch for signals: %s", strerror(errno));
	return 0;
}

static int attach(struct watch *watch, pid_t pid, struct error *err)
{
	watch->target.pid = process_of(pid);
	if (!watch->target.pid || process_has_ended(watch->target.pid))
		return fail(err, ESRCH, "there is no running process %d", pid);
	watch->pidfd = syscall(SYS_pidfd_open, watch->target.pid, 0);
	return 0;
}

static int hold(struct watch *watch, char **command, unsigned int flags, struct error *err)
{
	int output = flags & WATCH_DIVERT_OUTPUT ? STDERR_FILENO : STDOUT_FILENO;

	if (child_hold(&watch->child, command, &watch->old_mask, output, err)) {
		watch->child.pid = 0;
		return -1;
	}
	watch->target.pid = watch->child.pid;
	watch->target.at_exec = true;
	return 0;
}

struct watch *watch_open(const struct target_options *options, unsigned int flags,
			 struct error *err)
{
	struct watch *watch = xcalloc(1, sizeof(*watch));

	watch->pidfd = -1;
	watch->target.cpus = options->cpus;
	if (catch_signals(watch, err) || (options->pid && attach(watch, options->pid, err)) ||
	    (options->command && hold(watch, options->command, flags, err))) {
		watch_close(watch);
		return NULL;
	}
	return watch;
}

const struct target *watch_target(const struct watch *watch)
{
	return &watch->target;
}

int watch_release(struct watch *watch, struct error *err)
{
	if (!watch->target.at_exec)
		return 0;
	watch->target.at_exec = false;
	return child_release(&watch->child, err);
}

static void take_signals(struct watch *watch)
{
	struct signalfd_siginfo info;

	while (read(watch->signals, &info, sizeof(info)) == sizeof(info)) {
		bool keyboard = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
		pid_t child = watch->child.pid;

		if (info.ssi_signo == SIGCHLD)
			continue;
		watch->interrupted = true;
		/* The terminal has already sent its signals to the whole process group. */
		if (child && !(keyboard && getpgid(child) == getpgrp()))
			kill(child, (int)info.ssi_signo);
	}
}

static bool must_look_again(const struct watch *watch)
{
	return watch->target.pid && !watch->child.pid && watch->pidfd < 0;
}

/* Sleeps until anything at all happens, and takes note. Returns whether one of @fds is ready. */
static bool sleep_once(struct watch *watch, uint64_t deadline, struct pollfd *fds, size_t nr)
{
	struct pollfd *all = xcalloc(OWN_FDS + nr, sizeof(*all));
	uint64_t now = watch_now(), left = deadline > now ? deadline - now : 0;
	struct timespec timeout;
	bool ready = false;

	if (must_look_again(watch) && left > LOOK_AGAIN_NS)
		left = LOOK_AGAIN_NS;
	timeout = (struct timespec){ left / NS_PER_S, left % NS_PER_S };
	all[0] = (struct pollfd){ .fd = watch->signals, .events = POLLIN };
	all[1] = (struct pollfd){ .fd = watch->pidfd, .events = POLLIN };
	for (size_t i = 0; i < nr; i++)
		all[OWN_FDS + i] = (struct pollfd){ .fd = fds[i].fd, .events = fds[i].events };
	ppoll(all, OWN_FDS + nr, &timeout, NULL);
	for (size_t i = 0; i < nr; i++) {
		fds[i].revents = all[OWN_FDS + i].revents;
		ready |= fds[i].revents != 0;
	}
	if (all[0].revents)
		take_signals(watch);
	if (all[1].revents || (watch->child.pid && child_has_ended(&watch->child)) ||
	    (must_look_again(watch) && process_has_ended(watch->target.pid)))
		watch->ended = true;
	free(all);
	return ready;
}

enum watch_event watch_poll(struct watch *watch, uint64_t deadline, struct pollfd *fds, size_t nr)
{
	while (!watch->ended && !watch->interrupted) {
		bool ready = sleep_once(watch, deadline, fds, nr);

		if (watch->ended || watch->interrupted)
			break;
		if (watch_now() >= deadline)
			return WATCH_TIME;
		if (ready)
			return WATCH_READY;
	}
	return watch->interrupted ? WATCH_INTERRUPTED : WATCH_ENDED;
}

enum watch_event watch_wait(struct watch *watch, uint64_t deadline)
{
	return watch_poll(watch, deadline, NULL, 0);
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
static void end_family(struct watch *watch)
{
	struct threads family = process_threads(watch->child.pid, true);
	uint64_t deadline = watch_now() + GRACE_NS;

	for (int number = SIGTERM; signal_family(&family, number) && watch_now() < deadline;
	     number = 0)
		sleep_once(watch, watch_now() + LOOK_AGAIN_NS, NULL, 0);
	signal_family(&family, SIGKILL);
	kill(watch->child.pid, SIGKILL);
	free(family.at);
}

int watch_finish(struct watch *watch, bool terminate)
{
	if (!watch->child.pid)
		return watch->status;
	if (watch->target.at_exec) {
		child_reap(&watch->child);
	} else if (terminate && !child_has_ended(&watch->child)) {
		end_family(watch);
		child_reap(&watch->child);
	} else {
		while (!watch->ended)
			sleep_once(watch, WATCH_FOREVER, NULL, 0);
		watch->status = child_reap(&watch->child);
	}
	watch->ended = true;
	return watch->status;
}

void watch_close(struct watch *watch)
{
	if (!watch)
		return;
	watch_finish(watch, true);
	if (watch->pidfd >= 0)
		close(watch->pidfd);
	if (watch->signals >= 0) {
		take_signals(watch);
		close(watch->signals);
	}
	sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
	free(watch);
}

void watch_mention_failure(const char *name, int status)
{
	if (WIFSIGNALED(status))
		notice("'%.200s' was ended by signal %d (%s)", name, WTERMSIG(status),
		       strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		notice("'%.200s' failed with exit status %d", name, WEXITSTATUS(status));
}

void watch_see_off(struct watch *watch, const struct target_options *options)
{
	int status;

	if (!options->command)
		return;
	if (!options->for_ns && watch_wait(watch, 0) == WATCH_TIME)
		notice("waiting for '%.200s' to end; Ctrl-C ends it now", options->command[0]);
	status = watch_finish(watch, options->for_ns);
	if (!watch->interrupted)
		watch_mention_failure(options->command[0], status);
}

int watch_pass_on(int status)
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
