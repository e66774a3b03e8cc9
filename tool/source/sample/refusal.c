// SPDX-License-Identifier: GPL-2.0
/* From perf_event_open's errno to a cause and a remedy. */

#include <errno.h>
#include <string.h>

#include "source/sample/events.h"

static int not_permitted(const struct target *target, struct error *err)
{
	if (!target->pid) {
		fail(err, EACCES, "sampling %s is not permitted",
		     target->cgroup ? "a cgroup" : "whole CPUs");
		return remedy(
			err,
			"Run it as root. With kernel.perf_event_paranoid at 2 or below, CAP_PERFMON will do,\nand anyone may sample a process of their own with -p PID or -- COMMAND.");
	}
	fail(err, EACCES, "sampling process %d is not permitted", target->pid);
	return remedy(
		err,
		"Run it as root. Others can sample only their own processes, and only with\nkernel.perf_event_paranoid at 2 or below.");
}

int refusal_explain(int code, const struct sample_event *event, const struct target *target,
		    struct error *err)
{
	switch (code) {
	case EACCES:
	case EPERM:
		return not_permitted(target, err);
	case ESRCH:
		return fail(err, code, "process %d ended before it could be sampled", target->pid);
	case EMFILE:
	case ENFILE:
		fail(err, code, "sampling needs more open files than are allowed");
		return remedy(err,
			      "Raise the limit with 'ulimit -n', or name fewer CPUs with --cpus.");
	case ENOMEM:
		fail(err, code, "there is not enough memory for a sample buffer on each CPU");
		return remedy(err, "Raise --memory, or the limit on locked memory ('ulimit -l').");
	default:
		break;
	}
	if (!event)
		return fail(err, code, "cannot set up sampling: %s", strerror(code));
	fail(err, ENOTSUP, "the kernel cannot sample %s here: %s", event->name, strerror(code));
	if (event->addresses)
		return remedy(
			err,
			"Data addresses need PEBS, which most virtual machines do not pass on, and a kernel\nthat knows this CPU.");
	return -1;
}
