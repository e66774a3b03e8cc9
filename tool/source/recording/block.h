/* SPDX-License-Identifier: GPL-2.0 */
/* A recording is a run of blocks: a fixed header, then a body in one zstd frame. See
 * docs/reference/recording-format.md. */
#ifndef SOURCE_RECORDING_BLOCK_H
#define SOURCE_RECORDING_BLOCK_H

#include <zstd.h>

#include "topdown/counts/interval.h"
#include "util/bytes.h"

#define RECORDING_VERSION 1
#define RECORDING_SUFFIX ".tma"

#define BLOCK_HEADER_SIZE 44
#define BLOCK_MAGIC "\x54\x2a\x4d\x18\x24\0\0\0TMAR"
#define BLOCK_MAGIC_SIZE (sizeof(BLOCK_MAGIC) - 1)
#define BLOCK_MAX_BODY (64U << 20) /* compressed or not */

enum block_kind {
	BLOCK_DESCRIPTION = 1,
	BLOCK_INTERVAL = 2,
	BLOCK_END = 3,
	BLOCK_REPEAT = 4,
	BLOCK_SUMMARY = 5,
	BLOCK_INDEX = 6,
};

struct block {
	unsigned int version;
	unsigned int kind;
	/*
	 * The checksum of the description that it is or needs. In BLOCK_END, the header's offset,
	 * and in BLOCK_SUMMARY how far before that its first interval begins. In BLOCK_INDEX, the
	 * offset of a summary.
	 */
	uint32_t key;
	uint32_t size; /* of the compressed body */
	struct span span;
};

uint32_t block_checksum(const void *data, size_t size);

/* Appends a block to @out, with @body unless that is NULL. Fills in the version and size itself. */
int block_put(struct bytes *out, ZSTD_CCtx *zstd, struct block block, const struct bytes *body,
	      struct error *err);

/* Whether @header is sound. If it has the magic, block->version is set either way; else to 0. */
bool block_parse(const uint8_t header[BLOCK_HEADER_SIZE], struct block *block);

/* Replaces @body by the content of the frame @packed. False if that is damaged. */
bool block_unpack(ZSTD_DCtx *zstd, const struct bytes *packed, struct bytes *body);

#endif
