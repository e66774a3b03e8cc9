// SPDX-License-Identifier: GPL-2.0
/* Looks for a signal in long loops, and leaves the closing of descriptors to a child. */
#include "os/descriptors.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "os/workload.h"
#include "util/alloc.h"

#define FEW 256

bool descriptors_interrupted(size_t done)
{
	return done >= FEW && workload_signal_pending();
}

static void close_each(const int *fds, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		close(fds[i]);
}

/* Whoever reads our output must not have to wait for the child. */
__attribute__((noreturn)) static void close_last(const int *fds, size_t nr, const bool *kept,
						 int highest, int gate)
{
	for (int fd = 0; fd <= highest; fd++)
		if (!kept[fd] && fd != gate)
			close(fd);
	while (read(gate, &(char){ 0 }, 1) > 0)
		continue;
	close_each(fds, nr);
	_exit(0);
}

/* Only the last close of a file takes time, so the child waits until ours are done. */
static void close_through_child(const int *fds, size_t nr)
{
	AUTO_FREE bool *kept = NULL;
	int gate[2], highest;

	if (pipe2(gate, O_CLOEXEC)) {
		close_each(fds, nr);
		return;
	}
	highest = gate[1];
	for (size_t i = 0; i < nr; i++)
		highest = MAX(highest, fds[i]);
	kept = xcalloc(highest + 1, sizeof(*kept));
	for (size_t i = 0; i < nr; i++)
		kept[fds[i]] = true;
	if (!fork())
		close_last(fds, nr, kept, highest, gate[0]);
	close_each(fds, nr);
	close_each(gate, ARRAY_SIZE(gate));
}

void descriptors_close(const int *fds, size_t nr)
{
	for (; nr > FEW && !workload_signal_pending(); nr -= FEW, fds += FEW)
		close_each(fds, FEW);
	if (nr > FEW)
		close_through_child(fds, nr);
	else
		close_each(fds, nr);
}
