// SPDX-License-Identifier: GPL-2.0
/* The loop that waits for sources, and drains them into a sink. */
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

int source_drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	int more = source->ended ? 0 : source->ops->drain(source, last, sink, err);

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
		if (sources[s]->ops->start)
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

void source_close(struct source *source)
{
	struct source *lease = source ? source->lease : NULL;

	if (!source)
		return;
	model_put(source->machine.model);
	summary_free(&source->samples);
	notes_free(&source->notes);
	source->ops->close(source);
	source_close(lease);
}
