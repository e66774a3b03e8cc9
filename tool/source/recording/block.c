// SPDX-License-Identifier: GPL-2.0
/* Frames blocks. To zstd, a header is a frame to skip, so that its tools work on a recording. */
#include "source/recording/block.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

/* Counts are mostly noise, on which higher levels gain nothing. */
#define COMPRESSION_LEVEL 1

enum offset {
	AT_VERSION = 12,
	AT_KIND = 14,
	AT_KEY = 16,
	AT_SIZE = 20,
	AT_FROM = 24,
	AT_TO = 32,
	AT_CHECKSUM = 40,
};

static void store(uint8_t *header, enum offset from, int end, uint64_t value)
{
	for (int i = from; i < end; i++, value >>= 8)
		header[i] = value;
}

static uint64_t load(const uint8_t *header, enum offset from, int end)
{
	uint64_t value = 0;

	while (end-- > (int)from)
		value = value << 8 | header[end];
	return value;
}

uint32_t block_checksum(const void *data, size_t size)
{
	return crc32_z(0, data, size);
}

static int pack(struct bytes *out, ZSTD_CCtx *zstd, const struct bytes *body, struct error *err)
{
	size_t room = ZSTD_compressBound(body->size), size;

	if (room > BLOCK_MAX_BODY) {
		fail(err, EFBIG, "one interval has %zu MiB of counts, too much for a recording",
		     body->size >> 20);
		return remedy(err, "Collect fewer levels, or on fewer CPUs.");
	}
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	size = ZSTD_compress2(zstd, bytes_extend(out, room), room, body->at, body->size);
	if (ZSTD_isError(size))
		return fail(err, ENOMEM, "cannot compress: %s", ZSTD_getErrorName(size));
	out->size -= room - size;
	return 0;
}

int block_put(struct bytes *out, ZSTD_CCtx *zstd, struct block block, const struct bytes *body,
	      struct error *err)
{
	size_t start = out->size;
	uint8_t *header;

	bytes_extend(out, BLOCK_HEADER_SIZE);
	if (body && pack(out, zstd, body, err)) {
		out->size = start;
		return -1;
	}
	header = out->at + start;
	memcpy(header, BLOCK_MAGIC, BLOCK_MAGIC_SIZE);
	store(header, AT_VERSION, AT_KIND, RECORDING_VERSION);
	store(header, AT_KIND, AT_KEY, block.kind);
	store(header, AT_KEY, AT_SIZE, block.key);
	store(header, AT_SIZE, AT_FROM, out->size - start - BLOCK_HEADER_SIZE);
	store(header, AT_FROM, AT_TO, block.span.from);
	store(header, AT_TO, AT_CHECKSUM, block.span.to);
	store(header, AT_CHECKSUM, BLOCK_HEADER_SIZE, block_checksum(header, AT_CHECKSUM));
	return 0;
}

bool block_parse(const uint8_t header[BLOCK_HEADER_SIZE], struct block *block)
{
	uint64_t from = load(header, AT_FROM, AT_TO), to = load(header, AT_TO, AT_CHECKSUM);

	block->version = 0;
	if (memcmp(header, BLOCK_MAGIC, BLOCK_MAGIC_SIZE) != 0)
		return false;
	*block = (struct block){
		.version = load(header, AT_VERSION, AT_KIND),
		.kind = load(header, AT_KIND, AT_KEY),
		.key = load(header, AT_KEY, AT_SIZE),
		.size = load(header, AT_SIZE, AT_FROM),
		.span = { (int64_t)from, (int64_t)to },
	};
	return load(header, AT_CHECKSUM, BLOCK_HEADER_SIZE) ==
		       block_checksum(header, AT_CHECKSUM) &&
	       block->version == RECORDING_VERSION && block->size <= BLOCK_MAX_BODY && from <= to &&
	       to <= TIME_MAX;
}

bool block_unpack(ZSTD_DCtx *zstd, const struct bytes *packed, struct bytes *body)
{
	unsigned long long size = ZSTD_getFrameContentSize(packed->at, packed->size);

	/* Which the values for "unknown" and "error" also are. */
	if (size > BLOCK_MAX_BODY)
		return false;
	body->size = 0;
	return ZSTD_decompressDCtx(zstd, bytes_extend(body, size), size, packed->at,
				   packed->size) == size;
}
