// SPDX-License-Identifier: GPL-2.0
/* Reads a process's threads and descendants from /proc. */
#include "os/process.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "util/alloc.h"
#include "util/statfile.h"

/* What follows @key in the thread's status file, or NULL. The caller frees it. */
static char *status_field(pid_t tid, const char *key)
{
	AUTO_FREE char *status = statfile_read("/proc/%d/status", tid);
	size_t skip = strlen(key);

	for (const char *line = status; line; line = text_next_line(line))
		if (!strncmp(line, key, skip))
			return xasprintf("%.*s", (int)strcspn(line + skip, "\n"), line + skip);
	return NULL;
}

static int status_number(pid_t tid, const char *key)
{
	AUTO_FREE char *text = status_field(tid, key);
	int number = text ? (int)strtol(text, NULL, 10) : 0;

	return number;
}

pid_t process_of(pid_t tid)
{
	return status_number(tid, "Tgid:\t");
}

char *process_name(pid_t pid)
{
	return status_field(pid, "Name:\t");
}

static bool is_dead(pid_t tid)
{
	AUTO_FREE char *state = status_field(tid, "State:\t");
	bool dead = !state || state[0] == 'Z' || state[0] == 'X';

	return dead;
}

bool process_has_ended(pid_t pid)
{
	/* A main thread that has left before the others is a zombie too. */
	return is_dead(pid) && status_number(pid, "Threads:\t") <= 1;
}

static void add_threads(struct threads *threads, pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	DIR *tasks = opendir(path);
	struct dirent *entry;

	if (!tasks)
		return;
	while ((entry = readdir(tasks))) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (tid > 0)
			*APPEND(threads->at, threads->nr) = (struct thread_id){ pid, tid };
	}
	closedir(tasks);
}

static void add_children(struct threads *threads, struct thread_id parent)
{
	AUTO_FREE char *list = statfile_read("/proc/%d/task/%d/children", parent.pid, parent.tid);
	pid_t child;

	for (char *at = list; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
		add_threads(threads, child);
}

struct threads process_threads(pid_t pid, bool descendants)
{
	struct threads threads = { 0 };

	add_threads(&threads, pid);
	for (size_t i = 0; descendants && i < threads.nr; i++)
		add_children(&threads, threads.at[i]);
	return threads;
}

pid_t process_living_thread(pid_t pid)
{
	struct threads threads = is_dead(pid) ? process_threads(pid, false) : (struct threads){ 0 };
	pid_t tid = pid;

	for (size_t i = 0; i < threads.nr && tid == pid; i++)
		tid = threads.at[i].tid;
	free(threads.at);
	return tid;
}

/* The limit belongs to the whole process, and so does the memory of it. Zeroes until it is raised.
 */
static struct rlimit inherited_limit;

void process_raise_file_limit(void)
{
	rlim_t ceiling = statfile_number("/proc/sys/fs/nr_open", 1 << 20);
	struct rlimit limit = { ceiling, ceiling };

	if (inherited_limit.rlim_max || getrlimit(RLIMIT_NOFILE, &inherited_limit))
		return;
	/* Root may lift the hard limit too. */
	if (!setrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max = inherited_limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

void process_restore_file_limit(void)
{
	if (inherited_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &inherited_limit);
}
