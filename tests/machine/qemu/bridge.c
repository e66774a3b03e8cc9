// SPDX-License-Identifier: GPL-2.0
/* Built into QEMU: loads the PMU model that $MACHINE_MODEL names, and passes the hooks on to it. */
#include "qemu/osdep.h"

#include <dlfcn.h>

#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/boards.h"
#include "hw/i386/apic_internal.h"
#include "pci.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "sysemu/cpu-timers.h"
#include "tcg/helper-tcg.h"
#include "tcg/tcg.h"

#define PAUSE_NS 1000

struct vcpu {
	CPUX86State *env;
	QEMUTimer *alarm;
	bool user;
	bool halted;
};

const struct hooks *machine_hooks;

/*
 * Under -icount, QEMU allows clocks and interrupts only at the end of a block. The hooks can bear
 * being a few instructions off. Returns the setting to restore.
 */
static bool allow_io(bool allowed)
{
	bool before;

	if (!icount_enabled() || !current_cpu)
		return false;
	before = current_cpu->can_do_io;
	current_cpu->can_do_io = allowed;
	return before;
}

uint64_t machine_tsc(void)
{
	static int64_t latest; /* -icount has one thread, and hands back a block that faults */
	bool allowed = allow_io(true);
	int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

	allow_io(allowed);
	if (icount_enabled())
		now = latest = MAX(latest, now);
	return now * TSC_TICKS_PER_NS;
}

static void set_alarm(struct vcpu *vcpu, uint64_t tsc)
{
	bool allowed = allow_io(true);

	timer_mod(vcpu->alarm, tsc / TSC_TICKS_PER_NS + 1);
	allow_io(allowed);
}

static void alarm_on_cpu(CPUState *cs, run_on_cpu_data unused)
{
	machine_hooks->alarm(X86_CPU(cs)->env.model_cpu);
}

static void alarm_expired(void *cs)
{
	async_run_on_cpu(cs, alarm_on_cpu, RUN_ON_CPU_NULL);
}

static void raise_nmi(struct vcpu *vcpu)
{
	bool locked = qemu_mutex_iothread_locked(), allowed;

	if (!locked)
		qemu_mutex_lock_iothread();
	allowed = allow_io(true);
	cpu_interrupt(env_cpu(vcpu->env), CPU_INTERRUPT_NMI);
	allow_io(allowed);
	if (!locked)
		qemu_mutex_unlock_iothread();
}

static bool raise_pmi(struct vcpu *vcpu, bool then_mask)
{
	APICCommonState *apic = APIC_COMMON(env_archcpu(vcpu->env)->apic_state);
	uint32_t *entry = &apic->lvt[APIC_LVT_PERFORM];

	if (*entry & APIC_LVT_MASKED || (*entry >> 8 & 7) != APIC_DM_NMI)
		return false;
	raise_nmi(vcpu);
	if (then_mask)
		*entry |= APIC_LVT_MASKED;
	return true;
}

static void get_registers(struct vcpu *vcpu, struct registers *registers)
{
	memcpy(registers->gpr, vcpu->env->regs, sizeof(registers->gpr));
	registers->ip = vcpu->env->eip;
	registers->flags = vcpu->env->eflags;
}

static bool read_guest(struct vcpu *vcpu, uint64_t address, void *data, size_t size)
{
	return !cpu_memory_rw_debug(env_cpu(vcpu->env), address, data, size, false);
}

static bool write_guest(struct vcpu *vcpu, uint64_t address, const void *data, size_t size)
{
	return !cpu_memory_rw_debug(env_cpu(vcpu->env), address, (void *)data, size, true);
}

static void access_physical(uint64_t address, void *data, size_t size, bool write)
{
	cpu_physical_memory_rw(address, data, size, write);
}

static void set_tracing(struct vcpu *vcpu, bool on)
{
	vcpu->env->hflags = (vcpu->env->hflags & ~HF_MACHINE_TRACING) | on * HF_MACHINE_TRACING;
}

static void load_model(void)
{
	static const struct emulator emulator = {
		.tsc = machine_tsc,
		.set_alarm = set_alarm,
		.raise_pmi = raise_pmi,
		.raise_nmi = raise_nmi,
		.get_registers = get_registers,
		.read = read_guest,
		.write = write_guest,
		.access_physical = access_physical,
		.set_tracing = set_tracing,
	};
	const struct topology topology = {
		.sockets = current_machine->smp.sockets,
		.cores = current_machine->smp.cores * current_machine->smp.dies,
		.threads = current_machine->smp.threads,
		.memory = current_machine->ram_size,
	};
	void *library = dlopen(getenv("MACHINE_MODEL"), RTLD_NOW);
	typeof(machine_model) *entry = library ? dlsym(library, "machine_model") : NULL;

	if (!entry) {
		error_report("cannot load $MACHINE_MODEL: %s", dlerror());
		exit(1);
	}
	machine_hooks = entry(&emulator, &topology);
}

void machine_attach(CPUX86State *env)
{
	struct vcpu *vcpu = g_new0(struct vcpu, 1);

	if (!machine_hooks)
		load_model();
	vcpu->env = env;
	vcpu->halted = true;
	vcpu->alarm = timer_new_ns(QEMU_CLOCK_VIRTUAL, alarm_expired, env_cpu(env));
	env->vcpu = vcpu;
	env->model_cpu = machine_hooks->attach(vcpu, env_cpu(env)->cpu_index, &env->retired);
}

void machine_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	uint64_t in[] = { env->regs[R_EAX], env->regs[R_EBX], env->regs[R_ECX], env->regs[R_EDX] };
	uint32_t out[] = { *eax, *ebx, *ecx, *edx };

	machine_hooks->cpuid(env->model_cpu, in, out);
	*eax = out[0];
	*ebx = out[1];
	*ecx = out[2];
	*edx = out[3];
}

static bool handled(CPUX86State *env, enum outcome outcome, uintptr_t caller)
{
	if (outcome == OUTCOME_FAULT)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, caller);
	return outcome == OUTCOME_DONE;
}

static bool read_register(CPUX86State *env, typeof(machine_hooks->rdmsr) hook, uintptr_t caller)
{
	uint64_t value = 0;

	if (!handled(env, hook(env->model_cpu, env->regs[R_ECX], &value), caller))
		return false;
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

bool machine_rdmsr(CPUX86State *env, uintptr_t caller)
{
	return read_register(env, machine_hooks->rdmsr, caller);
}

void machine_rdpmc(CPUX86State *env, uintptr_t caller)
{
	read_register(env, machine_hooks->rdpmc, caller);
}

bool machine_wrmsr(CPUX86State *env, uint64_t value, uintptr_t caller)
{
	return handled(env, machine_hooks->wrmsr(env->model_cpu, env->regs[R_ECX], value), caller);
}

uint32_t machine_read_pci(uint32_t address, unsigned int size)
{
	if (!current_cpu)
		return ~0U;
	return machine_hooks->read_pci(X86_CPU(current_cpu)->env.model_cpu, address, size);
}

void machine_write_pci(uint32_t address, unsigned int size, uint32_t value)
{
	if (current_cpu)
		machine_hooks->write_pci(X86_CPU(current_cpu)->env.model_cpu, address, size, value);
}

void machine_set_cpl(CPUX86State *env, int cpl)
{
	if (env->vcpu && env->vcpu->user != !!cpl) {
		env->vcpu->user = cpl;
		machine_hooks->set_user_mode(env->model_cpu, cpl);
	}
}

void machine_set_halted(CPUX86State *env, bool halted)
{
	if (env->vcpu->halted != halted) {
		env->vcpu->halted = halted;
		machine_hooks->set_halted(env->model_cpu, halted);
	}
}

void helper_machine_pause(CPUX86State *env, int length)
{
	CPUState *cs = env_cpu(env);
	uint16_t *budget = &cpu_neg(cs)->icount_decr.u16.low;
	bool sleeps = machine_hooks->pause(env->model_cpu);

	if (!sleeps && !icount_enabled())
		return;
	/* Under -icount the CPUs take turns, so one that spins makes way, and lets time pass. */
	if (!sleeps)
		*budget -= MIN(*budget, PAUSE_NS);
	env->eip += length;
	cs->halted = sleeps;
	cs->exception_index = sleeps ? EXCP_HLT : EXCP_INTERRUPT;
	cpu_loop_exit(cs);
}

/*
 * QEMU misses a write to code that another CPU is just then translating. Linux patches live code by
 * way of int3, and would crash on one that stayed behind in such a block. That is the only stale
 * byte that can last: the other steps of a patch are followed by more writes to the instruction.
 */
void helper_machine_breakpoint(CPUX86State *env)
{
	if (cpu_ldub_code(env, env->segs[R_CS].base + env->eip) == 0xcc)
		return;
	info_report("dropped a stale int3 at " TARGET_FMT_lx, env->eip);
	tb_phys_invalidate(tcg_tb_lookup(GETPC()), -1);
	cpu_loop_exit_noexc(env_cpu(env));
}

void helper_machine_executed(CPUX86State *env)
{
	machine_hooks->executed(env->model_cpu, env->eflags & IF_MASK, env->segs[R_FS].base);
}

void helper_machine_block(CPUX86State *env, uint64_t first, uint64_t second, uint64_t third)
{
	const uint64_t summary[SUMMARY_WORDS] = { first, second, third };

	machine_hooks->block(env->model_cpu, env->eip, summary);
}

/* Runs just after the access, so its page is in QEMU's TLB. See gen_access() for @what. */
void helper_machine_access(CPUX86State *env, uint64_t address, uint32_t what)
{
	unsigned int mmu = what & 0xf, kind = what >> 4 & 0xf;
	CPUTLBEntry *entry = tlb_entry(env, mmu, address);
	CPUTLBEntryFull *page = &env_tlb(env)->d[mmu].fulltlb[tlb_index(env, mmu, address)];
	target_ulong tag = kind == ACCESS_LOAD ? entry->addr_read : tlb_addr_write(entry);
	struct access access = {
		.address = address,
		.physical = (page->phys_addr & TARGET_PAGE_MASK) | (address & ~TARGET_PAGE_MASK),
		.offset = what >> 16,
		.kind = kind,
		.size = what >> 8,
		.page_shift = page->lg_page_size,
	};

	if (tlb_hit(tag, address) && !(tag & TLB_MMIO))
		machine_hooks->access(env->model_cpu, &access);
}
