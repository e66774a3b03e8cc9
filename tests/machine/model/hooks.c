// SPDX-License-Identifier: GPL-2.0
/* The model's front door: sets the machine up, and routes each of QEMU's hooks. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../hypercall.h"
#include "ibs.h"
#include "pt.h"
#include "uncore.h"

#define MSR_TSC 0x10
#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8
#define MSR_MISC_ENABLE 0x1a0
#define MSR_FS_BASE 0xc0000100
#define MISC_FAST_STRINGS BIT(0)
#define MISC_READ_ONLY (BIT(7) | BIT(11)) /* has a PMU, but no branch trace store */
#define MISC_NO_PEBS BIT(12)

struct machine machine;
static const struct vendor *vendor;

static struct cpu *attach(struct vcpu *vcpu, unsigned int index, const struct retired *retired)
{
	machine.cpus[index].vcpu = vcpu;
	machine.cpus[index].retired = retired;
	return &machine.cpus[index];
}

/* On counted time one thread runs all CPUs and the clock, so everything stands still meanwhile. */
static void await_host(void)
{
	char turn;

	if (machine.turns && TEMP_FAILURE_RETRY(read(machine.turns, &turn, 1)) < 0)
		perror("waiting for the host");
}

static u32 serve(struct cpu *cpu, enum hypercall call, u64 buffer, u64 size)
{
	switch (call) {
	case HYPERCALL_ADD_LOAD:
		return load_add(cpu, buffer, size);
	case HYPERCALL_STATS:
	case HYPERCALL_TRUTH:
		return stats_report(cpu, call == HYPERCALL_TRUTH, buffer, size);
	case HYPERCALL_RESET_STATS:
		stats_reset();
		break;
	case HYPERCALL_AWAIT_HOST:
		await_host();
		break;
	}
	return 0;
}

static void cpuid(struct cpu *cpu, const u64 in[4], u32 out[4])
{
	if ((u32)in[0] == HYPERCALL_LEAF) {
		out[0] = serve(cpu, in[2], in[1], in[3]);
		out[1] = HYPERCALL_ANSWERED;
	} else {
		cpuid_describe(cpu, in[0], out);
		pt_describe(in[0], in[2], out);
	}
}

static void switch_task(struct cpu *cpu, u64 fs_base)
{
	if (fs_base == cpu->task)
		return;
	cpu_enter(cpu);
	load_switch(cpu, load_find(fs_base));
	cpu->task = fs_base;
	cpu_leave(cpu);
}

static enum outcome read_pmu(struct cpu *cpu, typeof(vendor->read) reader, u32 which, u64 *value)
{
	enum outcome outcome;

	cpu_enter(cpu);
	cpu->stats.pmu_reads++;
	outcome = reader(cpu, which, value);
	cpu_leave(cpu);
	return outcome;
}

static enum outcome rdmsr(struct cpu *cpu, u32 msr, u64 *value)
{
	enum outcome outcome = pt_rdmsr(cpu, msr, value);

	if (!vendor || outcome != OUTCOME_NOT_MINE)
		return outcome;
	if (vendor->owns(msr))
		return read_pmu(cpu, vendor->read, msr, value);
	if (msr == MSR_TSC) {
		*value = machine.emulator->tsc();
	} else if (msr == MSR_MISC_ENABLE) {
		*value = cpu->controls.misc_enable | MISC_READ_ONLY |
			 (machine.virtual ? MISC_NO_PEBS : 0);
	} else if (msr == MSR_MPERF || msr == MSR_APERF) {
		if (machine.virtual)
			return OUTCOME_FAULT;
		cpu_enter(cpu);
		cpu->stats.frequency_reads++;
		*value = msr == MSR_APERF ? cpu->aperf : cpu->mperf.value;
		cpu_leave(cpu);
	} else {
		return fabric_rdmsr(cpu, msr, value);
	}
	return OUTCOME_DONE;
}

static enum outcome wrmsr(struct cpu *cpu, u32 msr, u64 value)
{
	enum outcome outcome = pt_wrmsr(cpu, msr, value);

	if (outcome != OUTCOME_NOT_MINE)
		return outcome;
	if (msr == MSR_FS_BASE)
		switch_task(cpu, value);
	if (msr == MSR_MISC_ENABLE)
		cpu->controls.misc_enable = value;
	if (!vendor || !vendor->owns(msr))
		return fabric_wrmsr(cpu, msr, value);
	cpu_enter(cpu);
	cpu->stats.pmu_writes++;
	outcome = vendor->write(cpu, msr, value);
	cpu_leave(cpu);
	if (cpu->pipeline)
		pipeline_divert(cpu, false);
	return outcome;
}

static enum outcome rdpmc(struct cpu *cpu, u32 index, u64 *value)
{
	if (fabric_rdpmc(cpu, index, value) == OUTCOME_DONE)
		return OUTCOME_DONE;
	return vendor ? read_pmu(cpu, vendor->rdpmc, index, value) : OUTCOME_FAULT;
}

/* By the coherence model, at this moment. */
static bool is_modelled(const struct cpu *cpu)
{
	return cpu->pipeline && cpu->pipeline->tracing;
}

static void set_user_mode(struct cpu *cpu, bool user)
{
	if (cpu->pt && !user)
		pt_enter_kernel(cpu);
	cpu_enter(cpu);
	cpu->user = user;
	stats_interrupt_flag(cpu, user);
	cpu_leave(cpu);
	if (cpu->pipeline)
		pipeline_change_mode(cpu);
	if (cpu->pt)
		machine.emulator->set_tracing(cpu->vcpu, pt_follows(cpu) || is_modelled(cpu));
}

static void block(struct cpu *cpu, u64 ip, const u64 summary[SUMMARY_WORDS])
{
	if (pt_follows(cpu))
		pt_block(cpu, ip, summary);
	if (is_modelled(cpu))
		pipeline_block(cpu, ip, summary);
}

static void memory_access(struct cpu *cpu, const struct access *access)
{
	if (is_modelled(cpu))
		pipeline_access(cpu, access);
}

static void set_halted(struct cpu *cpu, bool halted)
{
	cpu_enter(cpu);
	cpu->halted = halted;
	cpu_leave(cpu);
}

static void interrupt(struct cpu *cpu, unsigned int vector)
{
	if (cpu->pipeline)
		pipeline_divert(cpu, true);
	if (cpu->ibs)
		cpu->ibs->in_handler = true;
	if (cpu->pt)
		cpu->pt->hardware_interrupt = cpu->user;
	stats_interrupt(cpu, vector);
	stats_interrupt_flag(cpu, false);
}

static void alarm_rang(struct cpu *cpu)
{
	cpu_enter_unchanged(cpu);
	cpu->alarm = 0;
	cpu_leave(cpu);
}

/*
 * A load's busy loop needs no host CPU at all. Any other long spin most likely waits for a CPU
 * whose thread the host is not running, so it makes way.
 */
static bool pause_instruction(struct cpu *cpu)
{
	bool spinning = cpu->retired->instructions - cpu->paused_at < 200;

	if (cpu->load && cpu->user)
		return true;
	cpu->paused_at = cpu->retired->instructions;
	cpu->pauses = spinning ? cpu->pauses + 1 : 0;
	if (cpu->pauses % 512 == 511)
		usleep(MIN(cpu->pauses / 32, 500));
	return false;
}

static void executed(struct cpu *cpu, bool interrupts_on, u64 fs_base)
{
	stats_interrupt_flag(cpu, interrupts_on);
	switch_task(cpu, fs_base);
}

static const char *setting(const char *name)
{
	return getenv(name) ?: "";
}

static enum lie find_lie(const char *name)
{
	static const char *const names[] = {
		[LIE_DEAD] = "dead",	 [LIE_DOUBLE] = "double", [LIE_STICKY] = "sticky",
		[LIE_FILTER] = "filter", [LIE_SLOTS] = "slots",	  [LIE_METRICS] = "metrics",
	};

	for (size_t i = LIE_DEAD; i < ARRAY_SIZE(names); i++)
		if (!strcmp(names[i], name))
			return i;
	return TRUTHFUL;
}

static void choose_pmu(void)
{
	enum family family = machine.chip->family;

	vendor = family & ZEN ? &amd : family == NO_PMU ? NULL : &intel;
	machine.general = family & ZEN ? 6 : MAX_GENERAL;
	if (family == SKYLAKE)
		machine.general /= machine.topology.threads;
	machine.virtual = *setting("MACHINE_VIRTUAL");
	machine.fixed = family & ZEN ? 0 : family == SKYLAKE || machine.virtual ? 3 : 4;
	machine.metrics = machine.virtual ? 0 : machine.chip->metrics;
	machine.counter_bits = strtoul(setting("MACHINE_COUNTER_BITS"), NULL, 10);
	machine.lie = find_lie(setting("MACHINE_LIE"));
	machine.coherence = *setting("MACHINE_COHERENCE");
	machine.uncore = *setting("MACHINE_UNCORE");
	machine.ibs = family & ZEN && machine.coherence && !machine.virtual;
}

static void create_cpus(const struct topology *topology)
{
	static const struct retired nothing;
	unsigned int nr_cores = topology->sockets * topology->cores;

	machine.dies = MAX(strtoul(setting("MACHINE_DIES"), NULL, 10), 1);
	machine.nr_cpus = nr_cores * topology->threads;
	machine.cpus = aligned_alloc(64, machine.nr_cpus * sizeof(struct cpu));
	machine.cores = aligned_alloc(64, nr_cores * sizeof(struct core));
	for (unsigned int i = 0; i < nr_cores; i++)
		machine.cores[i] = (struct core){
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.threads = machine.cpus + (size_t)i * topology->threads,
			.index = i,
		};
	for (unsigned int i = 0; i < machine.nr_cpus; i++)
		machine.cpus[i] = (struct cpu){
			.core = &machine.cores[i / topology->threads],
			.retired = &nothing,
			.index = i,
			.socket = i / topology->threads / topology->cores,
			.die = i / topology->threads / (topology->cores / machine.dies),
			.halted = true,
			.controls = { .enabled = MASK(machine.general),
				      .misc_enable = MISC_FAST_STRINGS },
			.mperf.event.config = vendor == &amd ? 0x100000120 : EVENT_REFERENCE,
		};
}

__attribute__((visibility("default"))) const struct hooks *
machine_model(const struct emulator *emulator, const struct topology *topology)
{
	static const struct hooks hooks = {
		.attach = attach,
		.cpuid = cpuid,
		.rdmsr = rdmsr,
		.wrmsr = wrmsr,
		.rdpmc = rdpmc,
		.read_apic = ibs_read_apic,
		.write_apic = ibs_write_apic,
		.read_pci = imc_read_pci,
		.write_pci = imc_write_pci,
		.set_user_mode = set_user_mode,
		.set_halted = set_halted,
		.interrupt = interrupt,
		.alarm = alarm_rang,
		.pause = pause_instruction,
		.decode = decode,
		.executed = executed,
		.block = block,
		.access = memory_access,
	};

	machine.emulator = emulator;
	machine.topology = *topology;
	machine.chip = chip_find(setting("MACHINE_CPU"));
	if (!machine.chip || topology->threads > MAX_THREADS) {
		fprintf(stderr, "the model needs a known CPU, with at most two threads a core\n");
		exit(1);
	}
	machine.turns = (int)strtol(setting("MACHINE_TURNS"), NULL, 10);
	choose_pmu();
	create_cpus(topology);
	if (machine.coherence)
		pipelines_create();
	return &hooks;
}
