// SPDX-License-Identifier: GPL-2.0
/*
 * Answers TMA_CMD_GET_COUNTS. A dump steps through CPUs, windows and plans, or through keys, copies
 * the sums of one at a time, and sends the copy. Between buffers it keeps only ids, so a stalled
 * reader pins nothing.
 */
#include "dump.h"

#include "alloc.h"
#include "control.h"
#include "leases.h"
#include "plan_list.h"
#include "refuse.h"
#include "runner.h"

const struct nla_policy tma_counts_policy[TMA_A_MAX + 1] = { TMA_COUNTS_POLICY };

/* Belongs to the one socket, which netlink lets into the dump a call at a time. */
struct dump {
	/* What was asked for. */
	bool leased, flush, products, history, by_key;
	struct tma_window span;
	u64 step;
	u32 collection_id;

	/* Where it has got to. */
	unsigned int cpu;
	struct tma_window window; /* its @to is 0 before a CPU's first window */
	u32 plan_id;		  /* 0 before a window's first plan */
	bool pending;		  /* @sums are those of @plan_id, and not yet all sent */
	bool head_sent;
	unsigned int set;
	struct tma_sums *sums;
	size_t room;

	/* By key, in place of @cpu. */
	unsigned int table; /* the plan's place in the collection */
	u32 key, next_key;
	u64 evicted; /* from that table, when its reading began */
	struct tma_key_info info;

	struct cpumask cpus;
};

static struct dump **dump_of(struct netlink_callback *cb)
{
	return (struct dump **)cb->args;
}

static int parse_span(struct dump *dump, struct nlattr **attr, struct netlink_ext_ack *extack)
{
	dump->history = attr[TMA_A_FROM];
	if (!dump->history && (attr[TMA_A_TO] || attr[TMA_A_STEP] || attr[TMA_A_DIVIDE]))
		return refuse(extack, EINVAL, "a span of history needs a start");
	if (!dump->history)
		return 0;
	if (dump->leased || dump->flush)
		return refuse(extack, EINVAL, "history is neither leased nor flushed");
	dump->span.divides = attr[TMA_A_DIVIDE];
	dump->span.from = nla_get_u64(attr[TMA_A_FROM]);
	dump->span.to = ktime_get_boottime_ns();
	if (attr[TMA_A_TO])
		dump->span.to = min(dump->span.to, nla_get_u64(attr[TMA_A_TO]));
	dump->step = attr[TMA_A_STEP] ? nla_get_u64(attr[TMA_A_STEP]) : U64_MAX;
	if (dump->step < TMA_MIN_STEP_NS)
		return refuse(extack, EINVAL, "a step through history is 100 ms at least");
	return 0;
}

static int parse(struct dump *dump, struct netlink_callback *cb)
{
	struct nlattr *attr[TMA_A_MAX + 1];
	int err = nlmsg_parse(cb->nlh, GENL_HDRLEN, attr, TMA_A_MAX, tma_counts_policy, cb->extack);

	if (err)
		return err;
	dump->leased = attr[TMA_A_LEASED];
	dump->flush = attr[TMA_A_FLUSH];
	dump->products = !attr[TMA_A_NO_PRODUCTS];
	dump->by_key = attr[TMA_A_BY_KEY];
	if (dump->by_key && (attr[TMA_A_CPUS] || attr[TMA_A_FROM]))
		return refuse(cb->extack, EINVAL, "keys have neither CPUs nor history");
	if (attr[TMA_A_CPUS])
		err = tma_parse_cpus(&dump->cpus, attr[TMA_A_CPUS], cb->extack);
	else
		cpumask_copy(&dump->cpus, cpu_possible_mask);
	return err ?: parse_span(dump, attr, cb->extack);
}

static const struct tma_collection *collection_of(const struct dump *dump)
{
	tma_for_each_lease(slot)
		if ((*slot)->id == dump->collection_id)
			return *slot;
	return tma_standing();
}

static int bind_collection(struct dump *dump, u32 port, struct netlink_ext_ack *extack)
{
	const struct tma_collection *collection;
	int err = 0;

	tma_lock();
	collection = dump->leased ? tma_lease_seen_by(port) : tma_standing();
	if (!collection)
		err = refuse(extack, ENOENT, "nothing has been collected");
	else if (dump->by_key && !tma_collection_has_keys(collection))
		err = refuse(extack, EINVAL, "the collection has no keys");
	else
		dump->collection_id = collection->id;
	tma_unlock();
	return err;
}

int tma_counts_start(struct netlink_callback *cb)
{
	struct dump *dump;
	int err = tma_authorise(cb->skb, cb->extack);

	if (err)
		return err;
	dump = kzalloc(sizeof(*dump), TMA_GFP);
	if (!dump)
		return -ENOMEM;
	err = parse(dump, cb) ?: bind_collection(dump, NETLINK_CB(cb->skb).portid, cb->extack);
	if (err)
		kfree(dump);
	else
		*dump_of(cb) = dump;
	return err;
}

int tma_counts_done(struct netlink_callback *cb)
{
	struct dump *dump = *dump_of(cb);

	kvfree(dump->sums);
	kfree(dump);
	return 0;
}

static int turn_to(struct dump *dump, const struct tma_plan *plan)
{
	dump->plan_id = plan->id;
	dump->head_sent = false;
	dump->set = 0;
	if (dump->room >= tma_sums_size(plan))
		return 0;
	kvfree(dump->sums);
	dump->sums = kvmalloc(tma_sums_size(plan), TMA_GFP);
	dump->room = dump->sums ? tma_sums_size(plan) : 0;
	return dump->sums ? 0 : -ENOMEM;
}

static void flush(const struct dump *dump, int cpu, const struct tma_cpu_data *data)
{
	if (dump->flush || !data->plan->ticks)
		tma_runner_flush(cpu, data);
}

/* The loaders return 1 with the next sums in @dump, 0 if they have no more, or an error. */
static int load_totals(struct dump *dump, const struct tma_cpu_data *data)
{
	if (dump->plan_id || !data->plan->nr_always)
		return 0;
	if (turn_to(dump, data->plan))
		return -ENOMEM;
	flush(dump, dump->cpu, data);
	tma_runner_read_sums(dump->cpu, data, dump->sums);
	return 1;
}

/* Skips the windows in which no slice was open. */
static bool next_window(struct dump *dump, const struct tma_view *view)
{
	u64 from = dump->window.to ?: dump->span.from;
	u64 first = from < dump->span.to ? tma_history_next(view, from) : U64_MAX;

	if (first >= dump->span.to)
		return false;
	if (first > from)
		from += rounddown(first - from, dump->step);
	dump->window = (struct tma_window){ from, from + min(dump->step, dump->span.to - from),
					    dump->span.divides };
	dump->plan_id = 0;
	return true;
}

static const struct tma_plan *next_plan(const struct dump *dump)
{
	const struct tma_plan *plan = tma_plan_list_after(dump->plan_id);

	while (plan && plan->born <= dump->window.to) {
		if (plan->ended > dump->window.from && cpumask_test_cpu(dump->cpu, plan->cpus))
			return plan;
		plan = tma_plan_list_next(plan);
	}
	return NULL;
}

static int load_history(struct dump *dump, const struct tma_cpu_data *data)
{
	struct tma_view view;

	if (!data->history)
		return 0;
	view = tma_runner_view(dump->cpu, data->history);
	for (;;) {
		const struct tma_plan *plan = dump->window.to ? next_plan(dump) : NULL;

		cond_resched();
		if (!plan && !next_window(dump, &view))
			return 0;
		if (!plan)
			continue;
		if (turn_to(dump, plan))
			return -ENOMEM;
		memset(dump->sums, 0, tma_sums_size(plan));
		tma_history_sum(&view, plan, dump->window, dump->sums);
		if (dump->sums->held_ns || dump->sums->slices)
			return 1;
	}
}

static int load_key(struct dump *dump, const struct tma_collection *collection)
{
	const struct tma_plan *plan = collection->plan[dump->table];
	int cpu, err;

	if (!dump->next_key)
		for_each_cpu(cpu, plan->cpus)
			flush(dump, cpu, collection->cpu_data[cpu]);
	do {
		dump->key = dump->next_key++;
		err = turn_to(dump, plan) ?:
					    tma_keys_read(collection->keys[dump->table], dump->key,
							  &dump->evicted, &dump->info, dump->sums);
	} while (!err && !dump->sums->slices);
	return err == -ENOENT ? 0 : err ?: 1;
}

static int load_next_key(struct dump *dump, const struct tma_collection *collection)
{
	for (; dump->table < collection->nr_plans; dump->table++) {
		int result = collection->keys[dump->table] ? load_key(dump, collection) : 0;

		if (result)
			return result;
		dump->next_key = 0;
	}
	return 0;
}

static int load_next(struct dump *dump, const struct tma_collection *collection)
{
	if (dump->by_key)
		return load_next_key(dump, collection);
	for (; dump->cpu < nr_cpu_ids; dump->cpu++) {
		const struct tma_cpu_data *data = collection->cpu_data[dump->cpu];
		int result = 0;

		if (data && cpumask_test_cpu(dump->cpu, &dump->cpus))
			result = dump->history ? load_history(dump, data) : load_totals(dump, data);
		if (result)
			return result;
		dump->window.to = 0;
		dump->plan_id = 0;
	}
	return 0;
}

static bool put_subject(struct sk_buff *skb, const struct dump *dump)
{
	return (dump->by_key ? nla_put_u32(skb, TMA_A_KEY, dump->key) :
			       nla_put_u32(skb, TMA_A_CPU, dump->cpu)) ||
	       nla_put_u32(skb, TMA_A_PLAN_ID, dump->plan_id) ||
	       (dump->history && (tma_put_u64(skb, TMA_A_FROM, dump->window.from) ||
				  tma_put_u64(skb, TMA_A_TO, dump->window.to)));
}

static bool put_name(struct sk_buff *skb, const struct dump *dump)
{
	const struct tma_key_info *info = &dump->info;

	if (dump->key == TMA_KEY_OTHER)
		return false;
	return tma_put_u64(skb, TMA_A_KEY_ID, info->identity.id) ||
	       nla_put_string(skb, TMA_A_KEY_NAME, info->name) ||
	       (info->identity.born && tma_put_u64(skb, TMA_A_KEY_BORN, info->identity.born)) ||
	       (info->ended && nla_put_flag(skb, TMA_A_KEY_ENDED));
}

static bool put_head(struct sk_buff *skb, const struct dump *dump, const struct tma_plan *plan)
{
	const struct tma_sums *sums = dump->sums;

	return (dump->by_key ? put_name(skb, dump) :
			       tma_put_u64(skb, TMA_A_HELD_NS, sums->held_ns)) ||
	       tma_put_u64(skb, TMA_A_SLICES, sums->slices) ||
	       tma_put_u64(skb, TMA_A_DROPPED, sums->dropped) ||
	       (sums->lent && tma_put_u64(skb, TMA_A_LENT, sums->lent)) ||
	       (sums->estimated && (tma_put_u64(skb, TMA_A_ESTIMATED, sums->estimated) ||
				    tma_put_u64(skb, TMA_A_SAMPLES, sums->samples))) ||
	       nla_put(skb, TMA_A_ALWAYS, plan->nr_always * sizeof(u64), sums->always) ||
	       (plan->slots >= 0 &&
		nla_put(skb, TMA_A_METRICS, sizeof(sums->metrics), sums->metrics));
}

/* Returns false if the buffer is full. */
static bool put_set(struct sk_buff *skb, const struct dump *dump, const struct tma_set *set)
{
	const u32 head[] = { dump->set, set->columns };
	const u64 *words = &dump->sums->word[set->offset];
	size_t size = tma_set_words(set->columns, dump->products) * sizeof(u64);
	struct nlattr *attr;

	BUILD_BUG_ON(sizeof(head) != offsetof(struct tma_set_sums, slices));
	if (!words[0])
		return true;
	attr = nla_reserve(skb, TMA_A_SET, sizeof(head) + size);
	if (!attr)
		return false;
	memcpy(nla_data(attr), head, sizeof(head));
	memcpy(nla_data(attr) + sizeof(head), words, size);
	return true;
}

/* Sends as much of the pending sums as fits. Returns whether that was all. */
static bool put_sums(struct sk_buff *skb, struct netlink_callback *cb, struct dump *dump,
		     const struct tma_plan *plan)
{
	void *header = tma_dump_header(skb, cb, TMA_CMD_GET_COUNTS);

	if (!header || put_subject(skb, dump) || (!dump->head_sent && put_head(skb, dump, plan))) {
		genlmsg_cancel(skb, header);
		return false;
	}
	dump->head_sent = true;
	while (dump->set < plan->nr_sets && put_set(skb, dump, &plan->set[dump->set]))
		dump->set++;
	genlmsg_end(skb, header);
	return dump->set == plan->nr_sets;
}

static int fill(struct sk_buff *skb, struct netlink_callback *cb, struct dump *dump)
{
	const struct tma_collection *collection = collection_of(dump);

	if (!collection || collection->id != dump->collection_id)
		return refuse(cb->extack, ESTALE, "the collection was replaced while it was read");
	for (;;) {
		const struct tma_plan *plan;
		int loaded = dump->pending ? 1 : load_next(dump, collection);

		if (loaded == -ESTALE)
			return refuse(cb->extack, ESTALE, "keys were evicted while they were read");
		if (loaded <= 0)
			return loaded;
		plan = tma_plan_list_find(dump->plan_id);
		if (!plan)
			return refuse(cb->extack, ESTALE, "a plan was forgotten while it was read");
		dump->pending = !put_sums(skb, cb, dump, plan);
		if (dump->pending)
			return 0;
	}
}

int tma_counts_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	int err;

	tma_lock();
	err = fill(skb, cb, *dump_of(cb));
	tma_unlock();
	return err ?: skb->len;
}
