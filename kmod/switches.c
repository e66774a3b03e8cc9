// SPDX-License-Identifier: GPL-2.0
/* Attaches the runners to the sched_switch tracepoint, and detaches them. */
#include "switches.h"

#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "compat.h"
#include "refuse.h"
#include "runner.h"

static DEFINE_MUTEX(lock); /* guards @attached and @holders */
static struct tracepoint *attached;
static unsigned int holders;
static bool needed; /* written under the module's lock, by a holder if to true */

static void on_switch(void *unused, TMA_SWITCH_PARAMETERS)
{
	tma_runner_switch(next);
}

#ifdef CONFIG_TRACEPOINTS
/* The tracepoint's symbol is not exported. */
static void match(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		*(struct tracepoint **)found = tracepoint;
}

static int attach(struct netlink_ext_ack *extack)
{
	struct tracepoint *found = NULL;
	int err;

	/* Registering takes any pointer, so have the compiler compare the parameters. */
	check_trace_callback_type_sched_switch(on_switch);
	for_each_kernel_tracepoint(match, &found);
	if (!found)
		return refuse(extack, EOPNOTSUPP, "this kernel has no sched_switch tracepoint");
	err = tracepoint_probe_register(found, on_switch, NULL);
	if (!err)
		attached = found;
	return err;
}

static void detach(void)
{
	tracepoint_probe_unregister(attached, on_switch, NULL);
	tracepoint_synchronize_unregister();
	attached = NULL;
}
#else
#define attach(extack) \
	((void)on_switch, refuse(extack, EOPNOTSUPP, "this kernel has no tracepoints"))
#define detach() ((void)0)
#endif

void tma_switches_need(bool now_needed)
{
	WRITE_ONCE(needed, now_needed);
}

int tma_switches_get(struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&lock);
	err = attached ? 0 : attach(extack);
	if (!err)
		holders++;
	mutex_unlock(&lock);
	return err;
}

void tma_switches_put(void)
{
	mutex_lock(&lock);
	holders--;
	mutex_unlock(&lock);
}

void tma_switches_trim(void)
{
	mutex_lock(&lock);
	if (attached && !holders && !READ_ONCE(needed))
		detach();
	mutex_unlock(&lock);
}
