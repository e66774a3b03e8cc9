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
/*
 * Timing a context switch that reads nothing costs much of what it takes, so one stands for many.
 */
#define TIMED_SWITCHES 61
/* Damage this soon after a repair means that another tool is still at work. */
#define RELAPSE HZ

/*
 * The module's lock guards @job and @layout, which change only while the timer is dead. The rest
 * belongs to the CPU: to its timer, or, while that is dead, to an IPI, and to its context switches,
 * which cannot come between either. Other CPUs read under @seq.
 */
struct runner {
	struct tma_job job;
	struct tma_layout layout;
	seqcount_t seq; /* covers @opened, and the job's sums and history */
	u64 opened;
	/* The parts' that have keys, and then NULL; none unless a slice is open. */
	struct tma_owners *owners[TMA_MAX_PARTS + 1];
	unsigned int switches;	/* until one is timed */
	u64 own_tsc;		/* that is not yet in the parts' costs */
	struct tma_share whole; /* then, all that context switches have read of it */
	u8 set[TMA_MAX_PARTS];	/* as which each part takes the open slice */
	bool impossible;	/* some of the open slice cannot be true */
	u64 swapped;		/* the TSC just before the counters were last read */
	unsigned long repaired; /* jiffies; under the module's lock, while the timer is dead */
	bool damaged;
	unsigned int misplaced;
	struct tma_pmu pmu;
	struct timer_list timer;
	struct rnd_state random;
};

static struct runner __percpu *runners;
static void (*report_damage)(bool urgent);

/* Whether @set has had all the turns that its weight gives it up to this place in the round. */
static bool is_ahead(const struct tma_cpu_data *data, u8 set)
{
	const struct tma_plan *plan = data->plan;

	return data->turns[set] * plan->round >= plan->set[set].weight * (data->turn + 1);
}

/* Shuffles as it goes: in a fixed order, a load with the round's period would fool every set. */
static u8 draw_set(struct runner *runner, struct tma_cpu_data *data)
{
	const struct tma_plan *plan = data->plan;
	unsigned int round = plan->round, turn = data->turn, pick;
	bool lent = plan != runner->layout.rotated;

	if (!round || (lent && plan->kept < 0))
		return TMA_SET_NONE;
	pick = turn + reciprocal_scale(prandom_u32_state(&runner->random), round - turn);
	if (!turn)
		memset(data->turns, 0, plan->nr_sets);
	/* Turns that are spread out tell more. Not all that are left can be ahead. */
	while (is_ahead(data, data->round[pick]))
		pick = pick + 1 < round ? pick + 1 : turn;
	data->turns[data->round[pick]]++;
	swap(data->round[turn], data->round[pick]);
	data->turn = turn + 1 < round ? turn + 1 : 0;
	if (!lent)
		return data->round[turn];
	/* Taking the kept event in every slice would give lent time more weight than the rest. */
	return plan->set[data->round[turn]].has_kept ? plan->kept : TMA_SET_NONE;
}

static const struct tma_setting *settings_of(const struct tma_layout *layout, u8 set)
{
	return layout->nr_lanes ? layout->rotated->set[set].lane : NULL;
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
	if (!tma_slice_possible(part, &runner->layout, &runner->pmu, after - runner->swapped))
		runner->impossible = true;
	runner->swapped = before;
}

/* What the part @index has of @slice: that itself, or else a copy in @room. */
static struct tma_slice *part_of(const struct runner *runner, unsigned int index,
				 struct tma_slice *slice, struct tma_slice *room)
{
	if (!runner->layout.plain) {
		tma_layout_pick(&runner->layout, index, runner->job.part[index]->plan, slice, room);
		slice = room;
	}
	slice->set = runner->set[index];
	return slice;
}

static void account(struct runner *runner, unsigned int index, struct tma_slice *whole,
		    enum tma_swap_result result)
{
	struct tma_cpu_data *data = runner->job.part[index];
	struct tma_slice room, *slice = part_of(runner, index, whole, &room);

	if (!has_counts(result)) {
		/* Not even the cycles are known, so this time is a gap, not an idle stretch. */
		data->sums->slices++;
		data->sums->dropped++;
		return;
	}
	data->sums->held_ns += slice->ns;
	tma_sums_add(data->sums, data->plan, slice);
	if (index == runner->layout.recorded)
		tma_history_add(runner->job.standing->history, data->plan,
				runner->layout.recorded_alike, slice);
}

/* Gives @piece, which the current task has just ended, to its owner in each part that has keys. */
static void charge(struct runner *runner, struct tma_slice *piece, u64 now)
{
	const struct tma_layout *layout = &runner->layout;
	struct tma_slice room;

	tma_share_add(&runner->whole, piece, layout->nr_always + layout->nr_lanes, layout->slots);
	for (unsigned int i = 0; i < runner->job.nr_parts; i++)
		if (runner->job.part[i]->owners)
			tma_owners_charge(runner->job.part[i]->owners,
					  part_of(runner, i, piece, &room), now);
}

/* Makes @slice, so far only what was counted since the last change of owner, the whole slice. */
static void divide(struct runner *runner, struct tma_slice *slice, enum tma_swap_result result,
		   u64 now)
{
	bool counted = runner->opened && has_counts(result);
	struct tma_owners **attributed = runner->owners;

	if (counted)
		charge(runner, slice, now);
	tma_share_take(&runner->whole, slice, runner->layout.slots);
	for (unsigned int i = 0; i < runner->job.nr_parts; i++) {
		struct tma_owners *owners = runner->job.part[i]->owners;

		if (!owners)
			continue;
		if (counted)
			tma_owners_close(owners, runner->set[i]);
		tma_owners_open(owners, now);
		if (result != TMA_SWAP_LOST)
			*attributed++ = owners;
	}
	*attributed = NULL;
}

static void drop_lanes(struct runner *runner)
{
	for (unsigned int i = 0; i < runner->job.nr_parts; i++)
		if (runner->layout.laned & BIT(i))
			runner->set[i] = TMA_SET_DROPPED;
}

static void hand_over(struct runner *runner, struct task_struct *next)
{
	for (unsigned int i = 0; i < runner->job.nr_parts; i++) {
		struct tma_owners *owners = runner->job.part[i]->owners;

		if (owners && !tma_owner_is(owners->running, tma_owner_tag(owners->plan->by, next)))
			tma_owners_hand_over(owners, next, runner->set[i]);
	}
}

/* The PMU stays frozen meanwhile: in a short run that is a sample, our own work would show. */
static noinline void read_and_hand_over(struct runner *runner, struct task_struct *next, u64 began)
{
	struct tma_slice piece = {};
	u64 frozen, thawed;
	enum tma_swap_result result = tma_pmu_freeze_and_read(&runner->pmu, &piece, &frozen);

	if (result == TMA_SWAP_LOST) {
		hand_over(runner, next);
		return;
	}
	judge(runner, &piece, frozen, frozen);
	if (result == TMA_SWAP_DROP)
		drop_lanes(runner);
	if (!runner->impossible)
		charge(runner, &piece, frozen);
	hand_over(runner, next);
	tma_pmu_thaw(&runner->pmu);
	thawed = rdtsc();
	for (struct tma_owners **each = runner->owners; *each; each++)
		(*each)->since = thawed;
	runner->own_tsc += thawed - began;
}

/* Returns whether that took a reading. A process that ends is read, to get its name after exec. */
static __always_inline bool follow_switch(struct runner *runner, struct task_struct *next)
{
	for (struct tma_owners **each = runner->owners; *each; each++) {
		struct tma_identity tag = tma_owner_tag((*each)->plan->by, next);
		u64 now;

		if (tma_owner_is((*each)->running, tag))
			continue;
		now = rdtsc();
		if (current->flags & PF_EXITING || !tma_owners_pass(*each, tag, now)) {
			read_and_hand_over(runner, next, now);
			return true;
		}
	}
	return false;
}

static noinline void follow_and_time_switch(struct runner *runner, struct task_struct *next)
{
	u64 began = rdtsc();

	runner->switches = TIMED_SWITCHES - 1;
	if (!follow_switch(runner, next) && runner->owners[0])
		runner->own_tsc += (rdtsc() - began) * TIMED_SWITCHES;
}

void tma_runner_switch(struct task_struct *next)
{
	struct runner *runner = this_cpu_ptr(runners);

	if (likely(runner->switches--))
		follow_switch(runner, next);
	else
		follow_and_time_switch(runner, next);
}

/*
 * Ends the open slice, if there is one, and opens the next. On the runner's CPU, not preemptible.
 * Returns for how many TSC ticks it had interrupts off: only the swap itself needs that.
 */
static u64 next_slice(struct runner *runner)
{
	const struct tma_setting *last = runner->pmu.loaded, *next;
	unsigned int parts = runner->job.nr_parts;
	u8 set = draw_set(runner, runner->job.part[parts - 1]);
	struct tma_slice slice = {};
	enum tma_swap_result result;
	unsigned long flags;
	u64 before, after;

	next = settings_of(&runner->layout, set);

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
		drop_lanes(runner);
	if (runner->layout.keys)
		divide(runner, &slice, result, after);
	slice.end = ktime_get_boottime_ns();
	slice.ns = slice.end - runner->opened;
	for (unsigned int i = 0; i < parts; i++) {
		if (runner->opened)
			account(runner, i, &slice, result);
		if (i + 1 == parts || (runner->layout.laned & BIT(i)))
			runner->set[i] = set;
		else
			runner->set[i] = draw_set(runner, runner->job.part[i]);
	}
	runner->opened = slice.end;
	raw_write_seqcount_end(&runner->seq);

	note_health(runner, result);
	return after - before;
}

static void arm(struct runner *runner)
{
	unsigned int ticks = runner->layout.ticks;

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
	u64 least = (u64)runner->layout.ticks * TICK_NSEC / IDLE_NS_PER_CYCLE;
	unsigned long flags;
	bool idle;

	if (!(current->flags & (PF_IDLE | PF_KTHREAD)))
		return false;
	least -= min(least, runner->whole.count[0]);
	local_irq_save(flags);
	idle = tma_pmu_cycles_below(&runner->pmu, least);
	local_irq_restore(flags);
	return idle;
}

static void add_swap(struct tma_costs *costs, u64 tsc)
{
	WRITE_ONCE(costs->swaps, costs->swaps + 1);
	WRITE_ONCE(costs->swap_tsc, costs->swap_tsc + tsc);
	WRITE_ONCE(costs->swap_max_tsc, max(costs->swap_max_tsc, tsc));
}

/* Each part has all the time that they shared. */
static void add_own_time(struct runner *runner, u64 began)
{
	u64 tsc = runner->own_tsc + rdtsc() - began;

	runner->own_tsc = 0;
	for (unsigned int i = 0; i < runner->job.nr_parts; i++) {
		struct tma_costs *costs = &runner->job.part[i]->costs;

		WRITE_ONCE(costs->own_tsc, costs->own_tsc + tsc);
	}
}

static void on_timer(struct timer_list *timer)
{
	struct runner *runner = container_of(timer, struct runner, timer);
	u64 began;

	preempt_disable();
	began = rdtsc();
	if (!was_idle(runner)) {
		u64 tsc = next_slice(runner);

		for (unsigned int i = 0; i < runner->job.nr_parts; i++)
			add_swap(&runner->job.part[i]->costs, tsc);
	}
	arm(runner);
	add_own_time(runner, began);
	preempt_enable();
}

/* Such a slice may be hours long, so counters that stopped partway through it would matter. */
static void next_slice_on_demand(struct runner *runner)
{
	u64 began = rdtsc();

	if (runner->opened && !tma_pmu_all_running(&runner->pmu))
		runner->impossible = true;
	next_slice(runner);
	add_own_time(runner, began);
}

static void last_slice_by_ipi(void *info)
{
	struct runner *runner = info;

	next_slice_on_demand(runner);
	runner->owners[0] = NULL;
}

static void next_slice_by_ipi(void *runner)
{
	next_slice_on_demand(runner);
	arm(runner);
}

static void let_go(struct runner *runner)
{
	tma_pmu_release(&runner->pmu);
	runner->job = (struct tma_job){};
	runner->layout = (struct tma_layout){ .slots = -1, .recorded = -1 };
}

int tma_runner_start(int cpu, const struct tma_job *job, bool check, struct netlink_ext_ack *extack)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);
	struct tma_layout *layout = &runner->layout;
	int err = tma_layout_make(layout, job, extack);

	err = err   ?:
		      tma_pmu_claim(&runner->pmu, layout->claim, layout->nr_always,
				    layout->nr_lanes, cpu, extack);
	if (!err && check)
		err = tma_check(&runner->pmu, layout, cpu, extack);
	if (err) {
		let_go(runner);
		return err;
	}
	runner->job = *job;
	runner->opened = 0;
	runner->misplaced = 0;
	smp_call_function_single(cpu, next_slice_by_ipi, runner, 1);
	return 0;
}

void tma_runner_stop(int cpu)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);

	if (!runner->job.nr_parts)
		return;
	timer_delete_sync(&runner->timer);
	smp_call_function_single(cpu, last_slice_by_ipi, runner, 1);
	let_go(runner);
	if (runner->damaged)
		runner->repaired = jiffies;
	runner->damaged = false;
}

void tma_runner_flush(int cpu, const struct tma_cpu_data *data)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);

	if (!tma_job_has(&runner->job, data))
		return;
	timer_delete_sync(&runner->timer);
	smp_call_function_single(cpu, next_slice_by_ipi, runner, 1);
}

const struct tma_job *tma_runner_job(int cpu)
{
	return &per_cpu_ptr(runners, cpu)->job;
}

const struct tma_layout *tma_runner_layout(int cpu)
{
	return &per_cpu_ptr(runners, cpu)->layout;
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

	if (tma_job_has(&runner->job, data) && tma_slept_through(data->plan, open_ns))
		sums->held_ns += open_ns;
}

struct tma_view tma_runner_view(int cpu, const struct tma_history *history)
{
	struct runner *runner = per_cpu_ptr(runners, cpu);
	struct tma_view view = { .history = history };
	unsigned int seq;

	if (runner->layout.recorded >= 0 && runner->job.standing->history == history)
		view.open = runner->job.part[runner->layout.recorded]->plan;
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

		let_go(runner);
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
