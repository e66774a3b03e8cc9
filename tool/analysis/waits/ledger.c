// SPDX-License-Identifier: GPL-2.0
/* When the table of causes is nearly full, further locks of a process are counted as one. */
#include "analysis/waits/ledger.h"

#include <math.h>
#include <string.h>

#include "symbols/unwind.h"
#include "util/alloc.h"

#define MIB ((size_t)1 << 20)
#define MAX_FRAMES 64

struct member {
	const struct group *group;
	uint64_t tid;
};

#define INIT(table, type, memory) \
	hashmap_init(table, sizeof(((type *)NULL)->key), sizeof(type), memory)

void ledger_init(struct ledger *ledger, struct source *source)
{
	*ledger = (struct ledger){ source, .names = names_new() };
	ledger->symbols = symbols_new(ledger->names);
	ledger->spaces = spaces_new(ledger->symbols, 4 * MIB, true);
	hashmap_init(&ledger->traces, sizeof(struct trace), sizeof(struct trace), 2 * MIB);
	hashmap_init(&ledger->members, sizeof(struct member), sizeof(struct member), 2 * MIB);
	INIT(&ledger->causes, struct cause, 2 * MIB);
	INIT(&ledger->crews, struct crew, MIB);
	INIT(&ledger->groups, struct group, 4 * MIB);
	INIT(&ledger->sites, struct site, MIB);
	INIT(&ledger->links, struct link, 2 * MIB);
	INIT(&ledger->holds, struct hold, MIB);
}

void ledger_free(struct ledger *ledger)
{
	struct hashmap *tables[] = { &ledger->traces, &ledger->members, &ledger->causes,
				     &ledger->crews,  &ledger->groups,	&ledger->sites,
				     &ledger->links,  &ledger->holds };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		hashmap_free(tables[i]);
	spaces_free(ledger->spaces);
	symbols_free(ledger->symbols);
}

static void *get(struct ledger *ledger, struct hashmap *table, const void *key)
{
	void *entry = hashmap_get(table, key);

	ledger->full |= !entry;
	return entry;
}

const struct trace *ledger_trace(struct ledger *ledger, const struct record *record)
{
	const struct trace *trace = NULL;
	uint64_t spots[MAX_FRAMES];
	int nr = 1 + unwind_callers(ledger->spaces, record, spots + 1, MAX_FRAMES - 1);

	spots[0] = spaces_code(ledger->spaces, record->pid, record->sample.ip);
	do
		trace = get(ledger, &ledger->traces, &(struct trace){ trace, spots[--nr] });
	while (trace && nr);
	return trace;
}

/*
 * A shared futex whose mapping we have missed is most likely at one address in all its processes.
 */
static struct data_place place_of(struct ledger *ledger, pid_t pid, const struct wait_on *on)
{
	struct data_place place = { .id.offset = on->object };

	if (on->kind == WAIT_THROTTLED)
		place.id.owner = pid;
	if (!on->object || on->kind > WAIT_SPINLOCK)
		return place;
	spaces_data(ledger->spaces, pid, on->object, &place);
	if (place.id.kind == MEMORY_PRIVATE)
		place.id.owner = on->traits & WAIT_SHARED ? 0 : pid;
	return place;
}

struct cause *ledger_cause(struct ledger *ledger, const struct wait_thread *thread,
			   const struct wait_on *on)
{
	struct hashmap *causes = &ledger->causes;
	struct data_place place = place_of(ledger, (pid_t)thread->pid, on);
	struct cause_key key = { place.id, NULL, on->kind, on->traits & ~WAIT_MMAP_LOCK };
	struct cause *cause = on->object ? hashmap_find(causes, &key) : NULL;
	AUTO_FREE char *name = NULL;

	if (cause)
		return cause;
	if (on->object && causes->nr > causes->capacity / 8 * 7) {
		place = (struct data_place){ 0 };
		key.object = place.id;
	}
	if (!key.object.offset && key.object.kind == MEMORY_KERNEL && on->kind != WAIT_RUN_QUEUE &&
	    on->kind != WAIT_DISK)
		key.process = names_add(ledger->names, thread->process);
	cause = hashmap_find(causes, &key);
	if (cause || !(cause = get(ledger, causes, &key)))
		return cause;
	if (!key.process || on->kind == WAIT_THROTTLED)
		name = source_name_wait(ledger->source, on, (pid_t)thread->pid);
	cause->name = names_add(ledger->names, name);
	cause->address = key.process ? 0 : on->object;
	cause->spot = place.spot;
	return cause;
}

struct crew *ledger_crew(struct ledger *ledger, const struct wait_thread *thread)
{
	struct crew_key key;

	/* The pool of names has no limit of its own. */
	if (hashmap_is_full(&ledger->crews))
		key = (struct crew_key){ names_find(ledger->names, thread->process),
					 names_find(ledger->names, thread->name) };
	else
		key = (struct crew_key){ names_add(ledger->names, thread->process),
					 names_add(ledger->names, thread->name) };
	return get(ledger, &ledger->crews, &key);
}

static struct group *group_of(struct ledger *ledger, const struct wait_thread *thread,
			      const struct wait_on *on)
{
	struct group_key key = { .crew = ledger_crew(ledger, thread) };

	key.cause = key.crew ? ledger_cause(ledger, thread, on) : NULL;
	return key.cause ? get(ledger, &ledger->groups, &key) : NULL;
}

void ledger_add_total(struct ledger *ledger, const struct wait_total *total)
{
	bool waited = total->on.kind != WAIT_NONE;
	struct group *group = waited ? group_of(ledger, &total->thread, &total->on) : NULL;
	struct crew *crew = group ? group->key.crew : ledger_crew(ledger, &total->thread);
	struct member member = { group, total->thread.tid };

	ledger->ran_ns += (double)total->ran_ns;
	if (crew) {
		crew->ran_ns += (double)total->ran_ns;
		crew->all_ns += (double)(total->ran_ns + total->ns);
	}
	if (!group) {
		ledger->dropped_ns += total->on.traits & WAIT_FOR_WORK ? 0 : (double)total->ns;
		return;
	}
	group->pid = (pid_t)total->thread.pid;
	group->tid = (pid_t)total->thread.tid;
	group->ns += (double)total->ns;
	group->key.cause->ns += (double)total->ns;
	group->worst_ns = fmax(group->worst_ns, (double)total->worst_ns);
	group->ended += total->ended;
	group->key.cause->acts_as_lock |= total->ended;
	if (total->ns && !hashmap_find(&ledger->members, &member))
		group->nr_threads += hashmap_get(&ledger->members, &member) || !group->nr_threads;
}

static void offer(struct top_trace *top, const struct trace *trace, double weight)
{
	if (weight >= top->weight)
		*top = (struct top_trace){ trace, weight };
}

void ledger_add_site(struct ledger *ledger, const struct wait_thread *thread,
		     const struct wait_on *on, const struct trace *trace, double ns, double odds)
{
	struct group *group = trace && ns > 0 ? group_of(ledger, thread, on) : NULL;
	struct site *site =
		group ? get(ledger, &ledger->sites, &(struct site_key){ group, trace }) : NULL;

	if (!site)
		return;
	site->weight += ns * odds;
	site->worst_ns = fmax(site->worst_ns, ns);
	group->weight += ns * odds;
	offer(&group->top, trace, site->weight);
	offer(&group->key.cause->top, trace, site->weight);
}

struct link *ledger_link(struct ledger *ledger, struct link_key key, double weight)
{
	struct link *link = get(ledger, &ledger->links, &key);

	if (link)
		link->weight += weight;
	return link;
}

void ledger_add_hold(struct ledger *ledger, struct link *link, const struct trace *trace,
		     double weight)
{
	struct hold *hold =
		trace ? get(ledger, &ledger->holds, &(struct hold_key){ link, trace }) : NULL;

	if (!hold)
		return;
	hold->weight += weight;
	link->traced += weight;
	offer(&link->top, trace, hold->weight);
}
