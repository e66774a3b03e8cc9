/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The programs that only "tmactl latency" loads: those at a call's two ends, and those that time
 * the interrupts and page faults in between.
 */
#ifndef SOURCE_WAITS_BPF_TIMING_H
#define SOURCE_WAITS_BPF_TIMING_H

#include "source/waits/bpf/running.h"

#define IDLE_EXIT 0xffffffffU
#define BETWEEN_INTERRUPTS_NS 5000

#ifdef __TARGET_ARCH_arm64
#define RETURN_POPS 0
#else
#define RETURN_POPS 8
#endif

static const struct timed no_timed;

/* NULL unless its calls are to be measured. */
static __always_inline struct thread *probed_thread(void)
{
	struct thread *thread = this_thread();
	struct call_tally *tally = this_tally();

	if (tally)
		tally->hits++;
	if (!thread)
		return NULL;
	return (control.calibrating ? thread->pid == control.tool_pid : thread->target) ? thread :
											  NULL;
}

static __always_inline struct timed *open_call(const struct thread *thread)
{
	return thread && is_in_call(thread) ? timed_of(thread->id) : NULL;
}

/* 0 where it is not in its place on the stack. */
static __always_inline __u64 return_address_at(__u64 sp)
{
	__u64 address = 0;

	if (RETURN_POPS && control.ending == END_AT_EXITS)
		bpf_probe_read_user(&address, sizeof(address), (void *)sp);
	return address;
}

/* Whether the open call is still on the stack, at an entry with the stack pointer @sp. */
static __always_inline bool encloses(const struct timed *timed, __u64 sp)
{
	if (control.ending == END_AT_PROBE || sp > timed->sp ||
	    (sp == timed->sp && !control.loops_to_entry))
		return false;
	return return_address_at(timed->sp) == timed->return_address;
}

static __always_inline void begin_call(struct thread *thread, __u64 sp)
{
	struct call_tally *tally = this_tally();
	__u64 id = thread->id, since;
	struct timed *timed = timed_of(id);

	if (!timed && !bpf_map_update_elem(&timed_threads, &id, &no_timed, BPF_ANY))
		timed = timed_of(id);
	if (!tally)
		return;
	if (!timed) {
		tally->lost++;
		return;
	}
	__builtin_memset(timed, 0, sizeof(*timed));
	timed->sp = sp;
	timed->return_address = return_address_at(sp);
	tally->begun++;
	/* A kernel may switch threads in the middle of this program. */
	since = thread->since;
	begin_running(id);
	timed->call.start = timed->running_since;
	thread->call_turn = control.call_turn;
	barrier();
	if (thread->since != since)
		timed->call.unread = ~0U;
}

static __always_inline int take_entry(struct pt_regs *regs)
{
	struct thread *thread = probed_thread();
	struct timed *timed = open_call(thread);
	__u64 sp = BPF_CORE_READ(regs, sp);

	if (!thread)
		return 0;
	if (timed && encloses(timed, sp)) {
		timed->call.nested += sp != timed->sp;
		timed->call.inner_hits++;
		return 0;
	}
	if (timed)
		abandon_call(thread);
	if (control.admits_calls)
		begin_call(thread, sp);
	return 0;
}

SEC("?uprobe")
int on_call_begin(struct pt_regs *regs)
{
	return control.probes_everywhere ? 0 : take_entry(regs);
}

SEC("?uprobe")
int on_call_begin_anywhere(struct pt_regs *regs)
{
	return control.probes_everywhere ? take_entry(regs) : 0;
}

static __always_inline void send_call(struct timed_call *call)
{
	struct call_tally *tally = this_tally();

	if (!tally)
		return;
	tally->ended++;
	if (bpf_ringbuf_output(&ended_calls, call, sizeof(*call),
			       call->ns > control.urgent_ns ? BPF_RB_FORCE_WAKEUP :
							      BPF_RB_NO_WAKEUP))
		tally->lost++;
}

static __always_inline void end_call(struct thread *thread, struct timed *timed)
{
	__u64 since = thread->since, now;

	thread->call_turn = 0;
	barrier();
	now = bpf_ktime_get_ns();
	end_running(thread->id, now);
	if (thread->since != since)
		timed->call.unread = ~0U;
	timed->call.ns = now - timed->call.start;
	timed->call.cpu = bpf_get_smp_processor_id();
	describe_current(&timed->call.thread, thread);
	send_call(&timed->call);
}

SEC("?uprobe")
int on_call_end(struct pt_regs *regs)
{
	struct thread *thread = probed_thread();
	struct timed *timed = open_call(thread);
	__u64 sp = BPF_CORE_READ(regs, sp);

	if (!thread || !timed)
		return 0;
	sp -= control.ending == END_BY_RETURN_PROBE ? RETURN_POPS : 0;
	if (control.ending == END_AT_PROBE ||
	    (sp == timed->sp && return_address_at(sp) == timed->return_address))
		end_call(thread, timed);
	else if (sp >= timed->sp)
		abandon_call(thread);
	else
		timed->call.inner_hits++;
	return 0;
}

/* One that wakes a thread may go on for long, and that is not the idle state's doing. */
static __always_inline struct cpu_runs *idle_cpu(void)
{
	return (__u32)bpf_get_current_pid_tgid() ? NULL : runs_of(bpf_get_smp_processor_id());
}

static __always_inline int begin_interrupt(__u32 id)
{
	struct timed *timed = open_call(this_thread());
	struct cpu_runs *idle = idle_cpu();

	if (idle) {
		__u64 now = bpf_ktime_get_ns();

		if (now - idle->interrupts_to > BETWEEN_INTERRUPTS_NS) {
			idle->interrupts_from = now;
			idle->interrupt = id;
		}
		idle->interrupts_to = now;
	}
	if (timed && !timed->interrupt_depth++) {
		timed->interrupt = id;
		timed->interrupted_at = time_on_cpu(timed);
	}
	return 0;
}

SEC("?raw_tp")
int on_device_interrupt(__u64 *arguments)
{
	return begin_interrupt(INTERRUPT_ID(INTERRUPT_DEVICE, arguments[0]));
}

SEC("?raw_tp")
int on_soft_interrupt(__u64 *arguments)
{
	return begin_interrupt(INTERRUPT_ID(INTERRUPT_SOFT, arguments[0]));
}

SEC("?raw_tp")
int on_vector(__u64 *arguments)
{
	return begin_interrupt(INTERRUPT_ID(INTERRUPT_VECTOR, arguments[0]));
}

SEC("?raw_tp")
int on_interrupt_end(void *context __attribute__((unused)))
{
	struct timed *timed = open_call(this_thread());
	struct cpu_runs *idle = idle_cpu();

	if (idle)
		idle->interrupts_to = bpf_ktime_get_ns();
	if (!timed || !timed->interrupt_depth)
		return 0;
	if (timed->interrupt_depth == 1)
		charge_interrupt(timed, timed->interrupt,
				 time_on_cpu(timed) - timed->interrupted_at);
	barrier();
	timed->interrupt_depth--;
	return 0;
}

SEC("?perf_event")
int on_fault(void *context __attribute__((unused)))
{
	struct timed *timed = open_call(this_thread());

	if (timed)
		timed->faulted_at = time_in_own_code(timed);
	return 0;
}

static __always_inline int end_fault(bool major)
{
	struct timed *timed = open_call(this_thread());
	__s64 ns;

	if (!timed || !timed->faulted_at)
		return 0;
	ns = time_in_own_code(timed) - timed->faulted_at;
	timed->call.part_ns[PART_FAULTS] += ns > 0 ? ns : 0;
	timed->call.faults++;
	timed->call.major_faults += major;
	timed->faulted_at = 0;
	return 0;
}

SEC("?perf_event")
int on_minor_fault_end(void *context __attribute__((unused)))
{
	return end_fault(false);
}

SEC("?perf_event")
int on_major_fault_end(void *context __attribute__((unused)))
{
	return end_fault(true);
}

SEC("?raw_tp")
int on_idle(__u64 *arguments)
{
	struct cpu_runs *runs = runs_of(bpf_get_smp_processor_id());

	if (runs && (__u32)arguments[0] != IDLE_EXIT)
		runs->idle_state = arguments[0] + 1;
	return 0;
}

#endif
