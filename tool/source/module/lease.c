// SPDX-License-Identifier: GPL-2.0
/* Takes, reads and empties a lease. */
#include "source/module/lease.h"

#include "source/module/sums.h"

/* A lease's counts fill the standing collection's history, so both need the same level 1. */
static void follow_standing(struct nl_conn *conn, struct pmu_setup *setup)
{
	struct module_status status;
	struct model *model = NULL;
	struct plan plan = { 0 };

	if (setup->planned || !setup->model->perf_metrics ||
	    protocol_status(conn, &status, IGNORE_ERROR) || !status.standing.exists ||
	    status.standing.state != TMA_STATE_RUNNING)
		return;
	if (!protocol_plan(conn, status.standing.plan_id[0], &plan, &model, IGNORE_ERROR)) {
		setup->without |= model->flags & MODEL_NO_METRICS;
		plan_free(&plan);
	}
	model_put(model);
}

int lease_start(struct nl_conn *conn, struct pmu_setup *setup, const struct request *request,
		struct plan_cache *cache, struct error *err)
{
	struct prober prober = { .probe = protocol_probe, .context = conn };
	struct module_status status;
	struct plans plans;
	int result;

	follow_standing(conn, setup);
	if (protocol_lease_empty(conn, &setup->cpus, err) ||
	    pmu_setup_plan(setup, request, &prober, &plans, err))
		return -1;
	result = protocol_lease(conn, &plans, setup->model, err);
	plans_free(&plans);
	if (result || protocol_status(conn, &status, err))
		return -1;
	cache->model = setup->model;
	return plan_cache_load(cache, conn, &status.lease, err);
}

int lease_read(struct nl_conn *conn, const struct host *host, struct plan_cache *cache, bool flush,
	       struct counts *counts, struct error *err)
{
	struct sums_query query = { cache, .leased = true, .flush = flush, .counts = counts,
				    .nr_counts = 1 };
	struct module_status status;
	int result;

	if (protocol_status(conn, &status, err))
		return -1;
	plan_cache_begin_counts(counts, cache, host, &status, status.lease.started);
	counts->seconds = (double)status.lease.running_ns / 1e9;
	result = sums_read(conn, &query, err);
	query.keys = true;
	query.flush = false;
	if (!result && cache->entries[0].plan.by)
		result = sums_read(conn, &query, err);
	if (result)
		counts_free(counts);
	return result;
}

int lease_step_aside(struct nl_conn *conn, const struct cpuset *cpus, struct error *err)
{
	struct module_status status;

	if (protocol_status(conn, &status, err))
		return -1;
	if (status.standing.exists && status.standing.state == TMA_STATE_RUNNING)
		return protocol_lease_empty(conn, cpus, err);
	if (status.lease.exists)
		protocol_order(conn, TMA_CMD_RELEASE, IGNORE_ERROR);
	return 0;
}
