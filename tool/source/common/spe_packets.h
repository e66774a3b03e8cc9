/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes the bytes that Arm's Statistical Profiling Extension writes: a record for each operation.
 */
#ifndef SOURCE_COMMON_SPE_PACKETS_H
#define SOURCE_COMMON_SPE_PACKETS_H

#include "source/common/operation.h"
#include "util/bytes.h"

/* Its bits of an event's config. */
#define SPE_TIMESTAMPS (1ULL << 0)
#define SPE_JITTER (1ULL << 16)
#define SPE_BRANCHES (1ULL << 32)
#define SPE_LOADS (1ULL << 33)
#define SPE_STORES (1ULL << 34)

#define SPE_LONGEST_RECORD 2048

struct spe_record {
	uint64_t ip, address;
	uint64_t timestamp; /* of the generic timer; 0 if there is none */
	uint32_t events, latency;
	uint32_t context; /* the thread, if has_context */
	uint16_t source;
	uint8_t class, subclass;
	bool has_context, has_source;
};

enum spe_result {
	SPE_RECORD,
	SPE_DAMAGED,	/* the bytes up to the cursor were none */
	SPE_INCOMPLETE, /* the cursor has not moved */
};

enum spe_result spe_decode(struct cursor *trace, struct spe_record *record);

/* The meaning of a data source is up to the CPU, so this takes its @midr. */
struct operation spe_operation(const struct spe_record *record, uint64_t midr);
bool spe_knows_sources(uint64_t midr);

#endif
