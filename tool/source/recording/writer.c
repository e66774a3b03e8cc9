// SPDX-License-Identifier: GPL-2.0
/* Appends whole blocks to a recording, with a description first and whenever it changes. */
#include "source/recording/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/recording/block.h"
#include "source/recording/body.h"
#include "source/recording/summarizer.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/file.h"

struct writer {
	struct file file;
	enum writer_mode mode;
	json_t *origin;
	json_t *description; /* the last that was added; NULL if the next interval needs one */
	uint32_t key;
	struct interval described;  /* a copy, without counts, of the one that it was made for */
	json_t *described_origin;   /* and of the origin, which its owner may change */
	struct span written, added; /* around the intervals in the file, and those held too */
	struct bytes held, body;
	ZSTD_CCtx *zstd;
	bool summarizes;
	struct summarizer summarizer;
	struct summary_list index;
};

struct writer *writer_open(const char *path, enum writer_mode mode, json_t *origin,
			   struct error *err)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	if (file_create(&writer->file, path, mode == WRITER_NEW ? FILE_NEW : FILE_REPLACE, err)) {
		free(writer);
		return NULL;
	}
	writer->mode = mode;
	writer->origin = json_incref(origin);
	writer->written = writer->added = (struct span){ TIME_MAX, 0 };
	writer->zstd = ZSTD_createCCtx();
	return writer;
}

static int append_text(const char *text, size_t size, void *bytes)
{
	bytes_put(bytes, text, size);
	return 0;
}

static struct summary_output summary_output(struct writer *writer)
{
	return (struct summary_output){ &writer->held, writer->file.size, writer->zstd,
					&writer->index };
}

void writer_end_summaries(struct writer *writer)
{
	summarizer_end(&writer->summarizer, summary_output(writer));
}

void writer_summarize(struct writer *writer, bool wanted)
{
	if (!wanted)
		summarizer_clear(&writer->summarizer);
	writer->summarizes = wanted;
}

static json_t *description_for(const struct writer *writer, const struct interval *interval)
{
	json_t *description;

	if (writer->mode == WRITER_REWRITE)
		return description_anew(&interval->reading, interval->description, writer->origin);
	description = description_of(&interval->reading, writer->origin);
	if (interval->booted)
		json_object_set_new(description, "booted", json_integer(interval->booted));
	return description;
}

static void forget_described(struct writer *writer)
{
	reading_free(&writer->described.reading);
	json_decref(writer->described.description);
	json_decref(writer->described_origin);
	writer->described.description = writer->described_origin = NULL;
}

static void remember_described(struct writer *writer, const struct interval *interval)
{
	struct interval *copy = &writer->described;

	forget_described(writer);
	writer->described_origin = json_copy(writer->origin);
	copy->description = json_incref(interval->description);
	copy->booted = interval->booted;
	copy->reading.nr_parts = interval->reading.nr_parts;
	for (int i = 0; i < copy->reading.nr_parts; i++)
		counts_add_header(&copy->reading.part[i], &interval->reading.part[i]);
}

static bool is_described(const struct writer *writer, const struct interval *interval)
{
	return writer->description && writer->described.booted == interval->booted &&
	       writer->described.description == interval->description &&
	       (!writer->origin || json_equal(writer->origin, writer->described_origin)) &&
	       description_is_alike(&writer->described.reading, &interval->reading);
}

static int describe(struct writer *writer, const struct interval *interval, struct error *err)
{
	json_t *description = description_for(writer, interval);
	struct block block = { .kind = BLOCK_DESCRIPTION, .span = interval->span };
	bool same = json_equal(description, writer->description);

	json_decref(writer->description);
	writer->description = description;
	remember_described(writer, interval);
	if (same)
		return 0;
	writer_end_summaries(writer);
	writer->body.size = 0;
	json_dump_callback(description, append_text, &writer->body, JSON_COMPACT);
	bytes_put(&writer->body, "\n", 1);
	block.key = writer->key = block_checksum(writer->body.at, writer->body.size);
	return block_put(&writer->held, writer->zstd, block, &writer->body, err);
}

static int put_interval(struct writer *writer, const struct interval *interval, struct error *err)
{
	struct block block = { .kind = interval->repeats ? BLOCK_REPEAT : BLOCK_INTERVAL,
			       .key = writer->key,
			       .span = interval->span };
	uint64_t start = writer->file.size + writer->held.size;

	writer->body.size = 0;
	body_encode(&writer->body, interval);
	writer->added.from = MIN(writer->added.from, interval->span.from);
	writer->added.to = MAX(writer->added.to, interval->span.to);
	if (block_put(&writer->held, writer->zstd, block, &writer->body, err))
		return -1;
	if (writer->summarizes)
		summarizer_add(&writer->summarizer, interval, start, summary_output(writer));
	return 0;
}

int writer_add(struct writer *writer, const struct interval *interval, struct error *err)
{
	if (!writer->zstd)
		return fail(err, ENOMEM, "out of memory");
	if (!body_fits(interval)) {
		fail(err, EFBIG, "one interval has too many counts for a recording");
		return remedy(err, "Collect fewer levels, or with fewer --keys.");
	}
	if (!summarizer_accepts(&writer->summarizer, interval))
		writer_end_summaries(writer);
	if (!is_described(writer, interval) && describe(writer, interval, err))
		return -1;
	return put_interval(writer, interval, err);
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->file.size + writer->held.size + (writer->index.nr + 1) * BLOCK_HEADER_SIZE;
}

void writer_retract(struct writer *writer)
{
	writer->held.size = 0;
	writer->added = writer->written;
	while (writer->index.nr &&
	       writer->index.at[writer->index.nr - 1].offset >= writer->file.size)
		writer->index.nr--;
	summarizer_clear(&writer->summarizer);
	json_decref(writer->description);
	writer->description = NULL;
}

int writer_flush(struct writer *writer, struct error *err)
{
	if (file_append(&writer->file, writer->held.at, writer->held.size, err)) {
		writer_retract(writer);
		return -1;
	}
	writer->held.size = 0;
	writer->written = writer->added;
	return 0;
}

int writer_sync(struct writer *writer, struct error *err)
{
	return writer_flush(writer, err) ?: file_sync(&writer->file, err);
}

static void put_end(struct writer *writer)
{
	struct block end = { .kind = BLOCK_END, .span = writer->written };

	for (size_t i = 0; writer->file.size <= UINT32_MAX && i < writer->index.nr; i++) {
		const struct summary *summary = &writer->index.at[i];
		struct block entry = { .kind = BLOCK_INDEX,
				       .key = summary->offset,
				       .span = summary->block.span };

		block_put(&writer->held, NULL, entry, NULL, IGNORE_ERROR);
	}
	end.key = writer->file.size + writer->held.size;
	block_put(&writer->held, NULL, end, NULL, IGNORE_ERROR);
}

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	/* The last blocks only save readers time, so a full disk may keep them out. */
	writer_retract(writer);
	if (writer->file.size) {
		put_end(writer);
		writer_flush(writer, IGNORE_ERROR);
	}
	file_close(&writer->file);
	summary_list_free(&writer->index);
	forget_described(writer);
	json_decref(writer->origin);
	ZSTD_freeCCtx(writer->zstd);
	bytes_free(&writer->held);
	bytes_free(&writer->body);
	free(writer);
}
