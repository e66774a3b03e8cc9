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

int refusal_advise_addresses(const struct host *host, struct error *err)
{
	if (host->known_vendor && host->id.vendor == MODEL_VENDOR_AMD)
		return remedy(
			err, "%s",
			host->virtual_machine ?
				"Data addresses need AMD's IBS, which hypervisors do not pass on: use bare metal." :
				"Data addresses need AMD's IBS. Some firmware has a switch for it, and\n'dmesg | grep -i ibs' says if the kernel gave up on it.");
	if (host->known_vendor && host->id.vendor == MODEL_VENDOR_ARM)
		return remedy(
			err,
			"Data addresses need Arm's SPE: bare metal, firmware that describes it, the module\narm_spe_pmu, and no page-table isolation (boot with kpti=off).");
	return remedy(
		err,
		"Data addresses need Intel's PEBS, which most virtual machines do not pass on, and a\nkernel that knows this CPU.");
}

int refusal_no_op_pmu(const struct host *host, struct error *err)
{
	fail(err, ENOTSUP, "the kernel offers no %s here, so it cannot sample data addresses",
	     host->id.vendor == MODEL_VENDOR_AMD ? "IBS" : "SPE");
	return refusal_advise_addresses(host, err);
}

/* It cannot leave out the kernel's code, and before Linux 6.2 it cannot follow a process. */
static int ibs_not_permitted(struct error *err)
{
	fail(err, EACCES, "this kernel lets IBS sample only for privileged users");
	return remedy(
		err,
		"Run it as root, or with CAP_PERFMON. From Linux 6.14 on, anyone may sample the user\nmode of their own processes.");
}

int refusal_explain(int code, const struct sample_event *event, const struct host *host,
		    const struct target *target, struct error *err)
{
	switch (code) {
	case EACCES:
	case EPERM:
		if (event && event->sampler == SAMPLER_IBS && !event->can_filter && target->pid)
			return ibs_not_permitted(err);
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
	return event->addresses ? refusal_advise_addresses(host, err) : -1;
}
