// SPDX-License-Identifier: GPL-2.0
/*
 * What sets the processors apart: which counters an event may use, and its extra register. The
 * facts are from Intel's event lists, and deliberately not shared with the tool's models.
 */
#include <string.h>

#include "model.h"

#define LOW 0x0f
#define ALL 0xff
#define EVERY_UMASK (-1)

static const struct chip chips[] = {
	{ "skx", SKYLAKE, 4, 0, 140 },
	{ "clx", SKYLAKE, 4, 0, 40 },
	{ "icx", ICE_LAKE, 5, 4, 40 },
	{ "spr", GOLDEN_COVE, 6, 8, 160 },
	{ "emr", GOLDEN_COVE, 6, 8, 160 },
	{ "gnr", GOLDEN_COVE, 6, 8, 160 },
	{ "zen3", ZEN3, 6, 0, 65 },
	{ "zen4", ZEN4, 6, 0, 65 },
	{ "unknown", GOLDEN_COVE, 6, 8, 160 },
	{ "vm", NO_PMU, 6, 0, 160 },
};

/* The first match decides; without one, any counter will do. */
static const struct constraint {
	unsigned int families;
	u8 first, last; /* event codes */
	int umask;
	u8 counters;
	enum placement elsewhere;
} constraints[] = {
	{ SKYLAKE, 0xa3, 0xa3, 0x14, LOW, TOLERATED },
	{ SKYLAKE, 0xb7, 0xb7, EVERY_UMASK, LOW, TOLERATED },
	{ SKYLAKE, 0xbb, 0xbb, EVERY_UMASK, LOW, TOLERATED },
	{ SKYLAKE, 0xc0, 0xc0, 0x01, 0x02, FORBIDDEN },
	{ SKYLAKE, 0xc4, 0xc5, 0x04, LOW, TOLERATED },
	{ SKYLAKE, 0xc6, 0xc6, EVERY_UMASK, LOW, FORBIDDEN },
	{ SKYLAKE, 0xcd, 0xcd, EVERY_UMASK, LOW, FORBIDDEN },
	{ SKYLAKE, 0xd3, 0xd4, EVERY_UMASK, LOW, TOLERATED },

	{ ICE_LAKE | GOLDEN_COVE, 0x2e, 0x2e, EVERY_UMASK, ALL, ALLOWED },
	{ ICE_LAKE | GOLDEN_COVE, 0x3c, 0x3c, EVERY_UMASK, ALL, ALLOWED },
	{ ICE_LAKE | GOLDEN_COVE, 0xa3, 0xa3, 0x04, ALL, ALLOWED },
	{ ICE_LAKE | GOLDEN_COVE, 0xa3, 0xa3, 0x10, ALL, ALLOWED },
	{ ICE_LAKE, 0xa3, 0xa3, 0x14, ALL, ALLOWED },
	{ ICE_LAKE, 0xa3, 0xa3, EVERY_UMASK, LOW, FORBIDDEN },
	{ GOLDEN_COVE, 0xa3, 0xa3, 0x01, LOW, FORBIDDEN },
	{ GOLDEN_COVE, 0xa3, 0xa3, 0x02, LOW, FORBIDDEN },
	{ GOLDEN_COVE, 0xa3, 0xa3, 0x08, LOW, FORBIDDEN },
	{ GOLDEN_COVE, 0xa3, 0xa3, EVERY_UMASK, LOW, TOLERATED },

	{ ICE_LAKE, 0x03, 0x0a, EVERY_UMASK, LOW, FORBIDDEN },
	{ ICE_LAKE, 0x1f, 0x56, EVERY_UMASK, LOW, FORBIDDEN },
	{ ICE_LAKE, 0x60, 0x8b, EVERY_UMASK, LOW, FORBIDDEN },
	{ ICE_LAKE, 0xa8, 0xb0, EVERY_UMASK, LOW, FORBIDDEN },
	{ ICE_LAKE, 0xb7, 0xbd, EVERY_UMASK, LOW, FORBIDDEN },
	{ ICE_LAKE, 0xe6, 0xe6, EVERY_UMASK, LOW, FORBIDDEN },
	{ ICE_LAKE, 0xef, 0xf4, EVERY_UMASK, LOW, FORBIDDEN },

	{ GOLDEN_COVE, 0x01, 0x8f, EVERY_UMASK, LOW, FORBIDDEN },
	{ GOLDEN_COVE, 0xa4, 0xa4, 0x04, 0x01, FORBIDDEN },
	{ GOLDEN_COVE, 0xa4, 0xa4, 0x08, 0x01, FORBIDDEN },
	{ GOLDEN_COVE, 0xcd, 0xcd, 0x01, 0xfe, FORBIDDEN },
	{ GOLDEN_COVE, 0xcd, 0xcd, 0x02, 0x01, FORBIDDEN },

	{ SKYLAKE | ICE_LAKE | GOLDEN_COVE, 0xd0, 0xd4, EVERY_UMASK, LOW, FORBIDDEN },
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcmp(chips[i].name, name))
			return &chips[i];
	return NULL;
}

enum placement chip_placement(u64 config, unsigned int counter)
{
	u8 code = config, umask = config >> 8;

	if (counter >= MAX_GENERAL)
		return ALLOWED;
	/* Event code 0 only names a fixed counter's event. */
	if (!code && !(machine.chip->family & ZEN))
		return FORBIDDEN;
	if (chip_basic(config) == BASIC_CYCLES)
		return ALLOWED;
	for (size_t i = 0; i < ARRAY_SIZE(constraints); i++) {
		const struct constraint *c = &constraints[i];

		if (c->families & machine.chip->family && code >= c->first && code <= c->last &&
		    (c->umask == EVERY_UMASK || c->umask == umask))
			return c->counters >> counter & 1 ? ALLOWED : c->elsewhere;
	}
	return ALLOWED;
}

const u64 *chip_extra_register(const struct controls *controls, u64 config)
{
	bool golden_cove = machine.chip->family == GOLDEN_COVE;
	u16 event = config;

	if (machine.chip->family & ZEN)
		return NULL;
	if (event == (golden_cove ? 0x012a : 0x01b7))
		return &controls->offcore[0];
	if (event == (golden_cove ? 0x012b : 0x01bb))
		return &controls->offcore[1];
	if ((u8)event == 0xc6 || (golden_cove && (event == 0x40ad || event == 0x04c2)))
		return &controls->frontend;
	return event == EVENT_LOAD_LATENCY ? &controls->load_latency : NULL;
}

/* One spelling for each event, without the bits that say when it counts. */
u64 chip_canonical(u64 config)
{
	bool golden_cove = machine.chip->family == GOLDEN_COVE;

	if (machine.chip->family & ZEN)
		return config & 0xfff84ffff;
	config &= machine.chip->family == SKYLAKE ? 0xffa4ffff : 0xff84ffff;
	/* Intel's manual: without a counter mask, the invert flag is ignored. */
	if (!(config & SELECT_COUNTER_MASK(0xff)))
		config &= ~SELECT_INVERT;
	if ((u16)config == (golden_cove ? 0x012b : 0x01bb))
		return (config & ~0xffULL) | (golden_cove ? 0x2a : 0xb7);
	if ((u16)config == 0x0100)
		return (config & ~0xffffULL) | 0xc0;
	if ((u16)config == 0x0200)
		return (config & ~0xffffULL) | 0x3c;
	return config;
}

static enum basic zen_basic(u64 config)
{
	switch (config) {
	case 0x76:
	case 0x76 | SELECT_COUNTER_MASK(1):
		return BASIC_CYCLES;
	case 0x100000120:
		return machine.chip->family == ZEN4 ? BASIC_REFERENCE : NOT_BASIC;
	case 0xc0:
		return BASIC_INSTRUCTIONS;
	case 0xc2:
		return BASIC_BRANCHES;
	}
	return NOT_BASIC;
}

enum basic chip_basic(u64 config)
{
	if (machine.chip->family & ZEN)
		return zen_basic(config);
	switch (config & ~SELECT_ANY_THREAD) {
	case 0x003c:
	case 0x003c | SELECT_COUNTER_MASK(1):
	/* Cycles with fewer than 16 retirements, which is how Linux samples cycles precisely. */
	case 0x00c0 | SELECT_COUNTER_MASK(16) | SELECT_INVERT:
	case 0x01c0 | SELECT_COUNTER_MASK(16) | SELECT_INVERT:
		return BASIC_CYCLES;
	case 0x013c:
		return machine.chip->family == GOLDEN_COVE ? BASIC_REFERENCE : NOT_BASIC;
	case EVENT_REFERENCE:
		return BASIC_REFERENCE;
	case 0x00c0:
	case 0x01c0:
		return BASIC_INSTRUCTIONS;
	case 0x00c4:
		return BASIC_BRANCHES;
	case 0x04c4:
		return machine.chip->family == SKYLAKE ? BASIC_BRANCHES : NOT_BASIC;
	}
	return NOT_BASIC;
}
