// SPDX-License-Identifier: GPL-2.0
/*
 * Decides what each CPU runs. Every command, CPU hotplug, suspend and repair does the same two
 * things: it changes the state below, and then settles the CPUs on the jobs that follow from it.
 */
#include "control.h"

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/sched/signal.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "leases.h"
#include "plan_list.h"
#include "refuse.h"
#include "runner.h"
#include "sense.h"
#include "spread.h"
#include "switches.h"

#define REPAIR_DELAY (HZ / 2)

/* The module's lock: guards all of this, and the leases. */
static DEFINE_MUTEX(lock);
static struct tma_collection *standing;
static bool suspended;
static struct cpumask usable; /* online, as far as our hotplug callbacks have seen */

static enum cpuhp_state hotplug_state;
static void repair(struct work_struct *work);
static void end_long_slices(struct work_struct *work);
static void expire(struct work_struct *work);
static DECLARE_DELAYED_WORK(repair_work, repair);
static DECLARE_WORK(urgent_repair_work, repair);
static DECLARE_DELAYED_WORK(long_slices_work, end_long_slices);
static DECLARE_DELAYED_WORK(expiry_work, expire);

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

static void add_part(struct tma_job *job, struct tma_cpu_data *data)
{
	job->lanes = data->plan->nr_always;
	if (job->lanes)
		job->part[job->nr_parts++] = data;
}

static struct tma_job job_for(int cpu)
{
	struct tma_job job = {};

	if (suspended || !cpumask_test_cpu(cpu, &usable))
		return job;
	if (tma_is_running(standing) && standing->cpu_data[cpu]) {
		job.standing = standing->cpu_data[cpu];
		add_part(&job, standing->cpu_data[cpu]);
	}
	tma_for_each_lease(slot) {
		if (!tma_is_running(*slot) || !(*slot)->cpu_data[cpu])
			continue;
		if (!(*slot)->terms.shares)
			job.nr_parts = 0;
		add_part(&job, (*slot)->cpu_data[cpu]);
	}
	return job;
}

enum tma_cpu_state tma_cpu_state(int cpu)
{
	if (!cpumask_test_cpu(cpu, &usable))
		return TMA_CPU_OFFLINE;
	if (tma_runner_job(cpu)->nr_parts)
		return TMA_CPU_COUNTING;
	return job_for(cpu).nr_parts ? TMA_CPU_WAITING : TMA_CPU_RELEASED;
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
		if (tma_runner_layout(cpu)->slots < 0)
			continue;
		if (tma_runner_open_ns(cpu) > tma_slots_safe_ns() / 4)
			tma_runner_flush(cpu, tma_runner_job(cpu)->part[0]);
		watch_for_long_slices();
		cond_resched();
	}
	tma_unlock();
}

static int settle_cpu(int cpu, bool check, struct netlink_ext_ack *extack)
{
	struct tma_job wanted = job_for(cpu);
	int err;

	if (tma_job_is(tma_runner_job(cpu), &wanted))
		return 0;
	/* Old lanes go first: one event that does not fit fails all after it, others' too. */
	tma_runner_stop(cpu);
	err = wanted.nr_parts ? tma_runner_start(cpu, &wanted, check, extack) : 0;
	if (tma_runner_layout(cpu)->slots >= 0)
		watch_for_long_slices();
	return err;
}

static void settle_quietly(int cpu, void *unused)
{
	settle_cpu(cpu, false, NULL);
}

/* A CPU that fails is left with no job. Whoever asked then tries it again, and hears why. */
static void settle_side_by_side(const struct cpumask *cpus)
{
	static struct cpumask unsettled;
	int cpu;

	lockdep_assert_held(&lock);
	cpumask_clear(&unsettled);
	for_each_cpu_and(cpu, cpus, &usable) {
		struct tma_job wanted = job_for(cpu);

		if (!tma_job_is(tma_runner_job(cpu), &wanted))
			__cpumask_set_cpu(cpu, &unsettled);
	}
	if (cpumask_weight(&unsettled) > 1)
		tma_spread(&unsettled, settle_quietly, NULL);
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

static bool needs_switches(const struct tma_collection *collection)
{
	return tma_collection_has_keys(collection) && collection->state != TMA_STATE_STOPPED;
}

/* In jiffies; 0 if it is over. */
static unsigned long time_left(const struct tma_collection *lease)
{
	unsigned long ttl = msecs_to_jiffies(lease->terms.ttl_ms);

	if (!ttl || !tma_is_running(lease))
		return MAX_JIFFY_OFFSET;
	return ttl - min(ttl, jiffies - lease->terms.renewed);
}

/* Cannot fail: a CPU that does not get its counters waits for them. */
static void settle(void)
{
	unsigned long soonest = MAX_JIFFY_OFFSET;
	bool switches = needs_switches(standing);
	int cpu;

	settle_side_by_side(&usable);
	for_each_cpu(cpu, &usable) {
		if (settle_cpu(cpu, false, NULL))
			schedule_repair();
		cond_resched();
	}
	tma_for_each_lease(slot) {
		switches |= needs_switches(*slot);
		soonest = min(soonest, time_left(*slot));
	}
	tma_switches_need(switches);
	if (soonest != MAX_JIFFY_OFFSET)
		mod_delayed_work(system_dfl_wq, &expiry_work, soonest);
}

static void expire(struct work_struct *work)
{
	tma_lock();
	tma_for_each_lease(slot)
		if (!time_left(*slot))
			tma_collection_enter(*slot, TMA_STATE_PAUSED);
	settle();
	tma_unlock();
}

static void repair(struct work_struct *work)
{
	int cpu;

	tma_lock();
	for_each_cpu(cpu, &usable) {
		if (!tma_runner_damaged(cpu))
			continue;
		for (unsigned int i = 0; i < tma_runner_job(cpu)->nr_parts; i++)
			tma_runner_job(cpu)->part[i]->costs.repairs++;
		tma_runner_stop(cpu);
		if (settle_cpu(cpu, false, NULL))
			schedule_repair();
	}
	settle();
	tma_unlock();
}

/* Brings up the CPUs of @plan, the first of them alone and with the check. */
static int engage_plan(const struct tma_plan *plan, struct netlink_ext_ack *extack)
{
	int cpu = tma_pick_cpu(plan->cpus, NULL);
	int err = cpu < 0 ? 0 : settle_cpu(cpu, plan->nr_always, extack);

	if (!err)
		settle_side_by_side(plan->cpus);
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
	fresh->terms.renewed = jiffies;
	settle();
	tma_plan_list_remove(err ? fresh : old, !err && slot != &standing && standing);
	return err;
}

static int vet_standing(const struct tma_collection *fresh, struct netlink_ext_ack *extack)
{
	for (unsigned int i = 0; i < fresh->nr_plans; i++)
		if (!fresh->plan[i]->nr_always)
			return refuse(extack, EINVAL,
				      "only a lease can have a plan without events");
	if (tma_lease_overlaps(fresh))
		return refuse(extack, EAGAIN, "another process has leased some of the CPUs");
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

static int resume(struct tma_collection *collection, struct netlink_ext_ack *extack)
{
	int err;

	/* A failed attempt must not move the time at which it was paused. */
	collection->state = TMA_STATE_RUNNING;
	err = engage(collection, extack);
	collection->state = TMA_STATE_PAUSED;
	if (!err)
		tma_collection_enter(collection, TMA_STATE_RUNNING);
	settle();
	return err;
}

static void pause_or_stop(struct tma_collection *collection, enum tma_state state)
{
	tma_collection_enter(collection, state);
	settle();
	/* After the last slices, so that a window that ends at this time has them. */
	collection->changed = ktime_get_boottime_ns();
	if (state == TMA_STATE_STOPPED)
		tma_collection_let_go(collection);
}

static bool recall_leases(void)
{
	bool any = false;

	tma_for_each_lease(slot)
		if ((*slot)->state != TMA_STATE_STOPPED) {
			pause_or_stop(*slot, TMA_STATE_STOPPED);
			any = true;
		}
	return any;
}

int tma_change_state(enum tma_state state, bool recall, struct netlink_ext_ack *extack)
{
	bool live = standing && standing->state != TMA_STATE_STOPPED;
	bool changes = live && standing->state != state;

	if (changes && state == TMA_STATE_RUNNING)
		return resume(standing, extack);
	if (changes)
		pause_or_stop(standing, state);
	if ((recall && recall_leases()) || changes)
		return 0;
	return live ? refuse(extack, EALREADY, "the collection is in that state already") :
		      refuse(extack, ENOENT, "no collection is running");
}

static void end_lease(struct tma_collection **slot)
{
	struct tma_collection *old = tma_lease_take_out(slot);

	settle();
	tma_plan_list_remove(old, standing);
}

/* One that has expired or was recalled makes way. */
static int make_room_for_lease(u32 port, struct netlink_ext_ack *extack)
{
	if (tma_lease_slot(port) < tma_leases() + TMA_MAX_LEASES)
		return 0;
	tma_for_each_lease(slot)
		if (!tma_is_running(*slot)) {
			end_lease(slot);
			return 0;
		}
	return refuse(extack, EAGAIN, "too many processes have leased the counters");
}

int tma_lease(const struct nlmsghdr *request, struct tma_terms terms,
	      struct netlink_ext_ack *extack)
{
	const struct tma_collection *own = *tma_lease_slot(terms.port);
	struct tma_collection *fresh;
	bool first = !own;
	int err;

	if (own && own->state == TMA_STATE_STOPPED)
		return refuse(extack, ECANCELED, "a pause or a stop has taken the counters back");
	fresh = tma_collection_parse(request, 0, extack);
	if (IS_ERR(fresh))
		return PTR_ERR(fresh);
	fresh->terms = terms;
	fresh->terms.since = own ? own->terms.since : ktime_get_boottime_ns();
	err = tma_lease_admit(fresh, extack) ?: make_room_for_lease(terms.port, extack);
	if (err) {
		tma_collection_free(fresh);
		return err;
	}
	err = install(tma_lease_slot(terms.port), fresh, extack);
	if (!err && first)
		tma_lease_added(terms.port);
	return err;
}

int tma_renew(struct netlink_ext_ack *extack)
{
	bool any = false;

	tma_for_each_lease(slot) {
		if ((*slot)->maker != task_tgid(current))
			continue;
		any = true;
		(*slot)->terms.renewed = jiffies;
		if ((*slot)->state == TMA_STATE_PAUSED && !tma_lease_admit(*slot, NULL))
			resume(*slot, NULL);
	}
	return any ? 0 : refuse(extack, ENOENT, "this process has no lease");
}

int tma_release(u32 port, struct netlink_ext_ack *extack)
{
	struct tma_collection **slot = tma_lease_slot(port);

	if (!*slot)
		return refuse(extack, ENOENT, "this socket has no lease");
	end_lease(slot);
	return 0;
}

void tma_socket_closed(u32 port)
{
	if (!tma_socket_has_lease(port))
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
	struct tma_collection *old;

	tma_lock();
	old = standing;
	standing = NULL;
	settle();
	tma_plan_list_remove(old, false);
	while (*tma_leases())
		end_lease(tma_leases());
	tma_plan_list_forget_retired();
	tma_unlock();
	tma_switches_trim();

	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_delayed_work_sync(&expiry_work);
	cancel_work_sync(&urgent_repair_work);
	cancel_delayed_work_sync(&repair_work);
	cancel_delayed_work_sync(&long_slices_work);
	tma_runners_exit();
}
