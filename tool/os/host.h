/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine is, from CPUID and a few files in sysfs. The mount table is never read. */
#ifndef OS_HOST_H
#define OS_HOST_H

#include "topdown/counts/counts.h"
#include "topdown/model/model.h"
#include "util/cpuset.h"

#define HOST_MAX_PMUS 2

/* A core PMU that the kernel drives. A hybrid CPU has one for each core type. */
struct host_pmu {
	char name[32]; /* in sysfs */
	unsigned int type;
	struct cpuset cpus;
	struct model_cpu_id id; /* but for its name, which host_model() adds */
	bool knows_offcore;	/* the kernel has this CPU's table of extra registers */
	bool knows_cpu;		/* its driver is this CPU's, and not the generic one */
	bool has_slots;		/* and PERF_METRICS */
};

/* The PMU that samples among all operations: AMD's IBS, or Arm's SPE. */
struct host_op_pmu {
	char name[16]; /* in sysfs; empty if the kernel drives none */
	unsigned int type;
	struct cpuset cpus;
	bool filters; /* IBS: the kernel can drop its own samples, for other users than root */
	uint64_t min_period; /* SPE */
	uint64_t midr;
	int nr_nodes; /* of NUMA, with CPUs */
};

struct host {
	struct model_cpu_id id;
	char identity[96]; /* for people: "GenuineIntel family 6 model 143 stepping 8" */
	bool known_vendor;
	bool virtual_machine;
	int nr_counters; /* general ones per thread, by CPUID; 0 if not known */

	int nr_pmus; /* 0 in most virtual machines; the big cores come first */
	struct host_pmu pmus[HOST_MAX_PMUS];

	struct cpuset present, online;
	struct cpuset isolated; /* by isolcpus or nohz_full */
	bool smt;		/* some core has two threads online */
	bool smt_switched_off;	/* the second threads are present, but kept offline */
	bool kvm_guests;
	bool mediated_pmu; /* KVM would hand a guest all the counters */
	int nr_places;
	struct cpu_place *places;
};

int host_read(struct host *host, struct error *err);
/* Copies @known, or if that is NULL reads it. In a mount storm, each path of sysfs has to wait. */
int host_get(struct host *host, const struct host *known, struct error *err);
void host_free(struct host *host);

/* The two halves of host_read(). The second wants host->id filled in, or zeroed. */
void host_identify(struct host *host);
int host_read_sysfs(struct host *host, const char *path, struct error *err);
/* Apart from those, since only sampling wants it. @path is where sysfs is. */
struct host_op_pmu host_read_op_pmu(const struct host *host, const char *path);

/*
 * Loads the model of host->pmus[@pmu], or of the CPU if it has no PMU, for the host's SMT state and
 * @flags. Fails with ENOTSUP if there is none.
 */
struct model *host_model(const struct host *host, int pmu, unsigned int flags, struct error *err);
/*
 * Where that fails: a model without nodes, of the vendor's architectural events. For an unknown
 * vendor it returns NULL, and leaves @err as it is.
 */
struct model *host_generic_model(const struct host *host, int pmu, struct error *err);

/* Fails with ENODEV if the kernel drives no core PMU. */
int host_require_pmu(const struct host *host, struct error *err);
/* Fails if the kernel does not know the CPU well enough to count @model's events rightly. */
int host_require_kernel(const struct host_pmu *pmu, const struct model *model, struct error *err);
/* Fails if one of @cpus does not exist, which is a usage error, or is offline. */
int host_require_cpus(const struct host *host, const struct cpuset *cpus, struct error *err);

/* @cpus, and the other threads of their cores. */
struct cpuset host_whole_cores(const struct host *host, const struct cpuset *cpus);

/* The numbers of the sockets that the online ones among @cpus are on. */
struct cpuset host_sockets_of(const struct host *host, const struct cpuset *cpus);

#endif
