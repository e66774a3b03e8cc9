// SPDX-License-Identifier: GPL-2.0
/* The machine's own totals: what measuring costs, and what the loads truly counted. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

/* Linux's vectors. */
#define VECTOR_NMI 2
#define VECTOR_TIMER 0xec
#define VECTOR_IRQ_WORK 0xf6
#define VECTOR_FIRST_IPI 0xfb
#define VECTOR_LAST_IPI 0xfd

#define FIELD(name)                                 \
	{                                           \
#name, offsetof(struct stats, name) \
	}

static const struct field {
	const char *name;
	size_t offset;
} fields[] = {
	FIELD(pmu_writes),
	FIELD(pmu_reads),
	FIELD(frequency_reads),
	FIELD(uncore_accesses),
	FIELD(misplaced_events),
	FIELD(overflows),
	FIELD(interrupts),
	FIELD(timer_interrupts),
	FIELD(ipis),
	FIELD(nmis),
	FIELD(kernel_instructions),
	FIELD(user_instructions),
	FIELD(cycles),
	FIELD(load_cycles),
	FIELD(swaps),
	FIELD(swap_instructions),
	FIELD(longest_swap),
};

void stats_interrupt(struct cpu *cpu, unsigned int vector)
{
	cpu->stats.interrupts++;
	cpu->stats.nmis += vector == VECTOR_NMI;
	cpu->stats.timer_interrupts += vector == VECTOR_TIMER;
	cpu->stats.ipis += vector == VECTOR_IRQ_WORK ||
			   (vector >= VECTOR_FIRST_IPI && vector <= VECTOR_LAST_IPI);
}

/* A swap is any stretch with interrupts off in which an event select is written. */
void stats_interrupt_flag(struct cpu *cpu, bool on)
{
	struct stretch *stretch = &cpu->stretch;
	u64 length = cpu->retired->instructions - stretch->start;

	if (stretch->open != on)
		return;
	if (on && stretch->wrote_select) {
		cpu->stats.swaps++;
		cpu->stats.swap_instructions += length;
		cpu->stats.longest_swap = MAX(cpu->stats.longest_swap, length);
	}
	*stretch = (struct stretch){ .open = !on, .start = cpu->retired->instructions };
}

static void lock_and_settle_all(void)
{
	for (unsigned int i = 0; i < machine.nr_cpus / machine.topology.threads; i++) {
		pthread_mutex_lock(&machine.cores[i].lock);
		core_settle(&machine.cores[i]);
		for_each_thread(cpu, &machine.cores[i])
			load_switch(cpu, cpu->load);
	}
}

static void unlock_all(void)
{
	for (unsigned int i = 0; i < machine.nr_cpus / machine.topology.threads; i++)
		pthread_mutex_unlock(&machine.cores[i].lock);
}

static void print_field(FILE *out, const struct field *field)
{
	fprintf(out, "\"%s\": [", field->name);
	for (unsigned int i = 0; i < machine.nr_cpus; i++)
		fprintf(out, "%s%" PRIu64, i ? ", " : "",
			*(u64 *)((char *)&machine.cpus[i].stats + field->offset));
	fputs("]", out);
}

static void print_stats(FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		fputs(i ? ", " : "", out);
		print_field(out, &fields[i]);
	}
}

static void print_truth(FILE *out)
{
	struct event event;

	print_field(out, &(struct field){ "cycles", offsetof(struct stats, load_cycles) });
	for (unsigned int n = 0; load_event_by_number(n, &event); n++) {
		fprintf(out, ", \"0x%04" PRIx64 " 0x%" PRIx64 "\": [", event.config, event.extra);
		for (unsigned int i = 0; i < machine.nr_cpus; i++)
			fprintf(out, "%s%.0f", i ? ", " : "",
				machine.cpus[i].truth ? machine.cpus[i].truth[n] : 0);
		fputs("]", out);
	}
}

/* Writes JSON to the guest's buffer if it fits. Returns its size, or 0 for a bad buffer. */
u32 stats_report(struct cpu *cpu, bool truth, u64 address, u64 size)
{
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	fputs("{", out);
	lock_and_settle_all();
	(truth ? print_truth : print_stats)(out);
	unlock_all();
	fputs("}\n", out);
	fclose(out);
	if (length <= size && !machine.emulator->write(cpu->vcpu, address, text, length))
		length = 0;
	free(text);
	return length;
}

void stats_reset(void)
{
	struct event event;

	lock_and_settle_all();
	for (struct cpu *cpu = machine.cpus; cpu < machine.cpus + machine.nr_cpus; cpu++) {
		cpu->stats = (struct stats){ 0 };
		for (unsigned int n = 0; cpu->truth && load_event_by_number(n, &event); n++)
			cpu->truth[n] = 0;
	}
	unlock_all();
}
