// SPDX-License-Identifier: GPL-2.0
/* Two files in a locked directory. Cut off between them, an export loses a window and no more. */
#include "cmd/export/state.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/recording/writer.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/file.h"

/* Reading two clocks is not exact. */
#define SAME_START 0.05

char *export_state_default_directory(void)
{
	const char *own = getenv("XDG_RUNTIME_DIR");

	return xasprintf("%s/tmactl", geteuid() && own && *own ? own : "/run");
}

static void load(struct export_state *state)
{
	json_t *series = json_load_file(state->series_path, 0, NULL);
	struct stat status;

	/* Counters that start again from zero are something that Prometheus knows. */
	if (!json_object_update_new(state->series, series) && !stat(state->series_path, &status))
		state->age = fabs((double)when_now() / 1e9 - (double)status.st_mtim.tv_sec -
				  (double)status.st_mtim.tv_nsec / 1e9);
}

int export_state_open(struct export_state *state, const char *directory, const char *name,
		      struct error *err)
{
	*state = (struct export_state){ .lock = -1, .series = json_object(), .age = INFINITY };
	state->lock = file_open_directory(directory, 0700, err);
	if (state->lock < 0) {
		fail(err, err->code, "cannot keep counters in %.300s: %s", directory, err->message);
		return remedy(err, "Name a directory of your own with --state.");
	}
	flock(state->lock, LOCK_EX);
	state->series_path = xasprintf("%s/%s.json", directory, name);
	state->totals_path = xasprintf("%s/%s.totals", directory, name);
	load(state);
	return 0;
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
	       kept->sum.reading.part[0].seconds <= totals->seconds + SAME_START;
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
	if (earlier)
		counts_subtract(growth, kept.sum.reading.part);
	else
		counts_join_cgroups(growth);
	counts_filter(growth, scope_was_active, NULL);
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
