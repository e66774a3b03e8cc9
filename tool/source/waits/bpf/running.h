/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up the counts and the sibling's work over each stretch that a call spends on a CPU. */
#ifndef SOURCE_WAITS_BPF_RUNNING_H
#define SOURCE_WAITS_BPF_RUNNING_H

#include "source/waits/bpf/timed.h"

/* The tool sets this before the load; see struct probes. */
const volatile __u32 reads_times SEC(".rodata.timing");

/* CALL_EVENTS for each CPU. The tool sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

static __always_inline bool read_count(__u32 cpu, __u32 event, struct call_count *count)
{
	__u32 index = cpu * CALL_EVENTS + event;
	struct bpf_perf_event_value value;

	if (!reads_times) {
		*count = (struct call_count){ bpf_perf_event_read(&counters, index), 0 };
		return (__s64)count->count >= 0;
	}
	if (bpf_perf_event_read_value(&counters, index, &value, sizeof(value)))
		return false;
	*count = (struct call_count){ value.counter, value.enabled - value.running };
	return true;
}

static __always_inline struct cpu_runs *sibling_of(__u32 cpu)
{
	struct cpu_runs *runs = runs_of(cpu);

	return runs && runs->sibling ? runs_of(runs->sibling - 1) : NULL;
}

/* Cycles and instructions are read closest to the function's own code. */
VERIFIED_ONCE int begin_running(__u64 id)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_runs *sibling = sibling_of(cpu);
	struct timed *timed = timed_of(id);

	if (!timed)
		return 0;
	for (int i = CALL_EVENTS - 1; i >= 0; i--)
		if ((__u32)i < control.nr_call_events)
			timed->call.unread |= !read_count(cpu, i, &timed->marks[i]) << i;
	timed->running_since = bpf_ktime_get_ns();
	timed->sibling_busy_ns = sibling ? busy_time(sibling, timed->running_since) : 0;
	return 0;
}

static __always_inline void add_sibling(struct timed *timed, __u32 cpu, __u64 now)
{
	struct cpu_runs *runs = runs_of(cpu), *sibling = sibling_of(cpu);
	__u64 ns;

	if (!runs || !sibling)
		return;
	ns = busy_time(sibling, now) - timed->sibling_busy_ns;
	if ((__s64)ns <= 0)
		return;
	timed->call.sibling_ns += ns;
	find_longest_run(runs->sibling - 1, timed->running_since, now);
	vote_for_culprit(&timed->call.sibling, &timed->sibling_votes, ns);
}

static __always_inline void add_run(struct timed_call *call, struct call_run run)
{
	__u32 place = call->nr_runs < CALL_RUNS ? call->nr_runs : CALL_RUNS - 1;

	barrier_var(place);
	call->runs[place & (CALL_RUNS - 1)] = run;
	call->nr_runs++;
}

VERIFIED_ONCE int end_running(__u64 id, __u64 now)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct timed *timed = timed_of(id);

	if (!timed)
		return 0;
	for (int i = 0; i < CALL_EVENTS && (__u32)i < control.nr_call_events; i++) {
		struct call_count count = { 0 };

		timed->call.unread |= !read_count(cpu, i, &count) << i;
		timed->call.counts[i].count += count.count - timed->marks[i].count;
		timed->call.counts[i].missed_ns += count.missed_ns - timed->marks[i].missed_ns;
	}
	timed->call.on_cpu_ns += now - timed->running_since;
	add_run(&timed->call,
		(struct call_run){ timed->running_since, now - timed->running_since, cpu });
	add_sibling(timed, cpu, now);
	return 0;
}

/* Apart from on_switch(), because some kernels do not let its type of program read a counter. */
SEC("?raw_tp")
int on_switch_in_call(__u64 *arguments)
{
	struct task_struct *next = (void *)arguments[2];
	const struct thread *thread = this_thread();

	if (thread && is_in_call(thread))
		end_running(thread->id, bpf_ktime_get_ns());
	thread = thread_of(BPF_CORE_READ(next, pid));
	if (thread && is_in_call(thread))
		begin_running(thread->id);
	return 0;
}

#endif
