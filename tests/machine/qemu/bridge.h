/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks.patch calls. Included by QEMU's target/i386/cpu.h. */
#ifndef MACHINE_BRIDGE_H
#define MACHINE_BRIDGE_H

#include "hooks.h"

/* A spare bit of hflags, so that QEMU keeps traced and plain translations side by side. */
#define HF_MACHINE_TRACING (1 << 30)

extern const struct hooks *machine_hooks;

uint64_t machine_tsc(void);
void machine_attach(CPUArchState *env);
void machine_cpuid(CPUArchState *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
bool machine_rdmsr(CPUArchState *env, uintptr_t caller);
bool machine_wrmsr(CPUArchState *env, uint64_t value, uintptr_t caller);
void machine_rdpmc(CPUArchState *env, uintptr_t caller);
void machine_set_cpl(CPUArchState *env, int cpl);
void machine_set_halted(CPUArchState *env, bool halted);

#endif
