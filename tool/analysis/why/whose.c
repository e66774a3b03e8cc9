// SPDX-License-Identifier: GPL-2.0
/* Goes by the counts of each cgroup, or without the module by the processes that were sampled. */
#include "analysis/why/whose.h"

#include <math.h>
#include <string.h>

#include "analysis/lines/lines.h"
#include "os/cgroup_tree.h"
#include "util/alloc.h"

/* The root is where all else runs, and points to nobody. */
static bool is_root(const char *path)
{
	return !strcmp(path, "/");
}

static void keep_if_telling(struct leader *leader)
{
	if (!leader->stands_out || is_root(leader->row->scope.name))
		*leader = (struct leader){ 0 };
}

static void name_suspect(struct suspect *suspect, const char *path, double percent)
{
	if (path && !is_root(path))
		*suspect = (struct suspect){ xstrdup(path), cgroup_name_here(path), percent };
}

static void find_sampled(struct suspect *suspect, const struct profile *profile)
{
	char *paths[PROFILE_PROCESSES];
	double first = 0, second = 0;
	const char *best = NULL;

	for (size_t i = 0; i < profile->nr_processes; i++)
		paths[i] = cgroup_of_process(profile->processes[i].pid);
	for (size_t i = 0; i < profile->nr_processes; i++) {
		double percent = 0;

		for (size_t j = 0; paths[i] && j < profile->nr_processes; j++)
			if (paths[j] && !strcmp(paths[i], paths[j]))
				percent += 100 * profile->processes[j].share;
		if (!paths[i] || (best && !strcmp(paths[i], best)))
			continue;
		second = fmax(second, fmin(percent, first));
		best = percent > first ? paths[i] : best;
		first = fmax(first, percent);
	}
	if (profile->samples >= PROFILE_FEW_SAMPLES && leader_stands_out(first, second))
		name_suspect(suspect, best, first);
	for (size_t i = 0; i < profile->nr_processes; i++)
		free(paths[i]);
}

static void find_writer(struct suspect *suspect, const struct line *line)
{
	const struct line_access *writer = line_main_actor(line, true);
	AUTO_FREE char *path = writer && writer->pid > 0 ? cgroup_of_process(writer->pid) : NULL;

	name_suspect(suspect, path, NAN);
}

/* Who runs most says nothing of who waits for a disk or for memory. */
static bool is_of_running(const struct answer *answer)
{
	if (answer->kind == ANSWER_TROUBLE)
		return answer->trouble == TROUBLE_RUN_QUEUE;
	return answer->kind != ANSWER_TOO_LITTLE && answer->kind != ANSWER_IMPLAUSIBLE;
}

void whose_find(struct whose *whose, const struct answer *answer, const struct breakdown *breakdown,
		const struct profile *profile)
{
	if (answer->line)
		find_writer(&whose->writer, answer->line);
	if (!breakdown || !is_of_running(answer))
		return;
	if (breakdown->counts->keys != KEYS_CGROUP) {
		find_sampled(&whose->sampled, profile);
		return;
	}
	whose->rows = tree_rows_of(breakdown->counts, SCOPE_CGROUP);
	whose->leaders = leaders_of(breakdown->model, &whose->rows, answer->where.node);
	/* Memory traffic is not the cause of contention. */
	whose->leaders.traffic.stands_out &= answer->kind == ANSWER_BOTTLENECK;
	keep_if_telling(&whose->leaders.cost);
	keep_if_telling(&whose->leaders.traffic);
}

void whose_free(struct whose *whose)
{
	rows_free(&whose->rows);
	free(whose->sampled.path);
	free(whose->sampled.name);
	free(whose->writer.path);
	free(whose->writer.name);
}
