// SPDX-License-Identifier: GPL-2.0
/* Starts a command in two steps. One socket carries the go-ahead down and exec's errno up. */
#include "os/child.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/process.h"
#include "util/alloc.h"

#define EXIT_NOT_RUN 127

char *child_find_program(const char *name)
{
	AUTO_FREE char *folders = NULL;

	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : xstrdup(name);
	folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	for (char *rest = folders; rest;) {
		const char *folder = strsep(&rest, ":");
		char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		if (!access(path, X_OK))
			return path;
		free(path);
	}
	return NULL;
}

__attribute__((noreturn)) static void wait_and_exec(int gate, char *const *command,
						    const sigset_t *mask, int output)
{
	char go;
	int code;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(EXIT_NOT_RUN);
	sigprocmask(SIG_SETMASK, mask, NULL);
	process_restore_file_limit();
	if (output == STDOUT_FILENO || dup2(output, STDOUT_FILENO) >= 0)
		execvp(command[0], command);
	code = errno;
	send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(EXIT_NOT_RUN);
}

static int cannot_run(const char *name, int code, struct error *err)
{
	return fail(err, code, "cannot run '%.200s': %s", name, strerror(code));
}

int child_hold(struct child *child, char *const *command, const sigset_t *mask, int output,
	       struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return cannot_run(command[0], errno, err);
	*child = (struct child){ .pid = fork(), .gate = ends[0], .name = command[0] };
	if (!child->pid) {
		close(ends[0]);
		wait_and_exec(ends[1], command, mask, output);
	}
	if (child->pid < 0) {
		cannot_run(command[0], errno, err);
		close(ends[0]);
	}
	close(ends[1]);
	return child->pid < 0 ? -1 : 0;
}

static void close_gate(struct child *child)
{
	if (child->gate < 0)
		return;
	/* Later children have inherited this end, so closing it would not be heard. */
	shutdown(child->gate, SHUT_RDWR);
	close(child->gate);
	child->gate = -1;
}

int child_release(struct child *child, struct error *err)
{
	int code = 0;

	if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(child->gate, &code, sizeof(code))) < 0)
		code = errno;
	close_gate(child);
	return code ? cannot_run(child->name, code, err) : 0;
}

bool child_has_ended(const struct child *child)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

int child_reap(struct child *child)
{
	int status = W_EXITCODE(EXIT_NOT_RUN, 0);

	close_gate(child);
	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	child->pid = 0;
	return status;
}
