// SPDX-License-Identifier: GPL-2.0
/*
 * Serves requests of which one in SLOW_EVERY is slow, for a cause that the mode plants. On counted
 * time, an even request takes STEPS loops of two instructions: 200 us. It is for the guest alone.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../machine/hypercall.h"

#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define STEPS 100000
#define SLOW_EVERY 20
#define HOLD_STEPS (25 * STEPS)
#define PAGES 1000
#define TIMERS 3000
#define THREADS 4
#define STALL_NS 10000000

/* A USDT probe, as <sys/sdt.h> lays it out. It fires only while its semaphore is raised. */
#define PROBE(name)                                                                             \
	do {                                                                                    \
		if (name##_semaphore)                                                           \
			__asm__ volatile("1: nop\n.pushsection .note.stapsdt, \"\", \"note\"\n" \
					 ".balign 4\n.long 8, 3f - 2f, 3\n.asciz \"stapsdt\"\n" \
					 "2: .quad 1b, 0, " #name "_semaphore\n"                \
					 ".asciz \"shop\", \"" #name "\", \"\"\n3: .balign 4\n" \
					 ".popsection");                                        \
	} while (0)

__attribute__((section(".probes"))) volatile unsigned short order__start_semaphore,
	order__done_semaphore;

static void (*slow_part)(void);
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static int wake[2];
static atomic_int helping;
static int64_t usual_load, slow_load;
static jmp_buf escape;
static long nr_requests;

INLINE void loop(long steps)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(steps) : : "cc");
}

/* The PMU counts the load's rates meanwhile. There is no thread-local storage until it ends. */
INLINE void loop_as(int64_t load, long steps)
{
	uint64_t own_base;

	__asm__ volatile("rdfsbase %0" : "=r"(own_base));
	__asm__ volatile("wrfsbase %0" : : "r"(LOAD_FS_BASE + load) : "memory");
	loop(steps);
	__asm__ volatile("wrfsbase %0" : : "r"(own_base) : "memory");
}

APART void parse(void)
{
	loop(STEPS / 4);
}

APART void reply(void)
{
	loop(STEPS / 4 * 3);
}

APART void serve(bool slow)
{
	if (usual_load) {
		loop_as(slow ? slow_load : usual_load, slow ? 5 * STEPS : STEPS);
		return;
	}
	parse();
	if (slow && slow_part)
		slow_part();
	reply();
	__asm__ volatile("");
}

static void pin(int cpu)
{
	cpu_set_t set = { 0 };

	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void start_thread(void *(*run)(void *), long argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, (void *)argument))
		errx(1, "pthread_create");
	pthread_detach(thread);
}

static void call_helpers(int nr)
{
	if (write(wake[1], "abc", nr) != nr)
		err(1, "write");
}

static bool await_call(void)
{
	char byte;

	return read(wake[0], &byte, 1) == 1;
}

APART void rehash(void)
{
	loop(HOLD_STEPS);
}

/* Its trace is larger than the ring. */
static void rehash_all(void)
{
	for (int i = 0; i < 16; i++)
		rehash();
}

/* preempted: a real-time process on the same CPU. */

static void start_backup(void)
{
	pid_t backup = fork();

	if (backup) {
		if (sched_setscheduler(backup, SCHED_FIFO, &(struct sched_param){ 2 }))
			err(1, "SCHED_FIFO");
		return;
	}
	prctl(PR_SET_NAME, "backup");
	close(wake[1]);
	while (await_call())
		rehash();
	_exit(0);
}

static void call_helper(void)
{
	call_helpers(1);
}

/* blocked: a thread on another CPU holds the lock. */

static void *flush(void *unused)
{
	prctl(PR_SET_NAME, "flusher");
	pin(0);
	while (await_call()) {
		pthread_mutex_lock(&table_lock);
		helping = 1;
		rehash();
		helping = 0;
		pthread_mutex_unlock(&table_lock);
	}
	return unused;
}

static void start_flusher(void)
{
	start_thread(flush, 0);
}

APART void look_up(void)
{
	call_helpers(1);
	while (!helping)
		__builtin_ia32_pause();
	pthread_mutex_lock(&table_lock);
	pthread_mutex_unlock(&table_lock);
	__asm__ volatile("");
}

static void sleep_long(void)
{
	usleep(3000);
}

/* frequency: a BPF program reads the clock 10,000 times whenever CPU 1 leaves its idle state. */

static void slow_down_waking(void)
{
	struct bpf_insn code[] = {
		{ BPF_LDX | BPF_MEM | BPF_W, BPF_REG_6, BPF_REG_1, 0, 0 },
		{ BPF_LDX | BPF_MEM | BPF_W, BPF_REG_7, BPF_REG_1, 8, 0 },
		{ BPF_JMP32 | BPF_JNE | BPF_K, BPF_REG_6, 0, 4, -1 },
		{ BPF_JMP | BPF_JNE | BPF_K, BPF_REG_7, 0, 3, 1 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ktime_get_ns },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_7, 0, 0, 1 },
		{ BPF_JMP | BPF_JLT | BPF_K, BPF_REG_7, 0, -3, 10000 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0 },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	static union bpf_attr load, attach;

	load.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	load.insn_cnt = sizeof(code) / sizeof(*code);
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "GPL";
	attach.raw_tracepoint.name = (uintptr_t) "cpu_idle";
	attach.raw_tracepoint.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	if (syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &attach, sizeof(attach)) < 0)
		err(1, "bpf");
}

static void nap(void)
{
	usleep(1);
}

/* page_faults: the memory is given back between the requests. */

static volatile char *pages;

static void map_pages(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pages = mmap(NULL, PAGES * 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
}

static void touch_pages(void)
{
	for (long i = 0; i < PAGES; i++)
		pages[4096 * i] = 1;
}

static void free_pages(void)
{
	madvise((void *)pages, PAGES * 4096L, MADV_DONTNEED);
}

static void map_disk(void)
{
	pages = mmap(NULL, PAGES * 4096L, PROT_READ, MAP_SHARED, open("/dev/vda", O_RDONLY), 0);
	madvise((void *)pages, PAGES * 4096L, MADV_RANDOM);
}

static void read_page(void)
{
	(void)*(pages += 4096);
}

/* interrupts: many timers expire in the middle of the request. */

static int timers[TIMERS];

static void open_timers(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * TIMERS, 2 * TIMERS });
	for (int i = 0; i < TIMERS; i++)
		timers[i] = timerfd_create(CLOCK_MONOTONIC, 0);
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void set_timers(void)
{
	int64_t due = now_ns() + 10000000;
	struct itimerspec when = { .it_value = { due / 1000000000, due % 1000000000 } };

	for (int i = 0; i < TIMERS; i++)
		timerfd_settime(timers[i], TFD_TIMER_ABSTIME, &when, NULL);
	while (now_ns() < due - STEPS * 3 / 2)
		;
}

/* The first of them wakes the thread, which then waits for the others. */
static void await_timer(void)
{
	uint64_t count;

	if (read(timers[0], &count, sizeof(count)) < 0)
		err(1, "timer");
}

/* sibling: on counted time, all busy CPUs share one stream of instructions. */

static void *crowd(void *cpu)
{
	prctl(PR_SET_NAME, cpu ? "bystander" : "encoder");
	pin((int)(long)cpu);
	while (await_call()) {
		helping++;
		while (helping > 0)
			loop(100);
	}
	return NULL;
}

static void start_crowd(void)
{
	start_thread(crowd, 0);
	start_thread(crowd, 2);
	start_thread(crowd, 3);
}

static void call_crowd(void)
{
	helping = 0;
	call_helpers(3);
	while (helping < 3)
		usleep(100);
}

static void dismiss_crowd(void)
{
	helping = 0;
	usleep(1000);
}

/* stalls and frequency: a slow request has the same instructions in five times the time. */

static int64_t add_load(double clock, double ipc, double backend)
{
	/* Sapphire Rapids: slots, retiring, the front end and the back end. */
	struct load_line lines[] = { { 0, LOAD_CLOCK, 0, clock },
				     { 0, 0x00c0, 0, clock * ipc },
				     { 0, 0x01a4, 0, clock * 6 },
				     { 0, 0x02c2, 0, clock * ipc },
				     { 0, 0x019c, 0, clock * (6 - ipc - backend) },
				     { 0, 0x02a4, 0, clock * backend } };

	return hypercall(HYPERCALL_ADD_LOAD, lines, sizeof(lines));
}

static void add_backend_loads(void)
{
	usual_load = add_load(1, 3, 1.5);
	slow_load = add_load(1, 0.6, 5.1);
}

static void add_frontend_loads(void)
{
	usual_load = add_load(1, 3, 1.5);
	slow_load = add_load(1, 0.6, 0.3);
}

static void add_clock_loads(void)
{
	usual_load = add_load(1, 3, 1.5);
	slow_load = add_load(0.2, 3, 1.5);
}

static void jump_out(void)
{
	longjmp(escape, 1);
}

static const struct mode {
	const char *name;
	void (*set_up)(void), (*before)(void), (*inside)(void), (*after)(void);
} * mode, modes[] = {
	{ .name = "even" },
	{ "preempted", start_backup, .inside = call_helper },
	{ "blocked", start_flusher, .inside = look_up },
	{ "asleep", .inside = sleep_long },
	{ "nap", slow_down_waking, .inside = nap },
	{ "woken", open_timers, set_timers, .inside = await_timer },
	{ "paging", map_disk, .inside = read_page },
	{ "faults", map_pages, .inside = touch_pages, .after = free_pages },
	{ "interrupts", open_timers, .before = set_timers },
	{ "work", .inside = rehash },
	{ "long", .inside = rehash_all },
	{ "backend", .set_up = add_backend_loads },
	{ "frontend", .set_up = add_frontend_loads },
	{ "clock", .set_up = add_clock_loads },
	{ "sibling", start_crowd, call_crowd, .after = dismiss_crowd },
	{ "jumps", .inside = jump_out },
};

static void serve_one(bool slow)
{
	if (slow && mode->before)
		mode->before();
	PROBE(order__start);
	if (!setjmp(escape))
		serve(slow);
	PROBE(order__done);
	if (slow && mode->after)
		mode->after();
}

/* Functions of every shape, each with as many loops in all as a request. */

APART long descend(int depth)
{
	long below = depth ? descend(depth - 1) : 0;

	loop(STEPS / 10);
	return below * below + 1;
}

/* It ends by jumping to another function, and this one to the C library. */
APART void forward(void)
{
	parse();
	reply();
}

APART int doze(void)
{
	return usleep(1000);
}

APART void tiny(void)
{
	__asm__ volatile("");
}

INLINE void checksum(void)
{
	loop(10);
}

APART void unused(void)
{
	checksum();
}

static void *serve_and_leave(void *unused)
{
	serve(false);
	return unused;
}

static void shapes(void)
{
	descend(9);
	forward();
	doze();
}

static void threads(void)
{
	pthread_t all[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&all[i], NULL, serve_and_leave, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

/* The child waits for its probes. */
static void child(void)
{
	if (!fork()) {
		usleep(150000);
		serve(false);
		_exit(0);
	}
	wait(NULL);
}

static void hot(void)
{
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	for (int i = 0; i < 100; i++) {
		tiny();
		loop(500);
	}
	clock_gettime(CLOCK_MONOTONIC, &to);
	if ((to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec > STALL_NS)
		errx(1, "stalled");
}

static const struct {
	const char *name;
	void (*round)(void);
} rounds[] = {
	{ "shapes", shapes }, { "threads", threads }, { "children", child }, { "hot", hot }
};

int main(int argc, char **argv)
{
	void (*round)(void) = NULL;

	for (size_t i = 0; argc == 3 && i < sizeof(modes) / sizeof(*modes); i++)
		mode = strcmp(argv[1], modes[i].name) ? mode : &modes[i];
	for (size_t i = 0; argc == 3 && i < sizeof(rounds) / sizeof(*rounds); i++)
		round = strcmp(argv[1], rounds[i].name) ? round : rounds[i].round;
	if ((!mode && !round) || pipe(wake))
		errx(2, "usage: requests MODE COUNT; a count of 0 is for ever");
	nr_requests = strtol(argv[2], NULL, 10) ?: INT64_MAX;
	pin(1);
	if (mode && mode->set_up)
		mode->set_up();
	slow_part = mode ? mode->inside : NULL;
	puts("running");
	fflush(stdout);
	for (long i = 1; i <= nr_requests; i++) {
		if (round)
			round();
		else
			serve_one(i % SLOW_EVERY == 0);
	}
	return 0;
}
