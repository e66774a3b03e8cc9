// SPDX-License-Identifier: GPL-2.0
/* Encodes the module's commands, decodes its replies, and adds remedies to its refusals. */
#include "source/module/protocol.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/common/pmu_setup.h"
#include "topdown/plan/label.h"
#include "topdown/plan/lanes.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/when.h"

static void put_cpus(struct nl_msg *request, int type, const struct cpuset *cpus)
{
	int words = ARRAY_SIZE(cpus->word);

	while (words > 1 && !cpus->word[words - 1])
		words--;
	nla_put(request, type, words * sizeof(cpus->word[0]), cpus->word);
}

static void put_events(struct nl_msg *request, int type, const struct tma_event *events, int nr)
{
	nla_put(request, type, nr * sizeof(*events), events);
}

static void read_collection(struct collection *collection, struct nlattr *nest)
{
	struct nlattr *attr[TMA_COLLECTION_A_MAX + 1];

	if (!nest || nla_parse_nested(attr, TMA_COLLECTION_A_MAX, nest, NULL))
		return;
	*collection = (struct collection){
		.exists = true,
		.id = attr_u32(attr[TMA_COLLECTION_A_ID]),
		.state = attr_u32(attr[TMA_COLLECTION_A_STATE]),
		.started = attr_u64(attr[TMA_COLLECTION_A_STARTED]),
		.changed = attr_u64(attr[TMA_COLLECTION_A_CHANGED]),
		.running_ns = attr_u64(attr[TMA_COLLECTION_A_RUNNING_NS]),
		.history_s = attr_u32(attr[TMA_COLLECTION_A_HISTORY_S]),
		.memory = attr_u64(attr[TMA_COLLECTION_A_MEMORY]),
		.pid = attr_u32(attr[TMA_COLLECTION_A_PID]),
		.ttl_ms = attr_u32(attr[TMA_COLLECTION_A_TTL_MS]),
		.shares = attr[TMA_COLLECTION_A_SHARES],
		.counts_keys = attr[TMA_COLLECTION_A_KEYS_USED],
		.keys_used = attr_u64(attr[TMA_COLLECTION_A_KEYS_USED]),
		.keys_evicted = attr_u64(attr[TMA_COLLECTION_A_KEYS_EVICTED]),
		.keys_refused = attr_u64(attr[TMA_COLLECTION_A_KEYS_REFUSED]),
	};
	collection->nr_plans = nla_memcpy(collection->plan_id, attr[TMA_COLLECTION_A_PLAN_IDS],
					  sizeof(collection->plan_id)) /
			       sizeof(collection->plan_id[0]);
}

static int on_status(const struct reply *reply, void *context, struct error *err)
{
	struct module_status *status = context;
	int64_t wall = when_now();
	struct nlattr *nest;
	int left;

	(void)err;
	status->now = attr_u64(reply->attr[TMA_A_NOW]);
	status->epoch = (double)(wall - (int64_t)status->now) / 1e9;
	status->tsc_hz = attr_u32(reply->attr[TMA_A_TSC_KHZ]) * 1e3;
	nla_memcpy(status->version, reply->attr[TMA_A_MODULE_VERSION], sizeof(status->version) - 1);
	read_collection(&status->standing, reply->attr[TMA_A_STANDING]);
	read_collection(&status->lease, reply->attr[TMA_A_LEASE]);
	status->revision = attr_u32(reply->attr[TMA_A_REVISION]);
	nla_for_each_attr(nest, reply->all, reply->size, left) {
		struct collection other = { 0 };

		read_collection(&other, nla_type(nest) == TMA_A_OTHER_LEASE ? nest : NULL);
		if (collection_is_running(&other))
			status->other_lease = other;
		else if (other.exists)
			status->lapsed_lease = other;
	}
	return 0;
}

int protocol_status(struct nl_conn *conn, struct module_status *status, struct error *err)
{
	memset(status, 0, sizeof(*status));
	return nl_conn_call(conn, nl_conn_request(conn, TMA_CMD_GET_STATUS, 0), on_status, status,
			    err);
}

uint64_t protocol_end(const struct module_status *status)
{
	return status->standing.state == TMA_STATE_RUNNING ? status->now : status->standing.changed;
}

struct cpus_query {
	const struct cpuset *cpus;
	struct cpus_status *status;
	uint64_t horizon; /* a history that begins after this is not full: its CPU joined late */
	uint64_t oldest;
};

static int on_cpu(const struct reply *reply, void *context, struct error *err)
{
	struct cpus_query *query = context;
	struct cpus_status *status = query->status;
	uint32_t state = attr_u32(reply->attr[TMA_A_CPU_STATE]);
	uint64_t from = attr_u64(reply->attr[TMA_A_FROM]);
	int cpu = (int)attr_u32(reply->attr[TMA_A_CPU]);

	(void)err;
	if (!cpuset_has(query->cpus, cpu))
		return 0;
	if (state == TMA_CPU_OFFLINE)
		cpuset_add(&status->offline, cpu);
	else if (state == TMA_CPU_WAITING)
		cpuset_add(&status->waiting, cpu);
	status->slices += attr_u64(reply->attr[TMA_A_SLICES]);
	status->dropped += attr_u64(reply->attr[TMA_A_DROPPED]);
	status->repairs += attr_u64(reply->attr[TMA_A_REPAIRS]);
	status->own_ns += attr_u64(reply->attr[TMA_A_OWN_NS]);
	status->swaps += attr_u64(reply->attr[TMA_A_SWAPS]);
	status->swap_ns += attr_u64(reply->attr[TMA_A_SWAP_NS]);
	status->swap_max_ns = MAX(status->swap_max_ns, attr_u64(reply->attr[TMA_A_SWAP_MAX_NS]));
	if (from <= query->horizon)
		status->history_from = MAX(status->history_from, from);
	if (from && (!query->oldest || from < query->oldest))
		query->oldest = from;
	return 0;
}

int protocol_cpus(struct nl_conn *conn, const struct module_status *module,
		  const struct cpuset *cpus, struct cpus_status *status, struct error *err)
{
	uint64_t end = protocol_end(module), room = module->standing.history_s * NS_PER_S;
	struct cpus_query query = { cpus, status, .horizon = end - MIN(end, room) };

	memset(status, 0, sizeof(*status));
	if (nl_conn_call(conn, nl_conn_request(conn, TMA_CMD_GET_CPUS, 0), on_cpu, &query, err))
		return -1;
	status->history_from = MAX(status->history_from, query.oldest);
	return 0;
}

struct plan_query {
	struct plan *plan;
	struct model **model;
};

static int on_plan(const struct reply *reply, void *context, struct error *err)
{
	const struct plan_query *query = context;
	struct nlattr *attr[TMA_PLAN_A_MAX + 1], *label;

	if (!reply->attr[TMA_A_PLAN] ||
	    nla_parse_nested(attr, TMA_PLAN_A_MAX, reply->attr[TMA_A_PLAN], NULL))
		return fail(err, EPROTO, "the module's reply has no plan");
	label = attr[TMA_PLAN_A_NOTE];
	if (label_read(query->plan, query->model, label ? nla_data(label) : "",
		       label ? nla_len(label) : 0, err))
		return -1;
	nla_memcpy(query->plan->cpus.word, attr[TMA_PLAN_A_CPUS], sizeof(query->plan->cpus.word));
	query->plan->slice_us = attr_u32(reply->attr[TMA_A_SLICE_US]);
	return 0;
}

int protocol_plan(struct nl_conn *conn, uint32_t id, struct plan *plan, struct model **model,
		  struct error *err)
{
	struct nl_msg *request = nl_conn_request(conn, TMA_CMD_GET_PLAN, 0);
	struct plan_query query = { plan, model };

	nla_put_u32(request, TMA_A_PLAN_ID, id);
	return nl_conn_call(conn, request, on_plan, &query, err);
}

struct probe_query {
	uint16_t *granted;
	int size;
};

static int on_granted(const struct reply *reply, void *context, struct error *err)
{
	const struct probe_query *query = context;

	if (nla_memcpy(query->granted, reply->attr[TMA_A_GRANTED], query->size) != query->size)
		return fail(err, EPROTO, "the module's reply lacks some CPUs");
	return 0;
}

/* For the commands that claim counters. */
static int call_claiming(struct nl_conn *conn, struct nl_msg *request, reply_handler *handle,
			 void *context, struct error *err)
{
	if (!nl_conn_call(conn, request, handle, context, err))
		return 0;
	/* Only the module's sentence tells this from the refusals that perf would get around. */
	if (err->code == EOPNOTSUPP && strstr(err->message, "enable_mediated_pmu"))
		return pmu_setup_advise_mediated(err);
	switch (err->code) {
	case EBUSY:
		return remedy(err,
			      "The counters are taken by someone else. End the perf session or\n"
			      "agent that has pinned them, and try again.");
	case EAGAIN:
		return remedy(err,
			      "'tmactl status' names the process. Try again when it has ended.");
	case EEXIST:
		return remedy(err, "'tmactl status' shows it, and 'start --replace' changes it.");
	case ENOMEM:
	case E2BIG:
		return remedy(err,
			      "Ask for less: a shorter --history, fewer --keys or fewer CPUs.");
	case EIO:
		return remedy(err,
			      "'tmactl doctor' shows whether the counters themselves are faulty.");
	case ENODEV:
	case EOPNOTSUPP:
		return remedy(
			err,
			"Use the perf collector here: 'tmactl report --for 5s --collector perf'.");
	default:
		return -1;
	}
}

int protocol_probe(void *context, const struct cpuset *cpus, const struct probe *probe,
		   uint16_t *granted, struct error *err)
{
	const struct module_probing *probing = context;
	struct probe_query query = { granted, cpuset_count(cpus) * sizeof(*granted) };
	struct nl_msg *request = nl_conn_request(probing->conn, TMA_CMD_PROBE, 0);
	struct probe asked = *probe;

	for (int i = 0; probing->share && i < asked.nr_events; i++)
		asked.events[i].flags |= privilege_flags(probing->privilege);
	if (probing->share)
		nla_put_flag(request, TMA_A_SHARE);
	put_cpus(request, TMA_A_CPUS, cpus);
	put_events(request, TMA_A_EVENTS, asked.events, asked.nr_events);
	return call_claiming(probing->conn, request, on_granted, &query, err);
}

static void put_sets(struct nl_msg *request, const struct plan *plan)
{
	struct tma_event *events = xcalloc(plan->nr_sets * plan->nr_lanes, sizeof(*events));
	uint8_t weights[MODEL_MAX_EVENTS];

	for (int s = 0; s < plan->nr_sets; s++) {
		memcpy(&events[s * plan->nr_lanes], plan->sets[s].raw,
		       plan->nr_lanes * sizeof(*events));
		weights[s] = plan->sets[s].weight;
	}
	put_events(request, TMA_PLAN_A_LANES, plan->lanes, plan->nr_lanes);
	put_events(request, TMA_PLAN_A_SETS, events, plan->nr_sets * plan->nr_lanes);
	nla_put(request, TMA_PLAN_A_WEIGHTS, plan->nr_sets, weights);
	put_events(request, TMA_PLAN_A_CHECK, &plan->check, 1);
	if (plan_turning_sets(plan) < plan->nr_sets)
		nla_put_flag(request, TMA_PLAN_A_KEPT);
	free(events);
}

static struct nl_msg *request_with_plans(const struct nl_conn *conn, enum tma_cmd command,
					 const struct plans *plans, const struct model *model)
{
	struct nl_msg *request = nl_conn_request(conn, command, plans->nr);

	for (const struct plan *plan = plans->plan; plan < plans->plan + plans->nr; plan++) {
		struct nlattr *nest = nla_nest_start(request, TMA_A_PLAN | NLA_F_NESTED);
		char *label = label_write(plan, model);

		put_cpus(request, TMA_PLAN_A_CPUS, &plan->cpus);
		put_events(request, TMA_PLAN_A_ALWAYS, plan->always_raw, plan->nr_always);
		if (plan->nr_lanes)
			put_sets(request, plan);
		if (plan->by) {
			nla_put_u32(request, TMA_PLAN_A_BY,
				    plan->by == KEYS_CGROUP ? TMA_BY_CGROUP : TMA_BY_PROCESS);
			nla_put_u32(request, TMA_PLAN_A_KEYS, plan->keys);
		}
		if (plan->reuses_keys)
			nla_put_flag(request, TMA_PLAN_A_REUSE_KEYS);
		nla_put_u32(request, TMA_PLAN_A_SLICE_US, plan->slice_us);
		nla_put(request, TMA_PLAN_A_NOTE, strlen(label), label);
		nla_nest_end(request, nest);
		free(label);
	}
	return request;
}

int protocol_start(struct nl_conn *conn, const struct plans *plans, const struct model *model,
		   uint32_t history_s, struct error *err)
{
	struct nl_msg *request = request_with_plans(conn, TMA_CMD_START, plans, model);

	nla_put_u32(request, TMA_A_HISTORY_S, history_s);
	return call_claiming(conn, request, NULL, NULL, err);
}

static int call_leasing(struct nl_conn *conn, struct nl_msg *request, struct lease_terms terms,
			struct error *err)
{
	if (terms.share)
		nla_put_flag(request, TMA_A_SHARE);
	if (terms.ttl_ms)
		nla_put_u32(request, TMA_A_TTL_MS, terms.ttl_ms);
	return call_claiming(conn, request, NULL, NULL, err);
}

int protocol_lease(struct nl_conn *conn, const struct plans *plans, const struct model *model,
		   struct lease_terms terms, struct error *err)
{
	return call_leasing(conn, request_with_plans(conn, TMA_CMD_LEASE, plans, model), terms,
			    err);
}

int protocol_lease_empty(struct nl_conn *conn, const struct cpuset *cpus, struct lease_terms terms,
			 struct error *err)
{
	struct nl_msg *request = nl_conn_request(conn, TMA_CMD_LEASE, 0);
	struct nlattr *nest = nla_nest_start(request, TMA_A_PLAN | NLA_F_NESTED);

	put_cpus(request, TMA_PLAN_A_CPUS, cpus);
	nla_nest_end(request, nest);
	return call_leasing(conn, request, terms, err);
}

int protocol_order(struct nl_conn *conn, enum tma_cmd command, struct error *err)
{
	return call_claiming(conn, nl_conn_request(conn, command, 0), NULL, NULL, err);
}

int protocol_recall(struct nl_conn *conn, enum tma_cmd command, struct error *err)
{
	struct nl_msg *request = nl_conn_request(conn, command, 0);

	nla_put_flag(request, TMA_A_RECALL);
	return nl_conn_call(conn, request, NULL, NULL, err);
}
