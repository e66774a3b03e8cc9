// SPDX-License-Identifier: GPL-2.0
/* pmu-load's rates: how many of each event a load has made, as a function of its own CPU time. */
#include <stdlib.h>

#include "../hypercall.h"
#include "model.h"

#define MAX_EVENTS 4096	    /* different ones, over the machine's life */
#define MAX_CELLS (1 << 22) /* phases times events, in one load */

struct column {
	struct event event;
	unsigned int number; /* in events[] */
	double peak_rate;
};

/* Never freed, since a task that is killed does not say so. */
struct load {
	u64 time; /* under the lock of the core that runs it */
	unsigned int nr_columns;
	unsigned int nr_phases;
	struct column *columns;
	u64 *starts;	/* of each phase, and then the period */
	double *rates;	/* [phase][column] */
	double *totals; /* [phase][column], at the phase's start; and then for the period */
	int metrics[METRICS], clock;
};

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct load *loads[MAX_LOADS];
static unsigned int nr_loads;
static struct event events[MAX_EVENTS];
static unsigned int nr_events;

static bool same(struct event a, struct event b)
{
	return a.config == b.config && a.extra == b.extra;
}

static int listed_column(const struct load *load, struct event event)
{
	for (unsigned int i = 0; i < load->nr_columns; i++)
		if (same(load->columns[i].event, event))
			return i;
	return -1;
}

/* A fixed counter's event that general counters have under another code, or the reverse. */
static u64 twin(u64 config)
{
	if (machine.chip->metrics && (config == EVENT_SLOTS || config == 0x01a4))
		return config ^ EVENT_SLOTS ^ 0x01a4;
	if (machine.chip->family == GOLDEN_COVE && (config == EVENT_REFERENCE || config == 0x013c))
		return config ^ EVENT_REFERENCE ^ 0x013c;
	return config;
}

/* Or -1 if the load does not list the event. */
int load_column(const struct load *load, struct event event)
{
	int column = listed_column(load, event);

	event.config = twin(event.config);
	return column >= 0 ? column : listed_column(load, event);
}

int load_metric_column(const struct load *load, unsigned int metric)
{
	return load->metrics[metric];
}

int load_clock_column(const struct load *load)
{
	return load->clock;
}

double load_peak_rate(const struct load *load, int column)
{
	return column < 0 ? 0 : load->columns[column].peak_rate;
}

/* Returns the load's time before. */
u64 load_advance(struct load *load, u64 cycles)
{
	load->time += cycles;
	return load->time - cycles;
}

static double total_in_period(const struct load *load, int column, u64 time)
{
	unsigned int low = 0, high = load->nr_phases, cell;

	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		*(load->starts[middle] <= time ? &low : &high) = middle;
	}
	cell = low * load->nr_columns + column;
	return load->totals[cell] + load->rates[cell] * (time - load->starts[low]);
}

double load_amount(const struct load *load, int column, u64 from, u64 cycles)
{
	u64 period = load->starts[load->nr_phases], to = from + cycles;
	u64 periods = to / period - from / period;

	if (column < 0)
		return 0;
	if (load->nr_phases == 1)
		return load->rates[column] * cycles;
	return periods * load->totals[load->nr_phases * load->nr_columns + column] +
	       total_in_period(load, column, to % period) -
	       total_in_period(load, column, from % period);
}

struct load *load_find(u64 fs_base)
{
	return fs_base - LOAD_FS_BASE < MAX_LOADS ? loads[fs_base - LOAD_FS_BASE] : NULL;
}

/* With the core settled: adds what the outgoing load made to the CPU's true totals. */
void load_switch(struct cpu *cpu, struct load *next)
{
	const struct load *load = cpu->load;

	if (load && !cpu->truth)
		cpu->truth = calloc(MAX_EVENTS, sizeof(*cpu->truth));
	for (unsigned int i = 0; load && i < load->nr_columns; i++)
		cpu->truth[load->columns[i].number] +=
			load_amount(load, i, cpu->load_began, load->time - cpu->load_began);
	cpu->load = next;
	cpu->load_began = next ? next->time : 0;
}

bool load_event_by_number(unsigned int number, struct event *event)
{
	bool found;

	pthread_mutex_lock(&registry_lock);
	found = number < nr_events;
	if (found)
		*event = events[number];
	pthread_mutex_unlock(&registry_lock);
	return found;
}

static struct event event_of(const struct load_line *line)
{
	return (struct event){ chip_canonical(line->config), line->config1 };
}

static bool add_column(struct load *load, struct event event)
{
	unsigned int number = 0;

	if (listed_column(load, event) >= 0)
		return true;
	while (number < nr_events && !same(events[number], event))
		number++;
	if (number == MAX_EVENTS)
		return false;
	if (number == nr_events)
		events[nr_events++] = event;
	load->columns[load->nr_columns++] = (struct column){ .event = event, .number = number };
	return true;
}

static bool measure(struct load *load, const struct load_line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (lines[i].phase_ms > 0)
			load->nr_phases++;
		else if (!add_column(load, event_of(&lines[i])))
			return false;
	load->nr_phases = MAX(load->nr_phases, 1);
	return (u64)load->nr_phases * load->nr_columns <= MAX_CELLS;
}

/* Lines before the first phase hold in every phase. */
static void fill_rates(struct load *load, const struct load_line *lines, size_t count)
{
	unsigned int begun = 0;

	load->starts[1] = 1;
	for (const struct load_line *line = lines; line < lines + count; line++) {
		int column;

		if (line->phase_ms > 0) {
			u64 cycles = line->phase_ms * 1000 * CYCLES_PER_US;

			load->starts[begun + 1] = load->starts[begun] + MAX(cycles, 1);
			begun++;
			continue;
		}
		column = listed_column(load, event_of(line));
		for (unsigned int p = begun ? begun - 1 : 0; p < (begun ?: load->nr_phases); p++)
			load->rates[p * load->nr_columns + column] = line->rate;
		load->columns[column].peak_rate = MAX(load->columns[column].peak_rate, line->rate);
	}
}

static void fill(struct load *load, const struct load_line *lines, size_t count)
{
	size_t width = load->nr_columns, cells = load->nr_phases * width;

	load->starts = calloc(load->nr_phases + 1, sizeof(*load->starts));
	load->rates = calloc(cells + 1, sizeof(*load->rates));
	load->totals = calloc(cells + width + 1, sizeof(*load->totals));
	fill_rates(load, lines, count);
	for (size_t cell = 0; cell < cells; cell++) {
		const u64 *start = &load->starts[cell / width];

		load->totals[cell + width] =
			load->totals[cell] + load->rates[cell] * (start[1] - start[0]);
	}
	for (int i = 0; i < METRICS; i++)
		load->metrics[i] = listed_column(load, (struct event){ EVENT_METRIC(i), 0 });
	load->clock = listed_column(load, (struct event){ LOAD_CLOCK, 0 });
}

static u32 register_load(const struct load_line *lines, size_t count)
{
	struct load *load = calloc(1, sizeof(*load) + count * sizeof(struct column));

	load->columns = (struct column *)(load + 1);
	if (nr_loads + 1 == MAX_LOADS || !measure(load, lines, count)) {
		free(load);
		return 0;
	}
	fill(load, lines, count);
	loads[++nr_loads] = load;
	return nr_loads;
}

/* Takes the lines from the guest's memory. Returns the load's number, or 0. */
u32 load_add(struct cpu *cpu, u64 address, u64 size)
{
	struct load_line *lines = malloc(size + 1);
	u32 number = 0;

	if (lines && machine.emulator->read(cpu->vcpu, address, lines, size)) {
		pthread_mutex_lock(&registry_lock);
		number = register_load(lines, size / sizeof(*lines));
		pthread_mutex_unlock(&registry_lock);
	}
	free(lines);
	return number;
}
