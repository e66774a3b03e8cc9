// SPDX-License-Identifier: GPL-2.0
/* The module's status as text. */
#include "render/status.h"

#include <stdio.h>
#include <time.h>

#include "util/alloc.h"
#include "util/escape.h"
#include "util/strbuf.h"

#define ROW "%-9s"

static void print_span(double seconds)
{
	long whole = (long)seconds;

	if (whole < 120)
		printf("%.*f s", whole < 10, seconds);
	else if (whole < 7200)
		printf("%ld min", whole / 60);
	else
		printf("%ld h %ld min", whole / 3600, whole / 60 % 60);
}

static void print_cpus(const char *heading, const struct cpuset *cpus, const char *remark)
{
	AUTO_FREE char *list = cpuset_format(cpus);

	if (*list)
		printf(ROW "%s%s\n", heading, list, remark);
}

static void print_state(const struct status_view *view)
{
	time_t started = (time_t)(view->module->epoch + (double)view->collection->started / 1e9);
	char date[64];

	strftime(date, sizeof(date), "%F %T %Z", localtime(&started));
	printf(ROW "%s; ", "State", status_state_name(view->collection));
	print_span((double)view->collection->running_ns / 1e9);
	printf(" collected since %s\n", date);
	printf(ROW "%s (%s), SMT %s\n", "Model", view->cache->model->name,
	       view->cache->model->title, view->cache->model->smt ? "on" : "off");
}

static void print_holdings(const struct holdings *holds)
{
	printf(ROW "%d general counter%s", "Holds", holds->general, plural(holds->general));
	if (holds->offcore)
		printf(", %d offcore register%s", holds->offcore, plural(holds->offcore));
	printf("%s%s\n", holds->frontend ? ", FRONTEND" : "", holds->slots ? ", SLOTS" : "");
	printf(ROW "%d general counter%s and %d offcore register%s for others\n", "Leaves",
	       holds->general_left, plural(holds->general_left), holds->offcore_left,
	       plural(holds->offcore_left));
	if (holds->slots)
		printf(ROW "perf's own top-down is not counted until 'tmactl pause'\n", "");
}

static void print_plan(const struct status_view *view, const struct plan *plan)
{
	static const char *const modes[] = { "user and kernel mode", "user mode only",
					     "kernel mode only" };

	print_cpus("CPUs", &plan->cpus, "");
	printf(ROW "to level %d%s, %s\n", "Plan", plan->level,
	       model_has_bottlenecks(view->cache->model) ? " with the bottlenecks view" : "",
	       modes[plan->privilege]);
	for (int i = 0; i < plan->nr_focus; i++)
		printf(ROW "%s\n", i ? "" : "Focus",
		       view->cache->model->nodes[plan->focus[i]].name);
	if (plan->by)
		printf(ROW "%s, for up to %d of them\n", "By", key_kind_names[plan->by],
		       plan->keys);
	printf(ROW "%d on %d lane%s", "Sets", plan_turning_sets(plan), plan->nr_lanes,
	       plural(plan->nr_lanes));
	if (plan->slice_us)
		printf("; a slice is %g ms", plan->slice_us / 1e3);
	if (plan_turning_sets(plan) > 1)
		printf(", a round %g ms", plan_round(plan) * (plan->slice_us / 1e3));
	puts(plan->slice_us ? "" : "; no timer");
	if (status_is_running(view))
		print_holdings(&plan->holds);
	for (size_t i = 0; i < plan->notes.nr; i++)
		printf(ROW "%s\n", "Note", plan->notes.at[i]);
}

static void print_keys(const struct collection *collection)
{
	printf(ROW "%llu in use", "Keys", (unsigned long long)collection->keys_used);
	if (collection->keys_evicted)
		printf("; %llu ended and went to '" SCOPE_OTHER_NAME "'",
		       (unsigned long long)collection->keys_evicted);
	putchar('\n');
	if (collection->keys_refused)
		printf(ROW "the table has been full, and newcomers went to '" SCOPE_OTHER_NAME
			   "'\n" ROW "'tmactl start --replace --keys N' makes more room\n",
		       "", "");
}

static void print_lease(const struct status_view *view)
{
	AUTO_FREE char *holder = escape_ascii(view->holder);

	if (!view->module->lease.exists) {
		printf(ROW "%s has lost its lease,\n" ROW
			   "but keeps any perf events until it is continued or killed\n",
		       "Lease", holder, "");
		return;
	}
	printf(ROW "%s has borrowed the counters\n", "Lease", holder);
	if (collection_is_running(view->collection))
		printf(ROW "%s\n", "",
		       view->module->lease.shares ?
			       "only the rotating ones: the collection goes on" :
			       "all of them: the collection has a gap on its CPUs");
}

static void print_costs(const struct status_view *view)
{
	const struct cpus_status *cpus = &view->cpus;

	if (cpus->own_ns && view->collection->running_ns)
		printf(ROW "%.3f%% of the CPUs' time, in ticks and context switches\n", "Cost",
		       100.0 * (double)cpus->own_ns / (double)view->collection->running_ns /
			       cpuset_count(&view->cache->cpus));
	printf(ROW "%llu", "Swaps", (unsigned long long)cpus->swaps);
	if (cpus->swaps)
		printf("; mean %.1f us, worst %.1f us", (double)cpus->swap_ns / cpus->swaps / 1e3,
		       (double)cpus->swap_max_ns / 1e3);
	printf("\n" ROW "%llu, of which %llu dropped", "Slices", (unsigned long long)cpus->slices,
	       (unsigned long long)cpus->dropped);
	if (cpus->repairs)
		printf("; counters claimed anew %llu time%s", (unsigned long long)cpus->repairs,
		       plural((long)cpus->repairs));
	printf("\n" ROW, "History");
	if (cpus->history_from) {
		print_span(status_history_seconds(view));
		fputs(", with room for ", stdout);
		print_span(view->collection->history_s);
	}
	printf("%s\n" ROW "%.1f MiB\n", cpus->history_from ? "" : "none", "Memory",
	       (double)view->collection->memory / (1 << 20));
}

void render_status_text(const struct status_view *view)
{
	if (view->collection->exists) {
		print_state(view);
		for (size_t i = 0; i < view->cache->nr_own; i++)
			print_plan(view, &view->cache->entries[i].plan);
		if (!status_is_running(view))
			printf(ROW "nothing\n", "Holds");
		print_cpus("Offline", &view->cpus.offline, "; they join when they come online");
		print_cpus("Waiting", &view->cpus.waiting, "; someone else has their counters");
		if (view->collection->counts_keys)
			print_keys(view->collection);
		print_costs(view);
	} else {
		printf(ROW "no collection; 'tmactl start' starts one\n", "State");
	}
	if (view->holder)
		print_lease(view);
	printf(ROW "tma %s\n", "Module", view->module->version);
}
