// SPDX-License-Identifier: GPL-2.0
/* Contended cache lines as JSON. */
#include <math.h>

#include "analysis/lines/lines.h"
#include "render/json/sampled.h"

static json_t *paths_json(const struct line_access *access)
{
	json_t *paths = json_array();

	for (const struct line_path *path = access->paths; path < access->paths + access->nr_paths;
	     path++) {
		json_t *callers = json_array();

		for (int i = 0; i < path->depth; i++)
			json_array_append_new(callers, json_of_text(path->callers[i]));
		json_array_append_new(paths,
				      json_pack("{s:I, s:o}", "samples", (json_int_t)path->samples,
						"callers", callers));
	}
	return paths;
}

static json_t *access_json(const struct line_access *access, bool inferred)
{
	json_t *object =
		json_pack("{s:i, s:o?, s:s, s:b, s:b, s:o, s:I, s:I}", "offset", access->offset,
			  "size", access->size ? json_integer(access->size) : NULL, "kind",
			  access->store || inferred ? "store" : "load", "modifies",
			  access->modifies && !inferred, "inferred", inferred, "field",
			  json_of_text(access->field), "samples", (json_int_t)access->samples,
			  "remote_samples", (json_int_t)(inferred ? 0 : access->remote_samples));

	json_object_update_new(sampled_add_code(object, &access->code),
			       json_pack("{s:o, s:i, s:i, s:i, s:o}", "process",
					 json_of_text(access->process), "pid", access->pid,
					 "processes", access->nr_processes, "threads",
					 access->nr_threads, "paths", paths_json(access)));
	json_object_update_new(
		object, json_pack("{s:o, s:I, s:b, s:o, s:o}", "cpus", json_of_cpus(&access->cpus),
				  "watched_samples", (json_int_t)access->watched_samples, "spins",
				  access->spins && !inferred, "lost_percent",
				  json_of_percent(inferred ? NAN : access->lost), "lock_caller",
				  json_of_text(line_lock_caller(access))));
	return object;
}

static json_t *accesses_json(const struct line *line)
{
	json_t *accesses = json_array();

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct line_access *access = &line->accesses[i];

		json_array_append_new(accesses, access_json(access, false));
		/* A reader that looks for the writers must find this one too. */
		if (line_implies_store(line, access))
			json_array_append_new(accesses, access_json(access, true));
	}
	return accesses;
}

static json_t *place_json(const struct line *line)
{
	static const char *const memories[] = {
		[LINE_KERNEL] = "kernel", [LINE_PRIVATE] = "private", [LINE_SHARED] = "shared"
	};

	return json_pack(
		"{s:o, s:o?, s:s, s:o, s:o, s:o?, s:o, s:o?, s:o?}", "title",
		json_of_text(line->title), "symbol_offset",
		line->symbol ? json_integer(line->symbol_offset) : NULL, "memory",
		memories[line->memory], "address", sampled_address(line->address), "mapping",
		json_of_text(line->mapping), "mapping_offset",
		line->memory == LINE_SHARED ? json_integer((json_int_t)line->file_offset) : NULL,
		"process", json_of_text(line->process), "pid",
		line->process ? json_integer(line->pid) : NULL, "lock",
		line->lock ?
			json_pack("{s:s, s:i}", "kind", line->lock, "offset", line->lock_offset) :
			NULL);
}

static json_t *lost_json(const struct lost_time *lost)
{
	return json_pack("{s:o, s:o, s:o}", "percent", json_of_percent(lost->share), "error",
			 json_of_percent(lost->error), "spinning", json_of_percent(lost->spinning));
}

static json_t *line_json(const struct line *line)
{
	json_t *object = json_pack("{s:o, s:s, s:s, s:I}", "symbol", json_of_text(line->symbol),
				   "sharing", sharing_name(line->sharing), "reason", line->reason,
				   "samples", (json_int_t)line->samples);

	json_object_update_new(object, place_json(line));
	json_object_update_new(object, json_pack("{s:o, s:o, s:b, s:b, s:b, s:s?}", "lost",
						 lost_json(&line->lost), "latency",
						 json_of_rounded(line->latency), "watched",
						 line->watched, "polled", line->polled, "paired",
						 line->paired, "nameless", line->nameless));
	json_object_update_new(
		object, json_pack("{s:I, s:o, s:I}", "die_samples", (json_int_t)line->die_samples,
				  "die_share", json_of_percent(line->die_share),
				  "missed_store_samples", (json_int_t)line->missed_store_samples));
	json_object_update_new(
		object,
		json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:i, s:i, s:o}", "local_samples",
			  (json_int_t)line->local_samples, "remote_samples",
			  (json_int_t)line->remote_samples, "store_samples",
			  (json_int_t)line->store_samples, "moves",
			  (json_int_t)llround(line->moves), "share", json_of_percent(line->share),
			  "local_share", json_of_percent(1 - line->remote_share), "remote_share",
			  json_of_percent(line->remote_share), "processes", line->nr_processes,
			  "threads", line->nr_threads, "accesses", accesses_json(line)));
	return object;
}

json_t *lines_json(const struct lines *lines)
{
	json_t *report = sampled_head(lines->model, &lines->summary), *array = json_array();

	for (size_t i = 0; i < lines->nr; i++)
		json_array_append_new(array, line_json(&lines->at[i]));
	json_object_update_new(report,
			       json_pack("{s:b, s:I, s:I, s:o}", "few_samples",
					 lines->blind || lines->few_samples, "contended_samples",
					 (json_int_t)lines->contended_samples, "unlisted",
					 (json_int_t)lines->nr_unlisted, "lines", array));
	json_object_update_new(
		report, json_pack("{s:o, s:o, s:{s:I, s:I}}", "lost", lost_json(&lines->lost),
				  "scattered", lost_json(&lines->scattered), "watchpoints", "traps",
				  (json_int_t)lines->summary.watch.traps, "limit",
				  (json_int_t)lines->summary.watch.most_traps));
	return report;
}

void render_lines_json(FILE *out, const struct lines *lines)
{
	json_print_report(out, lines_json(lines), SAMPLED_LAYOUT);
}
