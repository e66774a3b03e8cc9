// SPDX-License-Identifier: GPL-2.0
/* Answers TMA_CMD_GET_CPUS: how each CPU is doing, and what counting costs it. */
#include "dump.h"

#include <linux/math64.h>
#include <asm/tsc.h>

#include "control.h"
#include "leases.h"
#include "runner.h"

static u64 tsc_to_ns(u64 tsc)
{
	return tsc_khz ? mul_u64_u32_div(tsc, USEC_PER_SEC, tsc_khz) : 0;
}

static bool put_costs(struct sk_buff *skb, const struct tma_cpu_data *data, int cpu)
{
	const struct tma_costs *costs = &data->costs;
	u64 own_tsc = READ_ONCE(costs->own_tsc) +
		      (data->owners ? tma_keys_drain_tsc(data->owners->keys, cpu) : 0);

	return tma_put_u64(skb, TMA_A_SLICES, READ_ONCE(data->sums->slices)) ||
	       tma_put_u64(skb, TMA_A_DROPPED, READ_ONCE(data->sums->dropped)) ||
	       tma_put_u64(skb, TMA_A_SWAPS, READ_ONCE(costs->swaps)) ||
	       tma_put_u64(skb, TMA_A_SWAP_NS, tsc_to_ns(READ_ONCE(costs->swap_tsc))) ||
	       tma_put_u64(skb, TMA_A_SWAP_MAX_NS, tsc_to_ns(READ_ONCE(costs->swap_max_tsc))) ||
	       tma_put_u64(skb, TMA_A_OWN_NS, tsc_to_ns(own_tsc)) ||
	       tma_put_u64(skb, TMA_A_REPAIRS, costs->repairs);
}

static bool put_reach(struct sk_buff *skb, int cpu)
{
	const struct tma_cpu_data *data = tma_cpu_data_of(tma_standing(), cpu);
	struct tma_view view;
	u64 from;

	if (!data || !data->history)
		return false;
	view = tma_runner_view(cpu, data->history);
	from = tma_history_next(&view, 0);
	return from != U64_MAX && tma_put_u64(skb, TMA_A_FROM, from);
}

/* The first of those that count on @cpu, or would if they could. */
static const struct tma_cpu_data *data_shown(int cpu)
{
	const struct tma_cpu_data *data = tma_cpu_data_of(tma_standing(), cpu);
	bool counts = data && tma_is_running(tma_standing());

	tma_for_each_lease(slot) {
		const struct tma_cpu_data *leased = (*slot)->cpu_data[cpu];

		if (!leased || !tma_is_running(*slot) || (counts && (*slot)->terms.shares))
			continue;
		counts = leased->plan->nr_always;
		if (counts || !data)
			data = leased;
	}
	return data;
}

static int put_record(struct sk_buff *skb, struct netlink_callback *cb, int cpu)
{
	const struct tma_cpu_data *data = data_shown(cpu);
	void *header;

	if (!data)
		return 0;
	header = tma_dump_header(skb, cb, TMA_CMD_GET_CPUS);
	if (!header || nla_put_u32(skb, TMA_A_CPU, cpu) ||
	    nla_put_u32(skb, TMA_A_CPU_STATE, tma_cpu_state(cpu)) ||
	    nla_put_u32(skb, TMA_A_PLAN_ID, data->plan->id) || put_costs(skb, data, cpu) ||
	    put_reach(skb, cpu)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

int tma_cpus_start(struct netlink_callback *cb)
{
	return tma_authorise(cb->skb, cb->extack);
}

int tma_cpus_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *cpu = &cb->args[0];

	tma_lock();
	while (*cpu < nr_cpu_ids && !put_record(skb, cb, *cpu))
		++*cpu;
	tma_unlock();
	return skb->len;
}
