// SPDX-License-Identifier: GPL-2.0
/* Registers the family, checks who is calling, and answers the commands that are not dumps. */
#include "netlink.h"

#include <asm/tsc.h>

#include "alloc.h"
#include "compat.h"
#include "control.h"
#include "dump.h"
#include "leases.h"
#include "plan_list.h"
#include "probe.h"
#include "refuse.h"
#include "runner.h"
#include "switches.h"
#include "version.h"

/* These also check the process that opened the socket, against the initial user namespace. */
int tma_authorise(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (netlink_capable(request, CAP_PERFMON) || netlink_capable(request, CAP_SYS_ADMIN))
		return 0;
	return refuse(extack, EPERM, "this needs CAP_PERFMON or CAP_SYS_ADMIN on the host");
}

static int explain_memory(struct genl_info *info, int err)
{
	if (err == -ENOMEM && info->extack && !info->extack->_msg)
		NL_SET_ERR_MSG(info->extack, "the kernel is out of memory");
	return err;
}

/* Sends a reply of at most @size bytes of attributes, which @fill writes. */
static int reply(struct genl_info *info, size_t size,
		 int (*fill)(struct sk_buff *skb, struct genl_info *info, const void *data),
		 const void *data)
{
	struct sk_buff *skb = genlmsg_new(size, TMA_GFP);
	void *header;
	int err;

	if (!skb)
		return explain_memory(info, -ENOMEM);
	header = genlmsg_put_reply(skb, info, &tma_family, 0, info->genlhdr->cmd);
	err = header ? fill(skb, info, data) : -EMSGSIZE;
	if (err) {
		nlmsg_free(skb);
		return explain_memory(info, err);
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static bool put_keys(struct sk_buff *skb, const struct tma_collection *c)
{
	struct tma_key_counts counts = {};

	for (unsigned int i = 0; i < c->nr_plans; i++)
		if (c->keys[i])
			tma_keys_count(c->keys[i], &counts);
	return tma_put_u64(skb, TMA_COLLECTION_A_KEYS_USED, counts.used) ||
	       tma_put_u64(skb, TMA_COLLECTION_A_KEYS_EVICTED, counts.evicted) ||
	       tma_put_u64(skb, TMA_COLLECTION_A_KEYS_REFUSED, counts.refused);
}

static int put_collection(struct sk_buff *skb, int type, const struct tma_collection *c, u64 now)
{
	u32 ids[TMA_MAX_PLANS];
	struct nlattr *nest;

	if (!c)
		return 0;
	for (unsigned int i = 0; i < c->nr_plans; i++)
		ids[i] = c->plan[i]->id;
	nest = nla_nest_start(skb, type);
	if (!nest || nla_put_u32(skb, TMA_COLLECTION_A_ID, c->id) ||
	    nla_put_u32(skb, TMA_COLLECTION_A_STATE, c->state) ||
	    tma_put_u64(skb, TMA_COLLECTION_A_STARTED, c->started) ||
	    tma_put_u64(skb, TMA_COLLECTION_A_CHANGED, c->changed) ||
	    tma_put_u64(skb, TMA_COLLECTION_A_RUNNING_NS, tma_collection_running_ns(c, now)) ||
	    nla_put(skb, TMA_COLLECTION_A_PLAN_IDS, c->nr_plans * sizeof(ids[0]), ids) ||
	    nla_put_u32(skb, TMA_COLLECTION_A_HISTORY_S, c->history_s) ||
	    tma_put_u64(skb, TMA_COLLECTION_A_MEMORY, c->memory) ||
	    (c->terms.ttl_ms && nla_put_u32(skb, TMA_COLLECTION_A_TTL_MS, c->terms.ttl_ms)) ||
	    (c->terms.shares && nla_put_flag(skb, TMA_COLLECTION_A_SHARES)) ||
	    (tma_collection_has_keys(c) && put_keys(skb, c)) ||
	    (pid_vnr(c->maker) && nla_put_u32(skb, TMA_COLLECTION_A_PID, pid_vnr(c->maker))))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int fill_status(struct sk_buff *skb, struct genl_info *info, const void *unused)
{
	u64 now = ktime_get_boottime_ns();

	BUILD_BUG_ON((int)TMA_COLLECTION_A_PAD != (int)TMA_A_PAD);
	if (tma_put_u64(skb, TMA_A_NOW, now) || nla_put_u32(skb, TMA_A_TSC_KHZ, tsc_khz) ||
	    nla_put_string(skb, TMA_A_MODULE_VERSION, TMA_VERSION) ||
	    nla_put_u32(skb, TMA_A_REVISION, TMA_REVISION) ||
	    put_collection(skb, TMA_A_STANDING, tma_standing(), now) ||
	    put_collection(skb, TMA_A_LEASE, tma_lease_seen_by(info->snd_portid), now))
		return -EMSGSIZE;
	tma_for_each_lease(slot)
		if ((*slot)->terms.port != info->snd_portid &&
		    put_collection(skb, TMA_A_OTHER_LEASE, *slot, now))
			return -EMSGSIZE;
	return 0;
}

static int do_get_status(struct sk_buff *request, struct genl_info *info)
{
	return reply(info, GENLMSG_DEFAULT_SIZE, fill_status, NULL);
}

static int fill_plan(struct sk_buff *skb, struct genl_info *info, const void *data)
{
	const struct tma_plan *plan = data;

	if (nla_put_u32(skb, TMA_A_PLAN_ID, plan->id) ||
	    nla_put_u32(skb, TMA_A_SLICE_US, tma_plan_slice_ns(plan) / NSEC_PER_USEC))
		return -EMSGSIZE;
	return nla_put(skb, TMA_A_PLAN | NLA_F_NESTED, nla_len(plan->source),
		       nla_data(plan->source));
}

static int do_get_plan(struct sk_buff *request, struct genl_info *info)
{
	const struct tma_plan *plan;

	if (!info->attrs[TMA_A_PLAN_ID])
		return refuse(info->extack, EINVAL, "the request has no plan id");
	plan = tma_plan_list_find(nla_get_u32(info->attrs[TMA_A_PLAN_ID]));
	if (!plan)
		return refuse(info->extack, ENOENT, "there is no plan with that id");
	return reply(info, nla_total_size(nla_len(plan->source)) + 2 * nla_total_size(sizeof(u32)),
		     fill_plan, plan);
}

static int fill_probe(struct sk_buff *skb, struct genl_info *info, const void *data)
{
	const struct cpumask *cpus = data;
	struct nlattr *granted;
	int cpu;

	for_each_cpu(cpu, cpus)
		if (info->attrs[TMA_A_SHARE] ? tma_runner_layout(cpu)->nr_lanes :
					       tma_cpu_state(cpu) == TMA_CPU_COUNTING)
			return refuse(info->extack, EBUSY, "the module is counting on those CPUs");
	granted = nla_reserve(skb, TMA_A_GRANTED, cpumask_weight(cpus) * sizeof(u16));
	if (!granted)
		return -EMSGSIZE;
	return tma_probe(cpus, info->attrs[TMA_A_EVENTS], nla_data(granted), info->extack);
}

static int do_probe(struct sk_buff *request, struct genl_info *info)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), TMA_GFP);
	int err;

	if (!cpus)
		return explain_memory(info, -ENOMEM);
	err = tma_parse_cpus(cpus, info->attrs[TMA_A_CPUS], info->extack);
	err = err ?: reply(info, nla_total_size(nr_cpu_ids * sizeof(u16)), fill_probe, cpus);
	kfree(cpus);
	return err;
}

static int do_start(struct sk_buff *request, struct genl_info *info)
{
	const struct nlattr *history = info->attrs[TMA_A_HISTORY_S];
	u32 seconds = history ? nla_get_u32(history) : TMA_DEFAULT_HISTORY_S;

	if (seconds > TMA_MAX_HISTORY_S)
		return refuse(info->extack, EINVAL, "the history can be an hour long at most");
	return explain_memory(info, tma_start(info->nlhdr, seconds, info->extack));
}

static int do_pause(struct sk_buff *request, struct genl_info *info)
{
	return tma_change_state(TMA_STATE_PAUSED, info->attrs[TMA_A_RECALL], info->extack);
}

static int do_resume(struct sk_buff *request, struct genl_info *info)
{
	return explain_memory(info, tma_change_state(TMA_STATE_RUNNING, false, info->extack));
}

static int do_stop(struct sk_buff *request, struct genl_info *info)
{
	return tma_change_state(TMA_STATE_STOPPED, info->attrs[TMA_A_RECALL], info->extack);
}

static int do_lease(struct sk_buff *request, struct genl_info *info)
{
	const struct nlattr *ttl = info->attrs[TMA_A_TTL_MS];
	struct tma_terms terms = { .port = info->snd_portid,
				   .ttl_ms = ttl ? nla_get_u32(ttl) : 0,
				   .shares = info->attrs[TMA_A_SHARE] };

	if (ttl && (terms.ttl_ms < TMA_MIN_TTL_MS || terms.ttl_ms > TMA_MAX_TTL_MS))
		return refuse(info->extack, EINVAL, "a lease expires after 100 ms to an hour");
	return explain_memory(info, tma_lease(info->nlhdr, terms, info->extack));
}

static int do_renew(struct sk_buff *request, struct genl_info *info)
{
	return tma_renew(info->extack);
}

static int do_release(struct sk_buff *request, struct genl_info *info)
{
	return tma_release(info->snd_portid, info->extack);
}

/* Every command but the dumps runs between these two, and so under the module's lock. */
static int pre_doit(const struct genl_split_ops *op, struct sk_buff *request,
		    struct genl_info *info)
{
	int err = tma_authorise(request, info->extack);

	if (!err && tma_request_has_keys(info->nlhdr))
		err = explain_memory(info, tma_switches_get(info->extack));
	if (!err)
		tma_lock();
	return err;
}

static void post_doit(const struct genl_split_ops *op, struct sk_buff *request,
		      struct genl_info *info)
{
	tma_unlock();
	if (tma_request_has_keys(info->nlhdr))
		tma_switches_put();
	tma_switches_trim();
}

/* Before Linux 6.1, a command that has no policy at all ignores its attributes. */
static const struct nla_policy no_attributes[TMA_A_PAD + 1];

static const struct nla_policy get_plan_policy[] = {
	[TMA_A_PLAN_ID] = { .type = NLA_U32 },
};

static const struct nla_policy probe_policy[] = {
	[TMA_A_CPUS] = { .type = NLA_BINARY },
	[TMA_A_EVENTS] = { .type = NLA_BINARY },
	[TMA_A_SHARE] = { .type = NLA_FLAG },
};

static const struct nla_policy halt_policy[] = {
	[TMA_A_RECALL] = { .type = NLA_FLAG },
};

static const struct nla_policy start_policy[] = {
	[TMA_A_PLAN] = NLA_POLICY_NESTED(tma_plan_policy),
	[TMA_A_HISTORY_S] = { .type = NLA_U32 },
};

static const struct nla_policy lease_policy[] = {
	[TMA_A_PLAN] = NLA_POLICY_NESTED(tma_plan_policy),
	[TMA_A_SHARE] = { .type = NLA_FLAG },
	[TMA_A_TTL_MS] = { .type = NLA_U32 },
};

static const struct nla_policy all_attributes[] = {
	[TMA_A_PLAN_ID] = { .type = NLA_U32 },
	[TMA_A_EVENTS] = { .type = NLA_BINARY },
	[TMA_A_PLAN] = NLA_POLICY_NESTED(tma_plan_policy),
	[TMA_A_HISTORY_S] = { .type = NLA_U32 },
	[TMA_A_SHARE] = { .type = NLA_FLAG },
	[TMA_A_TTL_MS] = { .type = NLA_U32 },
	[TMA_A_RECALL] = { .type = NLA_FLAG },
	TMA_COUNTS_POLICY,
};

static const struct genl_ops ops[] = {
	{ .cmd = TMA_CMD_GET_STATUS, .doit = do_get_status, TMA_OP_POLICY(no_attributes) },
	{ .cmd = TMA_CMD_GET_PLAN, .doit = do_get_plan, TMA_OP_POLICY(get_plan_policy) },
	{ .cmd = TMA_CMD_PROBE, .doit = do_probe, TMA_OP_POLICY(probe_policy) },
	{ .cmd = TMA_CMD_START, .doit = do_start, TMA_OP_POLICY(start_policy) },
	{ .cmd = TMA_CMD_PAUSE, .doit = do_pause, TMA_OP_POLICY(halt_policy) },
	{ .cmd = TMA_CMD_RESUME, .doit = do_resume, TMA_OP_POLICY(no_attributes) },
	{ .cmd = TMA_CMD_STOP, .doit = do_stop, TMA_OP_POLICY(halt_policy) },
	{ .cmd = TMA_CMD_LEASE, .doit = do_lease, TMA_OP_POLICY(lease_policy) },
	{ .cmd = TMA_CMD_RELEASE, .doit = do_release, TMA_OP_POLICY(no_attributes) },
	{ .cmd = TMA_CMD_RENEW, .doit = do_renew, TMA_OP_POLICY(no_attributes) },
	{
		.cmd = TMA_CMD_GET_COUNTS,
		.start = tma_counts_start,
		.dumpit = tma_counts_dump,
		.done = tma_counts_done,
		TMA_OP_POLICY(tma_counts_policy),
	},
	{
		.cmd = TMA_CMD_GET_CPUS,
		.start = tma_cpus_start,
		.dumpit = tma_cpus_dump,
		TMA_OP_POLICY(no_attributes),
	},
};

struct genl_family tma_family __ro_after_init = {
	.name = TMA_GENL_NAME,
	.version = TMA_GENL_VERSION,
	.module = THIS_MODULE,
	/* A start on many CPUs takes a while, and must not hold up every other family. */
	.parallel_ops = true,
	TMA_FAMILY_POLICY(all_attributes),
	.pre_doit = pre_doit,
	.post_doit = post_doit,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

static int on_socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC &&
	    net_eq(socket->net, &init_net))
		tma_socket_closed(socket->portid);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = on_socket_event };

int tma_netlink_init(void)
{
	int err = netlink_register_notifier(&socket_notifier);

	if (err)
		return err;
	err = genl_register_family(&tma_family);
	if (err)
		netlink_unregister_notifier(&socket_notifier);
	return err;
}

void tma_netlink_exit(void)
{
	genl_unregister_family(&tma_family);
	netlink_unregister_notifier(&socket_notifier);
}
