// SPDX-License-Identifier: GPL-2.0
/* Which processes descend from the target. */
#include "source/common/family.h"

#include <sched.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/statfile.h"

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
	*family = (struct family){ root, root,
				   .members = xcalloc(MAX_PIDS / BITS, sizeof(*family->members)) };
	set_member(family, root, true);
}

void family_add(struct family *family, pid_t pid)
{
	set_member(family, pid, true);
}

void family_update(struct family *family, const struct record *record)
{
	family->births += record->kind == RECORD_FORK && family_has(family, record->parent);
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
	struct threads all = process_threads(family->root, true);

	/* That leaves the orphans, for the moment. */
	for (size_t i = 0; i < all.nr; i++)
		set_member(family, all.at[i].pid, false);
	for (pid_t first = 0; first <= family->highest && first < MAX_PIDS; first += BITS)
		for (uint64_t word = family->members[first / BITS]; word; word &= word - 1)
			append_threads(&all, first + __builtin_ctzll(word));
	for (size_t i = 0; i < all.nr; i++)
		set_member(family, all.at[i].pid, true);
	return all;
}

static struct cpuset listed_cpus(const char *name)
{
	AUTO_FREE char *text = statfile_read("/sys/devices/system/cpu/%s", name);
	struct cpuset cpus = { 0 };

	return text && !cpuset_parse(&cpus, text, IGNORE_ERROR) ? cpus : (struct cpuset){ 0 };
}

struct cpuset family_allowed_among(const struct threads *threads, const struct cpuset *cpus)
{
	struct cpuset all = { 0 };

	for (size_t i = 0; i < threads->nr; i++) {
		struct cpuset allowed = { 0 };

		sched_getaffinity(threads->at[i].tid, sizeof(allowed), (cpu_set_t *)&allowed);
		all = cpuset_or(&all, &allowed);
	}
	return cpuset_and(&all, cpus);
}

static bool may_run_on(const struct threads *threads, const struct cpuset *cpus)
{
	struct cpuset allowed = family_allowed_among(threads, cpus);

	return cpuset_count(&allowed);
}

bool family_prefers_cpus(const struct threads *threads, struct cpuset *cpus)
{
	struct cpuset isolated, tickless;

	if (threads->nr <= MANY_THREADS)
		return false;
	isolated = listed_cpus("isolated");
	tickless = listed_cpus("nohz_full");
	isolated = cpuset_or(&isolated, &tickless);
	if (cpuset_count(&isolated) && may_run_on(threads, &isolated))
		return false;
	*cpus = cpuset_minus(cpus, &isolated);
	return true;
}
