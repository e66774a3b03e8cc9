// SPDX-License-Identifier: GPL-2.0
/* The waits as JSON. */
#include <math.h>

#include "analysis/waits/waits.h"
#include "render/json/sampled.h"
#include "render/text/sections.h"

#define MICROSECONDS 1e6

static json_t *seconds_json(double seconds)
{
	return json_of_number(round(seconds * MICROSECONDS) / MICROSECONDS);
}

static json_t *party_json(const struct wait_party *party)
{
	const struct wait_site *site = &party->site;
	json_t *callers = json_array();

	for (int i = 0; i < WAIT_CALLERS && site->callers[i]; i++)
		json_array_append_new(callers, json_of_text(site->callers[i]));
	return json_pack("{s:o, s:o, s:o, s:o, s:i, s:i, s:o, s:o?, s:o, s:o}", "process",
			 json_of_text(party->process), "thread", json_of_text(party->thread),
			 "function", json_of_text(site->function), "share",
			 json_of_percent(party->share), "pid", party->pid, "tid", party->tid,
			 "file", json_of_text(site->source.file), "line",
			 site->source.file ? json_integer(site->source.line) : NULL, "callers",
			 callers, "user_function", json_of_text(site->user_function));
}

static json_t *parties_json(const struct wait_party *parties, int nr, bool holders)
{
	json_t *rows = json_array();

	for (int i = 0; i < nr; i++) {
		json_t *row = party_json(&parties[i]);

		if (holders)
			json_object_set_new(row, "running", json_of_percent(parties[i].running));
		json_array_append_new(rows, row);
	}
	return rows;
}

static json_t *chain_json(const struct wait *wait)
{
	json_t *rows = json_array();

	for (const struct wait_link *link = wait->chain; link < wait->chain + wait->nr_links;
	     link++) {
		json_t *row = party_json(&link->holder);

		json_object_set_new(row, "waits_for",
				    link->kind == WAIT_NONE ?
					    json_null() :
					    json_pack("{s:s, s:o}", "kind",
						      wait_kind_name(link->kind), "name",
						      json_of_text(link->name)));
		json_array_append_new(rows, row);
	}
	return rows;
}

json_t *wait_json(const struct wait *wait)
{
	static const char *const ends[] = { [CHAIN_RUNNING] = "running",
					    [CHAIN_DEVICE] = "device",
					    [CHAIN_DEADLOCK] = "deadlock",
					    [CHAIN_EXITED] = "owner_exited" };
	STRBUF(summary);

	wait_say_waiters(&summary, wait);
	wait_say_chain(&summary, wait, NULL);
	return json_pack("{s:s, s:o, s:o, s:o, s:o, s:I, s:i, s:b, s:o, s:o, s:o, s:o, s:s?}",
			 "kind", wait_kind_name(wait->kind), "name", json_of_text(wait->name),
			 "seconds", seconds_json(wait->seconds), "share",
			 json_of_percent(wait->share), "worst_seconds", seconds_json(wait->worst),
			 "count", (json_int_t)wait->ended, "threads", wait->nr_threads, "for_work",
			 wait->for_work, "summary", json_of_text(summary.text), "waiters",
			 parties_json(wait->waiters, wait->nr_waiters, false), "holders",
			 parties_json(wait->holders, wait->nr_holders, true), "chain",
			 chain_json(wait), "chain_ends", ends[wait->end]);
}

json_t *waits_json(const struct waits *waits)
{
	const struct wait_summary *summary = &waits->summary;
	json_t *rows = json_array(), *tracing;

	for (size_t i = 0; i < waits->nr; i++)
		json_array_append_new(rows, wait_json(&waits->at[i]));
	tracing = json_pack("{s:s, s:b, s:I, s:I, s:o, s:o, s:I, s:I}", "by",
			    summary->traced ? "bpf" : "proc", "kernel_locks", summary->kernel_locks,
			    "snapshots", (json_int_t)summary->snapshots, "stacks",
			    (json_int_t)summary->stacks, "cpu_seconds",
			    seconds_json((double)summary->cpu_ns / NS_PER_S), "lost_seconds",
			    seconds_json((double)summary->lost_ns / NS_PER_S), "lost_records",
			    (json_int_t)summary->lost_records, "untracked_threads",
			    (json_int_t)summary->untracked_threads);
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "seconds",
			 seconds_json(waits->seconds), "running_seconds", seconds_json(waits->ran),
			 "waiting_seconds", seconds_json(waits->waited), "idle_seconds",
			 seconds_json(waits->waited_for_work), "tracing", tracing, "notes",
			 json_of_notes(&waits->notes), "waits", rows);
}

void render_waits_json(FILE *out, const struct waits *waits)
{
	json_print_report(out, waits_json(waits), SAMPLED_LAYOUT);
}
