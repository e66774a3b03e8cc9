// SPDX-License-Identifier: GPL-2.0
/* Locks, disks and quotas go by the names that "waits" gives them. */
#include "analysis/latency/blame.h"

#include "os/interrupts.h"
#include "util/alloc.h"

struct known_name {
	enum slowness slowness;
	uint32_t id;
	const char *name;
};

static char *name_interrupt(uint32_t id)
{
	if (INTERRUPT_CLASS(id) == INTERRUPT_DEVICE)
		return interrupt_name_device(INTERRUPT_NUMBER(id));
	if (INTERRUPT_CLASS(id) == INTERRUPT_SOFT)
		return interrupt_name_soft(INTERRUPT_NUMBER(id));
	return interrupt_name_vector(INTERRUPT_NUMBER(id));
}

static const char *ask_host(struct blaming *blaming, enum slowness slowness, uint32_t id, int cpu)
{
	AUTO_FREE char *name = NULL;
	struct known_name *known;

	for (known = blaming->known; known < blaming->known + blaming->nr_known; known++)
		if (known->slowness == slowness && known->id == id)
			return known->name;
	name = slowness == SLOW_INTERRUPTS ? name_interrupt(id) : idle_state_name(cpu, id - 1);
	known = APPEND(blaming->known, blaming->nr_known);
	*known = (struct known_name){ slowness, id, names_add(blaming->latency->names, name) };
	return known->name;
}

static void blame_thread(struct blame *blame, const struct wait_thread *thread, struct names *names)
{
	if (!thread->name[0])
		return;
	blame->by = names_add(names, thread->name);
	blame->process = names_add(names, thread->process);
	blame->pid = (pid_t)thread->pid;
}

static const char *quota_of(const struct waits *waits)
{
	for (size_t i = 0; i < waits->nr; i++)
		if (waits->at[i].kind == WAIT_THROTTLED)
			return waits->at[i].name;
	return NULL;
}

struct blame blame_of(struct blaming *blaming, const struct kept_call *kept, enum slowness slowness)
{
	const struct latency *latency = blaming->latency;
	const struct timed_call *call = &kept->call;
	struct blame blame = { .slowness = slowness };

	if (slowness == SLOW_PREEMPTED || slowness == SLOW_SIBLING) {
		blame_thread(&blame, slowness == SLOW_SIBLING ? &call->sibling : &call->preemptor,
			     latency->names);
	} else if (slowness == SLOW_THROTTLED) {
		blame.by = quota_of(&latency->waits);
	} else if (slowness == SLOW_BLOCKED) {
		blame.wait = waits_of_cause(&latency->waits, kept->cause);
		blame.by = blame.wait ? blame.wait->name ?: wait_kind_name(blame.wait->kind) :
					wait_kind_name(call->blocked_on.kind);
	} else if (slowness == SLOW_FAULTS && call->major_faults) {
		blame.wait = waits_of_cause(&latency->waits, kept->cause);
		blame.by = blame.wait && blame.wait->kind == WAIT_DISK ? blame.wait->name : NULL;
	} else if (slowness == SLOW_INTERRUPTS) {
		blame.by = ask_host(blaming, slowness, call->interrupt, (int)call->cpu);
	} else if (slowness == SLOW_WAKING && call->idle_state) {
		blame.by = ask_host(blaming, slowness, call->idle_state, (int)call->cpu);
	} else if (slowness == SLOW_STALLS && blaming->node) {
		blame.by = blaming->node->name;
	}
	return blame;
}

void blaming_free(struct blaming *blaming)
{
	free(blaming->known);
}
