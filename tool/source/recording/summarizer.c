// SPDX-License-Identifier: GPL-2.0
/* Sums intervals into minutes, and each level into the next. Only those that pay are written. */
#include "source/recording/summarizer.h"

#include "source/recording/body.h"

/* A summary is this many times smaller than what it stands for, at least. */
#define LEAST_GAIN 6

static const int64_t lengths[SUMMARY_LEVELS] = { JOIN_MINUTE, JOIN_ROLLED_UP, 360 * JOIN_MINUTE };

/* A reader does without one that is not written, so nothing here can fail. */
static bool put_summary(struct summarizer *summarizer, const struct summary_level *level,
			struct summary_output out)
{
	const struct interval *sum = &level->join.interval;
	size_t before = out.held->size;
	uint64_t covered = out.offset + before - level->start;
	struct block block = { .kind = BLOCK_SUMMARY, .key = covered, .span = sum->span };

	if (level->nr_blocks < LEAST_GAIN || covered > UINT32_MAX || !body_fits(sum))
		return false;
	summarizer->body.size = 0;
	body_encode(&summarizer->body, sum);
	if (block_put(out.held, out.zstd, block, &summarizer->body, IGNORE_ERROR))
		return false;
	if (out.held->size - before > covered / LEAST_GAIN) {
		out.held->size = before;
		return false;
	}
	summary_list_add(out.index, out.offset + before, &block);
	return true;
}

static void add(struct summary_level *level, const struct interval *interval, uint64_t start,
		size_t nr_blocks)
{
	if (!level->join.nr_added)
		level->start = start;
	level->nr_blocks += nr_blocks;
	join_add(&level->join, interval);
}

static void end_level(struct summarizer *summarizer, int index, struct summary_output out)
{
	struct summary_level *level = &summarizer->level[index], *next = level + 1;

	if (!level->join.nr_added)
		return;
	if (put_summary(summarizer, level, out))
		level->nr_blocks = 1;
	if (index + 1 < SUMMARY_LEVELS && next->join.nr_added) {
		add(next, &level->join.interval, level->start, level->nr_blocks);
		join_clear(&level->join);
	} else if (index + 1 < SUMMARY_LEVELS) {
		*next = *level;
	} else {
		join_clear(&level->join);
	}
	*level = (struct summary_level){ 0 };
}

bool summarizer_accepts(const struct summarizer *summarizer, const struct interval *next)
{
	struct interval following = *next;
	size_t nr_notes[READING_MAX_PARTS] = { 0 };

	/* Each level will get what the finer ones have, and must have room for all their notes. */
	for (int i = 0; i < SUMMARY_LEVELS; i++) {
		const struct join *join = &summarizer->level[i].join;

		if (!join_accepts(join, &following))
			return false;
		if (join->nr_added)
			following.span.from = join->interval.span.from;
		for (int part = 0; part < join->interval.reading.nr_parts; part++)
			nr_notes[part] += join->interval.reading.part[part].notes.nr;
	}
	for (int part = 0; part < next->reading.nr_parts; part++)
		if (nr_notes[part] + next->reading.part[part].notes.nr > BODY_MAX_NOTES)
			return false;
	return true;
}

void summarizer_add(struct summarizer *summarizer, const struct interval *interval, uint64_t start,
		    struct summary_output out)
{
	if (!summarizer_accepts(summarizer, interval))
		return;
	add(summarizer->level, interval, start, 1);
	for (int i = 0; i < SUMMARY_LEVELS; i++)
		if (join_is_complete(&summarizer->level[i].join, lengths[i]))
			end_level(summarizer, i, out);
}

void summarizer_end(struct summarizer *summarizer, struct summary_output out)
{
	for (int i = 0; i < SUMMARY_LEVELS; i++)
		end_level(summarizer, i, out);
}

void summarizer_clear(struct summarizer *summarizer)
{
	for (int i = 0; i < SUMMARY_LEVELS; i++)
		join_clear(&summarizer->level[i].join);
	bytes_free(&summarizer->body);
	*summarizer = (struct summarizer){ 0 };
}
