// SPDX-License-Identifier: GPL-2.0
/* What "why" says of the memory bus. */
#include <string.h>

#include "analysis/why/why.h"
#include "render/text/traffic.h"
#include "util/alloc.h"

#define NAME_WIDTH 76

/* "The memory bus of socket 1 is full, at 81% of its ceiling". */
static void say_state(struct strbuf *buf, const struct why *why)
{
	const struct bus *bus = &why->bus;
	bool several = why->usage.traffic.sockets.nr > 1 || bus->partial;

	strbuf_add(buf, "The memory bus");
	if (several && (bus->state != BUS_ROOM || bus->partial))
		strbuf_add(buf, " of socket %d", bus->socket);
	strbuf_add(buf, " %s%s, at %.0f%% of %s ceiling",
		   bus->state == BUS_FULL ? "is full" :
		   bus->state == BUS_BUSY ? "is busy but not full" :
					    "has room",
		   bus->by_channel ? " on some channels" : "", 100 * bus->load,
		   bus->by_channel ? "their" : "its");
	if (several && bus->state == BUS_ROOM && !bus->partial)
		strbuf_add(buf, " on the busiest socket");
}

static void say_asides(struct strbuf *buf, const struct bus *bus)
{
	struct cpuset own = { 0 }, others;

	cpuset_add(&own, bus->socket);
	others = cpuset_minus(&bus->alike, &own);
	if (bus->state >= BUS_BUSY && cpuset_count(&others)) {
		AUTO_FREE char *list = cpuset_format(&others);

		strbuf_add(buf, " That of socket%s %s is %s too.", plural(cpuset_count(&others)),
			   list, bus->state == BUS_FULL ? "full" : "busy");
	}
	if (bus->beyond_ceiling)
		strbuf_add(buf, " That ceiling must be too low: run 'tmactl roofline' again while "
				"the host is quiet.");
}

static bool is_core_bandwidth(const struct why *why)
{
	const struct model *model = topdown_main(&why->topdown)->model;

	return why->bus.state == BUS_ROOM && !why->bus.partial &&
	       model->nodes[why->answer.where.node].traits & TRAIT_MANY_MISSES;
}

static void say_filler(struct strbuf *buf, const struct why *why)
{
	if (why->bus.filler == FILLER_OTHERS)
		strbuf_add(buf, ", and other programs fill it");
	else if (why->bus.filler == FILLER_SUSPECT && why->whose.leaders.traffic.row)
		strbuf_add(buf, ", and %s fills it",
			   cell_key(why->whose.leaders.traffic.row, NAME_WIDTH).text);
	else if (why->bus.filler == FILLER_SUSPECT)
		strbuf_add(buf, ", and this %s fills it",
			   why->target.cgroup ? "cgroup" : "process");
}

bool why_tells_of_bus(const struct why *why)
{
	return why->waits_for_memory && why->bus.state >= BUS_ROOM;
}

void why_bus_verdict(struct strbuf *buf, const struct why *why)
{
	const struct bus *bus = &why->bus;

	if (!why_tells_of_bus(why))
		return;
	strbuf_add(buf, " ");
	say_state(buf, why);
	say_filler(buf, why);
	if (bus->state == BUS_ROOM && !bus->partial)
		strbuf_add(buf, ", so the limit is latency and not the bus");
	if (is_core_bandwidth(why))
		strbuf_add(buf, ": a core can have only so many misses in flight");
	if (bus->elsewhere)
		strbuf_add(buf, "; that matters if the stalled threads' data is there");
	strbuf_add(buf, ".");
	say_asides(buf, bus);
}

void why_bus_reader(struct strbuf *buf, const struct why *why)
{
	const struct row *reader = why->whose.leaders.traffic.row;

	if (!reader || why->bus.filler == FILLER_SUSPECT)
		return;
	strbuf_add(buf, " Socket %d moves %s GB/s%s, and no one program is seen to fill it.",
		   why->bus.socket, cell_bandwidth(why->bus.rate).text,
		   why->bus.mostly_writes ? ", mostly in writes" : "");
	strbuf_add(
		buf, " The most that one reads is %s GB/s%s, by %s.",
		cell_bandwidth(1e9 * row_traffic(topdown_main(&why->topdown)->model, reader)).text,
		why->usage.traffic.sockets.nr > 1 ? " from all sockets" : "",
		cell_key(reader, NAME_WIDTH).text);
}

const char *why_bus_advice(const struct why *why)
{
	const struct bus *bus = &why->bus;

	if (why->waits_for_memory && is_core_bandwidth(why))
		return "Spread the work over more cores, since the bus can give more, or move fewer "
		       "bytes: smaller types, fused passes.";
	if (!why->waits_for_memory || bus->state != BUS_FULL)
		return NULL;
	if (bus->elsewhere && target_follows_tasks(&why->target))
		return "See with 'numastat -p' whether its data is on that socket. If so, move it "
		       "away from the programs that fill the bus.";
	if (bus->elsewhere)
		return NULL;
	if (bus->filler == FILLER_OTHERS)
		return "Move it away from the programs that fill the bus, or limit their CPUs. "
		       "'tmactl why' on the whole machine looks for them.";
	if (bus->by_channel)
		return "Spread the data over the socket's NUMA nodes, as 'numactl --interleave' "
		       "does, or move fewer bytes. More threads or prefetching will not help.";
	return "Move fewer bytes, or spread the load over more sockets or hosts. More threads or "
	       "prefetching will not help.";
}

void section_bus(struct screen *screen, const struct why *why, bool all)
{
	bool full = why->bus.state == BUS_FULL;
	STRBUF(state);

	if (!all && !full && !why->waits_for_memory)
		return;
	section_traffic(screen, RANK_FINDING, &why->usage.traffic.sockets, -1, why->usage.seconds,
			all);
	if (why->bus.state == BUS_NO_CEILING)
		screen_text(screen, RANK_FIRST_NOTE, INK_PLAIN, "Memory",
			    "Socket\a%d moves %s\aGB/s. To learn if that fills its bus, run "
			    "'tmactl\aroofline' once while the host is quiet.",
			    why->bus.socket, cell_bandwidth(why->bus.rate).text);
	if (why->bus.state < BUS_ROOM || why->waits_for_memory)
		return;
	say_state(&state, why);
	strbuf_add(&state, ".");
	say_asides(&state, &why->bus);
	screen_text(screen, RANK_FIRST_NOTE, full ? INK_WARNING : INK_PLAIN, "Memory", "%s",
		    state.text);
}
