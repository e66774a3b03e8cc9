// SPDX-License-Identifier: GPL-2.0
/* Lays the plans of a job over one set of counters, and picks each plan's counts out again. */
#include "job.h"

#include "refuse.h"

bool tma_job_is(const struct tma_job *job, const struct tma_job *other)
{
	return job->nr_parts == other->nr_parts && job->lanes == other->lanes &&
	       job->standing == other->standing &&
	       !memcmp(job->part, other->part, job->nr_parts * sizeof(job->part[0]));
}

bool tma_job_has(const struct tma_job *job, const struct tma_cpu_data *data)
{
	for (unsigned int i = 0; i < job->nr_parts; i++)
		if (job->part[i] == data)
			return true;
	return false;
}

static bool same_event(const struct tma_event *a, const struct tma_event *b, u32 ignored_flags)
{
	return a->config == b->config && a->config1 == b->config1 && a->counters == b->counters &&
	       !((a->flags ^ b->flags) & ~ignored_flags);
}

bool tma_layout_offers(const struct tma_layout *layout, const struct tma_event *event)
{
	for (unsigned int i = 0; i < layout->nr_always; i++)
		if (same_event(&layout->claim[i].event, event, TMA_EVENT_F_METRICS))
			return true;
	return false;
}

/* Finds or adds an always-on counter. Past the last, it only counts them. */
static u8 place_of(struct tma_layout *layout, const struct tma_claim *claim)
{
	for (unsigned int i = 0; i < layout->nr_always && i < TMA_MAX_COUNTERS; i++)
		if (same_event(&layout->claim[i].event, &claim->event, 0))
			return i;
	if (layout->nr_always < TMA_MAX_COUNTERS)
		layout->claim[layout->nr_always] = *claim;
	if (claim->event.flags & TMA_EVENT_F_METRICS)
		layout->slots = layout->nr_always;
	return layout->nr_always++;
}

static bool same_sets(const struct tma_plan *a, const struct tma_plan *b)
{
	if (a->nr_lanes != b->nr_lanes || a->nr_sets != b->nr_sets || (a != b && a->kept >= 0))
		return false;
	for (unsigned int set = 0; set < a->nr_sets; set++)
		for (unsigned int lane = 0; lane < a->nr_lanes; lane++)
			if (a->set[set].lane[lane].select != b->set[set].lane[lane].select ||
			    a->set[set].lane[lane].extra != b->set[set].lane[lane].extra)
				return false;
	return true;
}

static void place_parts(struct tma_layout *layout, const struct tma_job *job)
{
	/* The first counter tells an idle CPU from a busy one, so it should see both modes. */
	for (unsigned int i = 0; i < job->nr_parts && !layout->nr_always; i++)
		if (!job->part[i]->plan->claim[0].event.flags)
			place_of(layout, &job->part[i]->plan->claim[0]);

	for (unsigned int i = 0; i < job->nr_parts; i++) {
		const struct tma_plan *plan = job->part[i]->plan;

		for (unsigned int e = 0; e < plan->nr_always; e++)
			layout->place[i][e] = place_of(layout, &plan->claim[e]);
		if (plan->kept >= 0 && !(layout->laned & BIT(i)))
			layout->place[i][plan->nr_always] = place_of(layout, &plan->kept_claim);
	}
}

static bool alike(const struct tma_plan *a, const struct tma_plan *b)
{
	for (unsigned int i = 0; i < a->nr_always; i++)
		if (!same_event(&a->claim[i].event, &b->claim[i].event, 0))
			return false;
	return a->nr_always == b->nr_always;
}

/* A lease's slices tell more than the standing plan's would, if they lack nothing of those. */
static void choose_recorded(struct tma_layout *layout, const struct tma_job *job)
{
	const struct tma_plan *last = job->part[job->nr_parts - 1]->plan;
	bool suits = last == layout->rotated && last->ticks;

	layout->recorded = -1;
	if (!job->standing || !job->standing->history)
		return;
	if (suits && alike(last, job->standing->plan))
		layout->recorded = job->nr_parts - 1;
	else if (job->part[0] == job->standing)
		layout->recorded = 0;
	layout->recorded_alike = layout->recorded >= 0;
	if (suits && layout->recorded < 0)
		layout->recorded = job->nr_parts - 1;
}

int tma_layout_make(struct tma_layout *layout, const struct tma_job *job,
		    struct netlink_ext_ack *extack)
{
	const struct tma_plan *last = job->part[job->nr_parts - 1]->plan;

	memset(layout, 0, sizeof(*layout));
	layout->slots = -1;
	layout->rotated = job->lanes ? last : NULL;
	layout->nr_lanes = job->lanes ? last->nr_lanes : 0;
	for (unsigned int i = 0; job->lanes && i < job->nr_parts; i++)
		if (same_sets(job->part[i]->plan, last))
			layout->laned |= BIT(i);
	layout->plain = job->lanes && job->nr_parts == 1;
	if (layout->plain) {
		memcpy(layout->claim, last->claim, sizeof(layout->claim));
		layout->nr_always = last->nr_always;
		layout->slots = last->slots;
	} else {
		place_parts(layout, job);
	}
	if (layout->nr_always + layout->nr_lanes > TMA_MAX_COUNTERS)
		return refuse(extack, EBUSY, "the plans that share a CPU need too many counters");
	for (unsigned int i = 0; i < layout->nr_lanes; i++)
		layout->claim[layout->nr_always + i] = last->claim[last->nr_always + i];
	for (unsigned int i = 0; i < job->nr_parts; i++) {
		layout->ticks = min_not_zero(layout->ticks, job->part[i]->plan->ticks);
		layout->keys |= !!job->part[i]->owners;
	}
	choose_recorded(layout, job);
	return 0;
}

void tma_layout_pick(const struct tma_layout *layout, unsigned int index,
		     const struct tma_plan *plan, const struct tma_slice *slice,
		     struct tma_slice *own)
{
	const u8 *place = layout->place[index];
	u64 *count = own->count;

	*own = (struct tma_slice){ .end = slice->end, .ns = slice->ns };
	if (plan->slots >= 0)
		own->metrics = slice->metrics;
	for (unsigned int i = 0; i < plan->nr_always; i++)
		*count++ = slice->count[*place++];
	if (layout->laned & BIT(index))
		memcpy(count, &slice->count[layout->nr_always], plan->nr_lanes * sizeof(*count));
	else if (plan->kept >= 0)
		*count = slice->count[*place];
}
