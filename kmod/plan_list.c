// SPDX-License-Identifier: GPL-2.0
/* Names plans, and keeps those of ended leases for as long as history may need them. */
#include "plan_list.h"

static LIST_HEAD(plans); /* by rising id */
static unsigned int nr_retired;
static u32 last_id;

bool tma_plan_list_has_low_half(u16 id)
{
	const struct tma_plan *plan;

	list_for_each_entry(plan, &plans, link)
		if ((u16)plan->id == id)
			return true;
	return false;
}

/* History keeps only the low half of an id, and a standing plan can outlive 65536 leases. */
static u32 new_plan_id(void)
{
	while (tma_plan_list_has_low_half(++last_id))
		;
	return last_id;
}

void tma_plan_list_add(struct tma_collection *collection)
{
	collection->id = ++last_id;
	collection->started = ktime_get_boottime_ns();
	for (unsigned int i = 0; i < collection->nr_plans; i++) {
		struct tma_plan *plan = collection->plan[i];

		plan->id = new_plan_id();
		plan->born = collection->started;
		plan->ended = U64_MAX;
		list_add_tail(&plan->link, &plans);
	}
}

static void trim_retired(unsigned int keep)
{
	struct tma_plan *plan, *next;

	list_for_each_entry_safe(plan, next, &plans, link) {
		if (nr_retired <= keep)
			break;
		if (plan->ended == U64_MAX)
			continue;
		list_del(&plan->link);
		tma_plan_free(plan);
		nr_retired--;
	}
}

void tma_plan_list_remove(struct tma_collection *collection, bool keep_plans)
{
	for (unsigned int i = 0; collection && i < collection->nr_plans; i++) {
		struct tma_plan *plan = collection->plan[i];

		if (keep_plans && plan->nr_always && plan->ticks) {
			plan->ended = ktime_get_boottime_ns();
			collection->plan[i] = NULL;
			nr_retired++;
		} else {
			list_del(&plan->link);
		}
	}
	tma_collection_free(collection);
	trim_retired(TMA_MAX_RETIRED);
}

void tma_plan_list_forget_retired(void)
{
	trim_retired(0);
}

const struct tma_plan *tma_plan_list_after(u32 id)
{
	const struct tma_plan *plan;

	list_for_each_entry(plan, &plans, link)
		if (plan->id > id)
			return plan;
	return NULL;
}

const struct tma_plan *tma_plan_list_find(u32 id)
{
	const struct tma_plan *plan = tma_plan_list_after(id - 1);

	return plan && plan->id == id ? plan : NULL;
}

const struct tma_plan *tma_plan_list_next(const struct tma_plan *plan)
{
	return list_is_last(&plan->link, &plans) ? NULL : list_next_entry(plan, link);
}
