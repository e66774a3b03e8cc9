/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looks after what is being measured: starts a command, and waits for a time, the target's end or
 * Ctrl-C. The order is open, attach counters to workload_target(), release, wait, finish, close.
 *
 * From open to close, SIGINT, SIGTERM, SIGHUP and SIGQUIT are blocked and end the wait instead of
 * the tool; a command gets each of them once. Open a workload before starting any thread.
 */
#ifndef OS_WORKLOAD_H
#define OS_WORKLOAD_H

#include <poll.h>

#include "os/target.h"
#include "util/clock.h"

enum workload_flags {
	/* The command's standard output goes to standard error: ours is for a program to read. */
	WORKLOAD_DIVERT_OUTPUT = 1 << 0,
};

/* The last two are lasting: every later wait returns at once. */
enum wake {
	WAKE_TIME,
	WAKE_READY, /* one of the caller's descriptors; see its revents */
	WAKE_ENDED, /* the process or command */
	WAKE_INTERRUPTED,
};

struct workload;

/* A command is forked, and held before exec. A thread's id for -p stands for its process. */
struct workload *workload_open(const struct target_options *options, unsigned int flags,
			       struct error *err);
/* A command that was released and not finished is ended as by workload_finish(workload, true). */
void workload_close(struct workload *workload);

/* For a source_spec. Its at_exec holds until the release, and its strings until the close. */
const struct target *workload_target(const struct workload *workload);

/*
 * Lets a held command run; otherwise does nothing. If it cannot be run, err->code is exec's errno
 * (a shell's exit status would be 127 for ENOENT, else 126).
 */
int workload_release(struct workload *workload, struct error *err);

/* WAKE_ENDED or WAKE_INTERRUPTED if a wait has met that, and else WAKE_TIME. */
enum wake workload_state(const struct workload *workload);

enum wake workload_wait(struct workload *workload, uint64_t deadline);
enum wake workload_poll(struct workload *workload, uint64_t deadline, struct pollfd *fds,
			size_t nr);

/*
 * Waits for a command's end, still passing signals on, and returns its wait status; 0 if there is
 * no command. With @terminate, as is our habit once a --for has run out, one that is still running
 * gets SIGTERM with its descendants, and SIGKILL five seconds later; that counts as success.
 */
int workload_finish(struct workload *workload, bool terminate);

/*
 * The usual way to finish, once the report is out: a command is ended if --for was given, and else
 * waited for. Both the wait and a failure are mentioned on standard error.
 */
void workload_end(struct workload *workload, const struct target_options *options);

/* Says so on standard error if the command's wait status is a failure. */
void workload_mention_failure(const char *name, int status);

/*
 * After the close, to end as the command did: returns its exit status, or flushes the streams and
 * dies of its signal, leaving no core.
 */
int workload_exit_like(int status);

/* Whether a signal to stop has come while a workload is open, whether a wait has met it or not. */
bool workload_signal_pending(void);

#endif
