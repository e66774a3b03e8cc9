// SPDX-License-Identifier: GPL-2.0
/* Keeps a reading until it is drained. */
#include "source/common/snapshot.h"

#include <stdlib.h>

#include "util/alloc.h"

struct snapshot {
	struct source source;
	struct interval interval;
};

static int drain(struct source *source, bool last __attribute__((unused)), const struct sink *sink,
		 struct error *err)
{
	return sink->interval(&((struct snapshot *)source)->interval, sink->context, err);
}

static void close_snapshot(struct source *source)
{
	reading_free(&((struct snapshot *)source)->interval.reading);
	free(source);
}

struct source *snapshot_open(const struct reading *reading)
{
	static const struct source_ops ops = { .drain = drain, .close = close_snapshot };
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	snapshot->source.ops = &ops;
	snapshot->interval.reading = *reading;
	return &snapshot->source;
}
