// SPDX-License-Identifier: GPL-2.0
/* Waits for, takes, renews and reads a lease. */
#include "source/module/lease.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/ticker.h"
#include "os/workload.h"
#include "source/common/gaps.h"
#include "source/module/holder.h"
#include "source/module/modprobe.h"
#include "source/module/sums.h"
#include "util/alloc.h"
#include "util/clock.h"

#define PATIENCE_NS (NS_PER_S * 3 * TMA_TURN_S)
#define RETRY_US 100000
#define TTL_MS 10000
#define RENEWAL_NS (TTL_MS * NS_PER_MS / 3)

struct lease {
	struct nl_conn *conn;
	struct module_status status;
	struct lease_terms terms;
	struct plan_cache cache; /* empty unless it counts */
	bool recalled;		 /* and its last counts have been read */

	struct ticker renewal;	      /* from the first lease that can expire on */
	struct nl_conn *renewal_conn; /* that thread's own */
};

struct lease *lease_open(bool load, struct error *err)
{
	struct lease *lease = xcalloc(1, sizeof(*lease));

	lease->renewal = TICKER_INIT;
	lease->conn = load ? nl_conn_open_loading(err) : nl_conn_open(err);
	if (lease->conn && !protocol_status(lease->conn, &lease->status, err))
		return lease;
	lease_close(lease);
	return NULL;
}

void lease_close(struct lease *lease)
{
	if (!lease)
		return;
	ticker_stop(&lease->renewal);
	nl_conn_close(lease->renewal_conn);
	plan_cache_clear(&lease->cache);
	nl_conn_close(lease->conn);
	free(lease);
}

bool lease_would_share(const struct lease *lease)
{
	return lease && protocol_can_share(&lease->status) &&
	       collection_is_running(&lease->status.standing);
}

bool lease_is_counting(const struct lease *lease)
{
	return lease && lease->cache.nr;
}

void lease_release(struct lease *lease)
{
	plan_cache_clear(&lease->cache);
	protocol_order(lease->conn, TMA_CMD_RELEASE, IGNORE_ERROR);
}

static uint64_t renew(void *context)
{
	struct lease *lease = context;

	lease->renewal_conn = lease->renewal_conn ?: nl_conn_open(IGNORE_ERROR);
	if (lease->renewal_conn)
		protocol_order(lease->renewal_conn, TMA_CMD_RENEW, IGNORE_ERROR);
	return RENEWAL_NS;
}

static int take_empty(struct lease *lease, const struct cpuset *cpus, bool share, struct error *err)
{
	bool able = protocol_can_share(&lease->status);

	plan_cache_clear(&lease->cache);
	lease->terms = (struct lease_terms){ able && share, able ? TTL_MS : 0 };
	if (protocol_lease_empty(lease->conn, cpus, lease->terms, err))
		return -1;
	if (able && !lease->renewal.running)
		ticker_start(&lease->renewal, RENEWAL_NS, renew, lease);
	return 0;
}

/* There is no waiting for a lease that never expires, such as an older tmactl's. */
static int take_turn(struct lease *lease, const struct cpuset *cpus, bool share, struct error *err)
{
	const struct collection *other = &lease->status.other_lease;
	uint64_t deadline = clock_now() + PATIENCE_NS;
	uint32_t announced = UINT32_MAX;

	while (take_empty(lease, cpus, share, err)) {
		AUTO_FREE char *holder = NULL;

		if (err->code != EAGAIN || protocol_status(lease->conn, &lease->status, err))
			return -1;
		if (clock_now() > deadline || workload_signal_pending() ||
		    (other->exists ? !other->ttl_ms : !protocol_can_share(&lease->status)))
			return holder_refuse(other->exists ? other : &lease->status.lease, err);
		if (other->exists && other->pid != announced) {
			holder = holder_name(other);
			notice("waiting for the counters, which %s has borrowed", holder);
			announced = other->pid;
		}
		usleep(RETRY_US);
	}
	return 0;
}

/* A lease's counts fill the standing collection's history, so both need the same level 1. */
static void follow_standing(struct lease *lease, struct pmu_setup *setup)
{
	const struct collection *standing = &lease->status.standing;
	struct model *model = NULL;
	struct plan plan = { 0 };

	if (setup->planned || !setup->model->perf_metrics || !collection_is_running(standing))
		return;
	if (!protocol_plan(lease->conn, standing->plan_id[0], &plan, &model, IGNORE_ERROR)) {
		setup->without |= model->flags & MODEL_NO_METRICS;
		plan_free(&plan);
	}
	model_put(model);
}

static int take_planned(struct lease *lease, struct pmu_setup *setup, const struct request *request,
			bool share, struct error *err)
{
	struct module_probing probing = { lease->conn, .privilege = request->privilege };
	struct prober prober = { .probe = protocol_probe, .context = &probing };
	struct plans plans;
	int result;

	if (take_turn(lease, &setup->cpus, share, err))
		return -1;
	probing.share = lease->terms.share;
	if (pmu_setup_plan(setup, request, &prober, &plans, err))
		return -1;
	for (int i = 0; i < plans.nr; i++)
		plans.plan[i].reuses_keys =
			request->by && !request->all_keys && protocol_can_share(&lease->status);
	result = protocol_lease(lease->conn, &plans, setup->model, lease->terms, err);
	plans_free(&plans);
	return result;
}

/* Counting in other modes, a lease needs always-on counters of its own, and may find too few. */
static int take_shared_or_whole(struct lease *lease, struct pmu_setup *setup,
				const struct request *request, struct error *err)
{
	struct pmu_setup before = *setup;
	int result;

	model_get(before.model);
	result = take_planned(lease, setup, request, true, err);
	if (!result || err->code != EBUSY || !lease_would_share(lease)) {
		model_put(before.model);
		return result;
	}
	model_put(setup->model);
	*setup = before;
	if (take_planned(lease, setup, request, false, err))
		return -1;
	notice("too few counters are left beside the running collection, which has a gap meanwhile");
	return 0;
}

int lease_start(struct lease *lease, struct pmu_setup *setup, const struct request *request,
		struct error *err)
{
	if (protocol_status(lease->conn, &lease->status, err))
		return -1;
	follow_standing(lease, setup);
	if (take_shared_or_whole(lease, setup, request, err) ||
	    protocol_status(lease->conn, &lease->status, err))
		return -1;
	lease->recalled = false;
	lease->cache.model = setup->model;
	return plan_cache_load(&lease->cache, lease->conn, &lease->status.lease, err);
}

int lease_all_for_perf(struct lease *lease, const struct cpuset *cpus, struct error *err)
{
	if (protocol_status(lease->conn, &lease->status, err))
		return -1;
	if (collection_is_running(&lease->status.standing))
		return take_empty(lease, cpus, false, err);
	lease_release(lease);
	return 0;
}

/* Also with no collection running: another's lease would take the counters from under it. */
int lease_lanes_for_perf(struct lease *lease, const struct cpuset *cpus, struct error *err)
{
	if (!protocol_can_share(&lease->status))
		return lease_all_for_perf(lease, cpus, err);
	return take_turn(lease, cpus, true, err);
}

static int read_sums(struct lease *lease, bool flush, struct counts *counts, struct error *err)
{
	struct sums_query query = { &lease->cache, .leased = true, .flush = flush, .counts = counts,
				    .nr_counts = 1 };

	if (sums_read(lease->conn, &query, err))
		return -1;
	counts_shorten_to_held(counts, plan_cache_slack(&lease->cache));
	query.keys = true;
	query.flush = false;
	return lease->cache.entries[0].plan.by ? sums_read(lease->conn, &query, err) : 0;
}

int lease_read(struct lease *lease, const struct host *host, bool flush, struct counts *counts,
	       struct error *err)
{
	const struct collection *own = &lease->status.lease;
	static const char *const recalled = "'tmactl pause' or 'stop' has taken the counters back";

	if (protocol_status(lease->conn, &lease->status, err))
		return -1;
	if (own->plan_id[0] != lease->cache.entries[0].id)
		return fail(err, ECANCELED, "the lease expired, and others have taken its place");
	if (lease->recalled)
		return fail(err, ECANCELED, "%s", recalled);
	plan_cache_begin_counts(counts, &lease->cache, host, &lease->status, own->started);
	counts->seconds = (double)own->running_ns / 1e9;
	lease->recalled = own->state == TMA_STATE_STOPPED;
	if (lease->recalled)
		notes_add(&counts->notes, "Counting stopped early: %s.", recalled);
	if (!read_sums(lease, flush, counts, err))
		return 0;
	counts_free(counts);
	return -1;
}
