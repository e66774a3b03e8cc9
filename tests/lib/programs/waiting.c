// SPDX-License-Identifier: GPL-2.0
/* waiting MODE [NUMBER]: threads that wait in a known way. It prints "running", and never ends. */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void
#define INLINE static inline __attribute__((always_inline))
#define WORKERS 8
#define HOLD_US 20000
#define CELLS (1 << 20) /* a cache line each */
#define BLOCK 4096
#define REGION (8 << 20)
#define WIDE_REGION (512L << 20)

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER, log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static sem_t asked, answered;
static int number, fds[4];

INLINE long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINE void compute(long us)
{
	for (long end = microseconds() + us; microseconds() < end;)
		for (volatile int i = 0; i < 2000; i++)
			continue;
}

struct role {
	const char *name;
	void (*step)(void);
	int count;
	int pause_us; /* between steps */
};

__attribute__((noreturn)) static void *play(void *argument)
{
	const struct role *role = argument;

	prctl(PR_SET_NAME, role->name);
	for (;;) {
		role->step();
		if (role->pause_us)
			usleep(role->pause_us);
	}
}

STEP lookup(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_mutex_unlock(&cache_lock);
}

STEP rebuild(void)
{
	pthread_mutex_lock(&cache_lock);
	compute(HOLD_US);
	pthread_mutex_unlock(&cache_lock);
}

STEP reindex(void)
{
	static volatile char *cells;
	static unsigned int at;

	cells = cells ?:
			mmap(NULL, 64L * CELLS, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	pthread_mutex_lock(&cache_lock);
	for (int i = 0; i < CELLS; i++)
		at = (at * 1664525 + 1013904223 + cells[64L * at]) % CELLS;
	pthread_mutex_unlock(&cache_lock);
}

STEP hash(void)
{
	compute(HOLD_US / 3);
}

STEP sort(void)
{
	compute(HOLD_US / 3);
}

STEP copy(void)
{
	compute(HOLD_US / 3);
}

STEP compact(void)
{
	pthread_mutex_lock(&cache_lock);
	hash();
	sort();
	copy();
	pthread_mutex_unlock(&cache_lock);
}

STEP doze(void)
{
	pthread_mutex_lock(&cache_lock);
	usleep(HOLD_US);
	pthread_mutex_unlock(&cache_lock);
}

STEP parse(void)
{
	compute(3000);
}

STEP count_request(void)
{
	pthread_mutex_lock(&cache_lock);
	usleep(1000);
	pthread_mutex_unlock(&cache_lock);
}

STEP read_table(void)
{
	pthread_rwlock_rdlock(&table_lock);
	pthread_rwlock_unlock(&table_lock);
}

STEP write_table(void)
{
	pthread_rwlock_wrlock(&table_lock);
	pthread_rwlock_unlock(&table_lock);
}

STEP resize_table(void)
{
	pthread_rwlock_wrlock(&table_lock);
	compute(HOLD_US);
	pthread_rwlock_unlock(&table_lock);
}

STEP scan_table(void)
{
	pthread_rwlock_rdlock(&table_lock);
	compute(HOLD_US);
	pthread_rwlock_unlock(&table_lock);
}

STEP map_little(void)
{
	munmap(mmap(NULL, BLOCK, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), BLOCK);
}

/* Changing the protection of many pages holds mmap_lock for writing. */
STEP protect_much(void)
{
	static char *region;

	if (!region) {
		prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
		region = mmap(NULL, WIDE_REGION, PROT_READ,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	}
	mprotect(region, WIDE_REGION, PROT_NONE);
	mprotect(region, WIDE_REGION, PROT_READ);
}

STEP list_keys(void)
{
	int fd = open("/proc/keys", O_RDONLY); /* it is printed under key_serial_lock */
	char text[BLOCK];

	while (pread(fd, text, sizeof(text), 0) >= 0)
		continue;
	err(1, "/proc/keys");
}

STEP mount_and_unmount(void)
{
	if (!mount("none", "/run/test", "ramfs", 0, NULL))
		umount2("/run/test", MNT_DETACH);
}

STEP commit(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_mutex_lock(&log_lock);
	pthread_mutex_unlock(&log_lock);
	pthread_mutex_unlock(&cache_lock);
}

STEP write_log(void)
{
	static char block[BLOCK] __attribute__((aligned(BLOCK)));
	static int disk;

	disk = disk ?: open("/dev/vda", O_RDONLY | O_DIRECT);
	pthread_mutex_lock(&log_lock);
	if (pread(disk, block, sizeof(block), 0) < 0)
		err(1, "/dev/vda");
	pthread_mutex_unlock(&log_lock);
}

STEP cache_then_log(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&log_lock);
}

STEP log_then_cache(void)
{
	pthread_mutex_lock(&log_lock);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&cache_lock);
}

STEP lock_and_leave(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_exit(NULL);
}

STEP ask_helper(void)
{
	pthread_mutex_lock(&cache_lock);
	sem_post(&asked);
	sem_wait(&answered);
	pthread_mutex_unlock(&cache_lock);
}

STEP answer(void)
{
	sem_wait(&asked);
	compute(HOLD_US);
	sem_post(&answered);
}

INLINE void pin(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(1, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

STEP serve(void)
{
	pin();
	compute(500);
}

STEP take_cpu(void)
{
	pin();
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "cannot become a real-time thread");
	compute(30000);
}

STEP await_work(void)
{
	pthread_mutex_lock(&cache_lock);
	pthread_cond_wait(&work_ready, &cache_lock);
	pthread_mutex_unlock(&cache_lock);
}

/* As std::future parks a thread, and on a value that a mutex could have. */
STEP await_future(void)
{
	static unsigned int words[] = { 1U << 31, 2 };
	static int taken;
	unsigned int *word = &words[__sync_fetch_and_add(&taken, 1) % 2];

	syscall(SYS_futex, word, FUTEX_WAIT, *word, NULL);
}

STEP await_event(void)
{
	int fd = epoll_create1(0);

	epoll_wait(fd, &(struct epoll_event){ 0 }, 1, 200);
	close(fd);
}

STEP receive(void)
{
	if (read(fds[0], &(char){ 0 }, 1) < 0)
		err(1, "read");
}

STEP produce(void)
{
	compute(HOLD_US);
	if (write(fds[1], "", 1) < 0)
		err(1, "write");
}

STEP ping(void)
{
	if (write(fds[1], "", 1) < 0 || read(fds[2], &(char){ 0 }, 1) < 0)
		err(1, "ping");
}

STEP pong(void)
{
	if (read(fds[0], &(char){ 0 }, 1) < 0 || write(fds[3], "", 1) < 0)
		err(1, "pong");
}

static int listening(struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	*address = (struct sockaddr_in){ AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	if (bind(fd, (void *)address, sizeof(*address)) || listen(fd, 1) ||
	    getsockname(fd, (void *)address, &(socklen_t){ sizeof(*address) }))
		err(1, "cannot listen");
	return fd;
}

/* The server takes a while over each request, and the client as long before the next. */
STEP request(void)
{
	if (write(fds[1], "", 1) < 0 || read(fds[1], &(char){ 0 }, 1) < 0)
		err(1, "request");
	compute(HOLD_US);
}

STEP respond(void)
{
	if (read(fds[0], &(char){ 0 }, 1) < 0)
		err(1, "respond");
	compute(HOLD_US);
	if (write(fds[0], "", 1) < 0)
		err(1, "respond");
}

static void connect_pair(void)
{
	struct sockaddr_in address;
	int listener = listening(&address);

	fds[1] = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(fds[1], (void *)&address, sizeof(address)))
		err(1, "cannot connect");
	fds[0] = accept(listener, NULL, NULL);
}

STEP write_little(void)
{
	if (pwrite(fds[0], "", 1, 0) < 0)
		err(1, "pwrite");
}

STEP write_much(void)
{
	static char much[REGION];

	if (pwrite(fds[0], much, sizeof(much), 0) < 0)
		err(1, "pwrite");
}

INLINE void with_file_lock(long us)
{
	int fd = open("/run/test/journal", O_WRONLY);

	flock(fd, LOCK_EX);
	compute(us);
	close(fd);
}

STEP append(void)
{
	with_file_lock(0);
}

STEP archive(void)
{
	with_file_lock(HOLD_US);
}

static void inherit_priority(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&cache_lock, &attributes);
}

static void own_mounts(void)
{
	if (unshare(CLONE_NEWNS))
		err(1, "unshare");
}

static void open_file(void)
{
	fds[0] = open("/run/test/journal", O_WRONLY | O_CREAT, 0600);
}

/* clang-format off */
#define WORKING(step) { "worker", step, WORKERS, 200 }
static const struct mode {
	const char *name;
	struct role roles[5];
	void (*prepare)(void);
} modes[] = {
	{ "computing", .roles = { { "flusher", rebuild, 1, 1000 }, WORKING(lookup) } },
	{ "missing", .roles = { { "flusher", reindex, 1, 100 }, WORKING(lookup) } },
	{ "missing-beside", .roles = { { "flusher", reindex, 1, 100 }, WORKING(lookup),
				       { "parser", parse, 1, 0 } } },
	{ "inheriting", { { "flusher", rebuild, 1, 1000 }, WORKING(lookup) }, inherit_priority },
	{ "flock", { { "archiver", archive, 1, 1000 }, WORKING(append) }, open_file },
	{ "helpers", .roles = { { "flusher", compact, 1, 1000 }, WORKING(lookup) } },
	{ "sleeping", .roles = { { "flusher", doze, 1, 1000 }, WORKING(lookup) } },
	{ "brief", .roles = { { "worker", count_request, WORKERS, 0 }, { "parser", parse, 1, 0 } } },
	{ "writer", .roles = { { "resizer", resize_table, 1, 1000 }, WORKING(read_table) } },
	{ "reader", .roles = { { "scanner", scan_table, 1, 1000 }, WORKING(write_table) } },
	{ "mmap", .roles = { { "protector", protect_much, 1, 2000 }, WORKING(map_little) } },
	{ "spin", .roles = { { "lister", list_keys, 4, 0 } } },
	{ "mount", { WORKING(mount_and_unmount) }, own_mounts },
	{ "inode", { { "bulk", write_much, 1, 100 }, WORKING(write_little) }, open_file },
	{ "chain", .roles = { { "logger", write_log, 1, 1000 }, { "committer", commit, 1, 0 },
			      WORKING(lookup) } },
	{ "helper", .roles = { { "flusher", ask_helper, 1, 1000 }, { "helper", answer, 1, 0 },
			       WORKING(lookup) } },
	{ "deadlock", .roles = { { "left", cache_then_log, 1, 0 }, { "right", log_then_cache, 1, 0 } } },
	{ "abandoned", .roles = { { "quitter", lock_and_leave, 1, 0 }, WORKING(lookup) } },
	{ "server", .roles = { { "server", serve, 1, 500 } } },
	{ "quiet-server", .roles = { { "server", serve, 1, 10000 } } },
	{ "hog", .roles = { { "hog", take_cpu, 1, 10000 } } },
	{ "rare-hog", .roles = { { "hog", take_cpu, 1, 300000 } } },
	{ "contest", .roles = { { "hog", take_cpu, 1, 3000 }, { "server", serve, 2, 500 } } },
	{ "pool", .roles = { WORKING(await_work), { "poller", await_event, 1, 0 },
			     { "reader", receive, 1, 0 }, { "parked", await_future, 2, 0 } } },
	{ "pipe", .roles = { { "producer", produce, 1, 0 }, { "consumer", receive, 1, 0 } } },
	{ "socket", { { "client", request, 1, 0 }, { "server", respond, 1, 0 } }, connect_pair },
	{ "crowd", .roles = { WORKING(parse) } },
	{ "few-busy", .roles = { WORKING(await_work), { "parser", parse, 1, 0 } } },
	{ "switch", .roles = { { "ping", ping, 1, 0 }, { "pong", pong, 1, 0 } } },
};
/* clang-format on */

static void start(const struct role *role)
{
	int count = role->count == WORKERS && number ? number : role->count;
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	while (count--)
		if (pthread_create(&thread, &small, play, (void *)role))
			errx(1, "cannot start a thread");
}

int main(int argc, char **argv)
{
	number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
	pthread_barrier_init(&both, NULL, 2);
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	if (pipe(fds) || pipe(fds + 2))
		err(1, "pipe");
	for (const struct mode *mode = modes; argc > 1 && mode < *(&modes + 1); mode++) {
		if (strcmp(argv[1], mode->name) != 0)
			continue;
		if (mode->prepare)
			mode->prepare();
		for (const struct role *role = mode->roles; role->name; role++)
			start(role);
		usleep(HOLD_US);
		fputs("running\n", stderr);
		for (;;)
			pause();
	}
	errx(2, "usage: waiting MODE [WORKERS]");
}
