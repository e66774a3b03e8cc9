// SPDX-License-Identifier: GPL-2.0
/*
 * The lists of names. Each is of beginnings, and leading underscores and Rust's "<" do not count.
 */
#include "analysis/waits/frames.h"

#include <string.h>

#include "analysis/lines/lock_code.h"

#define HINTING_FRAMES 12
#define GIL_FRAMES 3

static const char *const tracing[] = { "bpf_",	       "perf_",	   "traceiter_",
				       "trace_",       "schedule", "preempt_schedule",
				       "cond_resched", NULL };

static const char *const waking[] = { "try_to_wake_up", "wake_up",     "ttwu_",	    "io_schedule",
				      "rwbase_",	"percpu_down", "percpu_up", "percpu_rwsem",
				      "down",		NULL };

static const char *const interrupts[] = { "asm_sysvec_", "asm_common_interrupt", "asm_fred_entry",
					  "el0t_64_irq", "el1h_64_irq",		 NULL };

static const char *const entries[] = { "do_syscall",
				       "x64_sys_call",
				       "entry_",
				       "invoke_syscall",
				       "el0",
				       "exc_page_fault",
				       "asm_",
				       "kthread",
				       "ret_from_fork",
				       "worker_thread",
				       "process_one_work",
				       NULL };

static const char *const libraries[] = { "libc.so",  "libc-2.", "libpthread", "librt",
					 "ld-linux", "ld-musl", "libc.musl",  "libstdc++",
					 "libjvm",   "libc++",	"[vdso]",     NULL };

/* Those libraries' code in a static program, and that of other languages' runtimes. */
static const char *const runtimes[] = { "pthread_",
					"lll_",
					"futex",
					"libc_",
					"GI_",
					"gthread_",
					"new_sem_",
					"do_futex_",
					"clock_nanosleep",
					"nanosleep",
					"usleep",
					"syscall",
					"std::",
					"core::",
					"parking_lot",
					"absl::",
					"operator new",
					"operator delete",
					"runtime.",
					"PlatformEvent::",
					"ObjectMonitor::",
					"ObjectSynchronizer::",
					NULL };

/* These park each thread on a futex of its own, or wait on a condition variable. */
static const char *const other_locks[] = { "absl::Mutex::Lock",
					   "parking_lot::raw_mutex",
					   "parking_lot::raw_rwlock",
					   "runtime.lock2",
					   "lll_lock_wait",
					   "pthread_mutex_",
					   NULL };

static const char *const waits_for_work[] = { "pthread_cond_",
					      "pthread_barrier_",
					      "pthread_join",
					      "pthread_clockjoin",
					      "new_sem_wait",
					      "sem_",
					      "gomp_",
					      "std::__atomic_futex",
					      NULL };

static bool is_one_of(const char *name, const char *const *starts)
{
	for (name += name ? strspn(name, "_<") : 0; name && *starts; starts++)
		if (!strncmp(name, *starts, strlen(*starts)))
			return true;
	return false;
}

static bool in_kernel(const struct trace *frame)
{
	return frame && spot_object(frame->spot) == SPOT_KERNEL_OBJECT;
}

static const char *name_of(struct symbols *symbols, const struct trace *frame)
{
	struct code code;

	symbols_function(symbols, frame->spot, &code);
	return code.function;
}

const char *frames_label(struct symbols *symbols, const struct trace *frame)
{
	struct code code;

	if (!frame)
		return NULL;
	symbols_function(symbols, frame->spot, &code);
	return symbols_label(symbols, &code);
}

static const struct trace *user_part(const struct trace *frame)
{
	while (in_kernel(frame))
		frame = frame->caller;
	return frame;
}

bool frames_reach_user(const struct trace *trace)
{
	return user_part(trace);
}

/* Rust's locks are in std::sys, under a path that differs from version to version. */
static enum stack_hint hint_of(const char *name)
{
	if (is_one_of(name, (const char *const[]){ "pthread_rwlock_", NULL }))
		return HINT_RWLOCK;
	if (is_one_of(name, (const char *const[]){ "ObjectMonitor::enter", "ObjectMonitor::EnterI",
						   NULL }))
		return HINT_MONITOR;
	if (is_one_of(name, other_locks) ||
	    (is_one_of(name, (const char *const[]){ "std::sys", NULL }) &&
	     strstr(name, "_contended")))
		return HINT_LOCK;
	if (is_one_of(name, waits_for_work) || (name && strstr(name, "Condvar::wait")))
		return HINT_FOR_WORK;
	return HINT_NONE;
}

/*
 * A lock anywhere wins: a condition variable's waiter has to get its mutex back. The interpreter of
 * CPython waits on one condition variable only, in a function that a stripped build does not name.
 */
enum stack_hint frames_futex_hint(struct symbols *symbols, const struct trace *trace)
{
	const struct trace *frame = user_part(trace);
	enum stack_hint found = HINT_NONE;
	int past_condition = HINTING_FRAMES;

	for (int i = 0; frame && i < HINTING_FRAMES; i++, frame = frame->caller) {
		const char *name = name_of(symbols, frame);
		enum stack_hint hint = hint_of(name);

		past_condition =
			name && strstr(name, "pthread_cond_timedwait") ? 0 : past_condition + 1;
		if (past_condition <= GIL_FRAMES &&
		    is_one_of(name, (const char *const[]){ "take_gil", "PyEval_", NULL }))
			return HINT_GIL;
		if (hint >= HINT_LOCK)
			return hint;
		found = found ?: hint;
	}
	return found;
}

enum wait_kind frames_kernel_lock(struct symbols *symbols, const struct trace *trace)
{
	for (const struct trace *frame = trace; in_kernel(frame); frame = frame->caller) {
		const char *name = name_of(symbols, frame);

		if (is_one_of(name, (const char *const[]){ "rwsem_down_", NULL }))
			return WAIT_RWSEM;
		if (is_one_of(name, (const char *const[]){ "mutex_lock", NULL }))
			return WAIT_MUTEX;
	}
	return WAIT_OTHER;
}

const struct trace *frames_trimmed(struct symbols *symbols, const struct trace *trace,
				   enum wait_kind kind)
{
	const struct trace *interrupted = trace;

	/* Interrupts nest. But a spinlock may well be taken by an interrupt's handler. */
	for (const struct trace *frame = trace; kind != WAIT_SPINLOCK && in_kernel(frame);
	     frame = frame->caller)
		if (is_one_of(name_of(symbols, frame), interrupts))
			interrupted = frame->caller;
	if (interrupted != trace)
		return interrupted;
	while (in_kernel(trace) &&
	       (!name_of(symbols, trace) || is_one_of(name_of(symbols, trace), tracing)))
		trace = trace->caller;
	return trace;
}

static bool is_lock_plumbing(const char *name)
{
	return !name || is_lock_code(name) || is_one_of(name, waking);
}

static const struct trace *kernel_frame(struct symbols *symbols, const struct trace *trace,
					enum wait_kind kind)
{
	const struct trace *frame = frames_trimmed(symbols, trace, kind);

	while (in_kernel(frame) && is_lock_plumbing(name_of(symbols, frame)))
		frame = frame->caller;
	return in_kernel(frame) ? frame : NULL;
}

/* C++ and Rust inline a thread's closure into the library's function that starts it. */
static bool starts_closure(const char *name)
{
	return name && (strstr(name, "::_M_run") || strstr(name, "__rust_begin_short_backtrace"));
}

static const struct trace *program_frame(struct symbols *symbols, const struct trace *trace)
{
	for (const struct trace *frame = user_part(trace); frame; frame = frame->caller) {
		const char *object = symbols_object_path(symbols, spot_object(frame->spot));
		const char *name = is_one_of(names_base(object), libraries) ?
					   NULL :
					   frames_label(symbols, frame);

		if (name && (!is_one_of(name, runtimes) || starts_closure(name)))
			return frame;
	}
	return NULL;
}

const struct trace *frames_pick(struct symbols *symbols, const struct trace *trace,
				enum wait_kind kind)
{
	if (kind != WAIT_FUTEX && wait_kind_is_lock(kind))
		return kernel_frame(symbols, trace, kind) ?: program_frame(symbols, trace);
	return program_frame(symbols, trace) ?:
		       user_part(trace)	     ? NULL :
					       kernel_frame(symbols, trace, kind);
}

const struct trace *frames_caller(struct symbols *symbols, const struct trace *frame)
{
	const struct trace *caller = frame->caller;

	if (in_kernel(frame))
		return in_kernel(caller) && !is_one_of(name_of(symbols, caller), entries) ? caller :
											    NULL;
	/* Only _start is above main(). */
	caller = program_frame(symbols, caller);
	return caller && caller->caller ? caller : NULL;
}

const char *frames_kernel_function(struct symbols *symbols, const struct trace *trace)
{
	return frames_label(symbols, kernel_frame(symbols, trace, WAIT_OTHER));
}

struct wait_site frames_site(struct symbols *symbols, const struct trace *picked)
{
	struct wait_site site = { 0 };
	const struct trace *frame = picked;
	struct code code;

	if (!picked)
		return site;
	symbols_code(symbols, picked->spot, &code);
	site.function = symbols_label(symbols, &code);
	site.source = code.source;
	site.address = code.function ? 0 : code.address;
	if (in_kernel(picked))
		site.user_function = frames_label(symbols, program_frame(symbols, picked));
	for (int i = 0; i < WAIT_CALLERS && (frame = frame->caller); i++)
		site.callers[i] = frames_label(symbols, frame);
	return site;
}
