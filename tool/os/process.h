/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says about a process's threads and descendants, and our own limits. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* With more than these, work for each thread is worth avoiding. */
#define MANY_THREADS 64

struct thread_id {
	pid_t pid, tid;
};

struct threads {
	struct thread_id *at; /* the caller frees it */
	size_t nr;
};

/* The threads that @pid has now: none if it is gone. Those of one process are neighbours. */
struct threads process_threads(pid_t pid, bool descendants);

/* The process to which thread @tid belongs, or 0 if there is none. */
pid_t process_of(pid_t tid);

/* Whether it is gone or a zombie. */
bool process_has_ended(pid_t pid);

/*
 * The id under which /proc shows its memory, files and root: @pid, unless its main thread has left
 * before the others.
 */
pid_t process_living_thread(pid_t pid);

/* Whether our pids are the kernel's own, as outside any PID namespace. */
bool process_ids_are_global(void);

/* Its name, which is other people's text, or NULL. The caller frees it. */
char *process_name(pid_t pid);

/*
 * Where many tasks queue for each CPU, a fair share would make our work take minutes. This then
 * raises our priority, if we may and the user has not set one.
 */
void process_outrank_queue(void);

/* Lifts our own limit on open files as far as it goes. */
void process_raise_file_limit(void);
/* Puts it back, for a child that is about to run someone else's program. */
void process_restore_file_limit(void);

#endif
