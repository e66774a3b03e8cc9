// SPDX-License-Identifier: GPL-2.0
/* A line is dropped whole, so that what is known of the others stays a fair sample. */
#include "analysis/lines/cacheline_table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/order.h"

#define MAX_USES 4096 /* of one line; from half of that on, new ones have no call path */
#define GONE UINT32_MAX

void ledger_init(struct ledger *ledger, size_t memory)
{
	table_init(&ledger->lines, sizeof(struct memory_id), sizeof(struct ledger_line),
		   memory / 3);
	table_init(&ledger->uses, sizeof(struct use_key), sizeof(struct use), memory - memory / 3);
	ledger->dropped = 0;
}

void ledger_free(struct ledger *ledger)
{
	table_free(&ledger->lines);
	table_free(&ledger->uses);
}

double line_moves(const struct ledger_line *line)
{
	return fmax(line->events[TOUCH_LOCAL] + line->events[TOUCH_REMOTE], line->handovers);
}

static int by_heat(const void *left, const void *right)
{
	const struct ledger_line *a = *(struct ledger_line *const *)left,
				 *b = *(struct ledger_line *const *)right;

	return ORDER(line_moves(b), line_moves(a))			       ?:
		       ORDER(b->samples[TOUCH_STORE], a->samples[TOUCH_STORE]) ?:
										 ORDER(b, a);
}

struct ledger_line **ledger_rank(const struct ledger *ledger)
{
	struct ledger_line **ranked = xcalloc(ledger->lines.nr, sizeof(*ranked));

	for (size_t i = 0; i < ledger->lines.nr; i++)
		ranked[i] = table_at(&ledger->lines, i);
	qsort(ranked, ledger->lines.nr, sizeof(*ranked), by_heat);
	return ranked;
}

struct eviction {
	struct ledger *ledger;
	uint32_t *new_index; /* of each line, or GONE */
	uint32_t seen, kept;
};

static bool keep_line(void *entry, void *context)
{
	struct eviction *eviction = context;
	const struct ledger_line *line = entry;
	uint32_t *index = &eviction->new_index[eviction->seen++];

	if (*index != GONE) {
		*index = eviction->kept++;
		return true;
	}
	for (int kind = 0; kind < NR_TOUCH_KINDS; kind++)
		eviction->ledger->dropped += line->samples[kind];
	return false;
}

static bool keep_use(void *entry, void *context)
{
	struct use *use = entry;

	use->key.line = ((struct eviction *)context)->new_index[use->key.line];
	return use->key.line != GONE;
}

/* Frees half of both tables. */
static void evict(struct ledger *ledger)
{
	struct eviction eviction = { ledger, xcalloc(ledger->lines.nr, sizeof(uint32_t)), 0, 0 };
	struct ledger_line **ranked = ledger_rank(ledger);
	size_t uses = 0;

	for (size_t i = 0; i < ledger->lines.nr; i++) {
		uses += ranked[i]->nr_uses;
		if (i >= ledger->lines.capacity / 2 || uses > ledger->uses.capacity / 2)
			eviction.new_index[table_index(&ledger->lines, ranked[i])] = GONE;
	}
	free(ranked);
	table_filter(&ledger->lines, keep_line, &eviction);
	table_filter(&ledger->uses, keep_use, &eviction);
	free(eviction.new_index);
}

static struct ledger_line *line_of(struct ledger *ledger, const struct touch *touch)
{
	uint64_t offset = touch->address % LINE_SIZE;
	struct data_place place = touch->place;
	struct ledger_line *line;

	place.id.offset -= offset;
	place.spot.distance -= offset;
	line = table_get(&ledger->lines, &place.id);
	if (!line->nr_uses) {
		line->place = place;
		line->address = touch->address - offset;
		line->pid = touch->pid;
		snprintf(line->process, sizeof(line->process), "%s", touch->process);
	}
	return line;
}

/* NULL if the line has as many uses as it may have. */
static struct use *use_of(struct ledger *ledger, struct ledger_line *line,
			  const struct touch *touch)
{
	size_t limit = ledger->uses.capacity / 8 < MAX_USES ? ledger->uses.capacity / 8 : MAX_USES;
	struct use_key key = {
		.line = table_index(&ledger->lines, line),
		.tid = touch->tid,
		.offset = touch->address % LINE_SIZE,
		.store = touch->kind == TOUCH_STORE,
		.exact = touch->exact,
	};
	struct use *use;

	memcpy(key.spots, touch->spots, sizeof(key.spots));
	use = table_find(&ledger->uses, &key);
	if (!use && line->nr_uses >= limit / 2) {
		memset(key.spots + 1, 0, sizeof(key.spots) - sizeof(*key.spots));
		use = table_find(&ledger->uses, &key);
	}
	if (use || line->nr_uses >= limit)
		return use;
	line->nr_uses++;
	use = table_get(&ledger->uses, &key);
	use->pid = touch->pid;
	use->core = touch->core;
	snprintf(use->process, sizeof(use->process), "%s", touch->process);
	return use;
}

static void count_on_line(struct ledger_line *line, const struct touch *touch)
{
	if (touch->kind == TOUCH_STORE) {
		line->handovers += line->samples[TOUCH_STORE] && touch->tid != line->last_writer &&
				   touch->core != line->last_core;
		line->last_writer = touch->tid;
		line->last_core = touch->core;
	}
	line->samples[touch->kind]++;
	line->events[touch->kind] += touch->period;
}

void ledger_add(struct ledger *ledger, const struct touch *touch)
{
	struct ledger_line *line;
	struct use *use;

	if (table_is_full(&ledger->lines) || table_is_full(&ledger->uses))
		evict(ledger);
	line = line_of(ledger, touch);
	count_on_line(line, touch);
	use = use_of(ledger, line, touch);
	if (!use) {
		line->incomplete = true;
		return;
	}
	if (use->core != touch->core)
		use->core = SEVERAL_CORES;
	use->samples++;
	use->remote_samples += touch->kind == TOUCH_REMOTE;
	use->events += touch->period;
}
