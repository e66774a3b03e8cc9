// SPDX-License-Identifier: GPL-2.0
/* Two files in a locked directory. Cut off between them, an export loses a window and no more. */
#include "cmd/export/state.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/common/gaps.h"
#include "source/recording/block.h"
#include "source/recording/writer.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/file.h"

/* Reading two clocks is not exact. */
#define SAME_START 0.05
#define SERIES ".json"
#define TOTALS ".totals"

char *export_state_default_directory(void)
{
	const char *own = getenv("XDG_RUNTIME_DIR");

	return xasprintf("%s/tmactl", geteuid() && own && *own ? own : "/run");
}

static char *file_name(const char *per, const char *output, const char *suffix)
{
	return xasprintf("export-%s-%08x%s", per, block_checksum(output, strlen(output)), suffix);
}

/* One name for all the ways to spell @output. The caller frees it. */
static char *identify(const char *output)
{
	struct place place;
	char *path = NULL;

	if (!place_find(&place, output, IGNORE_ERROR) && !place.descriptor)
		path = place_path(&place);
	place_close(&place);
	return path ?: xstrdup(output);
}

/* When the series for this spelling of the output were saved, in seconds since the epoch, or 0. */
static double saved_at(const struct export_state *state, const char *per, const char *output)
{
	AUTO_FREE char *name = file_name(per, output, SERIES);
	struct stat status;

	if (fstatat(state->lock, name, &status, AT_SYMLINK_NOFOLLOW))
		return 0;
	return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

static void adopt(const struct export_state *state, const char *per, const char *spelling,
		  const char *identity)
{
	static const char *const suffixes[] = { TOTALS, SERIES };

	if (saved_at(state, per, spelling) <= saved_at(state, per, identity))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		AUTO_FREE char *from = file_name(per, spelling, suffixes[i]);
		AUTO_FREE char *to = file_name(per, identity, suffixes[i]);

		renameat(state->lock, from, state->lock, to);
	}
}

/* Version 0.1.0 named a state by the spelling, in which "-o out/" became "out//tma.prom". */
static void adopt_spellings(const struct export_state *state, const char *per, const char *output,
			    const char *identity)
{
	const char *const paths[] = { output, identity };

	adopt(state, per, output, identity);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const char *name = basename(paths[i]);
		int length = (int)(name - paths[i]);

		while (length && paths[i][length - 1] == '/')
			length--;
		for (int slashes = 1; length && slashes <= 2; slashes++) {
			AUTO_FREE char *spelling =
				xasprintf("%.*s%.*s%s", length, paths[i], slashes, "//", name);

			adopt(state, per, spelling, identity);
		}
	}
}

static int load(struct export_state *state, const char *directory, const char *per,
		const char *output, struct error *err)
{
	AUTO_FREE char *identity = identify(output);
	AUTO_FREE char *stem = file_name(per, identity, "");

	adopt_spellings(state, per, output, identity);
	state->series_path = xasprintf("%s/%s" SERIES, directory, stem);
	state->totals_path = xasprintf("%s/%s" TOTALS, directory, stem);
	/* Before they are read, so that nothing is taken from behind another user's link either. */
	if (file_check(state->series_path, FILE_REPLACE, err) ||
	    file_check(state->totals_path, FILE_REPLACE, err))
		return -1;
	/* Counters that start again from zero are something that Prometheus knows. */
	if (!json_object_update_new(state->series, json_load_file(state->series_path, 0, NULL)))
		state->age = fabs((double)when_now() / 1e9 - saved_at(state, per, identity));
	return 0;
}

int export_state_open(struct export_state *state, const char *directory, const char *per,
		      const char *output, struct error *err)
{
	*state = (struct export_state){ .series = json_object(), .age = INFINITY };
	state->lock = file_open_directory(directory, 0700, err);
	if (state->lock < 0) {
		fail(err, err->code, "cannot keep counters in %.300s: %s", directory, err->message);
		return remedy(err, "Name a directory of your own with --state.");
	}
	flock(state->lock, LOCK_EX);
	if (!load(state, directory, per, output ?: "", err))
		return 0;
	close(state->lock);
	state->lock = -1;
	return -1;
}

void export_state_close(struct export_state *state)
{
	if (state->lock >= 0)
		close(state->lock);
	free(state->series_path);
	free(state->totals_path);
	json_decref(state->series);
}

static int keep_totals(const struct export_state *state, const struct counts *totals,
		       double started, struct error *err)
{
	struct interval interval = { .span = { when_booted(), when_now() },
				     .reading = { 1, { *totals } } };
	json_t *origin = json_pack("{s:f}", "started_at_uptime", started);
	struct writer *writer = writer_open(state->totals_path, WRITER_REPLACE, origin, err);
	int result = !writer || writer_add(writer, &interval, err) || writer_sync(writer, err);

	writer_close(writer);
	json_decref(origin);
	return -result;
}

static bool is_earlier(const struct window_sum *kept, const struct counts *totals, double started)
{
	json_t *then = json_object_get(kept->description, "started_at_uptime");

	return kept->sum.nr_added && fabs(json_number_value(then) - started) < SAME_START &&
	       sum_fits(&kept->sum, &(struct reading){ 1, { *totals } }) &&
	       counts_longest_held(kept->sum.reading.part) <=
		       counts_longest_held(totals) + SAME_START;
}

/* Version 0.1.0 counted the time of leases into the length of its totals. */
static void discount_leases(struct counts *kept, const struct counts *totals)
{
	double grown = counts_longest_held(totals) - counts_longest_held(kept);

	kept->seconds = fmin(kept->seconds, totals->seconds - grown);
	for (size_t i = 0; i < kept->nr_scopes; i++)
		if (kept->scopes[i].of.name)
			kept->scopes[i].seconds = kept->seconds;
}

int export_state_advance(struct export_state *state, const struct counts *totals,
			 struct counts *growth, struct error *err)
{
	double started = totals->start_time - (double)when_booted() / 1e9;
	struct source_spec spec = { SOURCE_HISTORY, state->totals_path, .keys = totals->keys };
	struct window_sum kept = { .sum = { .totals = true, .all_names = true } };
	bool earlier = state->lock >= 0 &&
		       !window_sum_read(&kept, &spec, NULL, NULL, IGNORE_ERROR) &&
		       is_earlier(&kept, totals, started);

	counts_add(growth, totals);
	if (earlier) {
		discount_leases(kept.sum.reading.part, totals);
		counts_subtract(growth, kept.sum.reading.part);
	} else {
		counts_join_cgroups(growth);
	}
	window_sum_free(&kept);
	return state->lock < 0 ? 0 : keep_totals(state, totals, started, err);
}

int export_state_save(const struct export_state *state, struct error *err)
{
	struct atomic_file text_file;

	if (state->lock < 0)
		return 0;
	atomic_file_begin(&text_file);
	json_dumpf(state->series, text_file.out, JSON_COMPACT);
	return atomic_file_commit(&text_file, state->series_path, FILE_REPLACE, err);
}
