// SPDX-License-Identifier: GPL-2.0
/* Turns the messages of TMA_CMD_GET_COUNTS into tallies. */
#include "source/module/sums.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LENT_PART 10 /* one slice in this many is worth a note */

static int mismatch(struct error *err)
{
	return fail(err, EPROTO, "the module's sums do not fit the plan that they name");
}

/* Binary attributes are only 4-byte aligned. */
static double word_at(const void *words, int index)
{
	uint64_t word;

	memcpy(&word, (const char *)words + index * sizeof(word), sizeof(word));
	return (double)word;
}

/* Of two words. Most fit in a signed one, which converts at once. */
static double product_at(const void *words)
{
	int64_t half[2];

	memcpy(half, words, sizeof(half));
	if (!half[1] && half[0] >= 0)
		return (double)half[0];
	return word_at(words, 0) + word_at(words, 1) * 0x1p64;
}

static void add_metrics(struct tally *tally, const struct model *model, const struct nlattr *fields)
{
	if (!fields || nla_len(fields) < TMA_METRICS * (int)sizeof(uint64_t))
		return;
	for (int i = 0; i < model->metrics.nr && tally->nr_events < TALLY_MAX_EVENTS; i++) {
		const struct model_event *event = &model->events[model->metrics.at[i]];

		tally->event[tally->nr_events] = event->index;
		tally->sum[tally->nr_events++] = word_at(nla_data(fields), event->metric_field);
	}
}

static int add_always(struct scope_counts *scope, const struct plan *plan,
		      const struct model *model, const struct reply *reply, struct error *err)
{
	const struct nlattr *always = reply->attr[TMA_A_ALWAYS];
	struct tally tally = { .nr_events = plan->nr_always };

	if (nla_len(always) != plan->nr_always * (int)sizeof(uint64_t))
		return mismatch(err);
	for (int i = 0; i < plan->nr_always; i++) {
		tally.event[i] = plan->always[i];
		tally.sum[i] = word_at(nla_data(always), i);
	}
	add_metrics(&tally, model, reply->attr[TMA_A_METRICS]);
	tally.weight = tally.sum[0];
	tally.slices = (double)attr_u64(reply->attr[TMA_A_SLICES]);
	scope_add_tally(scope, &tally);
	scope->weight += tally.weight;
	scope->seconds += (double)attr_u64(reply->attr[TMA_A_HELD_NS]) / 1e9;
	scope->dropped += (double)attr_u64(reply->attr[TMA_A_DROPPED]);
	scope->estimated += (double)attr_u64(reply->attr[TMA_A_ESTIMATED]);
	scope->samples += (double)attr_u64(reply->attr[TMA_A_SAMPLES]);
	return 0;
}

static int add_set(struct scope_counts *scope, const struct plan *plan, const struct nlattr *attr,
		   struct error *err)
{
	const char *words = (const char *)nla_data(attr) + sizeof(struct tma_set_sums);
	double products[TALLY_PRODUCTS(TMA_MAX_LANES)];
	struct tally tally = { .products = products };
	struct tma_set_sums head;
	int columns, nr_products;

	if (nla_memcpy(&head, attr, sizeof(head)) != sizeof(head) ||
	    head.set >= (uint32_t)plan->nr_sets)
		return mismatch(err);
	tally.nr_events = plan_set_events(plan, (int)head.set, tally.event);
	columns = tally.nr_events + 1;
	nr_products = TALLY_PRODUCTS(tally.nr_events);
	if (head.columns != (uint32_t)columns ||
	    (size_t)nla_len(attr) < sizeof(head) + (columns + 2 * nr_products) * sizeof(uint64_t))
		return mismatch(err);

	tally.slices = (double)head.slices;
	tally.weight = word_at(words, 0);
	for (int i = 0; i < tally.nr_events; i++)
		tally.sum[i] = word_at(words, i + 1);
	words += columns * sizeof(uint64_t);
	for (int i = 0; i < nr_products; i++, words += 2 * sizeof(uint64_t))
		products[i] = product_at(words);
	scope_add_tally(scope, &tally);
	return 0;
}

#define KEY_NAME_SIZE (TMA_MAX_KEY_NAME + 32)

/* Its name is put in @name. */
static struct scope key_of(const struct plan *plan, const struct reply *reply,
			   char name[KEY_NAME_SIZE])
{
	uint64_t id = attr_u64(reply->attr[TMA_A_KEY_ID]);
	size_t length;

	if (!attr_u32(reply->attr[TMA_A_KEY]))
		return OTHER_SCOPE;
	name[nla_memcpy(name, reply->attr[TMA_A_KEY_NAME], TMA_MAX_KEY_NAME - 1)] = '\0';
	length = strlen(name);
	if (plan->by == KEYS_PROCESS) {
		snprintf(name + length, KEY_NAME_SIZE - length, "/%" PRIu64, id);
		return (struct scope){ SCOPE_PROCESS, (int)id, name,
				       attr_u64(reply->attr[TMA_A_KEY_BORN]) };
	}
	if (!length)
		snprintf(name, KEY_NAME_SIZE, "cgroup-%" PRIu64, id);
	return (struct scope){ SCOPE_CGROUP, 0, name, id };
}

/* "other" is always read: what evicted keys had must be taken out of it. */
static bool mark_if_unchanged(const struct sums_query *query, const struct scope *key,
			      const struct reply *reply)
{
	const struct nlattr *always = reply->attr[TMA_A_ALWAYS];
	const struct scope_counts *known;

	if (!query->known || key->kind == SCOPE_OTHER || nla_len(always) < (int)sizeof(uint64_t))
		return false;
	known = counts_find(query->known, key, false);
	if (!known || !known->nr_tallies || known->weight != word_at(nla_data(always), 0) ||
	    known->tallies->slices != (double)attr_u64(reply->attr[TMA_A_SLICES]))
		return false;
	query->unchanged[known - query->known->scopes] = true;
	return true;
}

static void begin_key(struct sums_query *query, const struct plan *plan, const struct reply *reply)
{
	struct counts *counts = query->counts;
	char name[KEY_NAME_SIZE];
	struct scope key = key_of(plan, reply, name);
	struct scope_counts *scope;

	query->key_scope = 0;
	if (mark_if_unchanged(query, &key, reply))
		return;
	scope = counts_scope(counts, key);
	scope->seconds = counts->seconds;
	scope->ended = reply->attr[TMA_A_KEY_ENDED];
	query->key_scope = scope - counts->scopes + 1;
}

/* Only a key's first message has its name. */
static struct scope_counts *scope_of_key(struct sums_query *query, const struct plan *plan,
					 const struct reply *reply)
{
	if (reply->attr[TMA_A_ALWAYS])
		begin_key(query, plan, reply);
	return query->key_scope ? &query->counts->scopes[query->key_scope - 1] : NULL;
}

/* History has the slices of a lease under its own plan. */
static bool was_lent(const struct plan_cache *cache, const struct plan *plan,
		     const struct reply *reply)
{
	for (size_t i = 0; i < cache->nr_own; i++)
		if (plan == &cache->entries[i].plan)
			return attr_u64(reply->attr[TMA_A_LENT]) * LENT_PART >
			       attr_u64(reply->attr[TMA_A_SLICES]);
	return true;
}

int sums_add_reply(const struct reply *reply, void *context, struct error *err)
{
	struct sums_query *query = context;
	uint64_t from = attr_u64(reply->attr[TMA_A_FROM]);
	size_t window = query->step ? (from - query->from) / query->step : 0;
	uint32_t cpu = attr_u32(reply->attr[TMA_A_CPU]);
	const struct plan *plan;
	struct counts *counts;
	struct scope_counts *scope;
	struct nlattr *attr;
	int left;

	if (window >= query->nr_counts || cpu >= CPUSET_MAX)
		return mismatch(err);
	counts = &query->counts[window];
	plan = plan_cache_find(query->cache, attr_u32(reply->attr[TMA_A_PLAN_ID]));
	if (!plan) {
		notes_add(&counts->notes,
			  "Time in which another command had the counters is left out.");
		return 0;
	}
	scope = query->keys ? scope_of_key(query, plan, reply) :
			      counts_scope(counts, CPU_SCOPE((int)cpu));
	if (!scope)
		return 0;
	if (!query->keys && was_lent(query->cache, plan, reply))
		notes_add(
			&counts->notes,
			"Another command borrowed the rotating counters for some of the time, in which some nodes may not have been counted.");
	if (reply->attr[TMA_A_ALWAYS] && add_always(scope, plan, counts->model, reply, err))
		return -1;
	nla_for_each_attr(attr, reply->all, reply->size, left)
		if (nla_type(attr) == TMA_A_SET && add_set(scope, plan, attr, err))
			return -1;
	return 0;
}

int sums_read(struct nl_conn *conn, struct sums_query *query, struct error *err)
{
	struct nl_msg *request = nl_conn_request(conn, TMA_CMD_GET_COUNTS, 0);

	if (query->keys)
		query->counts->keys = query->cache->entries[0].plan.by;
	if (query->leased)
		nla_put_flag(request, TMA_A_LEASED);
	if (query->keys)
		nla_put_flag(request, TMA_A_BY_KEY);
	if (query->flush)
		nla_put_flag(request, TMA_A_FLUSH);
	if (query->to) {
		nla_put_u64(request, TMA_A_FROM, query->from);
		nla_put_u64(request, TMA_A_TO, query->to);
	}
	if (query->divide)
		nla_put_flag(request, TMA_A_DIVIDE);
	if (query->step)
		nla_put_u64(request, TMA_A_STEP, query->step);
	return nl_conn_call(conn, request, sums_add_reply, query, err);
}
