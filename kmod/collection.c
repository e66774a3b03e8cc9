// SPDX-License-Identifier: GPL-2.0
/* Builds and frees collections. All that a CPU will need is allocated here, before it counts. */
#include "collection.h"

#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <net/genetlink.h>

#include "alloc.h"
#include "refuse.h"
#include "spread.h"

#define MEMORY_SHARE 8 /* a collection may take one part in this many of the machine's memory */

static int add_plan(struct tma_collection *collection, const struct nlattr *nest,
		    struct netlink_ext_ack *extack)
{
	struct tma_plan *plan;

	if (collection->nr_plans == TMA_MAX_PLANS)
		return refuse(extack, EINVAL, "the request has too many plans");
	plan = tma_plan_parse(nest, extack);
	if (IS_ERR(plan))
		return PTR_ERR(plan);
	collection->plan[collection->nr_plans++] = plan;

	for (unsigned int i = 0; i < collection->nr_plans - 1; i++)
		if (cpumask_intersects(plan->cpus, collection->plan[i]->cpus))
			return refuse(extack, EINVAL, "two plans have a CPU in common");
	collection->memory += cpumask_weight(plan->cpus) *
			      (tma_sums_size(plan) + tma_history_size(plan, collection->history_s) +
			       (plan->by ? sizeof(struct tma_owners) : 0));
	collection->memory += tma_keys_size(plan);
	return 0;
}

static int add_plans(struct tma_collection *collection, const struct nlmsghdr *request,
		     struct netlink_ext_ack *extack)
{
	const struct nlattr *attr;
	int left;

	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left) {
		int err = nla_type(attr) == TMA_A_PLAN ? add_plan(collection, attr, extack) : 0;

		if (err)
			return err;
	}
	if (!collection->nr_plans)
		return refuse(extack, EINVAL, "the request has no plan");
	if (collection->memory / PAGE_SIZE > totalram_pages() / MEMORY_SHARE)
		return refuse(extack, ENOMEM,
			      "history and keys would take over an eighth of the machine's memory");
	return 0;
}

static int add_owners(struct tma_cpu_data *data, struct tma_keys *keys, int node)
{
	data->owners = kvzalloc_node(sizeof(*data->owners), TMA_GFP, node);
	if (!data->owners)
		return -ENOMEM;
	tma_owners_init(data->owners, keys, data->plan);
	return 0;
}

static int add_cpu_data(struct tma_collection *collection, const struct tma_plan *plan,
			struct tma_keys *keys, int cpu)
{
	int node = cpu_to_node(cpu);
	struct tma_cpu_data *data;
	u8 *place;

	data = kzalloc_node(struct_size(data, round, plan->round), TMA_GFP, node);
	if (!data)
		return -ENOMEM;
	collection->cpu_data[cpu] = data;
	data->plan = plan;
	place = data->round;
	for (unsigned int set = 0; set < plan->nr_sets; set++) {
		memset(place, set, plan->set[set].weight);
		place += plan->set[set].weight;
	}

	data->sums = kvzalloc_node(tma_sums_size(plan), TMA_GFP, node);
	if (!data->sums || (keys && add_owners(data, keys, node)))
		return -ENOMEM;
	if (!tma_history_size(plan, collection->history_s))
		return 0;
	data->history = tma_history_alloc(plan, collection->history_s, node);
	return data->history ? 0 : -ENOMEM;
}

struct filling {
	struct tma_collection *collection;
	unsigned int plan; /* its place in that */
	int err;
};

static void fill_cpu(int cpu, void *context)
{
	struct filling *filling = context;
	struct tma_collection *collection = filling->collection;
	int err = add_cpu_data(collection, collection->plan[filling->plan],
			       collection->keys[filling->plan], cpu);

	if (err)
		WRITE_ONCE(filling->err, err);
}

static int add_cpus(struct tma_collection *collection, unsigned int i)
{
	const struct tma_plan *plan = collection->plan[i];
	struct filling filling = { collection, i };
	int cpu;

	if (plan->by) {
		collection->keys[i] = tma_keys_alloc(plan);
		if (!collection->keys[i])
			return -ENOMEM;
	}
	/* History takes hundreds of pages for each CPU. All else is not worth waking them for. */
	if (tma_history_size(plan, collection->history_s))
		tma_spread(plan->cpus, fill_cpu, &filling);
	for_each_cpu(cpu, plan->cpus) {
		if (!filling.err && !collection->cpu_data[cpu])
			fill_cpu(cpu, &filling);
		cond_resched();
	}
	return filling.err;
}

struct tma_collection *tma_collection_parse(const struct nlmsghdr *request, u32 history_s,
					    struct netlink_ext_ack *extack)
{
	struct tma_collection *collection;
	int err;

	collection = kvzalloc(struct_size(collection, cpu_data, nr_cpu_ids), TMA_GFP);
	if (!collection)
		return ERR_PTR(-ENOMEM);
	collection->history_s = history_s;
	collection->maker = get_pid(task_tgid(current));
	err = add_plans(collection, request, extack);
	for (unsigned int i = 0; !err && i < collection->nr_plans; i++)
		err = add_cpus(collection, i);
	if (!err)
		return collection;
	tma_collection_free(collection);
	return ERR_PTR(err);
}

/* Frees those of its plans too that the caller has not taken out. */
void tma_collection_free(struct tma_collection *collection)
{
	if (!collection)
		return;
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct tma_cpu_data *data = collection->cpu_data[cpu];

		if (!data)
			continue;
		tma_history_free(data->history);
		kvfree(data->owners);
		kvfree(data->sums);
		kfree(data);
	}
	for (unsigned int i = 0; i < collection->nr_plans; i++) {
		tma_keys_free(collection->keys[i]);
		tma_plan_free(collection->plan[i]);
	}
	put_pid(collection->maker);
	kvfree(collection);
}

bool tma_collection_has_keys(const struct tma_collection *collection)
{
	return collection && memchr_inv(collection->keys, 0, sizeof(collection->keys));
}

void tma_collection_let_go(struct tma_collection *collection)
{
	for (unsigned int i = 0; i < collection->nr_plans; i++)
		if (collection->keys[i])
			tma_keys_let_go(collection->keys[i]);
}

u64 tma_collection_running_ns(const struct tma_collection *collection, u64 now)
{
	if (collection->state != TMA_STATE_RUNNING)
		return collection->running_ns;
	return collection->running_ns + now - collection->changed;
}

void tma_collection_enter(struct tma_collection *collection, enum tma_state state)
{
	u64 now = ktime_get_boottime_ns();

	collection->running_ns = tma_collection_running_ns(collection, now);
	collection->changed = now;
	collection->state = state;
}
