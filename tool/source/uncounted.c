// SPDX-License-Identifier: GPL-2.0
/* Describes this host in a reading without counts, in which every node then lacks a value. */
#include "source/uncounted.h"

#include <stdlib.h>

#include "source/common/describe.h"
#include "util/alloc.h"

struct uncounted {
	struct source source;
	struct interval interval;
	uint64_t opened;
};

bool counters_are_lacking(const struct error *err)
{
	return err->code == ENODEV || err->code == EPERM || err->code == ENOSYS ||
	       err->code == EOPNOTSUPP || err->code == ENOENT;
}

static int drain(struct source *source, bool last, const struct sink *sink, struct error *err)
{
	struct uncounted *uncounted = (struct uncounted *)source;

	if (!last)
		return 1;
	uncounted->interval.reading.part->seconds = (double)(clock_now() - uncounted->opened) / 1e9;
	return sink->interval(&uncounted->interval, sink->context, err);
}

static void close_uncounted(struct source *source)
{
	reading_free(&((struct uncounted *)source)->interval.reading);
	free(source);
}

/* A recording has to name a model, even for a CPU of an unknown vendor. */
static struct model *any_model(const struct host *host, struct error *err)
{
	return host_model(host, 0, MODEL_PER_TASK, IGNORE_ERROR) ?:
		       host_generic_model(host, 0, IGNORE_ERROR) ?:
								   model_load("GENERIC", 0, err);
}

static int describe_host(struct counts *counts, struct error *err)
{
	struct host host;
	struct model *model = host_read(&host, err) ? NULL : any_model(&host, err);

	if (model)
		counts_begin(counts, &host, model);
	model_put(model);
	host_free(&host);
	return counts->model ? 0 : -1;
}

struct source *uncounted_open(struct error *err)
{
	static const struct source_ops ops = { .drain = drain, .close = close_uncounted };
	struct uncounted *uncounted = xcalloc(1, sizeof(*uncounted));
	struct counts *counts = uncounted->interval.reading.part;

	if (describe_host(counts, err)) {
		free(uncounted);
		return NULL;
	}
	counts_scope(counts, TOTAL_SCOPE);
	counts->start_time = (double)when_now() / 1e9;
	uncounted->interval.reading.nr_parts = 1;
	uncounted->opened = clock_now();
	uncounted->source.ops = &ops;
	uncounted->source.due = FOREVER;
	return &uncounted->source;
}
