// SPDX-License-Identifier: GPL-2.0
/* Parses a plan from user space, and checks it as hostile. No counter is taken on the way. */
#include "plan.h"

#include <linux/perf_event.h>
#include <linux/slab.h>
#include <net/genetlink.h>

#include "alloc.h"
#include "event.h"
#include "refuse.h"
#include "sums.h"

const struct nla_policy tma_plan_policy[TMA_PLAN_A_MAX + 1] = {
	[TMA_PLAN_A_CPUS] = { .type = NLA_BINARY },
	[TMA_PLAN_A_ALWAYS] = { .type = NLA_BINARY },
	[TMA_PLAN_A_LANES] = { .type = NLA_BINARY },
	[TMA_PLAN_A_SETS] = { .type = NLA_BINARY },
	[TMA_PLAN_A_WEIGHTS] = { .type = NLA_BINARY },
	[TMA_PLAN_A_SLICE_US] = { .type = NLA_U32 },
	[TMA_PLAN_A_CHECK] = { .type = NLA_BINARY },
	[TMA_PLAN_A_NOTE] = { .type = NLA_BINARY, .len = TMA_MAX_NOTE },
	[TMA_PLAN_A_BY] = { .type = NLA_U32 },
	[TMA_PLAN_A_KEYS] = { .type = NLA_U32 },
	[TMA_PLAN_A_REUSE_KEYS] = { .type = NLA_FLAG },
	[TMA_PLAN_A_KEPT] = { .type = NLA_FLAG },
};

struct parser {
	struct nlattr *attr[TMA_PLAN_A_MAX + 1];
	struct netlink_ext_ack *extack;
	struct tma_plan *plan;
	int cpu; /* on which perf is asked about events */
};

int tma_parse_cpus(struct cpumask *cpus, const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	const u32 *words;

	if (!attr || nla_len(attr) % sizeof(u32) || nla_len(attr) > TMA_MAX_CPUS / BITS_PER_BYTE)
		return refuse(extack, EINVAL, "a CPU mask is missing or has a bad size");
	words = nla_data(attr);
	cpumask_clear(cpus);
	for (unsigned int cpu = 0; cpu < nla_len(attr) * BITS_PER_BYTE; cpu++) {
		if (!(words[cpu / 32] & BIT(cpu % 32)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
			return refuse(extack, EINVAL, "a mask has a CPU that this machine lacks");
		cpumask_set_cpu(cpu, cpus);
	}
	return cpumask_empty(cpus) ? refuse(extack, EINVAL, "a CPU mask is empty") : 0;
}

int tma_pick_cpu(const struct cpumask *cpus, struct netlink_ext_ack *extack)
{
	unsigned int cpu = raw_smp_processor_id();

	if (!cpumask_test_cpu(cpu, cpus))
		cpu = cpumask_first_and(cpus, cpu_online_mask);
	return cpu < nr_cpu_ids ? cpu : refuse(extack, EINVAL, "all CPUs of a mask are offline");
}

/* Checks all sizes, and allocates a plan that has them. */
static int allocate(struct parser *p)
{
	int always = tma_events_in(p->attr[TMA_PLAN_A_ALWAYS]);
	int lanes = tma_events_in(p->attr[TMA_PLAN_A_LANES]);
	int cells = tma_events_in(p->attr[TMA_PLAN_A_SETS]);
	int checks = tma_events_in(p->attr[TMA_PLAN_A_CHECK]);
	int sets = lanes > 0 ? cells / lanes : 0;

	if (always < 0 || lanes < 0 || cells < 0 || checks < 0)
		return refuse(p->extack, EINVAL, "a list of events has a bad size");
	if (lanes > TMA_MAX_LANES || always + lanes > TMA_MAX_COUNTERS)
		return refuse(p->extack, EINVAL, "the plan has too many counters");
	if (lanes && !always)
		return refuse(p->extack, EINVAL, "the plan has lanes, but no cycles to scale by");
	if (cells != sets * lanes || (lanes && !sets))
		return refuse(p->extack, EINVAL, "the sets do not have an event for each lane");
	if (p->attr[TMA_PLAN_A_KEPT] && sets < 2)
		return refuse(p->extack, EINVAL, "the plan has no set but the kept one");
	if (sets > TMA_MAX_SETS)
		return refuse(p->extack, EINVAL, "the plan has too many sets");
	if (checks > 1 || (lanes && !checks))
		return refuse(p->extack, EINVAL, "a plan with lanes needs one event to check with");

	p->plan = kvzalloc(struct_size(p->plan, set, sets), TMA_GFP);
	if (p->plan)
		p->plan->cpus = kzalloc(cpumask_size(), TMA_GFP);
	if (!p->plan || !p->plan->cpus)
		return -ENOMEM;
	p->plan->nr_always = always;
	p->plan->nr_lanes = lanes;
	p->plan->nr_sets = sets;
	p->plan->slots = -1;
	p->plan->kept = p->attr[TMA_PLAN_A_KEPT] ? sets - 1 : -1;
	return 0;
}

static int parse_slice(struct parser *p)
{
	const struct nlattr *attr = p->attr[TMA_PLAN_A_SLICE_US];
	u32 us = attr ? nla_get_u32(attr) : 0;

	if (us && (us < TMA_MIN_SLICE_US || us > TMA_MAX_SLICE_US))
		return refuse(p->extack, EINVAL, "a slice must last between 1 ms and 10 s");
	if (!us && p->plan->nr_sets > 1)
		return refuse(p->extack, EINVAL, "a plan without a slice length has one set only");
	p->plan->ticks = DIV_ROUND_UP_ULL((u64)us * HZ, USEC_PER_SEC);
	return 0;
}

static int parse_weights(struct parser *p)
{
	const struct nlattr *attr = p->attr[TMA_PLAN_A_WEIGHTS];
	struct tma_plan *plan = p->plan;

	if (attr && nla_len(attr) != plan->nr_sets)
		return refuse(p->extack, EINVAL, "the weights are not one for each set");
	for (unsigned int i = 0; i < plan->nr_sets && i != plan->kept; i++) {
		plan->set[i].weight = attr ? ((const u8 *)nla_data(attr))[i] : 1;
		if (!plan->set[i].weight)
			return refuse(p->extack, EINVAL, "a set has weight 0");
		plan->round += plan->set[i].weight;
	}
	if (plan->round > TMA_MAX_ROUND)
		return refuse(p->extack, EINVAL, "the weights add up to too long a round");
	return 0;
}

bool tma_request_has_keys(const struct nlmsghdr *request)
{
	const struct nlattr *attr;
	int left;

	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left)
		if (nla_type(attr) == TMA_A_PLAN && nla_find_nested(attr, TMA_PLAN_A_BY))
			return true;
	return false;
}

static int parse_keys(struct parser *p)
{
	const struct nlattr *by = p->attr[TMA_PLAN_A_BY], *keys = p->attr[TMA_PLAN_A_KEYS];

	if (by && nla_get_u32(by) > TMA_BY_PROCESS)
		return refuse(p->extack, EINVAL, "the plan has an unknown kind of key");
	p->plan->by = by ? nla_get_u32(by) : TMA_BY_NONE;
	p->plan->nr_keys = keys ? nla_get_u32(keys) : TMA_DEFAULT_KEYS;
	p->plan->reuses_keys = p->attr[TMA_PLAN_A_REUSE_KEYS];
	if (!p->plan->nr_keys || p->plan->nr_keys > TMA_MAX_KEYS)
		return refuse(p->extack, EINVAL, "a plan has between 1 and 65536 keys");
	if (p->plan->by && !p->plan->nr_always)
		return refuse(p->extack, EINVAL, "the plan has keys, but no events");
	if (p->plan->by == TMA_BY_CGROUP && !IS_ENABLED(CONFIG_CGROUPS))
		return refuse(p->extack, EOPNOTSUPP, "this kernel has no cgroups");
	return 0;
}

static int parse_always(struct parser *p, unsigned int i)
{
	struct tma_event *event = &p->plan->claim[i].event;

	*event = tma_event_at(p->attr[TMA_PLAN_A_ALWAYS], i);
	if (event->flags & TMA_EVENT_F_METRICS) {
		if (!i || p->plan->slots >= 0)
			return refuse(p->extack, EINVAL, "SLOTS comes first, or twice");
		p->plan->slots = i;
	}
	return tma_event_validate(event, TMA_ROLE_ALWAYS, p->extack);
}

static int parse_lane(struct parser *p, unsigned int lane)
{
	struct tma_event *event = &p->plan->claim[p->plan->nr_always + lane].event;

	*event = tma_event_at(p->attr[TMA_PLAN_A_LANES], lane);
	return tma_event_validate(event, TMA_ROLE_LANE, p->extack);
}

static int parse_claims(struct parser *p)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < p->plan->nr_always; i++)
		err = parse_always(p, i);
	for (unsigned int i = 0; !err && i < p->plan->nr_lanes; i++)
		err = parse_lane(p, i);
	return err;
}

static const struct tma_claim *lane_claim(const struct tma_plan *plan, unsigned int lane)
{
	return &plan->claim[plan->nr_always + lane];
}

/* The first lane that owns @msr, or -1. */
static int holder_of(const struct tma_plan *plan, u32 msr)
{
	for (unsigned int lane = 0; lane < plan->nr_lanes; lane++)
		if (lane_claim(plan, lane)->msr == msr)
			return lane;
	return -1;
}

static int resolve_claims(struct parser *p)
{
	struct tma_plan *plan = p->plan;
	int err = tma_pmu_resolve_claims(plan->claim, plan->nr_always + plan->nr_lanes, p->cpu,
					 p->extack);

	for (unsigned int lane = 0; !err && lane < plan->nr_lanes; lane++) {
		u32 msr = lane_claim(plan, lane)->msr;

		if (msr && holder_of(plan, msr) != lane)
			err = refuse(p->extack, EINVAL, "two lanes claim the same extra register");
	}
	return err;
}

static int resolve_for_lane(struct parser *p, const struct tma_event *event, unsigned int lane,
			    struct tma_setting *setting)
{
	u32 class = lane_claim(p->plan, lane)->event.counters & tma_general_counters();
	int err = tma_event_validate(event, TMA_ROLE_LANE, p->extack);

	if (err)
		return err;
	if (class & ~event->counters)
		return refuse(p->extack, EINVAL, "an event does not fit all counters of its lane");
	return tma_pmu_resolve(event, p->cpu, setting, p->extack);
}

static int bind_extra(struct parser *p, struct tma_set *set, unsigned int lane)
{
	struct tma_setting *setting = &set->lane[lane];
	int holder = holder_of(p->plan, setting->msr);

	if (holder < 0)
		return refuse(p->extack, EINVAL, "no lane claims an event's extra register");
	for (unsigned int i = 0; i < lane; i++)
		if (set->lane[i].msr == setting->msr && set->lane[i].extra != setting->extra)
			return refuse(p->extack, EINVAL,
				      "a set gives an extra register two values");
	setting->holder = holder;
	return 0;
}

static int parse_set(struct parser *p, unsigned int index)
{
	struct tma_plan *plan = p->plan;
	struct tma_set *set = &plan->set[index];

	set->columns = 1;
	for (unsigned int lane = 0; lane < plan->nr_lanes; lane++) {
		struct tma_event event =
			tma_event_at(p->attr[TMA_PLAN_A_SETS], index * plan->nr_lanes + lane);
		int err;

		if (!memchr_inv(&event, 0, sizeof(event)))
			continue;
		err = resolve_for_lane(p, &event, lane, &set->lane[lane]);
		if (!err && set->lane[lane].msr)
			err = bind_extra(p, set, lane);
		if (err)
			return err;
		set->columns++;
	}
	set->offset = plan->words;
	plan->words += tma_set_words(set->columns, true);
	return 0;
}

static int parse_kept(struct parser *p)
{
	struct tma_plan *plan = p->plan;
	const struct tma_set *kept = &plan->set[plan->kept];
	struct tma_event *event = &plan->kept_claim.event;
	unsigned int lane = 0;

	if (kept->columns != 2)
		return refuse(p->extack, EINVAL, "the kept set does not have one event");
	while (!kept->lane[lane].select)
		lane++;
	if (kept->lane[lane].msr || kept->lane[lane].restricted)
		return refuse(p->extack, EINVAL, "the kept set's event does not fit any counter");
	*event = tma_event_at(p->attr[TMA_PLAN_A_SETS], plan->kept * plan->nr_lanes + lane);
	event->counters = 0;
	for (struct tma_set *set = plan->set; set < kept; set++)
		for (unsigned int i = 0; i < plan->nr_lanes; i++)
			set->has_kept |= set->lane[i].select == kept->lane[lane].select;
	return 0;
}

static int parse_check(struct parser *p)
{
	struct tma_event event = tma_event_at(p->attr[TMA_PLAN_A_CHECK], 0);
	struct tma_setting *check = p->plan->check;
	int err;

	event.flags = 0;
	event.counters = tma_general_counters();
	err = resolve_for_lane(p, &event, 0, &check[0]);
	if (!err && check[0].msr)
		err = refuse(p->extack, EINVAL, "the event to check with uses an extra register");
	event.flags = TMA_EVENT_F_USER_ONLY;
	return err ?: resolve_for_lane(p, &event, 0, &check[1]);
}

static int parse_events(struct parser *p)
{
	struct perf_event *anchor;
	int err = tma_require_pmu(p->extack) ?: parse_claims(p);

	if (err)
		return err;
	anchor = tma_pmu_anchor(&p->plan->claim[0].event, p->cpu, p->extack);
	if (IS_ERR(anchor))
		return PTR_ERR(anchor);
	err = resolve_claims(p);
	for (unsigned int i = 0; !err && i < p->plan->nr_sets; i++) {
		err = parse_set(p, i);
		cond_resched();
	}
	if (!err && p->plan->kept >= 0)
		err = parse_kept(p);
	if (!err && p->plan->nr_lanes)
		err = parse_check(p);
	perf_event_release_kernel(anchor);
	return err;
}

static int parse(struct parser *p, const struct nlattr *nest)
{
	int err = nla_parse_nested(p->attr, TMA_PLAN_A_MAX, nest, tma_plan_policy, p->extack);

	err = err ?: allocate(p);
	err = err ?: tma_parse_cpus(p->plan->cpus, p->attr[TMA_PLAN_A_CPUS], p->extack);
	err = err ?: parse_slice(p);
	err = err ?: parse_weights(p);
	err = err ?: parse_keys(p);
	if (err)
		return err;
	p->cpu = tma_pick_cpu(p->plan->cpus, p->extack);
	if (p->cpu < 0)
		return p->cpu;
	p->plan->source = kvmalloc(nest->nla_len, TMA_GFP);
	if (!p->plan->source)
		return -ENOMEM;
	memcpy((void *)p->plan->source, (const void *)nest, nest->nla_len);
	return p->plan->nr_always ? parse_events(p) : 0;
}

struct tma_plan *tma_plan_parse(const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	struct parser p = { .extack = extack };
	int err = parse(&p, nest);

	if (!err)
		return p.plan;
	tma_plan_free(p.plan);
	return ERR_PTR(err);
}

void tma_plan_free(struct tma_plan *plan)
{
	if (!plan)
		return;
	kfree(plan->cpus);
	kvfree(plan->source);
	kvfree(plan);
}
