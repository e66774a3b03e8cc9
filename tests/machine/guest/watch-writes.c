// SPDX-License-Identifier: GPL-2.0
/*
 * watch-writes ADDRESS HITS SECONDS: prints each CPU's writes to four bytes, from a watchpoint that
 * the kernel disarms after HITS. perf has no option for that.
 */
#include <err.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_CPUS 255

static int watch(int cpu, uint64_t address, int hits)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.sample_period = 1,
		.disabled = 1,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = address,
		.bp_len = HW_BREAKPOINT_LEN_4,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_REFRESH, hits))
		err(1, "cannot watch CPU %d", cpu);
	return fd;
}

int main(int argc, char **argv)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	int fds[MAX_CPUS];

	if (argc != 4)
		errx(2, "usage: watch-writes ADDRESS HITS SECONDS");
	for (int cpu = 0; cpu < cpus; cpu++)
		fds[cpu] = watch(cpu, strtoull(argv[1], NULL, 16), atoi(argv[2]));
	usleep(atof(argv[3]) * 1e6);
	for (int cpu = 0; cpu < cpus; cpu++) {
		uint64_t writes;

		if (read(fds[cpu], &writes, sizeof(writes)) != sizeof(writes))
			err(1, "cannot read the count of CPU %d", cpu);
		printf("%lu\n", writes);
	}
	return 0;
}
