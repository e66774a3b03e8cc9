// SPDX-License-Identifier: GPL-2.0
/* Reads a CPU's events whenever it switches to or from the process, and sums what lies between. */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "source/perf/process_count.h"

struct task_struct {
	int tgid;
} __attribute__((preserve_access_index));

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

/* Whether the CPU has been running a member since its events were last read. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} inside SEC(".maps");

static __always_inline __u8 *membership(__u32 pid)
{
	__u32 index = pid / MEMBERS_A_PAGE;
	__u8 *page = bpf_map_lookup_elem(&members, &index);

	return page ? page + pid % MEMBERS_A_PAGE : NULL;
}

static __always_inline __u32 is_member(__u32 pid)
{
	__u8 *member = membership(pid);

	return member ? *member : 0;
}

/* It is global so that the kernel checks it once, and not for each turn of the loop. */
__noinline int read_event(__u32 index, __u32 was_inside, __u32 show)
{
	struct process_count *count = bpf_map_lookup_elem(&counts, &index);
	struct bpf_perf_event_value value;

	if (!count || bpf_perf_event_read_value(&events, index, &value, sizeof(value)))
		return 0;
	if (was_inside)
		count->sum += value.counter - count->before;
	count->before = value.counter;
	if (show)
		count->shown = count->sum;
	return 0;
}

static __always_inline void enter(__u32 pid, bool show)
{
	__u32 key = 0, first = bpf_get_smp_processor_id() * events_a_cpu;
	__u32 *was_inside = bpf_map_lookup_elem(&inside, &key), is_inside = is_member(pid);

	if (!was_inside || (*was_inside == is_inside && !show))
		return;
	for (__u32 i = 0; i < events_a_cpu; i++)
		read_event(first + i, *was_inside, show);
	*was_inside = is_inside;
}

SEC("raw_tp/sched_switch")
int on_switch(__u64 *arguments)
{
	enter(BPF_CORE_READ((struct task_struct *)arguments[2], tgid), false);
	return 0;
}

/* A new process takes after its parent, whoever had its pid before. */
SEC("raw_tp/sched_process_fork")
int on_fork(__u64 *arguments)
{
	__u32 child = BPF_CORE_READ((struct task_struct *)arguments[1], tgid);
	__u32 parent = bpf_get_current_pid_tgid() >> 32;
	__u8 *member = membership(child);

	if (member && child != parent)
		*member = is_member(parent);
	return 0;
}

/* The tool runs this on each CPU, where no switch can come meanwhile. */
SEC("raw_tp")
int show(void *context __attribute__((unused)))
{
	enter(bpf_get_current_pid_tgid() >> 32, true);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
