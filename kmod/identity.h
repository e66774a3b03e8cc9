/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup or process that a key stands for: which it is, its name, and whether it has ended. */
#ifndef TMA_IDENTITY_H
#define TMA_IDENTITY_H

#include <linux/sched.h>

#include "compat.h"
#include "plan.h"

/* What tells one cgroup or process from another. */
struct tma_identity {
	u64 id;	  /* of the cgroup, or the process's in the initial namespace */
	u64 born; /* tells processes with one id apart; 0 if not known */
};

/* A reference, by which its end is seen. Its owner says what guards it. */
struct tma_subject {
	struct cgroup *cgroup;
	struct pid *process;
	char *path; /* a cgroup's, once it has been examined */
	bool ended;
};

#ifdef CONFIG_CGROUPS
#define tma_cgroup_id_of(task) cgroup_id(rcu_dereference_sched((task)->cgroups)->dfl_cgrp)
#else
#define tma_cgroup_id_of(task) 0
#endif

/* These two: not preemptible, which holds off RCU; may be under a run queue's lock. */
static __always_inline struct tma_identity tma_identify(enum tma_by by, struct task_struct *task)
{
	if (by == TMA_BY_CGROUP)
		return (struct tma_identity){ tma_cgroup_id_of(task) };
	/* The leader of a thread that is dead may have been freed. Each CPU has an idle task. */
	return (struct tma_identity){ task->tgid, task->tgid && pid_alive(task) ?
							  task->group_leader->start_time :
							  0 };
}

/* @subject and @comm, which has room for TASK_COMM_LEN, are zeroed. */
void tma_subject_hold(struct tma_subject *subject, char *comm, enum tma_by by,
		      struct tma_identity identity, struct task_struct *task);

/* Task context. Names it, and lets go of it if it has ended. @buffer has TMA_MAX_KEY_NAME. */
int tma_subject_examine(struct tma_subject *subject, char *buffer);
/* Drops the reference. Its end is then never seen. */
void tma_subject_let_go(struct tma_subject *subject);
/* And frees the name, and zeroes it. */
void tma_subject_free(struct tma_subject *subject);

#endif
