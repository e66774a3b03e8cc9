// SPDX-License-Identifier: GPL-2.0
/* Which processes descend from the target. */
#include "source/common/family.h"

#include <stdlib.h>

#include "util/alloc.h"

#define MAX_PIDS (1 << 22) /* the kernel's PID_MAX_LIMIT */
#define BITS 64

void family_free(struct family *family)
{
	free(family->members);
}

bool family_has(const struct family *family, pid_t pid)
{
	return pid > 0 && pid < MAX_PIDS && family->members[pid / BITS] >> pid % BITS & 1;
}

static void set_member(struct family *family, pid_t pid, bool member)
{
	if (pid > 0 && pid < MAX_PIDS && family_has(family, pid) != member)
		family->members[pid / BITS] ^= 1ULL << pid % BITS;
	if (member && pid > family->highest && pid < MAX_PIDS)
		family->highest = pid;
}

void family_init(struct family *family, pid_t root)
{
	*family = (struct family){ root, root, xcalloc(MAX_PIDS / BITS, sizeof(*family->members)) };
	set_member(family, root, true);
}

void family_update(struct family *family, const struct record *record)
{
	if (record->pid != record->tid || record->pid == family->root)
		return;
	if (record->kind == RECORD_FORK)
		set_member(family, record->pid, family_has(family, record->parent));
	else if (record->kind == RECORD_EXIT)
		set_member(family, record->pid, false);
}

static void append_threads(struct threads *all, pid_t pid)
{
	struct threads own = process_threads(pid, false);

	for (size_t i = 0; i < own.nr; i++)
		*APPEND(all->at, all->nr) = own.at[i];
	free(own.at);
}

struct threads family_threads(struct family *family)
{
	struct threads known = process_threads(family->root, true), all = { 0 };

	for (size_t i = 0; i < known.nr; i++)
		set_member(family, known.at[i].pid, true);
	free(known.at);
	for (pid_t first = 0; first <= family->highest && first < MAX_PIDS; first += BITS)
		for (uint64_t word = family->members[first / BITS]; word; word &= word - 1)
			append_threads(&all, first + __builtin_ctzll(word));
	return all;
}
