// SPDX-License-Identifier: GPL-2.0
/* Appends whole blocks to a recording, with a description first and whenever it changes. */
#include "source/recording/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/recording/block.h"
#include "source/recording/body.h"
#include "util/alloc.h"
#include "util/file.h"

struct writer {
	struct file file;
	json_t *origin;
	json_t *description; /* the last that was added; NULL if the next interval needs one */
	uint32_t key;
	struct span written, added; /* around the intervals in the file, and those held too */
	struct bytes held, body;
	ZSTD_CCtx *zstd;
};

struct writer *writer_open(const char *path, enum writer_mode mode, json_t *origin,
			   struct error *err)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	if (file_create(&writer->file, path, mode == WRITER_REPLACE ? FILE_REPLACE : FILE_NEW,
			err)) {
		free(writer);
		return NULL;
	}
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

static int describe(struct writer *writer, const struct interval *interval, struct error *err)
{
	json_t *description = description_of(&interval->reading, writer->origin);
	struct block block = { .kind = BLOCK_DESCRIPTION, .span = interval->span };
	bool same;

	if (interval->booted)
		json_object_set_new(description, "booted", json_integer(interval->booted));
	same = json_equal(description, writer->description);
	json_decref(writer->description);
	writer->description = description;
	if (same)
		return 0;
	writer->body.size = 0;
	json_dump_callback(description, append_text, &writer->body, JSON_COMPACT);
	bytes_put(&writer->body, "\n", 1);
	block.key = writer->key = block_checksum(writer->body.at, writer->body.size);
	return block_put(&writer->held, writer->zstd, block, &writer->body, err);
}

int writer_add(struct writer *writer, const struct interval *interval, struct error *err)
{
	struct block block = { .kind = interval->repeats ? BLOCK_REPEAT : BLOCK_INTERVAL,
			       .span = interval->span };

	if (!writer->zstd)
		return fail(err, ENOMEM, "out of memory");
	if (!body_fits(interval)) {
		fail(err, EFBIG, "one interval has too many counts for a recording");
		return remedy(err, "Collect fewer levels, or with fewer --keys.");
	}
	if (describe(writer, interval, err))
		return -1;
	block.key = writer->key;
	writer->body.size = 0;
	body_encode(&writer->body, interval);
	writer->added.from = MIN(writer->added.from, interval->span.from);
	writer->added.to = MAX(writer->added.to, interval->span.to);
	return block_put(&writer->held, writer->zstd, block, &writer->body, err);
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->file.size + writer->held.size + BLOCK_HEADER_SIZE;
}

void writer_retract(struct writer *writer)
{
	writer->held.size = 0;
	writer->added = writer->written;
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

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	/* The last block only saves readers time, so a full disk may keep it out. */
	writer_retract(writer);
	if (writer->file.size) {
		struct block end = { .kind = BLOCK_END, .span = writer->written };

		end.key = writer->file.size;
		block_put(&writer->held, NULL, end, NULL, IGNORE_ERROR);
		writer_flush(writer, IGNORE_ERROR);
	}
	file_close(&writer->file);
	json_decref(writer->origin);
	ZSTD_freeCCtx(writer->zstd);
	bytes_free(&writer->held);
	bytes_free(&writer->body);
	free(writer);
}
