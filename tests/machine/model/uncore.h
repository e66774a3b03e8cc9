/* SPDX-License-Identifier: GPL-2.0 */
/* The memory controllers' counters, and the traffic that they count. */
#ifndef MACHINE_UNCORE_H
#define MACHINE_UNCORE_H

#include "model.h"

#define UNCORE_BITS 48

/* Cache lines that one channel has moved since the machine started. */
struct traffic {
	double lines[2][2]; /* [for another socket's CPU][written] */
};

/* Under uncore_lock(). */
struct uncore_counter {
	u64 select;
	u64 value;
	double seen; /* its event's total, as far as @value includes it */
	bool running;
};

/* traffic.c */
void traffic_from_load(struct cpu *cpu, u64 load_time, u64 cycles);
void traffic_from_code(struct cpu *cpu, unsigned int home, bool written);
bool traffic_is_counted(void);
struct traffic traffic_of_channel(unsigned int socket, unsigned int channel, unsigned int channels);
double traffic_lines(const struct traffic *traffic, bool written);
void uncore_lock(struct cpu *cpu);
void uncore_unlock(void);
void uncore_counter_settle(struct uncore_counter *counter, double total);
void uncore_counter_restart(struct uncore_counter *counter, bool running, double total);

/* imc.c */
u32 imc_read_pci(struct cpu *cpu, u32 address, unsigned int size);
void imc_write_pci(struct cpu *cpu, u32 address, unsigned int size, u32 value);

/* fabric.c: called without a core's lock */
void fabric_describe(u32 leaf, u32 out[4]);
enum outcome fabric_rdmsr(struct cpu *cpu, u32 msr, u64 *value);
enum outcome fabric_wrmsr(struct cpu *cpu, u32 msr, u64 value);
enum outcome fabric_rdpmc(struct cpu *cpu, u32 index, u64 *value);

#endif
