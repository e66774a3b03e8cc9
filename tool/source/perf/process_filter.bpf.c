// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a CPU's events whenever it switches to or from the process, and sums what lies between.
 * It looks into no task, since that would take the kernel's BTF, which is slow to load.
 */
#include <linux/bpf.h>
#include <linux/sched.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "source/perf/process_count.h"

#define TASK_BITS 16
#define MOST_NEWBORNS 8192
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* The tool sets this before the load, and sizes the next two. */
const volatile __u32 events_a_cpu;

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct process_count);
} counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, MEMBER_PAGES);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, MEMBERS_A_PAGE);
} members SEC(".maps");

/* The addresses of tasks that have run, plus 1 for a member. A missing one only costs a reading. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << TASK_BITS);
	__type(key, __u32);
	__type(value, __u64);
} tasks SEC(".maps");

/* By the address of a new process, until it runs and so shows its pid: whether it is a member. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MOST_NEWBORNS);
	__type(key, __u64);
	__type(value, __u8);
} newborns SEC(".maps");

static __always_inline __u64 *slot_of(__u64 task)
{
	__u32 index = task * GOLDEN_RATIO >> (64 - TASK_BITS);

	return bpf_map_lookup_elem(&tasks, &index);
}

/* A new process takes after its parent, whoever had its pid before. */
static __always_inline __u8 current_is_member(void)
{
	__u32 pid = bpf_get_current_pid_tgid() >> 32, index = pid / MEMBERS_A_PAGE;
	__u64 task = bpf_get_current_task();
	__u8 *page = bpf_map_lookup_elem(&members, &index);
	__u8 *inherited = bpf_map_lookup_elem(&newborns, &task);

	if (!page)
		return false;
	if (inherited) {
		page[pid % MEMBERS_A_PAGE] = *inherited;
		bpf_map_delete_elem(&newborns, &task);
	}
	return page[pid % MEMBERS_A_PAGE];
}

/* It is global so that the kernel checks it once, and not for each turn of the loop. */
__noinline int read_event(__u32 index, __u32 of_members, __u32 show)
{
	struct process_count *count = bpf_map_lookup_elem(&counts, &index);
	/* Some releases of Linux 6.12 lack the newer helper. This one's errors are negative. */
	__s64 value = bpf_perf_event_read(&events, index);

	if (!count || value < 0)
		return 0;
	if (of_members)
		count->sum += value - count->before;
	count->before = value;
	if (show)
		count->shown = count->sum;
	return 0;
}

/* All tasks that have run here since the last reading are members, or none is. */
static __always_inline void read_events(bool of_members, bool show)
{
	__u32 first = bpf_get_smp_processor_id() * events_a_cpu;

	for (__u32 i = 0; i < events_a_cpu; i++)
		read_event(first + i, of_members, show);
}

SEC("raw_tp/sched_switch")
int on_switch(__u64 *arguments)
{
	__u64 previous = arguments[1], next = arguments[2], member = current_is_member();
	__u64 *previous_slot = slot_of(previous), *next_slot = slot_of(next);

	if (!previous_slot || !next_slot)
		return 0;
	if (*next_slot != next + member)
		read_events(member, false);
	if (*previous_slot != previous + member)
		*previous_slot = previous + member;
	return 0;
}

/* It may have the address of a task that has ended. */
SEC("raw_tp/task_newtask")
int on_fork(__u64 *arguments)
{
	__u64 child = arguments[0], *slot = slot_of(child);
	__u8 member = current_is_member();

	if (slot)
		*slot = 0;
	if (!(arguments[1] & CLONE_THREAD))
		bpf_map_update_elem(&newborns, &child, &member, BPF_ANY);
	return 0;
}

/* The tool runs this on each CPU, where no switch can come meanwhile. */
SEC("raw_tp")
int show(void *context __attribute__((unused)))
{
	read_events(current_is_member(), true);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
