// SPDX-License-Identifier: GPL-2.0
/* The life of the standing collection. */
#include "source/module/standing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/common/pmu_setup.h"
#include "source/module/modprobe.h"
#include "util/strbuf.h"

static int require_vacancy(struct nl_conn *conn, struct error *err)
{
	struct module_status status;

	if (protocol_status(conn, &status, err))
		return -1;
	if (status.standing.exists && status.standing.state == TMA_STATE_RUNNING) {
		fail(err, EEXIST, "a collection is already running");
		return remedy(err,
			      "'tmactl report' reads it. To start another, 'tmactl stop' first.");
	}
	if (status.standing.exists && status.standing.state == TMA_STATE_PAUSED) {
		fail(err, EEXIST, "a collection is already running, and is paused");
		return remedy(
			err,
			"'tmactl resume' continues it. To start another, 'tmactl stop' first.");
	}
	if (status.lease.exists) {
		fail(err, EAGAIN, "process %u has borrowed the counters", status.lease.pid);
		return remedy(err, "Try again when it has ended.");
	}
	return 0;
}

/* CPUs that are offline now get the plan of the first ordinary CPU when they come. */
static void await_offline_cpus(struct plans *plans, const struct host *host)
{
	struct cpuset offline = cpuset_minus(&host->present, &host->online);

	offline = cpuset_minus(&offline, &host->isolated);
	if (!host->smt_switched_off && host->nr_pmus == 1)
		plans->plan[0].cpus = cpuset_or(&plans->plan[0].cpus, &offline);
}

static void warn_of_traps(const struct host *host, const struct request *request)
{
	if (host->virtual_machine)
		notice("warning: in a virtual machine each access to a counter may trap to the hypervisor,\n"
		       "%s. 'tmactl status' shows the cost; %s",
		       request->by ? "and --by reads them at task switches" :
				     "which makes every swap dearer",
		       request->by ? "leaving --by out lowers it" : "a longer --slice lowers it");
}

static void announce(const struct pmu_setup *setup, const struct plans *plans)
{
	char *list = cpuset_format(&setup->cpus);

	for (int i = 0; i < plans->nr; i++)
		for (size_t n = 0; n < plans->plan[i].notes.nr; n++)
			notice("%s", plans->plan[i].notes.at[n]);
	notice("collecting on CPU%s %s (%s); 'tmactl report' shows the result",
	       plural(cpuset_count(&setup->cpus)), list, setup->model->title);
	free(list);
}

static int start_set_up(struct pmu_setup *setup, const struct cpuset *cpus,
			const struct request *request, uint32_t history_s, struct error *err)
{
	struct nl_conn *conn = nl_conn_open_loading(err);
	struct prober prober = { .probe = protocol_probe, .context = conn };
	struct plans plans = { 0 };
	int result = -1;

	if (conn && !require_vacancy(conn, err) && !pmu_setup_choose_cpus(setup, cpus, err) &&
	    !pmu_setup_plan(setup, request, &prober, &plans, err)) {
		if (!cpuset_count(cpus))
			await_offline_cpus(&plans, setup->host);
		result = protocol_start(conn, &plans, setup->model, history_s, err);
	}
	if (!result) {
		if (setup->host->nr_pmus > 1)
			notice("the module counts on the big cores only; 'report --for' has both types");
		pmu_setup_warn_of_guests(setup->host);
		warn_of_traps(setup->host, request);
		announce(setup, &plans);
	}
	plans_free(&plans);
	nl_conn_close(conn);
	return result;
}

int standing_start(const struct cpuset *cpus, const struct request *request, uint32_t history_s,
		   struct error *err)
{
	struct pmu_setup setup = { 0 };
	struct host host;
	int result = -1;

	if (host_read(&host, err))
		return -1;
	if (!host_require_cpus(&host, cpus, err) &&
	    !pmu_setup_open(&setup, &host, 0, 0, request, err))
		result = start_set_up(&setup, cpus, request, history_s, err);
	model_put(setup.model);
	host_free(&host);
	return result;
}

int standing_order(enum tma_cmd command, struct error *err)
{
	struct nl_conn *conn = nl_conn_open(err);
	int result = conn ? protocol_order(conn, command, err) : -1;

	nl_conn_close(conn);
	if (result && err->code == ENOENT) {
		fail(err, ENOENT, "no collection is running");
		remedy(err, "'tmactl start' starts one.");
	} else if (result && err->code == EALREADY && command == TMA_CMD_PAUSE) {
		fail(err, EALREADY, "the collection is already paused");
		remedy(err, "'tmactl resume' continues it.");
	} else if (result && err->code == EALREADY) {
		fail(err, EALREADY, "the collection is already running");
		remedy(err, "'tmactl status' shows it.");
	}
	return result;
}

int standing_refresh(struct standing *standing, struct error *err)
{
	const struct collection *collection = &standing->status.standing;
	uint64_t started = collection->started;

	if (protocol_status(standing->conn, &standing->status, err))
		return -1;
	if (collection->exists && collection->started == started && standing->cache.nr)
		return 0;
	plan_cache_clear(&standing->cache);
	model_put(standing->cache.model);
	standing->cache.model = NULL;
	return collection->exists ?
		       plan_cache_load(&standing->cache, standing->conn, collection, err) :
		       0;
}

int standing_open(struct standing *standing, struct error *err)
{
	memset(standing, 0, sizeof(*standing));
	standing->conn = nl_conn_open(err);
	return standing->conn ? standing_refresh(standing, err) : -1;
}

void standing_close(struct standing *standing)
{
	plan_cache_clear(&standing->cache);
	model_put(standing->cache.model);
	nl_conn_close(standing->conn);
}
