// SPDX-License-Identifier: GPL-2.0
/*
 * Skylake's memory controllers, in PCI configuration space: six channels a socket, and the UBox
 * that says which socket a bus belongs to. Addresses and ids are those that Linux's
 * uncore_snbep.c binds to, and the fields are those of Intel's uncore manuals.
 */
#include "uncore.h"

#define BUSES_PER_SOCKET 0x20 /* spec.py has it too */
#define CONTROLLERS_BUS 0x1a  /* of the socket's; the UBox is on the first */
#define CHANNELS 6
#define COUNTERS 4
#define FIXED_COUNTER COUNTERS
#define DRAM_CLOCKS_PER_TICK (1333.0 / CYCLES_PER_US) /* DDR4-2666 */

#define DEVFN(device, function) ((device) << 3 | (function))
#define VENDOR_INTEL 0x8086
#define CLASS_PERIPHERAL 0x0880
#define HEADER_MULTI_FUNCTION BIT(23)

enum {
	REG_ID = 0x00,
	REG_CLASS = 0x08,
	REG_HEADER = 0x0c,
	REG_COUNTER = 0xa0, /* 8 bytes each */
	REG_FIXED_COUNTER = 0xd0,
	REG_SELECT = 0xd8, /* 4 bytes each */
	REG_FIXED_SELECT = 0xf0,
	REG_UNIT_CONTROL = 0xf4,
	REG_UBOX_NODE = 0xc0,
	REG_UBOX_NODE_MAP = 0xd4,
};

#define UNIT_RESET_SELECTS BIT(0)
#define UNIT_RESET_COUNTERS BIT(1)
#define UNIT_FREEZE BIT(8)
#define SELECT_RESET BIT(17)
#define FIXED_SELECT_RESET BIT(19)
#define SELECT_SHAPING 0xff840000 /* threshold, invert and edge */

#define EVENT_CLOCKS 0x00
#define EVENT_CAS 0x04
#define UNDERFILLS (1.0 / 32)	  /* of the reads */
#define WRITES_IN_READ_MODE 0.125 /* of the writes */

enum role {
	NO_COUNTERS = -2,
	UBOX = -1,
	/* or the channel's number */
};

/* Linux looks for a device's other functions only if it has a function 0. */
static const struct function {
	u8 bus, devfn;
	u16 id;
	int role;
} functions[] = {
	{ 0, DEVFN(8, 0), 0x2014, UBOX },
	{ CONTROLLERS_BUS, DEVFN(10, 0), 0x2040, NO_COUNTERS },
	{ CONTROLLERS_BUS, DEVFN(10, 2), 0x2042, 0 },
	{ CONTROLLERS_BUS, DEVFN(10, 6), 0x2046, 1 },
	{ CONTROLLERS_BUS, DEVFN(11, 0), 0x2048, NO_COUNTERS },
	{ CONTROLLERS_BUS, DEVFN(11, 2), 0x204a, 2 },
	{ CONTROLLERS_BUS, DEVFN(12, 0), 0x2040, NO_COUNTERS },
	{ CONTROLLERS_BUS, DEVFN(12, 2), 0x2042, 3 },
	{ CONTROLLERS_BUS, DEVFN(12, 6), 0x2046, 4 },
	{ CONTROLLERS_BUS, DEVFN(13, 0), 0x2048, NO_COUNTERS },
	{ CONTROLLERS_BUS, DEVFN(13, 2), 0x204a, 5 },
};

static struct channel {
	struct uncore_counter counters[COUNTERS + 1];
	bool frozen;
} channels[MAX_UNCORE_SOCKETS][CHANNELS];

/* A register of one function. */
struct place {
	const struct function *function;
	unsigned int socket;
	unsigned int reg;
};

static bool locate(u32 address, struct place *place)
{
	u8 bus = address >> 16, devfn = address >> 8;

	*place = (struct place){ .socket = bus / BUSES_PER_SOCKET, .reg = address & 0xfc };
	if (!machine.uncore || machine.chip->family != SKYLAKE ||
	    place->socket >= machine.topology.sockets)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (functions[i].bus == bus % BUSES_PER_SOCKET && functions[i].devfn == devfn)
			place->function = &functions[i];
	return place->function;
}

static double cas_commands(const struct traffic *traffic, u8 umask)
{
	double reads = traffic_lines(traffic, false), writes = traffic_lines(traffic, true);
	const double by_bit[] = { reads * (1 - UNDERFILLS), reads * UNDERFILLS,
				  writes * (1 - WRITES_IN_READ_MODE),
				  writes * WRITES_IN_READ_MODE };
	double total = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(by_bit); bit++)
		total += umask >> bit & 1 ? by_bit[bit] : 0;
	return total;
}

/* The moment of an access, in all that a channel can count. */
struct moment {
	struct traffic traffic;
	double clocks;
};

static double total_of(const struct channel *channel, int n, const struct moment *now)
{
	u64 select = channel->counters[n].select;

	if (n == FIXED_COUNTER || (u8)select == EVENT_CLOCKS)
		return now->clocks;
	if ((u8)select == EVENT_CAS && !(select & SELECT_SHAPING))
		return cas_commands(&now->traffic, select >> 8);
	return 0;
}

static struct channel *settle(const struct place *place, struct moment *now)
{
	struct channel *channel = &channels[place->socket][place->function->role];

	now->traffic = traffic_of_channel(place->socket, place->function->role, CHANNELS);
	now->clocks = machine.emulator->tsc() * DRAM_CLOCKS_PER_TICK;
	for (int n = 0; n <= FIXED_COUNTER; n++)
		uncore_counter_settle(&channel->counters[n], total_of(channel, n, now));
	return channel;
}

static struct uncore_counter *counter_at(struct channel *channel, unsigned int reg)
{
	if (reg - REG_FIXED_COUNTER < 8)
		return &channel->counters[FIXED_COUNTER];
	return reg - REG_COUNTER < 8 * COUNTERS ? &channel->counters[(reg - REG_COUNTER) / 8] :
						  NULL;
}

static struct uncore_counter *select_at(struct channel *channel, unsigned int reg)
{
	if (reg == REG_FIXED_SELECT)
		return &channel->counters[FIXED_COUNTER];
	return reg - REG_SELECT < 4 * COUNTERS ? &channel->counters[(reg - REG_SELECT) / 4] : NULL;
}

/* The unit control's bits are write-only. */
static u32 read_channel(struct cpu *cpu, const struct place *place)
{
	const struct uncore_counter *counter;
	struct channel *channel;
	struct moment now;
	u32 value = 0;

	uncore_lock(cpu);
	channel = settle(place, &now);
	counter = counter_at(channel, place->reg);
	if (counter)
		value = counter->value >> (place->reg & 4 ? 32 : 0);
	counter = select_at(channel, place->reg);
	if (counter)
		value = counter->select;
	uncore_unlock();
	return value;
}

/* Firmware numbers the nodes as it likes. Here they run against the packages. */
static u32 read_ubox(const struct place *place)
{
	unsigned int last = machine.topology.sockets - 1;
	u32 map = 0;

	if (place->reg == REG_UBOX_NODE)
		return last - place->socket;
	for (unsigned int package = 0; package <= last; package++)
		map |= (last - package) << 3 * package;
	return place->reg == REG_UBOX_NODE_MAP ? map : 0;
}

static u32 read_register(struct cpu *cpu, const struct place *place)
{
	switch (place->reg) {
	case REG_ID:
		return place->function->id << 16 | VENDOR_INTEL;
	case REG_CLASS:
		return CLASS_PERIPHERAL << 16;
	case REG_HEADER:
		return HEADER_MULTI_FUNCTION;
	}
	if (place->reg < REG_COUNTER || place->function->role == NO_COUNTERS)
		return 0;
	return place->function->role == UBOX ? read_ubox(place) : read_channel(cpu, place);
}

u32 imc_read_pci(struct cpu *cpu, u32 address, unsigned int size)
{
	struct place place;

	if (!locate(address, &place))
		return ~0U;
	return read_register(cpu, &place) >> 8 * (address & 3) & MASK(8 * size);
}

static void write_unit_control(struct channel *channel, u32 value)
{
	channel->frozen = value & UNIT_FREEZE;
	for (int n = 0; n <= FIXED_COUNTER; n++) {
		if (value & UNIT_RESET_SELECTS)
			channel->counters[n].select = 0;
		if (value & UNIT_RESET_COUNTERS)
			channel->counters[n].value = 0;
	}
}

static void write_register(struct channel *channel, unsigned int reg, u32 value)
{
	u32 reset = reg == REG_FIXED_SELECT ? FIXED_SELECT_RESET : SELECT_RESET;
	struct uncore_counter *counter = counter_at(channel, reg);
	unsigned int shift = reg & 4 ? 32 : 0;

	if (counter) {
		counter->value &= ~(MASK(32) << shift);
		counter->value |= (u64)value << shift & MASK(UNCORE_BITS);
	}
	counter = select_at(channel, reg);
	if (counter) {
		counter->select = value & ~reset;
		counter->value = value & reset ? 0 : counter->value;
	}
	if (reg == REG_UNIT_CONTROL)
		write_unit_control(channel, value);
}

void imc_write_pci(struct cpu *cpu, u32 address, unsigned int size, u32 value)
{
	struct channel *channel;
	struct place place;
	struct moment now;

	if (!locate(address, &place) || place.function->role < 0 || place.reg < REG_COUNTER ||
	    size != 4)
		return;
	uncore_lock(cpu);
	channel = settle(&place, &now);
	write_register(channel, place.reg, value);
	for (int n = 0; n <= FIXED_COUNTER; n++) {
		struct uncore_counter *counter = &channel->counters[n];

		uncore_counter_restart(counter, counter->select & SELECT_ENABLE && !channel->frozen,
				       total_of(channel, n, &now));
	}
	uncore_unlock();
}
