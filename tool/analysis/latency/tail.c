// SPDX-License-Identifier: GPL-2.0
/* Each slow call has a cause of its own. The tail's is that of the calls around the 99th
 * percentile. */
#include "analysis/latency/tail.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/latency/blame.h"
#include "analysis/latency/roots.h"
#include "util/alloc.h"
#include "util/order.h"

#define CONSTANT 0.2 /* of the median: nearly all calls' cycles are this near to it */
#define FEW_CALLS 100
#define BLAME_MEMORY ((size_t)1 << 20)

struct blamed {
	struct blamed_key {
		const char *by;
		uint64_t slowness;
	} key;
	struct blame blame;
	double weight;
};

struct tail {
	const struct call_store *store;
	struct latency *latency;
	struct blaming blaming;
	double slow_ns;			     /* from which a call is slow */
	const struct kept_call *first, *end; /* of those in the tail */
};

const char *slowness_name(enum slowness slowness)
{
	static const char *const names[] = {
		[SLOW_PREEMPTED] = "preempted",
		[SLOW_THROTTLED] = "preempted",
		[SLOW_BLOCKED] = "blocked",
		[SLOW_WAKING] = "frequency",
		[SLOW_FAULTS] = "page_faults",
		[SLOW_INTERRUPTS] = "interrupts",
		[SLOW_WORK] = "more_work",
		[SLOW_STALLS] = "stalls",
		[SLOW_SIBLING] = "sibling",
		[SLOW_CLOCK] = "frequency",
		[SLOW_CLOCK_OR_HOST] = "unknown",
		[SLOW_ON_CPU] = "unknown",
		[NOT_SLOW] = NULL,
	};

	return names[slowness];
}

static enum slowness slowness_of(const struct tail *tail, const struct kept_call *kept,
				 struct call_figures *figures)
{
	const struct latency *latency = tail->latency;

	*figures = call_figures_of(&kept->call, &latency->summary);
	return kept->ns < tail->slow_ns ?
		       NOT_SLOW :
		       call_figures_compare(figures, &latency->median, &latency->summary);
}

/* The middle fifth of the calls, but none that is slow. */
static struct event_sums average_median(const struct tail *tail)
{
	const struct call_store *store = tail->store;
	size_t middle = (store->nr_sampled - 1) / 2, reach = store->nr_sampled / 10;
	struct latency *latency = tail->latency;
	struct event_sums events = { 0 };
	struct figure_sum sum = { 0 };

	for (size_t i = middle - reach; i <= middle + reach; i++) {
		struct call_figures figures =
			call_figures_of(&store->sample[i].call, &latency->summary);

		if (i > middle && store->sample[i].ns >= tail->slow_ns)
			break;
		figure_sum_add(&sum, &figures);
		event_sums_add(&events, &store->sample[i].call, &latency->summary);
	}
	latency->median = figure_sum_mean(&sum);
	return events;
}

static const struct kept_call *first_from(const struct call_store *store, double ns)
{
	const struct kept_call *at = store->sample + store->nr_sampled;

	while (at > store->sample && at[-1].ns >= ns)
		at--;
	return at;
}

static void find_stalling_node(struct tail *tail, const struct event_sums *median)
{
	struct event_sums slow = { 0 };
	struct call_figures figures;

	for (const struct kept_call *kept = tail->first; kept < tail->end; kept++)
		if (slowness_of(tail, kept, &figures) == SLOW_STALLS)
			event_sums_add(&slow, &kept->call, &tail->latency->summary);
	tail->blaming.node = roots_compare(tail->latency, median, &slow);
}

static int largest_first(const void *a, const void *b)
{
	return ORDER(((const struct tail_cause *)b)->share, ((const struct tail_cause *)a)->share);
}

static void choose_blames(const struct hashmap *table, struct tail_cause *causes)
{
	for (size_t i = 0; i < table->nr; i++) {
		const struct blamed *blamed = hashmap_at(table, i);
		struct tail_cause *cause = &causes[blamed->key.slowness];

		if (blamed->weight > cause->blamed) {
			cause->blame = blamed->blame;
			cause->blamed = blamed->weight;
		}
	}
}

/* Each call has one vote, so that a single very long one does not decide. */
static void count_causes(struct tail *tail)
{
	struct tail_cause *causes = tail->latency->causes;
	struct figure_sum sums[NR_SLOWNESSES] = { 0 };
	struct hashmap table;

	hashmap_init(&table, sizeof(struct blamed_key), sizeof(struct blamed), BLAME_MEMORY);
	for (const struct kept_call *kept = tail->first; kept < tail->end; kept++) {
		struct call_figures figures;
		struct blame blame =
			blame_of(&tail->blaming, kept, slowness_of(tail, kept, &figures));
		struct blamed *blamed =
			hashmap_get(&table, &(struct blamed_key){ blame.by, blame.slowness });

		causes[blame.slowness].blame.slowness = blame.slowness;
		causes[blame.slowness].share++;
		figure_sum_add(&sums[blame.slowness], &figures);
		if (blamed) {
			blamed->blame = blame;
			blamed->weight++;
		}
	}
	choose_blames(&table, causes);
	hashmap_free(&table);
	for (int i = 0; i < NR_SLOWNESSES; i++) {
		tail->latency->nr_causes += causes[i].share > 0;
		causes[i].blamed /= causes[i].share;
		causes[i].share /= (double)(tail->end - tail->first);
		causes[i].mean = figure_sum_mean(&sums[i]);
	}
	qsort(causes, NR_SLOWNESSES, sizeof(*causes), largest_first);
}

static void list_worst(struct tail *tail, int64_t epoch)
{
	struct latency *latency = tail->latency;

	for (size_t i = 0; i < tail->store->nr_worst; i++) {
		const struct kept_call *kept = &tail->store->worst[i];
		const struct wait_thread *thread = &kept->call.thread;
		struct worst_call *worst = APPEND(latency->worst, latency->nr_worst);

		*worst = (struct worst_call){ epoch + (int64_t)kept->call.start,
					      names_add(latency->names, thread->process),
					      names_add(latency->names, thread->name),
					      (pid_t)thread->pid,
					      (pid_t)thread->tid,
					      .cpu = (int)kept->call.cpu };
		worst->blame =
			blame_of(&tail->blaming, kept, slowness_of(tail, kept, &worst->figures));
	}
}

static bool is_constant(const struct distribution *cycles, const struct probe_cost *cost)
{
	double leeway = fmax(CONSTANT * cycles->p50, CONSTANT * cost->counts[CALL_CYCLES]);

	return cycles->count && cycles->p99 <= cycles->p50 + leeway &&
	       cycles->p1 >= cycles->p50 - leeway;
}

static void add_notes(const struct call_store *store, struct latency *latency)
{
	const struct distribution *time = &store->distributions[MEASURE_NS];
	const struct call_summary *summary = &latency->summary;
	struct notes *notes = &latency->notes;

	if (time->count && time->count < FEW_CALLS)
		notes_add(notes,
			  "With fewer than %d calls, the 99th percentile is just the slowest one.",
			  FEW_CALLS);
	if (store->nested)
		notes_add(notes,
			  "It is recursive: only outermost calls count, with the %" PRIu64
			  " inside them.",
			  store->nested);
	if (summary->abandoned)
		notes_add(notes, "%" PRIu64 " more began and never %s.", summary->abandoned,
			  latency->until ?
				  "came to their end in the same thread" :
				  "returned: an exception, a longjmp or an exit left the function");
}

void tail_explain(const struct call_store *store, int64_t epoch, struct latency *latency)
{
	const struct distribution *time = &store->distributions[MEASURE_NS];
	/* Any less, and it may be only the probes that were slow. */
	double least_excess = fmax(latency->summary.cost.whole_ns, 1);
	struct tail tail = { store,
			     latency,
			     { .latency = latency },
			     fmax(SLOW_FACTOR * time->p50, time->p50 + least_excess),
			     .end = store->sample + store->nr_sampled };
	struct event_sums median;

	memcpy(latency->distributions, store->distributions, sizeof(store->distributions));
	latency->nr_threads = store->threads.nr;
	latency->blame.slowness = NOT_SLOW;
	add_notes(store, latency);
	if (!time->count)
		return;
	latency->constant_cycles =
		is_constant(&store->distributions[MEASURE_CYCLES], &latency->summary.cost);
	latency->below_noise = time->p99 >= SLOW_FACTOR * time->p50 && time->p99 < tail.slow_ns;
	latency->nr_slow = (uint64_t)round((double)(tail.end - first_from(store, tail.slow_ns)) *
					   (double)time->count / (double)store->nr_sampled);
	median = average_median(&tail);
	tail.first = first_from(store, fmax(tail.slow_ns, time->p99 / SLOW_FACTOR));
	find_stalling_node(&tail, &median);
	if (time->p99 >= tail.slow_ns) {
		count_causes(&tail);
		latency->blame = latency->causes->blame;
	} else if (latency->below_noise && time->p99 > 0) {
		latency->blame.slowness = SLOW_ON_CPU;
	}
	list_worst(&tail, epoch);
	blaming_free(&tail.blaming);
}
