// SPDX-License-Identifier: GPL-2.0
/* The life of the standing collection. */
#include "source/module/standing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/common/pmu_setup.h"
#include "source/module/holder.h"
#include "source/module/modprobe.h"
#include "util/alloc.h"
#include "util/strbuf.h"

static int require_vacancy(const struct module_status *status, bool replace, struct error *err)
{
	if (!replace && collection_is_running(&status->standing)) {
		fail(err, EEXIST, "a collection is already running");
		return remedy(err, "'tmactl report' reads it, and 'start --replace' changes it.");
	}
	if (!replace && status->standing.exists && status->standing.state == TMA_STATE_PAUSED) {
		fail(err, EEXIST, "a collection is already running, and is paused");
		return remedy(err,
			      "'tmactl resume' continues it, and 'start --replace' changes it.");
	}
	return status->lease.exists ? holder_refuse(&status->lease, err) : 0;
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

/* What lets a collection live through leases, and through cgroups and processes without end. */
static void make_lasting(struct plans *plans, const struct model *model)
{
	for (int i = 0; i < plans->nr; i++) {
		plans->plan[i].reuses_keys = plans->plan[i].by;
		plan_keep_instructions(&plans->plan[i], model);
	}
}

/* The old collection is only paused until the new one has a plan, and resumes if there is none. */
static int plan_in_its_place(struct nl_conn *conn, const struct module_status *status,
			     struct pmu_setup *setup, const struct request *request,
			     struct plans *plans, struct error *err)
{
	struct module_probing probing = { .conn = conn };
	struct prober prober = { .probe = protocol_probe, .context = &probing };
	bool running = collection_is_running(&status->standing);

	if (running && protocol_order(conn, TMA_CMD_PAUSE, err))
		return -1;
	if (pmu_setup_plan(setup, request, &prober, plans, err)) {
		if (running)
			protocol_order(conn, TMA_CMD_RESUME, IGNORE_ERROR);
		return -1;
	}
	if (status->standing.exists && status->standing.state != TMA_STATE_STOPPED)
		return protocol_order(conn, TMA_CMD_STOP, err);
	return 0;
}

static int start_set_up(struct pmu_setup *setup, const struct standing_options *options,
			struct error *err)
{
	const struct request *request = &options->request;
	struct nl_conn *conn = nl_conn_open_loading(err);
	struct module_status status;
	struct plans plans = { 0 };
	int result = -1;

	if (conn && !protocol_status(conn, &status, err) &&
	    !require_vacancy(&status, options->replace, err) &&
	    !pmu_setup_choose_cpus(setup, &options->cpus, err) &&
	    !plan_in_its_place(conn, &status, setup, request, &plans, err)) {
		if (!cpuset_count(&options->cpus))
			await_offline_cpus(&plans, setup->host);
		if (protocol_can_share(&status))
			make_lasting(&plans, setup->model);
		result = protocol_start(conn, &plans, setup->model, options->history_s, err);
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

int standing_start(const struct standing_options *options, struct error *err)
{
	struct pmu_setup setup = { 0 };
	struct host host;
	int result = -1;

	if (host_read(&host, err))
		return -1;
	if (!host_require_cpus(&host, &options->cpus, err) &&
	    !pmu_setup_open(&setup, &host, 0, 0, &options->request, err))
		result = start_set_up(&setup, options, err);
	model_put(setup.model);
	host_free(&host);
	return result;
}

void standing_options_of(const struct standing *standing, struct standing_options *options)
{
	const struct plan *plan = &standing->cache.entries[0].plan;
	const struct model *model = standing->cache.model;
	struct request *request = &options->request;
	struct host host;

	*options = (struct standing_options){ .history_s = standing->status.standing.history_s };
	*request = (struct request){ .privilege = plan->privilege,
				     .slice_ns = plan->asked_slice_us * 1000ULL,
				     .counters = plan->asked_counters,
				     .by = plan->by,
				     .keys = plan->keys,
				     .bottlenecks = model_has_bottlenecks(model) };
	for (; request->nr_focus < plan->nr_focus; request->nr_focus++)
		request->focus[request->nr_focus] =
			model->nodes[plan->focus[request->nr_focus]].name;
	if (request_level(request, model) != plan->level)
		request->level = plan->level;
	if (!host_read(&host, IGNORE_ERROR)) {
		struct cpuset usual = pmu_setup_default_cpus(&host, &options->cpus);
		struct cpuset own = cpuset_and(&standing->cache.cpus, &host.online);

		if (memcmp(&own, &usual, sizeof(own)) != 0)
			options->cpus = own;
		host_free(&host);
	}
}

static int send_order(struct nl_conn *conn, enum tma_cmd command, bool recall, struct error *err)
{
	struct module_status status;
	AUTO_FREE char *holder = NULL;

	if (protocol_status(conn, &status, err))
		return -1;
	if (!recall || !protocol_can_share(&status))
		return protocol_order(conn, command, err);
	holder = status.lease.exists ? holder_name(&status.lease) : NULL;
	if (protocol_recall(conn, command, err))
		return -1;
	if (holder)
		notice("took the counters back from %s", holder);
	return 0;
}

int standing_order(enum tma_cmd command, bool recall, struct error *err)
{
	struct nl_conn *conn = nl_conn_open(err);
	int result = conn ? send_order(conn, command, recall, err) : -1;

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
