// SPDX-License-Identifier: GPL-2.0
/* Only descriptors hold the probes, so the kernel removes them even if the tool is killed. */
#include "source/waits/timing/uprobes.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "util/alloc.h"

#define ENOTSUPP 524 /* the kernel's own, which it lets out */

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

/* Returns 0 or an errno. */
static int add_sites(struct uprobes *uprobes, const struct bpf_program *program,
		     const struct probe_sites *sites, bool on_return, pid_t tid)
{
	for (const struct probe_site *site = sites->at; site < sites->at + sites->nr; site++) {
		AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", site->fd);
		LIBBPF_OPTS(bpf_uprobe_opts, options, .ref_ctr_offset = site->semaphore,
			    .retprobe = on_return);
		struct bpf_link *link =
			bpf_program__attach_uprobe_opts(program, tid, path, site->offset, &options);

		if (!link)
			return errno;
		*APPEND(uprobes->links, uprobes->nr_links) = link;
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
	int code =
		add_sites(uprobes, probes_program(probes, "on_call_end"), on_return ? &request->begins : &request->ends, on_return, tid) ?:
			add_sites(uprobes, probes_program(probes, begin), &request->begins, false,
				  tid);

	return code && code != ESRCH ? refuse(code, err) : 0;
}

void uprobes_remove(struct uprobes *uprobes)
{
	while (uprobes->nr_links)
		bpf_link__destroy(uprobes->links[--uprobes->nr_links]);
	free(uprobes->links);
	uprobes->links = NULL;
}
