// SPDX-License-Identifier: GPL-2.0
/* Runs the reader's steps in order. */
#include "source/perfstat/perfstat.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/perfstat/as_printed.h"
#include "source/perfstat/fit.h"
#include "source/perfstat/names.h"
#include "source/perfstat/remarks.h"
#include "source/perfstat/scan/scan.h"
#include "util/plain.h"

#define MAX_BYTES ((size_t)PERFSTAT_MAX_MIB << 20)

static char *too_large(const char *name, struct error *err)
{
	fail(err, EFBIG, "%.300s is over %d MiB, the limit for the output of perf stat", name,
	     PERFSTAT_MAX_MIB);
	remedy(err, "Cut out the intervals that matter, with head, tail or sed.");
	return NULL;
}

char *perfstat_load(FILE *in, const char *head, size_t *size, const char *name, struct error *err)
{
	char *bytes = plain_load(in, head, size, MAX_BYTES);

	if (!bytes && errno == EFBIG)
		return too_large(name, err);
	if (!bytes)
		fail(err, errno, "cannot read %.300s: %s", name, strerror(errno));
	return bytes;
}

/* Counts come first, as the current formulas are the better ones. */
static int read_values(const struct stat_table *table, const struct stat_window *window,
		       const struct file_hints *options, struct reading *reading, struct error *err)
{
	bool usable = as_printed_is_usable(table);

	/* No model can say which of two unnamed core types is its big one. */
	if (usable && table->untyped_cores)
		return as_printed_read(table, window, reading, err);
	if (!fit(table, window, options, reading, err)) {
		if (usable)
			as_printed_fill(table, window, reading);
		return 0;
	}
	if (!usable || (options->model && err->code != FIT_AMBIGUOUS))
		return -1;
	if (as_printed_read(table, window, reading, IGNORE_ERROR))
		return -1;
	if (err->code == FIT_AMBIGUOUS)
		notes_add(
			&reading->part->notes,
			"The counts fit several CPUs or SMT settings. With --model and --smt, the "
			"nodes are worked out from them.");
	*err = (struct error){ 0 };
	return 0;
}

static int read_table(struct stat_table *table, const struct file_hints *options,
		      struct reading *reading, struct error *err)
{
	struct stat_window window;

	names_classify(table);
	if (window_find(table, &window, err))
		return -1;
	if (options->tsc_hz > 0)
		window.tsc_hz = options->tsc_hz;
	if (read_values(table, &window, options, reading, err))
		return -1;
	remarks_add(table, &window, reading);
	return 0;
}

int perfstat_read(const char *bytes, size_t size, const char *name,
		  const struct file_hints *options, struct reading *reading, struct error *err)
{
	char *text = plain_text(bytes, size);
	struct stat_table table;
	int result;

	*reading = (struct reading){ 0 };
	stat_table_init(&table, name);
	table.bottlenecks = options->bottlenecks;
	result = scan(text, &table, err) ?: read_table(&table, options, reading, err);
	stat_table_free(&table);
	free(text);
	return result;
}
