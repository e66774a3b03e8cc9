// SPDX-License-Identifier: GPL-2.0
/* Reads a file by its summaries where it has them, and writes their sums as intervals. */
#include "source/recording/roll_up.h"

#include <errno.h>

#include "source/recording/description.h"
#include "source/recording/join.h"
#include "source/recording/reader.h"
#include "source/recording/writer.h"

struct roller {
	const struct roll_up *request;
	struct writer *writer;
	struct join join;
	size_t nr_written;
};

static bool is_kept(const struct roll_up *request, struct span span)
{
	for (size_t i = 0; i < request->nr_kept; i++)
		if (span_overlaps(span, request->kept[i]))
			return true;
	return false;
}

static bool summary_serves(struct span span, void *context)
{
	const struct roller *roller = context;

	return span.from / JOIN_ROLLED_UP == (span.to - 1) / JOIN_ROLLED_UP &&
	       !is_kept(roller->request, span);
}

static int put(struct roller *roller, const struct interval *interval, struct error *err)
{
	roller->nr_written++;
	if (writer_add(roller->writer, interval, err))
		return -1;
	if (writer_size(roller->writer) > roller->request->max_size)
		return fail(err, ERANGE, "it would gain too little room");
	return writer_flush(roller->writer, err);
}

static int put_join(struct roller *roller, struct error *err)
{
	int result = roller->join.nr_added ? put(roller, &roller->join.interval, err) : 0;

	join_clear(&roller->join);
	return result;
}

static int take_interval(const struct interval *interval, void *context, struct error *err)
{
	struct roller *roller = context;
	struct join *join = &roller->join;

	if (interval->repeats || interval->run || is_kept(roller->request, interval->span))
		return put_join(roller, err) ?: put(roller, interval, err);
	if ((interval->description != join->interval.description ||
	     !join_accepts(join, interval)) &&
	    put_join(roller, err))
		return -1;
	join_add(join, interval);
	return join_is_complete(join, JOIN_ROLLED_UP) ? put_join(roller, err) : 0;
}

static int rewrite(struct roller *roller, struct reader *reader, struct error *err)
{
	const char *path = roller->request->path;

	reader_use_summaries(reader, summary_serves, roller);
	if (reader_walk(reader, path, SPAN_ALL, take_interval, roller, err) ||
	    put_join(roller, err))
		return -1;
	/* Damage stays a gap, but a read that failed may work another time. */
	if (reader_damage(reader).unreadable)
		return fail(err, EIO, "some of it cannot be read");
	if (!roller->nr_written)
		return fail(err, ERANGE, "it has no interval");
	writer_end_summaries(roller->writer);
	return writer_sync(roller->writer, err);
}

int roll_up(const struct roll_up *request, struct error *err)
{
	json_t *origin = json_object();
	struct roller roller = { .request = request };
	struct reader *reader = reader_new();
	int result = -1;

	description_set_stage(origin, request->nr_kept ? STAGE_AT_TRIGGERS : STAGE_ROLLED_UP);
	roller.writer = writer_open(request->path, WRITER_REWRITE, origin, err);
	if (roller.writer) {
		writer_summarize(roller.writer, true);
		result = rewrite(&roller, reader, err);
	}
	writer_close(roller.writer);
	join_clear(&roller.join);
	reader_free(reader);
	json_decref(origin);
	return result;
}
