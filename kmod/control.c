// SPDX-License-Identifier: GPL-2.0
/*
 * Decides what each CPU runs. Every command, CPU hotplug, suspend and repair does the same two
 * things: it changes the state below, and then settles the CPUs on the jobs that follow from it.
 */
#include "control.h"

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "plan_list.h"
#include "refuse.h"
#include "runner.h"
#include "sense.h"
#include "switches.h"

#define REPAIR_DELAY (HZ / 2)

/* The module's lock: guards all of this. */
static DEFINE_MUTEX(lock);
static struct tma_collection *standing, *lease;
static u32 lease_port; /* 0 without a lease */
static bool suspended;
static struct cpumask usable; /* online, as far as our hotplug callbacks have seen */

static enum cpuhp_state hotplug_state;
static void repair(struct work_struct *work);
static void end_long_slices(struct work_struct *work);
static DECLARE_DELAYED_WORK(repair_work, repair);
static DECLARE_WORK(urgent_repair_work, repair);
static DECLARE_DELAYED_WORK(long_slices_work, end_long_slices);

void tma_lock(void)
{
	cpus_read_lock();
	mutex_lock(&lock);
}

void tma_unlock(void)
{
	mutex_unlock(&lock);
	cpus_read_unlock();
}

const struct tma_collection *tma_standing(void)
{
	lockdep_assert_held(&lock);
	return standing;
}

const struct tma_collection *tma_leased(void)
{
	lockdep_assert_held(&lock);
	return lease;
}

static struct tma_job job_for(int cpu)
{
	bool running = standing && standing->state == TMA_STATE_RUNNING;
	struct tma_cpu_data *own = running ? standing->cpu_data[cpu] : NULL;
	struct tma_cpu_data *data = tma_cpu_data_of(lease, cpu) ?: own;

	if (!data || !data->plan->nr_always || suspended || !cpumask_test_cpu(cpu, &usable))
		return (struct tma_job){};
	return (struct tma_job){ .data = data, .history = own ? own->history : NULL };
}

enum tma_cpu_state tma_cpu_state(int cpu)
{
	if (!cpumask_test_cpu(cpu, &usable))
		return TMA_CPU_OFFLINE;
	if (tma_runner_job(cpu).data)
		return TMA_CPU_COUNTING;
	return job_for(cpu).data ? TMA_CPU_WAITING : TMA_CPU_RELEASED;
}

static void watch_for_long_slices(void)
{
	queue_delayed_work(system_dfl_wq, &long_slices_work, nsecs_to_jiffies(tma_slots_safe_ns()));
}

/* On an isolated or sleeping CPU nothing else ends a slice, and SLOTS must not wrap in one. */
static void end_long_slices(struct work_struct *work)
{
	int cpu;

	tma_lock();
	for_each_cpu(cpu, &usable) {
		const struct tma_cpu_data *data = tma_runner_job(cpu).data;

		if (!data || data->plan->slots < 0)
			continue;
		if (tma_runner_open_ns(cpu) > tma_slots_safe_ns() / 4)
			tma_runner_flush(cpu, data);
		watch_for_long_slices();
		cond_resched();
	}
	tma_unlock();
}

static int settle_cpu(int cpu, bool check, struct netlink_ext_ack *extack)
{
	struct tma_job now = tma_runner_job(cpu), wanted = job_for(cpu);

	if (now.data == wanted.data && now.history == wanted.history)
		return 0;
	/* Old lanes go first: one event that does not fit fails all after it, others' too. */
	tma_runner_stop(cpu);
	if (!wanted.data)
		return 0;
	if (wanted.data->plan->slots >= 0)
		watch_for_long_slices();
	return tma_runner_start(cpu, wanted, check, extack);
}

static void schedule_repair(void)
{
	queue_delayed_work(system_dfl_wq, &repair_work, REPAIR_DELAY);
}

static void on_damage(bool urgent)
{
	if (urgent)
		queue_work(system_dfl_wq, &urgent_repair_work);
	else
		schedule_repair();
}

/* Cannot fail: a CPU that does not get its counters waits for them. */
static void settle(void)
{
	bool live = standing && standing->state != TMA_STATE_STOPPED;
	int cpu;

	for_each_cpu(cpu, &usable) {
		if (settle_cpu(cpu, false, NULL))
			schedule_repair();
		cond_resched();
	}
	tma_switches_need((live && tma_collection_has_keys(standing)) ||
			  tma_collection_has_keys(lease));
}

static void repair(struct work_struct *work)
{
	int cpu;

	tma_lock();
	for_each_cpu(cpu, &usable) {
		if (!tma_runner_damaged(cpu))
			continue;
		tma_runner_job(cpu).data->costs.repairs++;
		tma_runner_stop(cpu);
		if (settle_cpu(cpu, false, NULL))
			schedule_repair();
	}
	settle();
	tma_unlock();
}

/* Brings up the CPUs of @plan, the first of them with the check. Stops at the first failure. */
static int engage_plan(const struct tma_plan *plan, struct netlink_ext_ack *extack)
{
	int cpu = tma_pick_cpu(plan->cpus, NULL);
	int err = cpu < 0 ? 0 : settle_cpu(cpu, true, extack);

	for_each_cpu(cpu, plan->cpus) {
		if (err)
			break;
		err = settle_cpu(cpu, false, extack);
		cond_resched();
	}
	return err;
}

static int engage(const struct tma_collection *collection, struct netlink_ext_ack *extack)
{
	int err = 0;

	if (suspended)
		return refuse(extack, EAGAIN, "the machine is being suspended");
	for (unsigned int i = 0; !err && i < collection->nr_plans; i++)
		err = engage_plan(collection->plan[i], extack);
	return err;
}

/* Puts @fresh in the place @slot if it can run. Either way, frees the one that is left over. */
static int install(struct tma_collection **slot, struct tma_collection *fresh,
		   struct netlink_ext_ack *extack)
{
	struct tma_collection *old = *slot;
	int err;

	tma_plan_list_add(fresh);
	tma_collection_enter(fresh, TMA_STATE_RUNNING);
	*slot = fresh;
	err = engage(fresh, extack);
	if (err)
		*slot = old;
	settle();
	tma_plan_list_remove(err ? fresh : old, !err && slot == &lease && standing);
	return err;
}

static int vet_standing(const struct tma_collection *fresh, struct netlink_ext_ack *extack)
{
	int cpu;

	for (unsigned int i = 0; i < fresh->nr_plans; i++)
		if (!fresh->plan[i]->nr_always)
			return refuse(extack, EINVAL,
				      "only a lease can have a plan without events");
	for_each_possible_cpu(cpu)
		if (fresh->cpu_data[cpu] && tma_cpu_data_of(lease, cpu))
			return refuse(extack, EAGAIN,
				      "another process has leased some of the CPUs");
	return 0;
}

int tma_start(const struct nlmsghdr *request, u32 history_s, struct netlink_ext_ack *extack)
{
	struct tma_collection *fresh;
	int err;

	if (standing && standing->state != TMA_STATE_STOPPED)
		return refuse(extack, EEXIST, "a collection is already running");
	fresh = tma_collection_parse(request, history_s, extack);
	if (IS_ERR(fresh))
		return PTR_ERR(fresh);
	err = vet_standing(fresh, extack);
	if (err) {
		tma_collection_free(fresh);
		return err;
	}
	err = install(&standing, fresh, extack);
	if (!err)
		tma_plan_list_forget_retired();
	return err;
}

static int resume(struct netlink_ext_ack *extack)
{
	int err;

	/* A failed attempt must not move the time at which it was paused. */
	standing->state = TMA_STATE_RUNNING;
	err = engage(standing, extack);
	standing->state = TMA_STATE_PAUSED;
	if (!err)
		tma_collection_enter(standing, TMA_STATE_RUNNING);
	settle();
	return err;
}

int tma_change_state(enum tma_state state, struct netlink_ext_ack *extack)
{
	if (!standing || standing->state == TMA_STATE_STOPPED)
		return refuse(extack, ENOENT, "no collection is running");
	if (standing->state == state)
		return refuse(extack, EALREADY, "the collection is in that state already");
	if (state == TMA_STATE_RUNNING)
		return resume(extack);
	tma_collection_enter(standing, state);
	settle();
	/* After the last slices, so that a window that ends at this time has them. */
	standing->changed = ktime_get_boottime_ns();
	return 0;
}

int tma_lease(const struct nlmsghdr *request, u32 port, struct netlink_ext_ack *extack)
{
	struct tma_collection *fresh;
	int err;

	if (lease && lease_port != port)
		return refuse(extack, EAGAIN, "another process has leased the counters");
	fresh = tma_collection_parse(request, 0, extack);
	if (IS_ERR(fresh))
		return PTR_ERR(fresh);
	err = install(&lease, fresh, extack);
	if (!err)
		WRITE_ONCE(lease_port, port);
	return err;
}

static void discard(struct tma_collection **slot)
{
	struct tma_collection *old = *slot;

	*slot = NULL;
	settle();
	tma_plan_list_remove(old, standing);
}

int tma_release(u32 port, struct netlink_ext_ack *extack)
{
	if (!lease || lease_port != port)
		return refuse(extack, ENOENT, "this socket has no lease");
	WRITE_ONCE(lease_port, 0);
	discard(&lease);
	return 0;
}

void tma_socket_closed(u32 port)
{
	if (READ_ONCE(lease_port) != port)
		return;
	tma_lock();
	tma_release(port, NULL);
	tma_unlock();
	tma_switches_trim();
}

/* perf detaches a CPU's events for good when it goes offline, and a timer would move elsewhere. */
static int set_usable(unsigned int cpu, bool online)
{
	mutex_lock(&lock);
	__assign_bit(cpu, cpumask_bits(&usable), online);
	if (settle_cpu(cpu, false, NULL))
		schedule_repair();
	mutex_unlock(&lock);
	return 0;
}

static int on_cpu_up(unsigned int cpu)
{
	return set_usable(cpu, true);
}

static int on_cpu_down(unsigned int cpu)
{
	return set_usable(cpu, false);
}

/* The boot CPU sees no hotplug in a suspend, and nothing restores its PMU afterwards. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	tma_lock();
	suspended = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		    event == PM_RESTORE_PREPARE;
	settle();
	tma_unlock();
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

int tma_control_init(void)
{
	int err = tma_runners_init(on_damage);

	if (err)
		return err;
	/* This state comes up after perf and the workqueues, and goes down before them. */
	err = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "tma:online", on_cpu_up, on_cpu_down);
	if (err < 0)
		goto free_runners;
	hotplug_state = err;
	err = register_pm_notifier(&power_notifier);
	if (!err)
		return 0;

	cpuhp_remove_state_nocalls(hotplug_state);
free_runners:
	tma_runners_exit();
	return err;
}

void tma_control_exit(void)
{
	tma_lock();
	discard(&standing);
	discard(&lease);
	tma_plan_list_forget_retired();
	tma_unlock();
	tma_switches_trim();

	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&urgent_repair_work);
	cancel_delayed_work_sync(&repair_work);
	cancel_delayed_work_sync(&long_slices_work);
	tma_runners_exit();
}
