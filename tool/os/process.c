// SPDX-License-Identifier: GPL-2.0
/* Reads a process's threads and descendants from /proc. */
#include "os/process.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/statfile.h"

#define STAT_COST 2  /* of reading a process's stat, in readings of a thread's children */
#define LONG_QUEUE 8 /* tasks for each CPU */
#define COLUMN_RUNNABLE 3
#define PROC_PID_INIT_INO 0xeffffffcU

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

bool process_ids_are_global(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino == PROC_PID_INIT_INO;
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

static pid_t parent_of(pid_t pid)
{
	AUTO_FREE char *stat = statfile_read("/proc/%d/stat", pid);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	double parent = name_end ? text_column(name_end + 1, 1) : 0;

	return parent > 0 ? (pid_t)parent : 0;
}

static void add_children_by_parent(struct threads *threads, pid_t parent)
{
	DIR *all = opendir("/proc");

	for (const struct dirent *entry; all && (entry = readdir(all));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && pid != parent && parent_of(pid) == parent)
			add_threads(threads, pid);
	}
	if (all)
		closedir(all);
}

/* /proc has a link for each process of the machine, and a few more. */
static bool outnumbers_processes(size_t nr_threads)
{
	struct stat status;

	return nr_threads > MANY_THREADS && !stat("/proc", &status) &&
	       nr_threads > STAT_COST * status.st_nlink;
}

/* Each thread lists only its own children, so it can be quicker to ask every process. */
struct threads process_threads(pid_t pid, bool descendants)
{
	struct threads threads = { 0 };

	add_threads(&threads, pid);
	for (size_t first = 0, end = 0; descendants && first < threads.nr; first = end) {
		while (end < threads.nr && threads.at[end].pid == threads.at[first].pid)
			end++;
		if (outnumbers_processes(end - first))
			add_children_by_parent(&threads, threads.at[first].pid);
		else
			for (size_t i = first; i < end; i++)
				add_children(&threads, threads.at[i]);
	}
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

void process_outrank_queue(void)
{
	AUTO_FREE char *load = statfile_read("/proc/loadavg");
	double runnable = text_column(load, COLUMN_RUNNABLE);
	double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);

	if (runnable > MANY_THREADS && runnable > LONG_QUEUE * cpus &&
	    !getpriority(PRIO_PROCESS, 0))
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

/*
 * The limit belongs to the whole process, and so does the memory of it. Zeroes until it is raised.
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
