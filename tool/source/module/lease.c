// SPDX-License-Identifier: GPL-2.0
/* Takes, reads and empties a lease. */
#include "source/module/lease.h"

#include "source/module/sums.h"

int lease_start(struct link *link, const struct survey *survey, const struct request *request,
		struct catalog *catalog, struct error *err)
{
	struct prober prober = { .probe = protocol_probe, .context = link };
	struct module_status status;
	struct plans plans;
	int result;

	if (protocol_lease_empty(link, &survey->cpus, err) ||
	    survey_plan(survey, request, &prober, &plans, err))
		return -1;
	result = protocol_lease(link, &plans, survey->model, err);
	plans_free(&plans);
	if (result || protocol_status(link, &status, err))
		return -1;
	catalog->model = survey->model;
	return catalog_load(catalog, link, &status.lease, err);
}

int lease_read(struct link *link, const struct host *host, struct catalog *catalog, bool flush,
	       struct counts *counts, struct error *err)
{
	struct sums_query query = { catalog, .leased = true, .flush = flush, .counts = counts,
				    .nr_counts = 1 };
	struct module_status status;
	int result;

	if (protocol_status(link, &status, err))
		return -1;
	catalog_begin_counts(counts, catalog, host, &status, status.lease.started);
	counts->seconds = (double)status.lease.running_ns / 1e9;
	result = sums_read(link, &query, err);
	query.keys = &(struct key_filter){ 0 };
	query.flush = false;
	if (!result && catalog->entries[0].plan.by)
		result = sums_read(link, &query, err);
	if (result)
		counts_free(counts);
	return result;
}

int lease_step_aside(struct link *link, const struct cpuset *cpus, struct error *err)
{
	struct module_status status;
	struct error ignored;

	if (protocol_status(link, &status, err))
		return -1;
	if (status.standing.exists && status.standing.state == TMA_STATE_RUNNING)
		return protocol_lease_empty(link, cpus, err);
	if (status.lease.exists)
		protocol_order(link, TMA_CMD_RELEASE, &ignored);
	return 0;
}
