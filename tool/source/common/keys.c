// SPDX-License-Identifier: GPL-2.0
/* Turns keys into named scopes. */
#include "source/common/keys.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define OVERFLOW_NAME "other"
#define TABLE_FULL "The table is full"

/* Whether @path is @top or below it, component by component. Slashes may be doubled or left off. */
static bool is_within(const char *path, const char *top)
{
	for (;;) {
		size_t length;

		path += strspn(path, "/");
		top += strspn(top, "/");
		if (!*top)
			return true;
		length = strcspn(top, "/");
		if (strcspn(path, "/") != length || memcmp(path, top, length) != 0)
			return false;
		path += length;
		top += length;
	}
}

static bool is_selected(const struct key *key, const struct key_filter *filter)
{
	const char *top = filter->cgroup;

	if (filter->pid)
		return !key->overflow && key->id == (uint64_t)filter->pid;
	if (!top)
		return true;
	if (!strncmp(top, CGROUP_MOUNT, strlen(CGROUP_MOUNT)) && is_within(top, CGROUP_MOUNT))
		top += strlen(CGROUP_MOUNT);
	return is_within(key->name, top);
}

struct scope_counts *key_scope(struct counts *counts, const struct key *key,
			       const struct key_filter *filter)
{
	char name[TMA_MAX_KEY_NAME + 32];
	struct scope_counts *scope;

	if (!is_selected(key, filter))
		return NULL;
	if (key->overflow)
		snprintf(name, sizeof(name), OVERFLOW_NAME);
	else if (key->kind == KEYS_PROCESS)
		snprintf(name, sizeof(name), "%s/%" PRIu64, key->name, key->id);
	else if (key->name[0])
		snprintf(name, sizeof(name), "%s", key->name);
	else
		snprintf(name, sizeof(name), "cgroup-%" PRIu64, key->id);
	scope = counts_scope(counts, -1, name);
	scope->seconds = counts->seconds;
	return scope;
}

void key_note_overflow(struct counts *counts, const struct plan *plan)
{
	counts_note(counts,
		    TABLE_FULL ": each %s after the first %d is counted as '" OVERFLOW_NAME
			       "'. 'start --keys' makes more room.",
		    key_kind_names[plan->by], plan->keys);
}

int keys_require(enum key_kind by, enum key_kind kind, const struct key_filter *filter,
		 struct error *err)
{
	enum key_kind implied = filter->pid ? KEYS_PROCESS : KEYS_CGROUP;

	if (filter->pid && filter->cgroup)
		return fail_usage(err, "a process and a cgroup cannot both be selected");
	if ((filter->pid || filter->cgroup) && kind && kind != implied)
		return fail_usage(err, "a %s cannot be split by %s", key_kind_names[implied],
				  key_kind_names[kind]);
	if (filter->pid || filter->cgroup)
		kind = implied;
	if (by && (!kind || kind == by))
		return 0;
	fail(err, ENOKEY, "the collection does not count for each %s",
	     kind ? key_kind_names[kind] : "cgroup or process");
	return remedy(err, "Run 'tmactl stop', and then 'tmactl start --by %s'.",
		      key_kind_names[kind ? kind : KEYS_CGROUP]);
}

int keys_none_selected(const struct key_filter *filter, const struct counts *counts,
		       struct error *err)
{
	if (filter->pid)
		fail(err, ESRCH, "nothing has been counted for process %d", filter->pid);
	else
		fail(err, ESRCH, "nothing has been counted for the cgroup '%.300s'",
		     filter->cgroup);
	for (size_t i = 0; i < counts->nr_notes; i++)
		if (!strncmp(counts->notes[i], TABLE_FULL, strlen(TABLE_FULL)))
			return remedy(err, "%s", counts->notes[i]);
	return remedy(err,
		      "'tmactl report --per %s' lists those that have run on the measured CPUs.",
		      key_kind_names[counts->keys]);
}
