// SPDX-License-Identifier: GPL-2.0
/* Finds the node to sample, unless it is named, and runs a source of samples. */
#include "analysis/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/hits.h"
#include "analysis/profile/search.h"
#include "util/hashmap.h"
#include "util/order.h"

#define PROCESS_MEMORY (256 << 10)

struct job {
	struct workload *workload; /* NULL for a file */
	struct source_spec spec;
	const struct profile_request *request;
	struct profile *profile;
	struct hits hits;
	struct search search;
	struct hashmap processes; /* of struct hot_process, whose shares are still events */
	double events;
};

static void note_limits(const struct job *job, const struct hits *hits)
{
	struct sample_summary *summary = &job->profile->summary;
	bool branches = summary->branches || job->request->branches;

	summary->dropped = hits->dropped;
	summary_note_gaps(summary);
	if (hits->cut)
		notes_add(
			&summary->notes,
			"The call stacks of %" PRIu64
			" samples were cut short to stay within the memory limit. --memory raises it.",
			hits->cut);
	if (hits->samples && job->profile->summary.basis != BASIS_CLOCK &&
	    !summary->events->precise)
		notes_add(
			&summary->notes,
			"The event is not precise here: a sample lands some instructions after the one that caused it.");
	if (summary->sampler && summary->basis == BASIS_NODE && hits->samples < PROFILE_FEW_SAMPLES)
		notes_add(
			&summary->notes,
			"Few of the sampled operations were of this kind. Sample for longer, or profile cycles.");
	if (hits->samples && branches && !hits->jumps.nr)
		notes_add(
			&summary->notes, "No branches are listed, because %s.",
			summary->recorded ?
				"the file has no last-branch records: 'perf record -b' takes them" :
				"this machine gives no last-branch records");
}

static void name_all(const struct job *job, const struct hits *hits, struct symbols *symbols,
		     size_t memory)
{
	struct profile_request request = *job->request;

	request.top = request.top ?: PROFILE_DEFAULT_TOP;
	rank_code(hits, symbols, &request, job->profile);
	rank_branches(hits, symbols, request.top, job->profile);
	if (request.stacks)
		job->profile->stacks = rank_stacks(hits, symbols, memory);
	symbols_note_gaps(symbols, &job->profile->summary.notes);
}

static bool has_ended(const struct job *job)
{
	return workload_wait(job->workload, 0) != WAKE_TIME;
}

static int take_interval(const struct interval *interval, void *context,
			 struct error *err __attribute__((unused)))
{
	search_step(&((struct job *)context)->search, interval);
	return 0;
}

static void take_record(const struct record *record, void *context)
{
	struct job *job = context;

	hits_take(record, &job->hits);
	if (record->kind == RECORD_SAMPLE) {
		struct hot_process *process = hashmap_get(&job->processes, &record->pid);

		job->events += (double)record->sample.period;
		if (process)
			process->share += (double)record->sample.period;
	}
}

static int hottest_first(const void *left, const void *right)
{
	return ORDER(((const struct hot_process *)right)->share,
		     ((const struct hot_process *)left)->share);
}

/* The table can only be freed afterwards. */
static void rank_processes(struct job *job)
{
	struct profile *profile = job->profile;

	qsort(job->processes.entries, job->processes.nr, sizeof(struct hot_process), hottest_first);
	for (size_t i = 0; i < job->processes.nr && i < PROFILE_PROCESSES; i++) {
		profile->processes[i] = *(struct hot_process *)hashmap_at(&job->processes, i);
		profile->processes[i].share /= job->events;
		profile->nr_processes = i + 1;
	}
}

static int end_with_search(bool last __attribute__((unused)), void *context,
			   struct error *err __attribute__((unused)))
{
	return ((struct job *)context)->search.done ? SINK_ENOUGH : 0;
}

/* Runs the search, and beside it @samples unless that is NULL. Its failure only ends it. */
static int run_search(struct job *job, struct source *samples, struct error *err)
{
	struct sink sink = { take_interval, take_record, .turn = end_with_search, .context = job };

	if (workload_release(job->workload, err))
		return -1;
	source_run((struct source *[]){ job->search.source, samples }, samples ? 2 : 1,
		   job->workload, FOREVER, &sink, IGNORE_ERROR);
	return 0;
}

static void take_over(struct profile *profile, struct source *source)
{
	const struct model *model = source->machine.model;

	summary_move(&profile->summary, &source->samples);
	profile->model = model ? names_add(profile->names, model->name) : NULL;
	if (model && profile->summary.node != MODEL_NONE)
		profile->node = names_add(profile->names, model->nodes[profile->summary.node].name);
}

/*
 * Beside a search it samples only while that lasts, and keeps the result only if the target ends.
 * @reasons for sampling cycles join the notes, unless the host left no other choice anyway.
 */
static int sample(struct job *job, enum sample_basis basis, const char *node,
		  const struct notes *reasons, struct error *err)
{
	const struct profile_request *request = job->request;
	size_t memory = sample_memory(request->memory, job->spec.path);
	struct sample_request samples = { basis,
					  node,
					  request->stacks ? RECORD_MAX_CALLERS : 0,
					  request->brief    ? BRANCHES_NEVER :
					  request->branches ? BRANCHES_ALWAYS :
							      BRANCHES_IF_TELLING,
					  memory / 4,
					  request->brief,
					  request->event };
	struct source_spec spec = job->spec;
	struct source *source;
	struct symbols *symbols;
	int result;

	spec.samples = &samples;
	source = source_open(&spec, err);
	if (!source)
		return -1;
	if (source->machine.model && source->samples.basis == BASIS_CYCLES)
		notes_add_all(&source->samples.notes, reasons);
	symbols = symbols_new(job->profile->names);
	symbols_set_host(symbols, source->machine.recorded);
	hits_init(&job->hits, symbols, job->profile->names, memory / 3, request->stacks);
	hashmap_init(&job->processes, sizeof(int), sizeof(struct hot_process), PROCESS_MEMORY);
	job->events = 0;
	if (job->search.source)
		result = run_search(job, source, err);
	else
		result = source_run(&source, 1, job->workload, request->ns,
				    &(struct sink){ .record = take_record, .context = job }, err);
	take_over(job->profile, source);
	source_end(&source);
	if (!result && (!job->search.source || has_ended(job))) {
		note_limits(job, &job->hits);
		name_all(job, &job->hits, symbols, memory / 2);
		rank_processes(job);
	}
	hashmap_free(&job->processes);
	hits_free(&job->hits);
	symbols_free(symbols);
	source_close(source);
	return result;
}

static void note_early_end(const struct job *job, struct notes *notes, const char *upshot)
{
	notes_add(notes,
		  "%s during the search for its bottleneck%s. Name a node, or 'cycles', to sample "
		  "that from the start.",
		  workload_state(job->workload) == WAKE_ENDED ? "It ended" : "It was interrupted",
		  upshot);
}

/* A command may be over before the search is, so meanwhile it is sampled by the clock. */
static int sample_bottleneck(struct job *job, struct notes *reasons, struct error *err)
{
	bool is_command = workload_target(job->workload)->at_exec, ended;
	char *node;
	int result;

	if (search_open(&job->search, workload_target(job->workload), err)) {
		notes_add(reasons,
			  "These are cycles, since the bottleneck could not be looked for: %s.",
			  err->message);
		return sample(job, BASIS_CYCLES, NULL, reasons, err);
	}
	result = is_command ? sample(job, BASIS_CLOCK, NULL, reasons, err) :
			      run_search(job, NULL, err);
	node = search_close(&job->search);
	job->search = (struct search){ 0 };
	ended = has_ended(job);
	if (ended && is_command)
		note_early_end(job, &job->profile->summary.notes, ", so this is the CPU clock");
	else if (ended)
		note_early_end(job, reasons, "");
	else if (!node)
		notes_add(reasons, "Top-down found no bottleneck, so these are cycles.");
	job->profile->is_bottleneck = node && !ended;
	job->profile->came_too_late = ended && !is_command;
	if (!result && !(ended && is_command))
		result = sample(job, job->profile->is_bottleneck ? BASIS_NODE : BASIS_CYCLES, node,
				reasons, err);
	free(node);
	return result;
}

static enum sample_basis basis_of(const char *node)
{
	return strcmp(node, PROFILE_CYCLES) ? BASIS_NODE : BASIS_CYCLES;
}

int profile_sample(struct workload *workload, const struct profile_request *request,
		   struct profile *profile, struct error *err)
{
	struct job job = { workload,
			   { SOURCE_SAMPLES, .target = *workload_target(workload) },
			   .request = request,
			   .profile = profile };
	const char *node = request->node;
	struct notes reasons = { 0 };
	int result;

	*profile = (struct profile){ .names = names_new() };
	if (request->clock)
		result = sample(&job, BASIS_CLOCK, NULL, &reasons, err);
	else if (node)
		result = sample(&job, basis_of(node), node, &reasons, err);
	else
		result = sample_bottleneck(&job, &reasons, err);
	notes_free(&reasons);
	if (result)
		profile_free(profile);
	return result;
}

int profile_read(const char *path, const struct target *target,
		 const struct profile_request *request, struct profile *profile, struct error *err)
{
	struct job job = { .spec = { SOURCE_SAMPLES, path, .target = *target },
			   .request = request,
			   .profile = profile };

	*profile = (struct profile){ .names = names_new() };
	if (!sample(&job, request->node ? basis_of(request->node) : BASIS_EVENT, request->node,
		    &(struct notes){ 0 }, err))
		return 0;
	profile_free(profile);
	return -1;
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_functions; i++)
		free(profile->functions[i].instructions);
	free(profile->functions);
	free(profile->lines);
	free(profile->branches);
	stacks_free(profile->stacks);
	summary_free(&profile->summary);
	names_free(profile->names);
	*profile = (struct profile){ 0 };
}
