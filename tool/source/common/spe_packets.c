// SPDX-License-Identifier: GPL-2.0
/*
 * A packet is a header of one or two bytes, which says how long its payload is, and that payload.
 */
#include "source/common/spe_packets.h"

#include "util/alloc.h"

enum {
	HEADER_PAD = 0x00,
	HEADER_END = 0x01,
	HEADER_TIMESTAMP = 0x71,
	/* These two have any size. */
	HEADER_EVENTS = 0x42,
	HEADER_SOURCE = 0x43,
	/* These have an index of two bits, */
	HEADER_EXTENDED = 0x20,
	HEADER_OPERATION = 0x48,
	HEADER_CONTEXT = 0x64,
	/* and these of three. */
	HEADER_COUNTER = 0x98,
	HEADER_ADDRESS = 0xb0,
};

#define FIRST_WITH_PAYLOAD 0x40
#define SIZE_BITS 0x30U
#define ADDRESS_OF_INSTRUCTION 0
#define ADDRESS_OF_DATA 2
#define TOTAL_LATENCY 0
#define ADDRESS_BITS ((1ULL << 56) - 1)
#define UPPER_RANGE (1ULL << 55)

#define CLASS_ACCESS 1
#define ACCESS_STORES 0x01
#define ACCESS_ATOMIC 0x06
#define ACCESS_ATOMIC_MASK 0xe6

#define EVENT_L1_ACCESS (1U << 2)
#define EVENT_L1_REFILL (1U << 3)
#define EVENT_MISPREDICTED (1U << 7)
#define EVENT_LAST_LEVEL_ACCESS (1U << 8)
#define EVENT_LAST_LEVEL_MISS (1U << 9)
#define EVENT_REMOTE (1U << 10)
#define EVENT_L2_ACCESS (1U << 19)
#define EVENT_L2_MISS (1U << 20)
#define EVENT_MODIFIED (1U << 21)
#define EVENT_SNOOPED (1U << 23)

/* The top byte is a tag, or the exception level. */
static uint64_t address_of(uint64_t payload)
{
	return payload & UPPER_RANGE ? payload | ~ADDRESS_BITS : payload & ADDRESS_BITS;
}

/* Packets that are not known are passed over, as the architecture asks. */
static void take_packet(unsigned int header, unsigned int extension, uint64_t payload,
			struct spe_record *record)
{
	unsigned int index = (extension & 3) << 3 | (header & 7);

	if ((header & ~7U) == HEADER_ADDRESS && index == ADDRESS_OF_INSTRUCTION) {
		record->ip = address_of(payload);
	} else if ((header & ~7U) == HEADER_ADDRESS && index == ADDRESS_OF_DATA) {
		record->address = address_of(payload);
	} else if ((header & ~7U) == HEADER_COUNTER && index == TOTAL_LATENCY) {
		record->latency = (uint32_t)payload;
	} else if (extension) {
		return;
	} else if ((header & ~SIZE_BITS) == HEADER_EVENTS) {
		record->events = (uint32_t)payload;
	} else if ((header & ~SIZE_BITS) == HEADER_SOURCE) {
		record->source = (uint16_t)payload;
		record->has_source = true;
	} else if ((header & ~3U) == HEADER_CONTEXT) {
		record->context = (uint32_t)payload;
		record->has_context = true;
	} else if ((header & ~3U) == HEADER_OPERATION) {
		record->class = header & 3;
		record->subclass = (uint8_t)payload;
	} else if (header == HEADER_TIMESTAMP) {
		record->timestamp = payload;
	}
}

enum spe_result spe_decode(struct cursor *trace, struct spe_record *record)
{
	struct cursor at;
	unsigned int header = HEADER_PAD;

	while (trace->at < trace->end && *trace->at == HEADER_PAD)
		trace->at++;
	at = *trace;
	*record = (struct spe_record){ 0 };
	while (header != HEADER_END && header != HEADER_TIMESTAMP) {
		unsigned int extension = 0;

		header = (unsigned int)cursor_fixed(&at, 1);
		if ((header & ~3U) == HEADER_EXTENDED) {
			extension = header;
			header = (unsigned int)cursor_fixed(&at, 1);
		}
		if (header >= FIRST_WITH_PAYLOAD)
			take_packet(header, extension,
				    cursor_fixed(&at, 1U << ((header & SIZE_BITS) >> 4)), record);
		if (at.bad)
			return SPE_INCOMPLETE;
		if (at.at - trace->at > SPE_LONGEST_RECORD) {
			record->ip = 0;
			break;
		}
	}
	*trace = at;
	return record->ip ? SPE_RECORD : SPE_DAMAGED;
}

struct source_code {
	uint8_t level, distance;
	bool modified;
};

#define MOST_CODES 19

static const struct source_code arm_codes[MOST_CODES] = {
	[0x0] = { LEVEL_OWN },
	[0x8] = { LEVEL_OWN },
	[0x9] = { LEVEL_PEER },
	[0xa] = { LEVEL_PEER },
	[0xb] = { LEVEL_MISSED },
	[0xc] = { LEVEL_PEER },
	[0xd] = { LEVEL_PEER, DISTANCE_SOCKET },
	[0xe] = { LEVEL_MEMORY },
}, ampere_codes[MOST_CODES] = {
	[0] = { LEVEL_PEER },
	[3] = { LEVEL_MISSED },
	[5] = { LEVEL_PEER, DISTANCE_SOCKET },
	[7] = { LEVEL_MEMORY },
	[8] = { LEVEL_OWN },
	[9] = { LEVEL_OWN },
}, hisilicon_codes[MOST_CODES] = {
	[0] = { LEVEL_PEER },
	[1] = { LEVEL_PEER, DISTANCE_LOCAL, true },
	[2] = { LEVEL_MISSED },
	[3] = { LEVEL_PEER },
	[4] = { LEVEL_PEER },
	[5] = { LEVEL_PEER, DISTANCE_LOCAL, true },
	[6] = { LEVEL_PEER, DISTANCE_SOCKET },
	[7] = { LEVEL_PEER, DISTANCE_SOCKET, true },
	[8] = { LEVEL_MEMORY },
	[9] = { LEVEL_MEMORY },
	[16] = { LEVEL_OWN },
	[17] = { LEVEL_PEER },
	[18] = { LEVEL_OWN },
};

static const struct source_code *codes_of(uint64_t midr)
{
	/* Each is an implementer and a part: Neoverse N1, V1, N2, V2, V3, Cobalt 100, Olympus. */
	static const uint32_t like_arm[] = { 0x41d0c, 0x41d40, 0x41d49, 0x41d4f,
					     0x41d84, 0x6dd49, 0x4e010 };
	uint32_t cpu = (uint32_t)((midr >> 24 & 0xff) << 12 | (midr >> 4 & 0xfff));

	for (size_t i = 0; i < ARRAY_SIZE(like_arm); i++)
		if (cpu == like_arm[i])
			return arm_codes;
	return cpu == 0xc0ac4 ? ampere_codes : cpu == 0x48d06 ? hisilicon_codes : NULL;
}

bool spe_knows_sources(uint64_t midr)
{
	return codes_of(midr);
}

/* Older cores say only that L1 missed. For a store that has to do; a load may have hit L2. */
static enum op_level level_by_events(uint32_t events, bool load)
{
	if (events & EVENT_SNOOPED && load)
		return LEVEL_PEER;
	if (events &
	    (EVENT_L2_MISS | EVENT_LAST_LEVEL_ACCESS | EVENT_LAST_LEVEL_MISS | EVENT_REMOTE))
		return LEVEL_MISSED;
	if (events & EVENT_L1_REFILL && !(events & EVENT_L2_ACCESS) && !load)
		return LEVEL_MISSED;
	return events & EVENT_L1_ACCESS ? LEVEL_OWN : LEVEL_UNKNOWN;
}

struct operation spe_operation(const struct spe_record *record, uint64_t midr)
{
	struct operation operation = { .mispredicted = record->events & EVENT_MISPREDICTED };
	bool atomic = (record->subclass & ACCESS_ATOMIC_MASK) == ACCESS_ATOMIC;
	const struct source_code *codes = codes_of(midr);

	if (record->class != CLASS_ACCESS)
		return operation;
	operation.store = atomic || record->subclass & ACCESS_STORES;
	operation.load = !(record->subclass & ACCESS_STORES);
	if (codes && operation.load && record->has_source && record->source < MOST_CODES) {
		operation.level = codes[record->source].level;
		operation.distance = codes[record->source].distance;
		operation.modified = codes[record->source].modified;
	}
	operation.level = operation.level ?: level_by_events(record->events, operation.load);
	operation.modified |= record->events & EVENT_MODIFIED && record->events & EVENT_SNOOPED;
	if (record->events & EVENT_REMOTE)
		operation.distance = DISTANCE_SOCKET;
	return operation;
}
