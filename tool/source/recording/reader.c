// SPDX-License-Identifier: GPL-2.0
/* Goes from block to block. Only the bodies that are wanted are read. */
#include "source/recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/recording/block.h"
#include "source/recording/body.h"
#include "source/recording/summary_list.h"
#include "util/alloc.h"

#define SEARCH_SIZE 4096
/* Bodies that fail may overlap. Reading more of them than this many times the file is a trap. */
#define MAX_REREADS 4

struct reader {
	ZSTD_DCtx *zstd;
	struct body_reader *decoder;
	struct bytes packed, body;
	struct recording_header header;
	uint32_t key; /* the header's */
	struct boot clock;
	int64_t step;	   /* from the header's clock to that one */
	int64_t last_step; /* of an interval that was visited */
	bool rolled_up;	   /* by the header */
	summary_test *serves;
	void *serves_context;

	/* Of the file at hand: */
	const char *path;
	int fd;
	uint64_t size, offset;
	uint64_t wasted;
	bool any_sound;
	bool unreadable;
	struct damage damage;
	struct summary_list summaries; /* that serve the walk */
};

bool recording_has_suffix(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && !strcmp(suffix, RECORDING_SUFFIX);
}

bool recording_probe(const char *path)
{
	char magic[BLOCK_MAGIC_SIZE];
	struct stat status;
	bool found;
	int fd;

	if (recording_has_suffix(path))
		return true;
	if (stat(path, &status))
		return false;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	found = read(fd, magic, sizeof(magic)) == sizeof(magic) &&
		!memcmp(magic, BLOCK_MAGIC, sizeof(magic));
	close(fd);
	return found;
}

struct reader *reader_new(void)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->zstd = ZSTD_createDCtx();
	reader->decoder = body_reader_new();
	return reader;
}

void reader_free(struct reader *reader)
{
	recording_header_free(&reader->header);
	body_reader_free(reader->decoder);
	ZSTD_freeDCtx(reader->zstd);
	bytes_free(&reader->packed);
	bytes_free(&reader->body);
	free(reader);
}

void reader_use_clock(struct reader *reader, const struct boot *clock)
{
	struct boot own = boot_of(reader->header.json);

	reader->clock = *clock;
	reader->step = boot_step(&own, clock);
}

void reader_use_summaries(struct reader *reader, summary_test *serves, void *context)
{
	reader->serves = serves;
	reader->serves_context = context;
}

void reader_skip_names(struct reader *reader)
{
	body_reader_skip_names(reader->decoder);
}

int64_t reader_step(const struct reader *reader)
{
	return reader->last_step;
}

json_t *reader_description(const struct reader *reader)
{
	return reader->header.json;
}

struct damage reader_damage(const struct reader *reader)
{
	struct damage damage = reader->damage;

	damage.unreadable = reader->unreadable;
	return damage;
}

/* A sector that cannot be read is damage like any other. */
static bool fetch(struct reader *reader, void *data, size_t size, uint64_t offset)
{
	ssize_t got = pread(reader->fd, data, size, (off_t)offset);

	reader->unreadable |= got < 0;
	return got == (ssize_t)size;
}

static bool fetch_header(struct reader *reader, uint64_t offset, struct block *block)
{
	uint8_t header[BLOCK_HEADER_SIZE];

	block->version = 0;
	return fetch(reader, header, sizeof(header), offset) && block_parse(header, block) &&
	       offset + BLOCK_HEADER_SIZE + block->size <= reader->size;
}

static bool fetch_body(struct reader *reader, const struct block *block)
{
	reader->packed.size = 0;
	return fetch(reader, bytes_extend(&reader->packed, block->size), block->size,
		     reader->offset + BLOCK_HEADER_SIZE) &&
	       block_unpack(reader->zstd, &reader->packed, &reader->body);
}

static int check_file(struct reader *reader, struct error *err)
{
	struct block first;
	struct stat status;

	if (!reader->zstd)
		return fail(err, ENOMEM, "out of memory");
	if (fstat(reader->fd, &status) || !S_ISREG(status.st_mode)) {
		fail(err, ESPIPE, "%.300s is not a regular file", reader->path);
		return remedy(err, "Save the recording to a file first.");
	}
	reader->size = status.st_size;
	if (fetch_header(reader, 0, &first) || first.version <= RECORDING_VERSION)
		return 0;
	fail(err, ENOTSUP, "%.300s is in format version %u, and this tmactl reads up to version %d",
	     reader->path, first.version, RECORDING_VERSION);
	return remedy(err, "Open it with a newer tmactl.");
}

static void rewind_file(struct reader *reader)
{
	reader->offset = reader->wasted = 0;
	reader->any_sound = reader->unreadable = false;
	reader->damage = (struct damage){ 0 };
}

static int open_file(struct reader *reader, const char *path, struct error *err)
{
	reader->path = path;
	rewind_file(reader);
	reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (reader->fd < 0)
		return fail(err, errno, "cannot open %.300s: %s", path, strerror(errno));
	if (!check_file(reader, err))
		return 0;
	close(reader->fd);
	return -1;
}

static int close_file(struct reader *reader, int result, struct error *err)
{
	close(reader->fd);
	summary_list_free(&reader->summaries);
	if (result || reader->any_sound)
		return result;
	if (!reader->size)
		return fail(err, EBADMSG, "%.300s is empty", reader->path);
	fail(err, EBADMSG, "%.300s is damaged throughout, cut off at its start, or no recording",
	     reader->path);
	return remedy(err, "If it is a copy, compare it with the original.");
}

/* The offset of the next magic at or after @from, or the file's size. */
static uint64_t search(struct reader *reader, uint64_t from)
{
	uint8_t data[SEARCH_SIZE];

	for (; from < reader->size; from += SEARCH_SIZE - BLOCK_MAGIC_SIZE) {
		size_t size = MIN(SEARCH_SIZE, reader->size - from);
		const uint8_t *found = fetch(reader, data, size, from) ?
					       memmem(data, size, BLOCK_MAGIC, BLOCK_MAGIC_SIZE) :
					       NULL;

		if (found)
			return from + (found - data);
	}
	return reader->size;
}

static bool is_trapped(const struct reader *reader)
{
	return reader->wasted / MAX_REREADS > reader->size;
}

/* A header's size is not believed here: a file may go on anew in the midst of a torn block. */
static void skip_damage(struct reader *reader)
{
	uint64_t next = reader->size;

	if (!is_trapped(reader))
		next = search(reader, reader->offset + 1);
	if (!reader->damage.bytes)
		reader->damage = (struct damage){ .first = reader->offset, .only_at_end = true };
	reader->damage.bytes += next - reader->offset;
	reader->offset = next;
}

static bool next_block(struct reader *reader, struct block *block)
{
	while (reader->offset < reader->size) {
		if (fetch_header(reader, reader->offset, block))
			return true;
		skip_damage(reader);
	}
	return false;
}

static void pass_block(struct reader *reader, const struct block *block)
{
	reader->offset += BLOCK_HEADER_SIZE + block->size;
	reader->any_sound = true;
	reader->damage.only_at_end = false;
}

/* Not one that is only the end of the last of several files that were joined. */
static bool fetch_end(struct reader *reader, struct block *end)
{
	uint64_t offset = reader->size - BLOCK_HEADER_SIZE;

	reader->any_sound = reader->size > BLOCK_HEADER_SIZE && fetch_header(reader, offset, end) &&
			    end->kind == BLOCK_END && end->key == (uint32_t)offset;
	return reader->any_sound;
}

/* These two return 1 for a block that is sound, 0 for one that is not, and -1 after a failure. */

static int take_description(struct reader *reader, const struct block *block, struct error *err)
{
	struct error cause;

	if (reader->header.json && reader->key == block->key)
		return 1;
	if (!fetch_body(reader, block))
		return 0;
	reader->key = block->key;
	if (!recording_header_load(&reader->header, reader->body.at, reader->body.size, &cause)) {
		reader_use_clock(reader, &reader->clock);
		reader->rolled_up = description_stage(reader->header.json) > STAGE_RECENT;
		return 1;
	}
	if (cause.code != ENOTSUP)
		return 0;
	fail(err, cause.code, "cannot read %.300s: %.200s", reader->path, cause.message);
	return remedy(err, "%s", cause.remedy);
}

static bool has_counts(const struct block *block)
{
	return block->kind == BLOCK_INTERVAL || block->kind == BLOCK_REPEAT;
}

static struct span span_of(const struct reader *reader, const struct block *block)
{
	int64_t step = reader->header.json && reader->key == block->key ? reader->step : 0;

	if (step < -block->span.from || step > TIME_MAX - block->span.to)
		return block->span;
	return (struct span){ block->span.from + step, block->span.to + step };
}

static int take_interval(struct reader *reader, const struct block *block,
			 struct interval *interval)
{
	const struct interval *decoded = NULL;

	if (reader->header.json && reader->key == block->key && fetch_body(reader, block))
		decoded = body_decode(reader->decoder, &reader->header, span_of(reader, block),
				      &reader->body);
	if (!decoded)
		return 0;
	*interval = *decoded;
	interval->repeats = block->kind == BLOCK_REPEAT;
	reader->last_step = reader->step ?: reader->last_step;
	return 1;
}

/*
 * Moves on to the end of the longest summary that begins with @first, and either lies outside the
 * window or serves it. In the latter case it fills @interval.
 */
static bool take_summary(struct reader *reader, const struct block *first, struct span window,
			 struct interval *interval)
{
	uint64_t start = reader->offset;
	const struct summary *summary;

	while ((summary = summary_list_next(&reader->summaries, start, first))) {
		struct block block = summary->block;
		struct span span;
		bool tried;

		block.key = first->key;
		span = span_of(reader, &block);
		reader->offset = summary->offset;
		tried = span_is_within(span, window) && !is_trapped(reader) &&
			reader->serves(span, reader->serves_context);
		if (tried ? take_interval(reader, &block, interval) :
			    !span_overlaps(span, window)) {
			pass_block(reader, &block);
			return true;
		}
		reader->offset = start;
		reader->wasted += tried ? block.size : 0;
	}
	return false;
}

/* Returns whether the file has an index. One that is damaged lists fewer summaries. */
static bool read_index(struct reader *reader)
{
	uint64_t offset = reader->size - BLOCK_HEADER_SIZE;
	struct block entry, summary;

	if (!fetch_end(reader, &entry))
		return false;
	while (offset >= BLOCK_HEADER_SIZE &&
	       fetch_header(reader, offset -= BLOCK_HEADER_SIZE, &entry) &&
	       entry.kind == BLOCK_INDEX)
		if (fetch_header(reader, entry.key, &summary) && summary.kind == BLOCK_SUMMARY)
			summary_list_add(&reader->summaries, entry.key, &summary);
	summary_list_sort(&reader->summaries);
	return reader->summaries.nr;
}

/* A summary comes after its intervals, so without an index the headers are gone through twice. */
static void list_summaries(struct reader *reader)
{
	struct block block;

	if (!read_index(reader)) {
		for (; next_block(reader, &block); pass_block(reader, &block))
			if (block.kind == BLOCK_SUMMARY)
				summary_list_add(&reader->summaries, reader->offset, &block);
		summary_list_sort(&reader->summaries);
	}
	rewind_file(reader);
}

/* An end block has the times as they were recorded, and serves only if no clock was set since. */
static bool fetch_true_end(struct reader *reader, struct block *end)
{
	struct block first;

	if (fetch_header(reader, 0, &first) && first.kind == BLOCK_DESCRIPTION &&
	    take_description(reader, &first, IGNORE_ERROR) > 0 && reader->step)
		return false;
	return fetch_end(reader, end);
}

/* Only its body says whether an interval of a rolled-up file is one that was kept as it was. */
static int take_if_wanted(struct reader *reader, const struct block *block, struct span window,
			  struct interval *interval)
{
	struct span span = span_of(reader, block);
	bool belongs = span_belongs(span, window);

	if (!belongs && !(reader->rolled_up && span_overlaps(span, window)))
		return 1;
	if (!take_interval(reader, block, interval))
		return 0;
	if (!belongs && !interval->joined)
		interval->reading.nr_parts = 0;
	return 1;
}

/* Moves past @block, and fills @interval if that gives one for @window. */
static int take_block(struct reader *reader, const struct block *block, struct span window,
		      struct interval *interval, struct error *err)
{
	int sound = 1;

	if (block->kind == BLOCK_INTERVAL && take_summary(reader, block, window, interval))
		return 0;
	if (block->kind == BLOCK_DESCRIPTION)
		sound = take_description(reader, block, err);
	else if (has_counts(block))
		sound = take_if_wanted(reader, block, window, interval);
	if (sound > 0) {
		pass_block(reader, block);
	} else if (!sound) {
		reader->wasted += block->size;
		skip_damage(reader);
	}
	return -(sound < 0);
}

static int walk_blocks(struct reader *reader, struct span window, interval_visitor *visit,
		       void *context, struct error *err)
{
	struct block block;
	int result = 0;

	while (!result && next_block(reader, &block)) {
		struct interval interval = { 0 };

		result = take_block(reader, &block, window, &interval, err);
		if (!result && interval.reading.nr_parts)
			result = visit(&interval, context, err);
	}
	return result;
}

int reader_describe(struct reader *reader, const char *path, struct error *err)
{
	struct block block;
	int sound = 0;

	if (open_file(reader, path, err))
		return -1;
	for (; !sound && next_block(reader, &block); pass_block(reader, &block))
		if (block.kind == BLOCK_DESCRIPTION)
			sound = take_description(reader, &block, err);
	if (close_file(reader, -(sound < 0), err))
		return -1;
	return sound ? 0 : fail(err, ENODATA, "%.300s has no description", path);
}

int reader_walk(struct reader *reader, const char *path, struct span window,
		interval_visitor *visit, void *context, struct error *err)
{
	struct block end;

	if (open_file(reader, path, err))
		return -1;
	if (fetch_true_end(reader, &end) &&
	    (end.span.to < window.from || end.span.from > window.to))
		return close_file(reader, 0, err);
	if (reader->serves)
		list_summaries(reader);
	return close_file(reader, walk_blocks(reader, window, visit, context, err), err);
}

/* Returns the end of the last interval in the file's order. Reads no body but descriptions. */
static int64_t scan(struct reader *reader, struct span *span)
{
	struct block block;
	int64_t end = 0;

	*span = (struct span){ TIME_MAX, 0 };
	read_index(reader);
	for (; next_block(reader, &block); pass_block(reader, &block)) {
		const struct summary *summary;
		struct span own;

		if (block.kind == BLOCK_DESCRIPTION)
			take_description(reader, &block, IGNORE_ERROR);
		if (block.kind != BLOCK_INTERVAL)
			continue;
		summary = summary_list_next(&reader->summaries, reader->offset, &block);
		if (summary) {
			reader->offset = summary->offset;
			block.size = summary->block.size;
			block.span = summary->block.span;
		}
		own = span_of(reader, &block);
		*span = (struct span){ MIN(span->from, own.from), MAX(span->to, own.to) };
		end = own.to;
	}
	summary_list_free(&reader->summaries);
	return end;
}

int reader_span(struct reader *reader, const char *path, struct span *span, struct error *err)
{
	struct block block;

	if (open_file(reader, path, err))
		return -1;
	if (fetch_true_end(reader, &block))
		*span = block.span;
	else
		scan(reader, span);
	return close_file(reader, 0, err);
}

struct tail reader_tail(struct reader *reader, char *const *paths, size_t nr)
{
	struct span span;

	while (nr--) {
		int64_t end;

		if (open_file(reader, paths[nr], IGNORE_ERROR))
			continue;
		end = scan(reader, &span);
		close(reader->fd);
		if (end)
			return (struct tail){ end, boot_of(reader->header.json) };
	}
	return (struct tail){ 0 };
}
