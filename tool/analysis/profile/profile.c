// SPDX-License-Identifier: GPL-2.0
/* Decides what to sample, falls back where it must, and runs the sampler. */
#include "analysis/profile/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/choice.h"
#include "analysis/profile/rank.h"
#include "analysis/profile/search.h"
#include "util/clock.h"

#define STEP_NS (25 * NS_PER_MS)

struct job {
	struct workload *workload;
	const struct profile_request *request;
	struct profile *profile;
	struct host host;
	struct model
		*model; /* NULL without a PMU, or for a CPU that we or the kernel do not know */
	const struct model_node *node;
};

static void note_limits(const struct job *job, const struct hits *hits, bool branches)
{
	struct sample_summary *summary = &job->profile->summary;

	summary->dropped = hits->dropped;
	summary_note_gaps(summary);
	if (hits->cut)
		summary_note(
			summary,
			"The call stacks of %" PRIu64
			" samples were cut short to stay within the memory limit. --memory raises it.",
			hits->cut);
	if (hits->samples && job->profile->basis != BASIS_CLOCK && !summary->events->precise)
		summary_note(
			summary,
			"The event is not precise here: a sample lands some instructions after the one that caused it.");
	if (hits->samples && branches && !hits->jumps.nr)
		summary_note(
			summary,
			"No branches are listed, because this machine gives no last-branch records.");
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
	symbols_note_gaps(symbols, &job->profile->summary);
}

static bool has_ended(const struct job *job)
{
	return workload_wait(job->workload, 0) != WAKE_TIME;
}

/* With a @search it samples only while that lasts, and keeps the result only if the target ends. */
static int sample(struct job *job, struct choice choice, struct search *search, struct error *err)
{
	const struct profile_request *request = job->request;
	size_t memory = request->memory ?: SAMPLE_DEFAULT_MEMORY;
	bool branches = choice.basis != BASIS_CLOCK && !request->brief &&
			(request->branches || (job->node && wants_branches(job->model, job->node)));
	struct symbols *symbols = symbols_new(job->profile->names);
	struct hits hits;
	struct sampler_request sampling = {
		.host = &job->host,
		.pmu = choice.basis == BASIS_CLOCK ? NULL : job->host.pmus,
		.events = choice.events,
		.nr_events = choice.nr_events,
		.ns = search ? FOREVER : request->ns,
		.memory = memory / 4,
		.handle = hits_take,
		.context = &hits,
		.is_done = search ? search_step : NULL,
		.done_context = search,
	};
	int result;

	for (int i = 0; i < choice.nr_events; i++)
		choice.events[i].callers = request->stacks ? RECORD_MAX_CALLERS : 0;
	choice.events->branches = branches;
	job->profile->basis = choice.basis;
	hits_init(&hits, symbols, job->profile->names, memory / 3, request->stacks);
	result = sampler_run(job->workload, &sampling, &job->profile->summary, err);
	if (!result && (!search || has_ended(job))) {
		note_limits(job, &hits, branches || request->branches);
		name_all(job, &hits, symbols, memory / 2);
	}
	hits_free(&hits);
	symbols_free(symbols);
	return result;
}

/* A command may be over before the search is, so meanwhile it is sampled by the clock. */
static int search_until_done(struct job *job, struct search *search, struct error *err)
{
	if (workload_target(job->workload)->at_exec)
		return sample(job, choose_clock(), search, err);
	while (!search_step(search) &&
	       workload_wait(job->workload, clock_now() + STEP_NS) == WAKE_TIME)
		continue;
	return 0;
}

static int find_bottleneck(struct job *job, struct error *err)
{
	struct sample_summary *summary = &job->profile->summary;
	struct search search = { 0 };
	char *name;
	int result;

	if (search_open(&search, workload_target(job->workload), err)) {
		summary_note(summary,
			     "These are cycles, since the bottleneck could not be looked for: %s.",
			     err->message);
		return 0;
	}
	result = search_until_done(job, &search, err);
	name = search_close(&search);
	if (has_ended(job)) {
		summary_note(
			summary,
			"It ended during the search for its bottleneck%s. Name a node, or 'cycles', to sample that from the start.",
			summary->nr_events ? ", so this is the CPU clock" : "");
	} else {
		summary_free(summary);
		job->node = name ? model_find_node(job->model, name) : NULL;
		job->profile->is_bottleneck = job->node;
		if (!job->node)
			summary_note(summary, "Top-down found no bottleneck, so these are cycles.");
	}
	free(name);
	return result;
}

/* Even where no node can be sampled, a misspelt one is a mistake worth hearing of. */
static int check_node_name(const char *name, struct error *err)
{
	for (int i = 0; model_name_at(i); i++) {
		struct model *model = model_load(model_name_at(i), 0, err);
		bool known = model && model_find_node(model, name);

		if (model)
			model_free(model);
		if (known)
			return 0;
	}
	fail_usage(err, "there is no node '%.100s'", name);
	return remedy(err, "'tmactl explain' lists the nodes.");
}

static int choose_node(struct job *job, struct error *err)
{
	const char *name = job->request->node;

	if (name && !strcmp(name, PROFILE_CYCLES))
		return 0;
	if (!job->model)
		return name ? check_node_name(name, err) : 0;
	if (!name)
		return find_bottleneck(job, err);
	job->node = model_require_node(job->model, name, err);
	return job->node ? 0 : -1;
}

static void load_model(struct job *job, struct error *why_not)
{
	if (host_require_pmu(&job->host, why_not))
		return;
	job->model = host_model(&job->host, 0, 0, why_not);
	if (job->model && host_require_kernel(job->host.pmus, job->model, why_not)) {
		model_free(job->model);
		job->model = NULL;
	}
	if (job->model)
		job->profile->model = names_add(job->profile->names, job->model->name);
}

static struct choice choose(struct job *job, const struct error *no_model)
{
	struct sample_summary *summary = &job->profile->summary;
	struct choice choice;

	if (!job->host.nr_pmus) {
		summary_note(summary,
			     "This is the CPU clock, which shows where time goes but not why: %s.",
			     no_model->message);
		return choose_clock();
	}
	if (!job->model)
		summary_note(summary, "Only cycles can be sampled: %s.", no_model->message);
	if (!job->node)
		return choose_cycles(job->host.pmus, job->model);
	job->profile->node = names_add(job->profile->names, job->node->name);
	choice = choose_for_node(job->host.pmus, job->model, job->node);
	if (choice.located != job->node)
		summary_note(summary, "No event locates %s, so these are %s%s.", job->node->name,
			     choice.located ? "the events of " : "",
			     choice.located ? choice.located->name : "cycles");
	return choice;
}

static int run(struct job *job, struct error *err)
{
	struct sample_summary *summary = &job->profile->summary;
	struct error no_model = { 0 };
	struct choice choice;

	load_model(job, &no_model);
	if (choose_node(job, err))
		return -1;
	if (summary->nr_events)
		return 0; /* the command ended during the search */
	choice = choose(job, &no_model);
	if (!sample(job, choice, NULL, err))
		return 0;
	/* Some virtual machines count, but cannot interrupt. */
	if (err->code != ENOTSUP || choice.basis == BASIS_CLOCK)
		return -1;
	summary_free(summary);
	summary_note(summary, "This is the CPU clock, because %s.", err->message);
	return sample(job, choose_clock(), NULL, err);
}

int profile_sample(struct workload *workload, const struct profile_request *request,
		   struct profile *profile, struct error *err)
{
	struct job job = { .workload = workload, .request = request, .profile = profile };
	int result;

	*profile = (struct profile){ 0 };
	if (host_read(&job.host, err))
		return -1;
	profile->names = names_new();
	result = run(&job, err);
	if (result)
		profile_free(profile);
	if (job.model)
		model_free(job.model);
	host_free(&job.host);
	return result;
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
