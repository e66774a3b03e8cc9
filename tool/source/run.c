// SPDX-License-Identifier: GPL-2.0
/* The loop that waits for sources, and drains them into a sink, with live cgroups named. */
#include "source/source.h"

#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"

struct loop {
	struct source *const *sources;
	size_t nr;
	struct workload *workload;
	uint64_t deadline;
};

static void sleep_until(uint64_t deadline, struct pollfd *fds, size_t nr)
{
	uint64_t left = clock_until(deadline);

	if (left)
		ppoll(fds, nr, &(struct timespec){ left / NS_PER_S, left % NS_PER_S }, NULL);
}

/* Until some source is due or ready. Returns whether the run is over instead. */
static bool wait_for_sources(const struct loop *loop)
{
	uint64_t due = loop->deadline;
	struct pollfd *fds = NULL;
	size_t nr_fds = 0;

	for (size_t s = 0; s < loop->nr; s++) {
		if (!loop->sources[s]->ended)
			due = MIN(due, loop->sources[s]->due);
		for (size_t i = 0; i < loop->sources[s]->nr_fds; i++)
			*APPEND(fds, nr_fds) = loop->sources[s]->fds[i];
	}
	if (loop->workload)
		workload_poll(loop->workload, due, fds, nr_fds);
	else
		sleep_until(due, fds, nr_fds);
	for (size_t s = loop->nr; fds && s--;)
		for (size_t i = loop->sources[s]->nr_fds; i--;)
			loop->sources[s]->fds[i].revents = fds[--nr_fds].revents;
	free(fds);
	return clock_now() >= loop->deadline ||
	       (loop->workload && workload_state(loop->workload) != WAKE_TIME);
}

static bool is_due(const struct source *source)
{
	for (size_t i = 0; i < source->nr_fds; i++)
		if (source->fds[i].revents)
			return true;
	return clock_now() >= source->due;
}

struct naming {
	struct source *source;
	const struct sink *sink;
};

/*
 * The past, and another tool's output, may be of another host, and keep the names that they have.
 */
static bool wants_names(const struct source *source, const struct counts *counts)
{
	return counts->keys == KEYS_CGROUP && !source->recorded && !counts->imported;
}

/* Returns a copy of the scopes, which borrows all that they point to. */
static struct scope_counts *name_scopes(struct source *source, const struct counts *counts)
{
	struct scope_counts *scopes = xcalloc(counts->nr_scopes + 1, sizeof(*scopes));

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		scopes[i] = counts->scopes[i];
		if (scopes[i].of.kind == SCOPE_CGROUP)
			scopes[i].names = containers_find(source->containers, scopes[i].of.name);
	}
	return scopes;
}

static int name_interval(const struct interval *interval, void *context, struct error *err)
{
	const struct naming *naming = context;
	struct source *source = naming->source;
	struct interval named;
	int result;

	if (!wants_names(source, interval->reading.part))
		return naming->sink->interval(interval, naming->sink->context, err);
	source->containers = source->containers ?: containers_open("");
	containers_begin(source->containers, clock_now());
	named = *interval;
	for (int i = 0; i < named.reading.nr_parts; i++)
		named.reading.part[i].scopes = name_scopes(source, &interval->reading.part[i]);
	result = naming->sink->interval(&named, naming->sink->context, err);
	for (int i = 0; i < named.reading.nr_parts; i++)
		free(named.reading.part[i].scopes);
	return result;
}

static void pass_record(const struct record *record, void *context)
{
	const struct sink *sink = ((const struct naming *)context)->sink;

	sink->record(record, sink->context);
}

static void pass_usage(const struct usage *usage, void *context)
{
	const struct sink *sink = ((const struct naming *)context)->sink;

	sink->usage(usage, sink->context);
}

int source_drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	struct naming naming = { source, sink };
	struct sink named = { name_interval, pass_record, pass_usage, .context = &naming };
	int more = source->ended ? 0 : source->ops->drain(source, last, &named, err);

	source->ended = !more;
	return more < 0 ? -1 : 0;
}

/* Sets @last once no source has more. If one fails, the others still hand over what they have. */
static int drain_all(const struct loop *loop, bool *last, const struct sink *sink,
		     struct error *err)
{
	bool more = false;

	for (size_t s = 0; s < loop->nr; s++) {
		struct source *source = loop->sources[s];

		if ((*last || is_due(source)) && source_drain(source, *last, sink, err)) {
			for (size_t other = *last ? s : 0; other < loop->nr; other++)
				if (other != s)
					source_drain(loop->sources[other], true, sink,
						     IGNORE_ERROR);
			return -1;
		}
		more |= !source->ended;
	}
	*last |= !more;
	return 0;
}

int source_run(struct source *const *sources, size_t nr, struct workload *workload, uint64_t ns,
	       const struct sink *sink, struct error *err)
{
	struct loop loop = { sources, nr, workload, FOREVER };
	int result = workload ? workload_release(workload, err) : 0;

	for (size_t s = 0; s < nr && !result; s++)
		if (sources[s]->ops->start && !sources[s]->ended)
			sources[s]->ops->start(sources[s]);
	if (__builtin_add_overflow(clock_now(), ns, &loop.deadline))
		loop.deadline = FOREVER;
	for (bool last = false; !last && result >= 0;) {
		last = result == SINK_ENOUGH || wait_for_sources(&loop);
		result = drain_all(&loop, &last, sink, err);
		if (!result && sink->turn)
			result = sink->turn(last, sink->context, err);
	}
	return result < 0 ? -1 : 0;
}

int source_replan(struct source *source, const struct request *request, struct error *err)
{
	return source->ops->replan ? source->ops->replan(source, request, err) : 0;
}

void source_yield(struct source *source)
{
	if (source->ops->yield)
		source->ops->yield(source);
}

bool source_watch(struct source *source, const struct line_watch *line)
{
	return source->ops->watch && !source->watching && source->ops->watch(source, line);
}

void source_finish(struct source *source, const struct sink *sink)
{
	source->ops->finish(source, sink);
	source->ended = true;
}

char *source_name_wait(struct source *source, const struct wait_on *on, pid_t pid)
{
	return source->ops->name_wait(source, on, pid);
}

void source_snapshot(struct source *source, const struct timed_call *call,
		     struct branch_trace *trace)
{
	source->ops->snapshot(source, call, trace);
}

void source_hurry_calls(struct source *source, uint64_t ns)
{
	source->ops->hurry_calls(source, ns);
}

void source_close(struct source *source)
{
	struct source *lease = source ? source->lease : NULL;

	if (!source)
		return;
	model_put(source->machine.model);
	summary_free(&source->samples);
	notes_free(&source->notes);
	branch_trace_free(&source->trace);
	containers_close(source->containers);
	source->ops->close(source);
	source_close(lease);
}
