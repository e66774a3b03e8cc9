// SPDX-License-Identifier: GPL-2.0
/* Runs the host's jobs, and carries their input and output. It sleeps while there is neither. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../hypercall.h"
#include "agent.h"

#define MAX_JOBS 256
#define CHUNK 32000

/* A slot is free once its process has gone, and all who inherited its output. */
struct job {
	uint32_t id;
	pid_t pid;
	int fds[3]; /* our ends of its standard files, or -1 */
	size_t pending;
	char input[PIPE_BUF];
};

static struct job jobs[MAX_JOBS];
static int nr_slots;
static int port;
static int (*open_port)(void);

/* The port reads as closed for a moment after a resume, and is gone if its driver was rebound. */
static void await_port(ssize_t result)
{
	if (result < 0 && errno == ENODEV) {
		close(port);
		port = open_port();
	}
	usleep(1000);
}

static void transfer(bool out, void *data, size_t size)
{
	while (size) {
		ssize_t done = out ? write(port, data, size) : read(port, data, size);

		if (done <= 0) {
			await_port(done);
			continue;
		}
		data = (char *)data + done;
		size -= done;
	}
}

static void send_message(uint32_t job, enum message type, const void *data, size_t size)
{
	static struct {
		struct header header;
		char data[CHUNK];
	} message;

	message.header = (struct header){ job, type, size };
	memcpy(message.data, data, size);
	transfer(true, &message, sizeof(message.header) + size);
	hypercall(HYPERCALL_AWAIT_HOST, NULL, 0);
}

static void close_file(struct job *job, int which)
{
	close(job->fds[which]);
	job->fds[which] = -1;
}

static _Noreturn void execute(char *text, const char *end)
{
	char **arguments = calloc(end - text + 1, sizeof(*arguments));
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (!arguments || chdir(text))
		err(125, "%s", text);
	clearenv();
	while (*(text += strlen(text) + 1))
		putenv(text);
	for (int i = 0; (text += strlen(text) + 1) < end; i++)
		arguments[i] = text;
	execvp(arguments[0] ?: "", arguments);
	err(errno == ENOENT ? 127 : 126, "%s", arguments[0]);
}

static pid_t fork_with_pipes(int ours[3])
{
	int theirs[3];
	pid_t pid;

	for (int i = 0; i < 3; i++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			err(1, "pipe");
		ours[i] = ends[i == 0];
		theirs[i] = ends[i != 0];
	}
	pid = fork();
	for (int i = 0; i < 3; i++)
		if (pid)
			close(theirs[i]);
		else
			dup2(theirs[i], i);
	if (!pid)
		setsid();
	return pid;
}

static pid_t fork_with_terminal(int ours[3], const struct winsize *size)
{
	pid_t pid = forkpty(&ours[0], NULL, NULL, size);

	if (pid > 0) {
		fcntl(ours[0], F_SETFD, FD_CLOEXEC);
		ours[1] = fcntl(ours[0], F_DUPFD_CLOEXEC, 0);
		ours[2] = -1;
	}
	return pid;
}

static struct job *free_slot(void)
{
	for (struct job *job = jobs; job < jobs + nr_slots; job++)
		if (!job->pid && job->fds[1] < 0 && job->fds[2] < 0)
			return job;
	if (nr_slots == MAX_JOBS)
		errx(1, "more than %d jobs at once", MAX_JOBS);
	return &jobs[nr_slots++];
}

static void start(uint32_t id, char *data, size_t size)
{
	const struct winsize *window = (struct winsize *)data;
	struct job *job = free_slot();

	job->id = id;
	job->pending = 0;
	job->pid =
		window->ws_row ? fork_with_terminal(job->fds, window) : fork_with_pipes(job->fds);
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid)
		execute(data + sizeof(*window), data + size);
	for (int i = 0; i < 3; i++)
		fcntl(job->fds[i], F_SETFL, O_NONBLOCK);
	send_message(id, STARTED, &job->pid, sizeof(job->pid));
}

static void feed(struct job *job)
{
	ssize_t done = write(job->fds[0], job->input, job->pending);

	if (done < 0 && errno == EAGAIN)
		return;
	job->pending = done < 0 ? 0 : job->pending - done;
	if (job->pending)
		memmove(job->input, job->input + done, job->pending);
	else
		send_message(job->id, TAKEN, "", 0);
}

static void direct(struct job *job, const struct header *header, const char *data)
{
	if (header->type == SIGNAL) {
		/* It may not have made its process group yet. */
		if (kill(-job->pid, *(int32_t *)data))
			kill(job->pid, *(int32_t *)data);
	} else if (header->size) {
		job->pending = header->size;
		memcpy(job->input, data, header->size);
		feed(job);
	} else {
		close_file(job, 0);
	}
}

static void receive(void)
{
	struct header header = { 0 };
	ssize_t got = read(port, &header, sizeof(header));
	char *data;

	if (got <= 0) {
		await_port(got);
		return;
	}
	transfer(false, (char *)&header + got, sizeof(header) - got);
	data = calloc(header.size + sizeof(struct winsize), 1);
	if (!data)
		err(1, "malloc");
	transfer(false, data, header.size);
	if (header.type == START)
		start(header.job, data, header.size);
	else
		for (struct job *job = jobs; job < jobs + nr_slots; job++)
			if (job->pid && job->id == header.job)
				direct(job, &header, data);
	free(data);
}

static bool forward(struct job *job, int which)
{
	static char data[CHUNK];
	ssize_t size = read(job->fds[which], data, sizeof(data));

	if (size > 0)
		send_message(job->id, which == 1 ? OUTPUT : ERRORS, data, size);
	else if (!size || errno != EAGAIN)
		close_file(job, which);
	return size > 0;
}

static void finish(struct job *job, int status)
{
	int32_t code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);

	/* Enough to empty the largest pipe, even if a child that lives on keeps filling it. */
	for (int which = 1; which <= 2; which++)
		for (int round = 0; round < 64 && forward(job, which); round++)
			continue;
	close_file(job, 0);
	job->pid = 0;
	job->pending = 0;
	send_message(job->id, EXITED, &code, sizeof(code));
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(signals, &info, sizeof(info)) < 0)
		return;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (struct job *job = jobs; job < jobs + nr_slots; job++)
			if (job->pid == pid)
				finish(job, status);
}

static void serve_once(int signals)
{
	static struct pollfd polled[2 + 3 * MAX_JOBS];
	int count = 0;

	polled[count++] = (struct pollfd){ port, POLLIN, 0 };
	polled[count++] = (struct pollfd){ signals, POLLIN, 0 };
	for (struct job *job = jobs; job < jobs + nr_slots; job++) {
		polled[count++] = (struct pollfd){ job->pending ? job->fds[0] : -1, POLLOUT, 0 };
		polled[count++] = (struct pollfd){ job->fds[1], POLLIN, 0 };
		polled[count++] = (struct pollfd){ job->fds[2], POLLIN, 0 };
	}
	if (poll(polled, count, -1) < 0)
		return;
	for (int i = 0; i < count - 2; i++) {
		if (polled[i + 2].revents && i % 3)
			forward(&jobs[i / 3], i % 3);
		else if (polled[i + 2].revents)
			feed(&jobs[i / 3]);
	}
	if (polled[1].revents)
		reap(signals);
	if (polled[0].revents)
		receive();
}

void agent_serve(int (*opener)(void))
{
	sigset_t blocked;
	int signals;

	open_port = opener;
	port = open_port();
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	send_message(0, READY, "", 0);
	for (;;)
		serve_once(signals);
}
