// SPDX-License-Identifier: GPL-2.0
/* Reads the standing collection's sums and history as counts. */
#include "source/module/history.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/common/gaps.h"
#include "source/common/snapshot.h"
#include "source/module/standing.h"
#include "source/module/sums.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/strbuf.h"

/* A dump goes CPU by CPU, so all of its windows are in memory before the first is whole. */
#define WINDOWS_PER_DUMP 8
#define WORTH_A_GAP 1.0 /* seconds: a walk through history shows none that is shorter */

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
	struct cpuset offline = history->cpus.offline;

	if (standing_refresh(&history->standing, err) || read_cpus(history, err))
		return -1;
	if (memcmp(&offline, &history->cpus.offline, sizeof(offline)) != 0) {
		host_free(&history->host);
		if (host_read(&history->host, err))
			return -1;
	}
	*span = (struct history_span){
		.from = MAX(status->standing.started, history->cpus.history_from),
		.now = status->now,
		.collection = status->standing.started,
		.running = status->standing.state == TMA_STATE_RUNNING,
		.lent = status->lease.exists,
		.lag = protocol_divided_ns(status),
		.kept = history->cpus.history_from,
		.has_room = status->standing.history_s,
		.cpus = history->standing.cache.cpus,
		.keys = history->standing.cache.entries[0].plan.by,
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
	return fmin(counts_longest_held(counts), (double)span_ns / 1e9);
}

static int walk_batch(struct history *history, struct sums_query *query, int64_t boot,
		      interval_visitor *visit, void *context, struct error *err)
{
	int result;

	for (size_t i = 0; i < query->nr_counts; i++)
		begin(&query->counts[i], history, query->from + i * query->step);
	result = sums_read(history->standing.conn, query, err);
	for (size_t i = 0; i < query->nr_counts; i++) {
		struct counts *counts = &query->counts[i];
		int64_t from = boot + (int64_t)(query->from + i * query->step);
		struct span span = { from, from + (int64_t)query->step };

		counts->seconds = longest_held(counts, query->step);
		if (!result && counts->nr_scopes)
			result = visit(&(struct interval){ span, .reading = { 1, { *counts } } },
				       context, err);
		counts_free(counts);
	}
	return result;
}

int history_walk(struct history *history, uint64_t from, uint64_t to, uint64_t step_ns,
		 int64_t boot, interval_visitor *visit, void *context, struct error *err)
{
	struct counts windows[WINDOWS_PER_DUMP];
	struct sums_query query = { .cache = &history->standing.cache,
				    .to = from,
				    .step = step_ns,
				    .counts = windows,
				    .divide = protocol_divided_ns(&history->standing.status) };
	int result = require_collection(history, err);

	if (step_ns < TMA_MIN_STEP_NS)
		return fail_usage(err, "a window of history is 100ms at least");
	while (!result && query.to < to && to - query.to >= step_ns) {
		query.from = query.to;
		query.nr_counts = MIN(WINDOWS_PER_DUMP, (to - query.from) / step_ns);
		query.to = query.from + query.nr_counts * step_ns;
		result = walk_batch(history, &query, boot, visit, context, err);
	}
	return result;
}

/* A model ignores the flag if its cores have no SMT, so only loading it anew can tell. */
static bool smt_has_changed(const struct history *history)
{
	const struct model *model = history->standing.cache.model;
	struct model *fresh;
	bool changed;

	if (history->host.smt == model->smt ||
	    history->standing.status.standing.state == TMA_STATE_STOPPED)
		return false;
	fresh = host_model(&history->host, 0, 0, IGNORE_ERROR);
	changed = fresh && fresh->smt != model->smt;
	model_put(fresh);
	return changed;
}

void history_note_state(const struct history *history, struct notes *notes)
{
	const struct module_status *status = &history->standing.status;
	const struct cpuset *waiting = &history->cpus.waiting;

	if (status->standing.state != TMA_STATE_RUNNING)
		notes_add(notes, "The collection was %s %.0f s ago.",
			  status->standing.state == TMA_STATE_PAUSED ? "paused" : "stopped",
			  (double)(status->now - status->standing.changed) / 1e9);
	if (cpuset_count(waiting)) {
		char *list = cpuset_format(waiting);

		notes_add(notes, "Someone else has the counters of CPU%s %s at present.",
			  plural(cpuset_count(waiting)), list);
		free(list);
	}
	if (smt_has_changed(history))
		notes_add(notes,
			  "SMT has been switched %s since the start, and the formulas "
			  "depend on it: run 'tmactl start --replace'.",
			  history->host.smt ? "on" : "off");
}

static int read_total(struct history *history, struct counts *counts, struct error *err)
{
	const struct collection *collection = &history->standing.status.standing;
	struct sums_query query = { &history->standing.cache, .counts = counts, .nr_counts = 1 };

	begin(counts, history, collection->started);
	counts->seconds = (double)collection->running_ns / 1e9;
	if (sums_read(history->standing.conn, &query, err))
		return -1;
	counts_shorten_to_held(counts, plan_cache_slack(&history->standing.cache));
	return 0;
}

static int read_last(struct history *history, uint64_t end, uint64_t last_ns, struct counts *counts,
		     struct error *err)
{
	const struct module_status *status = &history->standing.status;
	struct sums_query query = { &history->standing.cache,
				    .from = end - last_ns,
				    .to = end,
				    .divide = protocol_divided_ns(status),
				    .counts = counts,
				    .nr_counts = 1 };
	bool cut_short = history->cpus.history_from > query.from;

	if (!history->cpus.history_from) {
		fail(err, ENODATA,
		     "this collection keeps no history, so --last cannot be answered");
		return remedy(err, "Leave --last out to see the time since the start.");
	}
	/* Idle CPUs reach further back than busy ones, and would outweigh them. */
	if (cut_short)
		query.from = MIN(history->cpus.history_from, end);
	/* The slices that are open now have a part in the window. */
	if (query.divide && collection_is_running(&status->standing))
		usleep(protocol_divided_ns(status) / 1000);
	begin(counts, history, query.from);
	if (sums_read(history->standing.conn, &query, err))
		return -1;
	counts->seconds = longest_held(counts, end - query.from);
	if (cut_short && query.from - (end - last_ns) > NS_PER_S / 2)
		notes_add(&counts->notes,
			  "History reaches back only %.0f s; 'start --history' keeps more.",
			  (double)(end - query.from) / 1e9);
	return 0;
}

int history_read_keys(struct history *history, struct counts *counts, struct error *err)
{
	struct sums_query query = { &history->standing.cache, .keys = true, .counts = counts,
				    .nr_counts = 1 };

	return read_total(history, counts, err) ?: sums_read(history->standing.conn, &query, err);
}

/* The module has only the keys' totals, which serve if they are no older than --last asks. */
static int read_keys(struct history *history, const struct source_spec *spec, struct counts *counts,
		     struct error *err)
{
	const char *kind = key_kind_names[spec->keys];
	uint64_t last_ns = spec->when.last_ns;

	if (history->standing.cache.entries[0].plan.by != spec->keys) {
		fail(err, ENOKEY, "the collection does not count for each %s", kind);
		return remedy(err, "'tmactl start --replace --by %s' makes it do so.", kind);
	}
	if (!last_ns || history->standing.status.standing.running_ns <= last_ns)
		return history_read_keys(history, counts, err);
	fail(err, ENODATA, "the module keeps totals for each %s, but no history", kind);
	return remedy(
		err,
		"Leave out --last, watch with 'tmactl top', or have 'tmactl record' keep one.\nIf it does, ask for more than its --interval.");
}

static int read_asked(struct history *history, const struct source_spec *spec,
		      struct counts *counts, struct error *err)
{
	const struct module_status *status = &history->standing.status;
	uint64_t end = protocol_end(status), last_ns = spec->when.last_ns;

	if (spec->keys)
		return read_keys(history, spec, counts, err);
	if (last_ns && last_ns < end - status->standing.started)
		return read_last(history, end, last_ns, counts, err);
	return read_total(history, counts, err);
}

/* Returns whether some of the time that was asked for has no data on any CPU. */
static bool note_gaps(const struct history *history, uint64_t last_ns, struct counts *counts)
{
	const struct module_status *status = &history->standing.status;
	uint64_t end = protocol_end(status), ns = status->standing.running_ns;
	double slack = plan_cache_slack(&history->standing.cache);

	if (last_ns && last_ns < end - status->standing.started && !counts->keys)
		ns = MIN(last_ns, end - MIN(end, history->cpus.history_from));
	counts_note_gaps(counts, (double)ns / 1e9, slack);
	return (double)ns / 1e9 - counts->seconds > WORTH_A_GAP + slack;
}

static struct source *open_once(const struct source_spec *spec, struct error *err)
{
	struct history *history = history_open(err);
	struct reading reading = { .nr_parts = 1 };
	struct source *source = NULL;

	if (history && !read_asked(history, spec, reading.part, err)) {
		bool gaps = note_gaps(history, spec->when.last_ns, reading.part);

		history_note_state(history, &reading.part->notes);
		source = snapshot_open(&reading);
		source->has_gaps = gaps;
		source->paused = !collection_is_running(&history->standing.status.standing);
		source->standing = true;
	} else {
		reading_free(&reading);
	}
	history_close(history);
	return source;
}

/* A second try serves if the collection was replaced in the middle of the first. */
struct source *totals_open(const struct source_spec *spec, struct error *err)
{
	return open_once(spec, err) ?: err->code == ESTALE ? open_once(spec, err) : NULL;
}
