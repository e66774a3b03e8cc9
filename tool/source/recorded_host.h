/* SPDX-License-Identifier: GPL-2.0 */
/* What a file of samples says of its host, by which its code can be found on this one. */
#ifndef SOURCE_RECORDED_HOST_H
#define SOURCE_RECORDED_HOST_H

#include "source/record.h"

struct kernel_module {
	uint64_t start, end;
	char name[64]; /* in brackets, as in /proc/kallsyms */
};

/* It grows while the file is read. */
struct recorded_host {
	char *folder;	    /* of the file; NULL for a pipe */
	char release[72];   /* of the kernel; empty if not known */
	bool is_this_host;  /* by its name and that release */
	uint64_t not_after; /* then a program that changed later, in ns of the day, is another */

	struct build_id kernel_id;
	char kernel_mark[32]; /* a symbol at the start of the kernel's code; empty if not known */
	uint64_t kernel_mark_at;
	struct kernel_module *modules;
	size_t nr_modules;
};

#endif
