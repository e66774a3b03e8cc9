/* SPDX-License-Identifier: GPL-2.0 */
/* All that QEMU and the PMU model, a shared object that it loads, know of each other. */
#ifndef MACHINE_HOOKS_H
#define MACHINE_HOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TSC_TICKS_PER_NS 2
#define SUMMARY_WORDS 3

struct cpu;  /* the model's side of a CPU */
struct vcpu; /* QEMU's side */

/* Running totals, which translated code adds to as it enters each block. */
struct retired {
	uint64_t instructions;
	uint64_t branches;
};

/* What the model makes of a block of straight-line code while QEMU translates it. */
struct translation {
	struct retired retired;
	uint64_t summary[SUMMARY_WORDS]; /* handed to hooks.block() whenever the block runs */
};

struct registers {
	uint64_t gpr[16]; /* in encoding order: ax, cx, dx, bx, sp, bp, si, di, r8... */
	uint64_t ip;
	uint64_t flags;
};

struct topology {
	unsigned int sockets;
	unsigned int cores;   /* in a socket */
	unsigned int threads; /* in a core */
	uint64_t memory;      /* bytes */
};

enum access_kind {
	ACCESS_LOAD,
	ACCESS_STORE,
	ACCESS_LOCKED
};

struct access {
	uint64_t address;
	uint64_t physical;
	uint16_t offset; /* of the instruction, in its block */
	uint8_t kind;
	uint8_t size;
	uint8_t page_shift;
};

enum outcome {
	OUTCOME_NOT_MINE,
	OUTCOME_DONE,
	OUTCOME_FAULT
};

/* What QEMU does for the model. Only the first two may be called from another CPU's thread. */
struct emulator {
	uint64_t (*tsc)(void);
	void (*set_alarm)(struct vcpu *vcpu, uint64_t tsc);
	/* Takes QEMU's big lock. False if the APIC's performance entry is masked. */
	bool (*raise_pmi)(struct vcpu *vcpu, bool then_mask);
	void (*raise_nmi)(struct vcpu *vcpu); /* takes the big lock too */
	void (*get_registers)(struct vcpu *vcpu, struct registers *registers);
	bool (*read)(struct vcpu *vcpu, uint64_t address, void *data, size_t size);
	bool (*write)(struct vcpu *vcpu, uint64_t address, const void *data, size_t size);
	void (*access_physical)(uint64_t address, void *data, size_t size, bool write);
	/*
	 * Whether the CPU calls hooks.block() and hooks.access(). Only from wrmsr(),
	 * set_user_mode() and interrupt(), after which QEMU looks its next block up afresh.
	 */
	void (*set_tracing)(struct vcpu *vcpu, bool on);
};

/* What QEMU tells the model, on the thread of the CPU concerned. */
struct hooks {
	struct cpu *(*attach)(struct vcpu *vcpu, unsigned int index, const struct retired *retired);
	/* Both arrays are ax, bx, cx, dx. @out holds QEMU's own answer. */
	void (*cpuid)(struct cpu *cpu, const uint64_t in[4], uint32_t out[4]);
	enum outcome (*rdmsr)(struct cpu *cpu, uint32_t msr, uint64_t *value);
	enum outcome (*wrmsr)(struct cpu *cpu, uint32_t msr, uint64_t value);
	enum outcome (*rdpmc)(struct cpu *cpu, uint32_t index, uint64_t *value);
	/* For the APIC's registers that QEMU lacks. False if the model lacks it too. */
	bool (*read_apic)(struct cpu *cpu, uint32_t offset, uint32_t *value);
	bool (*write_apic)(struct cpu *cpu, uint32_t offset, uint32_t value);
	/*
	 * For the PCI functions that QEMU lacks, under its big lock. @address is that of port
	 * 0xcf8, plus the byte's offset. A function that the model lacks too reads as all ones.
	 */
	uint32_t (*read_pci)(struct cpu *cpu, uint32_t address, unsigned int size);
	void (*write_pci)(struct cpu *cpu, uint32_t address, unsigned int size, uint32_t value);
	void (*set_user_mode)(struct cpu *cpu, bool user);
	void (*set_halted)(struct cpu *cpu, bool halted);
	void (*interrupt)(struct cpu *cpu, unsigned int vector);
	void (*alarm)(struct cpu *cpu);
	/* True lets the thread sleep until the next interrupt. */
	bool (*pause)(struct cpu *cpu);
	/* Adds an instruction to a block. True ends the block there, with a call to executed(). */
	bool (*decode)(struct translation *block, const uint8_t *bytes, unsigned int length,
		       unsigned int offset);
	void (*executed)(struct cpu *cpu, bool interrupts_on, uint64_t fs_base);
	void (*block)(struct cpu *cpu, uint64_t ip, const uint64_t summary[SUMMARY_WORDS]);
	void (*access)(struct cpu *cpu, const struct access *access);
};

/* The shared object's one export. */
const struct hooks *machine_model(const struct emulator *emulator, const struct topology *topology);

#endif
