/* SPDX-License-Identifier: GPL-2.0 */
/* The agent's protocol; link.py is the other end. Each message is a header and then its data. */
#ifndef MACHINE_AGENT_H
#define MACHINE_AGENT_H

#include <stdint.h>

struct header {
	uint32_t job;
	uint32_t type;
	uint32_t size;
};

enum message {
	/* From the host. */
	START,	/* struct winsize (no rows: pipes); then directory, NAME=VALUEs, "", arguments */
	INPUT,	/* at most PIPE_BUF bytes, and no more until TAKEN; none closes the input */
	SIGNAL, /* int32_t, for the job's process group */
	/* From the guest. */
	READY,
	STARTED, /* int32_t process id */
	TAKEN,
	OUTPUT,
	ERRORS,
	EXITED, /* int32_t, as a shell gives it; all that the job itself wrote came before */
};

_Noreturn void agent_serve(int (*opener)(void));

#endif
