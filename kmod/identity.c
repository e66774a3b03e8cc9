// SPDX-License-Identifier: GPL-2.0
/*
 * A key is made in a context switch, where no path can be built, and modules are not told when a
 * cgroup or process ends. So a key holds a reference, and is looked at again later.
 */
#include "identity.h"

#include <linux/cgroup.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "alloc.h"

#ifdef CONFIG_CGROUPS
static void hold_cgroup(struct tma_subject *subject, u64 id, struct task_struct *task)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);

	/* Without a reference, the key has no name and may be reused. */
	if (cgroup_id(cgroup) == id && cgroup_tryget(cgroup))
		subject->cgroup = cgroup;
	else
		subject->ended = true;
}

static int examine_cgroup(struct tma_subject *subject, char *buffer)
{
	if (!subject->path) {
		buffer[0] = '\0';
		cgroup_path(subject->cgroup, buffer, TMA_MAX_KEY_NAME);
		subject->path = kstrndup(buffer, TMA_MAX_KEY_NAME - 1, TMA_GFP);
	}
	if (!subject->path)
		return -ENOMEM;
	subject->ended = !(data_race(subject->cgroup->self.flags) & CSS_ONLINE);
	return 0;
}
#else /* plan.c refuses to attribute to cgroups */
#define hold_cgroup(subject, id, task) ((void)0)
#define examine_cgroup(subject, buffer) 0
#define cgroup_put(cgroup) ((void)0)
#endif

void tma_subject_hold(struct tma_subject *subject, char *comm, enum tma_by by,
		      struct tma_identity identity, struct task_struct *task)
{
	rcu_read_lock();
	if (by == TMA_BY_CGROUP) {
		hold_cgroup(subject, identity.id, task);
	} else if (!task->tgid) {
		strscpy(comm, "idle", TASK_COMM_LEN);
	} else {
		memcpy(comm, (pid_alive(task) ? task->group_leader : task)->comm,
		       TASK_COMM_LEN - 1);
		subject->process = get_task_pid(task, PIDTYPE_TGID);
		subject->ended = !subject->process;
	}
	rcu_read_unlock();
}

int tma_subject_examine(struct tma_subject *subject, char *buffer)
{
	int err = subject->cgroup ? examine_cgroup(subject, buffer) : 0;

	if (subject->process) {
		rcu_read_lock();
		subject->ended = !pid_task(subject->process, PIDTYPE_TGID);
		rcu_read_unlock();
	}
	if (subject->ended)
		tma_subject_let_go(subject);
	return err;
}

void tma_subject_let_go(struct tma_subject *subject)
{
	if (subject->cgroup)
		cgroup_put(subject->cgroup);
	put_pid(subject->process);
	subject->cgroup = NULL;
	subject->process = NULL;
}

void tma_subject_free(struct tma_subject *subject)
{
	tma_subject_let_go(subject);
	kfree(subject->path);
	*subject = (struct tma_subject){};
}
