// SPDX-License-Identifier: GPL-2.0
/*
 * Only descriptors hold the probes, so the kernel removes them even if the tool is killed.
 *
 * To change a probe, the kernel locks it and then takes dup_mmap_sem, which waits for a grace
 * period of RCU unless that has just been done. A thread that meets the probe meanwhile sleeps for
 * those tens of milliseconds. So a decoy in the tool's own code is set first, and does the waiting.
 */
#include "source/waits/timing/uprobes.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/waits/timing/stand_in.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

#define ENOTSUPP 524 /* the kernel's own, which it lets out */
#define SEMAPHORE_SHIFT 32

struct uprobe {
	int fd;
	struct bpf_link *link; /* NULL for a decoy */
};

static int refuse(int code, struct error *err)
{
	if (code == EACCES || code == EPERM)
		return fail(err, EACCES, "cannot set a probe: %s", strerror(code));
	if (code == ENOTSUPP || code == EOPNOTSUPP || code == ENOEXEC) {
		fail(err, ENOTSUP, "the kernel cannot probe an instruction of that function");
		return remedy(err, "Measure its caller instead.");
	}
	fail(err, code, "cannot set a probe: %s", strerror(code));
	return remedy(
		err,
		"The kernel needs CONFIG_UPROBE_EVENTS, and the program must be in a regular file.");
}

static int open_probe(const char *path, uint64_t offset, uint64_t config, pid_t tid)
{
	struct perf_event_attr attr = {
		.type = (uint32_t)statfile_number("/sys/bus/event_source/devices/uprobe/type", -1),
		.size = sizeof(attr),
		.config = config,
		.uprobe_path = (uintptr_t)path,
		.probe_offset = offset,
	};

	return (int)syscall(SYS_perf_event_open, &attr, tid, tid == EVERY_PROCESS ? 0 : -1, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static void set_decoy(struct uprobes *uprobes)
{
	int fd = open_probe("/proc/self/exe", stand_in_decoy(), 0, getpid());

	if (fd >= 0)
		APPEND(uprobes->at, uprobes->nr)->fd = fd;
}

/* Returns 0 or an errno. The link has a descriptor of its own, so that the probe outlasts it. */
static int add_sites(struct uprobes *uprobes, const struct bpf_program *program,
		     const struct probe_sites *sites, bool on_return, pid_t tid)
{
	for (const struct probe_site *site = sites->at; site < sites->at + sites->nr; site++) {
		AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", site->fd);
		int fd = open_probe(path, site->offset,
				    site->semaphore << SEMAPHORE_SHIFT | on_return, tid);
		int copy = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
		struct bpf_link *link =
			copy < 0 ? NULL : bpf_program__attach_perf_event(program, copy);
		int code = errno;

		if (fd >= 0)
			*APPEND(uprobes->at, uprobes->nr) = (struct uprobe){ fd, link };
		if (!link && copy >= 0)
			close(copy);
		if (!link)
			return code;
	}
	return 0;
}

/*
 * No call may begin whose end would be missed. Of two probes on one instruction the later one runs
 * first, which suits a function that is only a return.
 */
int uprobes_add(struct uprobes *uprobes, const struct probes *probes,
		const struct call_request *request, pid_t tid, struct error *err)
{
	bool on_return = request->ending == END_BY_RETURN_PROBE;
	const char *begin = tid == EVERY_PROCESS ? "on_call_begin_anywhere" : "on_call_begin";
	int code;

	if (uprobes->nr)
		set_decoy(uprobes);
	code = add_sites(uprobes, probes_program(probes, "on_call_end"),
			 on_return ? &request->begins : &request->ends, on_return, tid);
	if (!code)
		code = add_sites(uprobes, probes_program(probes, begin), &request->begins, false,
				 tid);
	return code && code != ESRCH ? refuse(code, err) : 0;
}

/* Detaching a program can take a grace period too, so the decoy comes after that. */
uint64_t uprobes_remove(struct uprobes *uprobes, bool are_met)
{
	uint64_t unseen_ns = 0, nr_real = 0;

	for (size_t i = uprobes->nr; i--;) {
		uint64_t start = clock_now();

		if (!uprobes->at[i].link)
			continue;
		bpf_link__destroy(uprobes->at[i].link);
		if (are_met)
			set_decoy(uprobes);
		unseen_ns += clock_now() - start;
		nr_real++;
		close(uprobes->at[i].fd);
	}
	for (size_t i = 0; i < uprobes->nr; i++)
		if (!uprobes->at[i].link)
			close(uprobes->at[i].fd);
	free(uprobes->at);
	*uprobes = (struct uprobes){ 0 };
	return nr_real && are_met ? unseen_ns / nr_real : 0;
}
