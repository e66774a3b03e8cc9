// SPDX-License-Identifier: GPL-2.0
/*
 * Ends one slice after another on each CPU. The timer is deferrable and pinned: it rides on ticks
 * that happen anyway, so it adds no interrupt and wakes no idle CPU.
 */
#include "runner.h"

#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/seqlock.h>
#include <asm/tsc.h>

#include "check.h"
#include "compat.h"
#include "sense.h"

/* A slice is worth a swap once it has a cycle for this many of its planned nanoseconds. */
#define IDLE_NS_PER_CYCLE 16
/* A neighbour's next reschedule often puts a lane back, so wait for this many swaps. */
#define MISPLACED_PATIENCE 16
/* Damage this soon after a repair means that another tool is still at work. */
#define RELAPSE HZ

/*
 * The module's lock guards @job, which changes only while the timer is dead. The rest belongs to
 * the CPU: to its timer, or, while that is dead, to an IPI, and to its context switches, which
 * cannot come between either. Other CPUs read under @seq.
 */
struct runner {
	struct tma_job job;
	seqcount_t seq; /* covers @opened, and the job's sums and history */
	u64 opened;
	struct tma_owners *owners; /* the job's, while a slice is open */
	u8 set;			   /* of the open slice */
	bool impossible;	   /* some of the open slice cannot be true */
	u64 swapped;		   /* the TSC just before the counters were last read */
	unsigned long repaired;	   /* jiffies; under the module's lock, while the timer is dead */
	bool damaged;
	unsigned int misplaced;
	struct tma_pmu pmu;
	struct timer_list timer;
	struct rnd_state random;
};

static struct runner __percpu *runners;
static void (*report_damage)(bool urgent);

/* Shuffles as it goes: in a fixed order, a load with the round's period would fool every set. */
static u8 draw_set(struct runner *runner)
{
	struct tma_cpu_data *data = runner->job.data;
	unsigned int round = data->plan->round, turn = data->turn, pick;

	if (!round)
		return TMA_SET_NONE;
	pick = turn + reciprocal_scale(prandom_u32_state(&runner->random), round - turn);
	swap(data->round[turn], data->round[pick]);
	data->turn = turn + 1 < round ? turn + 1 : 0;
	return data->round[turn];
}

static const struct tma_setting *settings_of(const struct tma_plan *plan, u8 set)
{
	return set == TMA_SET_NONE ? NULL : plan->set[set].lane;
}

static bool has_counts(enum tma_swap_result result)
{
	return result == TMA_SWAP_KEEP || result == TMA_SWAP_DROP;
}

static void note_health(struct runner *runner, enum tma_swap_result result)
{
	runner->misplaced = tma_pmu_misplaced(&runner->pmu) ? runner->misplaced + 1 : 0;
	if (has_counts(result) && runner->misplaced < MISPLACED_PATIENCE)
		return;
	WRITE_ONCE(runner->damaged, true);
	report_damage(result == TMA_SWAP_FALSE && time_after(jiffies, runner->repaired + RELAPSE));
}

/* Judges @part, which a swap between the TSC readings @before and @after has just ended. */
static void judge(struct runner *runner, const struct tma_slice *part, u64 before, u64 after)
{
	if (!tma_slice_possible(part, runner->job.data->plan, &runner->pmu,
				after - runner->swapped))
		runner->impossible = true;
	runner->swapped = before;
}

static void account(struct runner *runner, struct tma_slice *slice, enum tma_swap_result result)
{
	struct tma_cpu_data *data = runner->job.data;

	if (!has_counts(result)) {
		/* Not even the cycles are known, so this time is a gap, not an idle stretch. */
		data->sums->slices++;
		data->sums->dropped++;
		return;
	}
	data->sums->held_ns += slice->ns;
	tma_sums_add(data->sums, data->plan, slice);
	if (runner->job.history && data->plan->ticks)
		tma_history_add(runner->job.history, data->plan, slice);
}

/* Makes @slice, so far only what was counted since the last change of owner, the whole slice. */
static void divide(struct runner *runner, struct tma_slice *slice, enum tma_swap_result result)
{
	struct tma_owners *owners = runner->job.data->owners;

	if (runner->opened && has_counts(result)) {
		tma_owners_charge(owners, slice);
		tma_owners_close(owners, slice);
	} else {
		tma_owners_discard(owners);
	}
	/* A task can change its cgroup without a context switch. */
	tma_owners_hand_over(owners, tma_keys_identify(owners->keys, current), current);
	runner->owners = result == TMA_SWAP_LOST ? NULL : owners;
}

void tma_runner_switch(struct task_struct *next)
{
	struct runner *runner = this_cpu_ptr(runners);
	struct tma_owners *owners = runner->owners;
	struct tma_identity identity;
	enum tma_swap_result result;
	struct tma_slice part;
	u64 before;

	if (!owners)
		return;
	identity = tma_keys_identify(owners->keys, next);
	if (tma_owners_is(owners, identity))
		return;

	/* A swap to the same set reads everything, restarts PERF_METRICS, and writes no event. */
	memset(&part, 0, sizeof(part));
	before = rdtsc();
	result = tma_pmu_swap(&runner->pmu, runner->pmu.loaded, &part);
	if (result != TMA_SWAP_LOST)
		judge(runner, &part, before, rdtsc());
	if (result == TMA_SWAP_DROP)
		runner->set = TMA_SET_DROPPED;
	part.set = runner->set;
	if (result != TMA_SWAP_LOST && !runner->impossible)
		tma_owners_charge(owners, &part);
	tma_owners_hand_over(owners, identity, next);
}

/*
 * Ends the open slice, if there is one, and opens the next. On the runner's CPU, not preemptible.
 * Returns for how many TSC ticks it had interrupts off: only the swap itself needs that.
 */
static u64 next_slice(struct runner *runner)
{
	struct tma_slice slice = { .set = runner->set };
	enum tma_swap_result result;
	const struct tma_setting *last = runner->pmu.loaded, *next;
	unsigned long flags;
	u64 before, after;

	runner->set = draw_set(runner);
	next = settings_of(runner->job.data->plan, runner->set);

	/* The end is timed within the write, so a reader sees every slice up to its own "now". */
	raw_write_seqcount_begin(&runner->seq);
	local_irq_save(flags);
	before = rdtsc();
	result = tma_pmu_swap(&runner->pmu, next, &slice);
	after = rdtsc();
	local_irq_restore(flags);

	if (result != TMA_SWAP_LOST) {
		judge(runner, &slice, before, after);
		if (runner->opened &&
		    (runner->impossible || !tma_pmu_silent_running(&runner->pmu, last, &slice)))
			result = TMA_SWAP_FALSE;
	}
	runner->impossible = false;
	if (result == TMA_SWAP_DROP)
		slice.set = TMA_SET_DROPPED;
	if (runner->job.data->owners)
		divide(runner, &slice, result);
	slice.end = ktime_get_boottime_ns();
	slice.ns = slice.end - runner->opened;
	if (runner->opened)
		account(runner, &slice, result);
	runner->opened = slice.end;
	raw_write_seqcount_end(&runner->seq);

	note_health(runner, result);
	return after - before;
}

static void arm(struct runner *runner)
{
	unsigned int ticks = runner->job.data->plan->ticks;

	/* A timer fires on the tick after the one that it is set for. */
	if (ticks)
		mod_timer(&runner->timer, jiffies + ticks - 1);
}

/*
 * The idle task is not proof enough: a load that starts at each tick, or runs in interrupts, is
 * never current here. On PREEMPT_RT a kernel thread always is.
 */
static bool was_idle(struct runner *runner)
{
	u64 least = tma_plan_slice_ns(runner->job.data->plan) / IDLE_NS_PER_CYCLE;
	unsigned long flags;
	bool idle;

	if (!(current->flags & (PF_IDLE | PF_KTHREAD)))
		return false;
	if (runner->owners)
		least -= min(least, runner->owners->whole.count[0]);
	local_irq_save(flags);
	idle = tma_pmu_cycles_below(&runner->pmu, least);
	local_irq_restore(flags);
	return idle;
}

static void on_timer(struct timer_list *timer)
{
	struct runner *runner = container_of(timer, struct runner, timer);
	struct tma_costs *costs = &runner->job.data->costs;

	preempt_disable();
	if (!was_idle(runner)) {
		u64 tsc = next_slice(runner);

		WRITE_ONCE(costs->swaps, costs->swaps + 1);
		WRITE_ONCE(costs->swap_tsc, costs->swap_tsc + tsc);
		WRITE_ONCE(costs->swap_max_tsc, max(costs->swap_max_tsc, tsc));
	}
	arm(runner);
	preempt_enable();
}

/* Such a slice may be hours long, so counters that stopped partway through it would matter. */
static void next_slice_on_demand(struct runner *runner)
{
	if (runner->opened && !tma_pmu_all_running(&runner->pmu))
		runner->impossible = true;
	next_slice(runner);
}

static void last_slice_by_ipi(void *info)
{
	struct runner *runner = info;

	next_slice_on_demand(runner);
	runner->owners = NULL;
}

static void next_slice_by_ipi(void *runner)
{
	next_slice_on_demand(runner);
	arm(runner);
}

int tma_runner_start(int cpu, struct tma_job job, bool check, struct netlink_ext_ack *extack)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);
	const struct tma_plan *plan = job.data->plan;
	int err;

	err = tma_pmu_claim(&runner->pmu, plan->claim, plan->nr_always, plan->nr_lanes, cpu,
			    extack);
	if (!err && check)
		err = tma_check(&runner->pmu, plan, cpu, extack);
	if (err) {
		tma_pmu_release(&runner->pmu);
		return err;
	}
	runner->job = job;
	runner->opened = 0;
	runner->misplaced = 0;
	smp_call_function_single(cpu, next_slice_by_ipi, runner, 1);
	return 0;
}

void tma_runner_stop(int cpu)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);

	if (!runner->job.data)
		return;
	timer_delete_sync(&runner->timer);
	smp_call_function_single(cpu, last_slice_by_ipi, runner, 1);
	tma_pmu_release(&runner->pmu);
	runner->job = (struct tma_job){};
	if (runner->damaged)
		runner->repaired = jiffies;
	runner->damaged = false;
}

void tma_runner_flush(int cpu, const struct tma_cpu_data *data)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);

	if (runner->job.data != data)
		return;
	timer_delete_sync(&runner->timer);
	smp_call_function_single(cpu, next_slice_by_ipi, runner, 1);
}

struct tma_job tma_runner_job(int cpu)
{
	return per_cpu_ptr(runners, cpu)->job;
}

bool tma_runner_damaged(int cpu)
{
	return READ_ONCE(per_cpu_ptr(runners, cpu)->damaged);
}

u64 tma_runner_open_ns(int cpu)
{
	u64 opened = READ_ONCE(per_cpu_ptr(runners, cpu)->opened);

	return ktime_get_boottime_ns() - opened;
}

void tma_runner_read_sums(int cpu, const struct tma_cpu_data *data, struct tma_sums *sums)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);
	unsigned int seq;
	u64 open_ns;

	do {
		seq = raw_read_seqcount_begin(&runner->seq);
		memcpy(sums, data->sums, tma_sums_size(data->plan));
		open_ns = ktime_get_boottime_ns() - runner->opened;
	} while (read_seqcount_retry(&runner->seq, seq));

	if (runner->job.data == data && tma_slept_through(data->plan, open_ns))
		sums->held_ns += open_ns;
}

struct tma_view tma_runner_view(int cpu, const struct tma_history *history)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);
	struct tma_view view = { .history = history };
	unsigned int seq;

	if (runner->job.history == history)
		view.open = runner->job.data->plan;
	do {
		seq = raw_read_seqcount_begin(&runner->seq);
		view.head = tma_history_head(history);
		view.opened = runner->opened;
	} while (read_seqcount_retry(&runner->seq, seq));
	return view;
}

int tma_runners_init(void (*on_damage)(bool urgent))
{
	int cpu;

	runners = alloc_percpu(struct runner);
	if (!runners)
		return -ENOMEM;
	report_damage = on_damage;
	for_each_possible_cpu(cpu) {
		struct runner *runner = per_cpu_ptr(runners, cpu);

		seqcount_init(&runner->seq);
		timer_setup(&runner->timer, on_timer, TIMER_DEFERRABLE | TIMER_PINNED);
		prandom_seed_state(&runner->random, get_random_u64());
	}
	return 0;
}

void tma_runners_exit(void)
{
	free_percpu(runners);
}
