/* SPDX-License-Identifier: GPL-2.0 */
/* What process_filter.c shares with its BPF programs. */
#ifndef SOURCE_PERF_PROCESS_COUNT_H
#define SOURCE_PERF_PROCESS_COUNT_H

#include <linux/types.h>

/* The table of members has a byte for each possible pid, in pages. */
#define MEMBERS_A_PAGE 4096
#define MEMBER_PAGES 1024

/* Of one event on one CPU. Only that CPU writes it. */
struct process_count {
	__u64 before; /* the event's whole count, when it was last read */
	__u64 sum;    /* the process's part of that */
	__u64 shown;  /* the sum when the tool last asked, which holds still while it reads */
};

#endif
