// SPDX-License-Identifier: GPL-2.0
/* Reads the standing collection's sums and history as counts. */
#include "source/module/history.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "source/common/keys.h"
#include "source/module/standing.h"
#include "source/module/sums.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A dump goes CPU by CPU, so all of its windows are in memory before the first is whole. */
#define WINDOWS_PER_DUMP 8

struct history {
	struct standing standing;
	struct host host;
	struct cpus_status cpus;
};

static int require_collection(const struct history *history, struct error *err)
{
	if (history->standing.status.standing.exists)
		return 0;
	fail(err, ENOENT, "nothing has been collected yet");
	return remedy(err,
		      "Run 'tmactl start' first, or measure now with 'tmactl report --for 5s'.");
}

static int read_cpus(struct history *history, struct error *err)
{
	struct standing *standing = &history->standing;

	if (require_collection(history, err))
		return -1;
	return protocol_cpus(standing->conn, &standing->status, &standing->cache.cpus,
			     &history->cpus, err);
}

struct history *history_open(struct error *err)
{
	struct history *history = xcalloc(1, sizeof(*history));

	if (!standing_open(&history->standing, err) && !read_cpus(history, err) &&
	    !host_read(&history->host, err))
		return history;
	history_close(history);
	return NULL;
}

void history_close(struct history *history)
{
	if (!history)
		return;
	standing_close(&history->standing);
	host_free(&history->host);
	free(history);
}

int history_span(struct history *history, struct history_span *span, struct error *err)
{
	const struct module_status *status = &history->standing.status;

	if (standing_refresh(&history->standing, err) || read_cpus(history, err))
		return -1;
	*span = (struct history_span){
		.from = MAX(status->standing.started, history->cpus.history_from),
		.now = status->now,
		.collection = status->standing.id,
		.running = status->standing.state == TMA_STATE_RUNNING,
		.kept = history->cpus.history_from,
	};
	return 0;
}

static void begin(struct counts *counts, const struct history *history, uint64_t from)
{
	plan_cache_begin_counts(counts, &history->standing.cache, &history->host,
				&history->standing.status, from);
}

/* History does not say when it was paused, but no CPU was held then. */
static double longest_held(const struct counts *counts, uint64_t span_ns)
{
	double seconds = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		seconds = fmax(seconds, counts->scopes[i].seconds);
	return fmin(seconds, (double)span_ns / 1e9);
}

static int walk_batch(struct history *history, struct sums_query *query, history_visitor *visit,
		      void *context, struct error *err)
{
	int result;

	for (size_t i = 0; i < query->nr_counts; i++)
		begin(&query->counts[i], history, query->from + i * query->step);
	result = sums_read(history->standing.conn, query, err);
	for (size_t i = 0; i < query->nr_counts; i++) {
		struct counts *counts = &query->counts[i];

		counts->seconds = longest_held(counts, query->step);
		if (!result && counts->nr_scopes)
			result = visit(counts, context, err);
		counts_free(counts);
	}
	return result;
}

int history_walk(struct history *history, uint64_t from, uint64_t to, uint64_t step_ns,
		 history_visitor *visit, void *context, struct error *err)
{
	struct counts windows[WINDOWS_PER_DUMP];
	struct sums_query query = {
		.cache = &history->standing.cache, .to = from, .step = step_ns, .counts = windows
	};
	int result = require_collection(history, err);

	if (step_ns < TMA_MIN_STEP_NS)
		return fail_usage(err, "a window of history is 100ms at least");
	while (!result && query.to < to && to - query.to >= step_ns) {
		query.from = query.to;
		query.nr_counts = MIN(WINDOWS_PER_DUMP, (to - query.from) / step_ns);
		query.to = query.from + query.nr_counts * step_ns;
		result = walk_batch(history, &query, visit, context, err);
	}
	return result;
}

/* A model ignores the flag if its cores have no SMT, so only loading it anew can tell. */
static bool smt_has_changed(const struct history *history)
{
	const struct model *model = history->standing.cache.model;
	struct model *fresh;
	struct error ignored;
	bool changed;

	if (history->host.smt == model->smt ||
	    history->standing.status.standing.state == TMA_STATE_STOPPED)
		return false;
	fresh = host_model(&history->host, 0, 0, &ignored);
	changed = fresh && fresh->smt != model->smt;
	model_free(fresh);
	return changed;
}

static void note_state(struct counts *counts, const struct history *history)
{
	const struct module_status *status = &history->standing.status;
	const struct cpuset *waiting = &history->cpus.waiting;

	if (status->standing.state != TMA_STATE_RUNNING)
		counts_note(counts, "The collection was %s %.0f s ago.",
			    status->standing.state == TMA_STATE_PAUSED ? "paused" : "stopped",
			    (double)(status->now - status->standing.changed) / 1e9);
	if (cpuset_count(waiting)) {
		char *list = cpuset_format(waiting);

		counts_note(counts, "Someone else has the counters of CPU%s %s at present.",
			    cpuset_count(waiting) == 1 ? "" : "s", list);
		free(list);
	}
	if (smt_has_changed(history))
		counts_note(counts,
			    "SMT has been switched %s since the start, and the formulas "
			    "depend on it: stop, and start again.",
			    history->host.smt ? "on" : "off");
}

static void begin_total(struct counts *counts, const struct history *history)
{
	const struct collection *collection = &history->standing.status.standing;

	begin(counts, history, collection->started);
	counts->seconds = (double)collection->running_ns / 1e9;
}

static int read_total(struct history *history, struct counts *counts, struct error *err)
{
	struct sums_query query = { &history->standing.cache, .counts = counts, .nr_counts = 1 };

	begin_total(counts, history);
	return sums_read(history->standing.conn, &query, err);
}

static int read_last(struct history *history, uint64_t end, uint64_t last_ns, struct counts *counts,
		     struct error *err)
{
	struct sums_query query = { &history->standing.cache, .from = end - last_ns, .to = end,
				    .counts = counts, .nr_counts = 1 };
	bool cut_short = history->cpus.history_from > query.from;

	if (!history->cpus.history_from) {
		fail(err, ENODATA,
		     "this collection keeps no history, so --last cannot be answered");
		return remedy(err, "Leave --last out to see the time since the start.");
	}
	/* Idle CPUs reach further back than busy ones, and would outweigh them. */
	if (cut_short)
		query.from = MIN(history->cpus.history_from, end);
	begin(counts, history, query.from);
	if (sums_read(history->standing.conn, &query, err))
		return -1;
	counts->seconds = longest_held(counts, end - query.from);
	if (cut_short && query.from - (end - last_ns) > NS_PER_S / 2)
		counts_note(counts,
			    "History reaches back only %.0f s; 'start --history' keeps more.",
			    (double)(end - query.from) / 1e9);
	return 0;
}

/* What a caller asks for: the last so long, or keys, or neither. */
struct question {
	uint64_t last_ns;
	enum key_kind kind;
	const struct key_filter *filter; /* NULL for no keys */
};

static int read_keys(struct history *history, const struct question *question,
		     struct counts *counts, struct error *err)
{
	struct standing *standing = &history->standing;
	struct sums_query query = { &standing->cache, .keys = question->filter, .counts = counts,
				    .nr_counts = 1 };
	bool selects = question->filter->pid || question->filter->cgroup;

	if (keys_require(standing->cache.entries[0].plan.by, question->kind, question->filter, err))
		return -1;
	if (selects)
		begin_total(counts, history);
	else if (read_total(history, counts, err))
		return -1;
	if (sums_read(standing->conn, &query, err))
		return -1;
	return selects && !counts->nr_scopes ? keys_none_selected(question->filter, counts, err) :
					       0;
}

static int answer(struct history *history, const struct question *question, struct counts *counts,
		  struct error *err)
{
	const struct module_status *status = &history->standing.status;
	uint64_t end = protocol_end(status);

	if (question->filter)
		return read_keys(history, question, counts, err);
	if (question->last_ns && question->last_ns < end - status->standing.started)
		return read_last(history, end, question->last_ns, counts, err);
	return read_total(history, counts, err);
}

static int read_once(const struct question *question, struct counts *counts, struct error *err)
{
	struct history *history = history_open(err);
	int result;

	*counts = (struct counts){ 0 };
	if (!history)
		return -1;
	result = answer(history, question, counts, err);
	if (result) {
		counts_free(counts);
	} else {
		note_state(counts, history);
		history->standing.cache.model = NULL;
	}
	history_close(history);
	return result;
}

/* A second try serves if the collection was replaced in the middle of the first. */
static int read_standing(const struct question *question, struct counts *counts, struct error *err)
{
	if (!read_once(question, counts, err))
		return 0;
	return err->code == ESTALE ? read_once(question, counts, err) : -1;
}

int module_read(uint64_t last_ns, struct counts *counts, struct error *err)
{
	return read_standing(&(struct question){ .last_ns = last_ns }, counts, err);
}

int module_read_keys(enum key_kind kind, const struct key_filter *filter, struct counts *counts,
		     struct error *err)
{
	return read_standing(&(struct question){ .kind = kind, .filter = filter }, counts, err);
}
