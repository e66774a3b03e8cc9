// SPDX-License-Identifier: GPL-2.0
/* Adds up pieces of a slice, and takes them apart. */
#include "share.h"

#include "sums.h"

void tma_share_add(struct tma_share *share, const struct tma_slice *part, unsigned int counters,
		   int slots)
{
	for (unsigned int i = 0; i < counters; i++)
		share->count[i] += part->count[i];
	if (slots >= 0)
		tma_metrics_add(share->metrics, part->count[slots], part->metrics);
}

void tma_share_merge(struct tma_share *share, const struct tma_share *more)
{
	for (unsigned int i = 0; i < TMA_MAX_COUNTERS; i++)
		share->count[i] += more->count[i];
	for (unsigned int i = 0; i < TMA_METRICS; i++)
		share->metrics[i] += more->metrics[i];
}

static void move_up_to(u64 *to, u64 *from, u64 most)
{
	u64 moved = min(*from, most);

	*from -= moved;
	*to += moved;
}

void tma_share_move(struct tma_share *to, struct tma_share *from, const struct tma_share *like,
		    u64 time, u64 like_time)
{
	for (unsigned int i = 0; i < TMA_MAX_COUNTERS; i++)
		move_up_to(&to->count[i], &from->count[i],
			   tma_scale(like->count[i], time, like_time));
	for (unsigned int i = 0; i < TMA_METRICS; i++)
		move_up_to(&to->metrics[i], &from->metrics[i],
			   tma_scale(like->metrics[i], time, like_time));
}

void tma_share_take(struct tma_share *share, struct tma_slice *slice, int slots)
{
	u64 all = slots >= 0 ? share->count[slots] : 0;

	memcpy(slice->count, share->count, sizeof(slice->count));
	slice->metrics = 0;
	for (unsigned int i = 0; all && i < TMA_METRICS; i++)
		slice->metrics |= DIV_ROUND_CLOSEST(min(share->metrics[i], all) * U8_MAX, all)
				  << 8 * i;
	memset(share, 0, sizeof(*share));
}
