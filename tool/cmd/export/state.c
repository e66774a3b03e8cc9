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
#include "topdown/counts/growth.h"
#include "util/alloc.h"
#include "util/file.h"

/* Reading two clocks is not exact. */
#define SAME_START 0.05

char *state_default_directory(void)
{
	const char *own = getenv("XDG_RUNTIME_DIR");

	return xasprintf("%s/tmactl", geteuid() && own && *own ? own : "/run");
}

static void load(struct state *state)
{
	json_t *ledger = json_load_file(state->ledger_path, 0, NULL);
	struct stat status;

	/* Counters that start again from zero are something that Prometheus knows. */
	if (!json_object_update_new(state->ledger, ledger) && !stat(state->ledger_path, &status))
		state->age = fabs((double)when_now() / 1e9 - (double)status.st_mtim.tv_sec -
				  (double)status.st_mtim.tv_nsec / 1e9);
}

int state_open(struct state *state, const char *directory, const char *name, struct error *err)
{
	*state = (struct state){ .lock = -1, .ledger = json_object(), .age = INFINITY };
	if ((!mkdir(directory, 0700) || errno == EEXIST) &&
	    !faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS))
		state->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state->lock < 0) {
		fail(err, errno, "cannot keep counters in %.300s: %s", directory, strerror(errno));
		return remedy(err, "Name a directory of your own with --state.");
	}
	flock(state->lock, LOCK_EX);
	state->ledger_path = xasprintf("%s/%s.json", directory, name);
	state->totals_path = xasprintf("%s/%s.totals", directory, name);
	load(state);
	return 0;
}

void state_close(struct state *state)
{
	if (state->lock >= 0)
		close(state->lock);
	free(state->ledger_path);
	free(state->totals_path);
	json_decref(state->ledger);
}

static int keep_totals(const struct state *state, const struct counts *totals, double started,
		       struct error *err)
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

static bool is_earlier(const struct period *kept, const struct counts *totals, double started)
{
	json_t *then = json_object_get(kept->description, "started_at_uptime");

	return kept->sum.nr_added && fabs(json_number_value(then) - started) < SAME_START &&
	       sum_fits(&kept->sum, &(struct reading){ 1, { *totals } }) &&
	       kept->sum.reading.part[0].seconds <= totals->seconds + SAME_START;
}

int state_advance(struct state *state, const struct counts *totals, struct counts *growth,
		  struct error *err)
{
	double started = totals->start_time - (double)when_booted() / 1e9;
	struct period_query query = { state->totals_path, .keys = totals->keys };
	struct period kept = { .sum.all_names = true };
	struct error ignored;
	bool earlier = state->lock >= 0 && !period_read(&kept, &query, &ignored) &&
		       is_earlier(&kept, totals, started);

	counts_growth(growth, totals, earlier ? kept.sum.reading.part : &(struct counts){ 0 });
	period_free(&kept);
	return state->lock < 0 ? 0 : keep_totals(state, totals, started, err);
}

int state_save(const struct state *state, struct error *err)
{
	struct draft draft;

	if (state->lock < 0)
		return 0;
	draft_begin(&draft);
	json_dumpf(state->ledger, draft.out, JSON_COMPACT);
	return draft_publish(&draft, state->ledger_path, err);
}
