// SPDX-License-Identifier: GPL-2.0
/* Runs the reader's steps in order. */
#include "source/perfstat/perfstat.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/perfstat/fit.h"
#include "source/perfstat/scan.h"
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

int perfstat_read(const char *bytes, size_t size, const char *name,
		  const struct file_hints *options, struct reading *reading, struct error *err)
{
	char *text = plain_text(bytes, size);
	struct stat_table table;
	int result;

	*reading = (struct reading){ 0 };
	stat_table_init(&table, name);
	result = scan(text, &table, err);
	if (!result)
		result = fit(&table, options, reading, err);
	stat_table_free(&table);
	free(text);
	return result;
}
