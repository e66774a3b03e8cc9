// SPDX-License-Identifier: GPL-2.0
/* Answers whether this machine can be measured, and with which model. */
#include "os/host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

int host_read(struct host *host, struct error *err)
{
	memset(host, 0, sizeof(*host));
	host_identify(host);
	return host_read_sysfs(host, "/sys", err);
}

int host_get(struct host *host, const struct host *known, struct error *err)
{
	if (!known)
		return host_read(host, err);
	*host = *known;
	host->places = xcalloc(known->nr_places, sizeof(*host->places));
	for (int cpu = 0; cpu < known->nr_places; cpu++)
		host->places[cpu] = known->places[cpu];
	return 0;
}

void host_free(struct host *host)
{
	free(host->places);
	host->places = NULL;
	host->nr_places = 0;
}

struct model *host_model(const struct host *host, int pmu, unsigned int flags, struct error *err)
{
	struct model_cpu_id id = host->nr_pmus ? host->pmus[pmu].id : host->id;

	if (host->nr_pmus > 1 && id.vendor == MODEL_VENDOR_INTEL)
		id.pmu = host->pmus[pmu].name;
	if (host->known_vendor && model_name_for_cpu(&id))
		return model_load_cpu(&id, flags | (host->smt ? MODEL_SMT : 0), err);
	fail(err, ENOTSUP, "there is no model for this CPU (%s)", host->identity);
	remedy(err, "Another CPU's events would give wrong numbers. A newer tmactl may know it.");
	return NULL;
}

struct model *host_generic_model(const struct host *host, int pmu, struct error *err)
{
	const char *name = "GENERIC";

	if (!host->known_vendor)
		return NULL;
	if (host->id.vendor != MODEL_VENDOR_INTEL)
		name = host->id.vendor == MODEL_VENDOR_AMD ? "GENERIC-AMD" : "GENERIC-ARM";
	else if (host->nr_pmus > 1)
		name = pmu ? "GENERIC-E" : "GENERIC-P";
	return model_load(name, host->smt ? MODEL_SMT : 0, err);
}

int host_require_pmu(const struct host *host, struct error *err)
{
	if (host->nr_pmus)
		return 0;
	if (host->virtual_machine) {
		fail(err, ENODEV, "this virtual machine has no performance counters (no PMU)");
		return remedy(err,
			      "Run tmactl on the host or on a bare-metal instance, or have the\n"
			      "hypervisor pass the PMU through (QEMU: -cpu host,pmu=on).");
	}
	fail(err, ENODEV, "the kernel found no performance counters (no PMU)");
	return remedy(err,
		      "'dmesg | grep -i \"performance events\"' says why. The firmware may be\n"
		      "keeping them, or this may be a virtual machine.");
}

int host_require_kernel(const struct host_pmu *pmu, const struct model *model, struct error *err)
{
	/*
	 * A driver that does not know the CPU puts events on counters that cannot count them, and
	 * ignores an offcore event's value. One that does may still have been given no such
	 * register.
	 */
	if (!model->nr_offcore || pmu->knows_offcore || pmu->knows_cpu)
		return 0;
	fail(err, EOPNOTSUPP, "this kernel is too old for %s: it would count some events wrongly",
	     model->title);
	return remedy(err,
		      "Boot Linux %d.%d or later, or a vendor's kernel that supports this CPU.",
		      model->kernel_major, model->kernel_minor);
}

int host_require_cpus(const struct host *host, const struct cpuset *cpus, struct error *err)
{
	struct cpuset absent = cpuset_minus(cpus, &host->present);
	struct cpuset offline = cpuset_minus(cpus, &host->online);
	const struct cpuset *bad = cpuset_count(&absent) ? &absent : &offline;
	bool one = cpuset_count(bad) == 1;
	char *list, *online;

	if (!cpuset_count(bad))
		return 0;
	list = cpuset_format(bad);
	online = cpuset_format(&host->online);
	if (bad == &absent) {
		fail_usage(err, "this machine has no %s %.200s", one ? "CPU" : "CPUs", list);
		remedy(err, "Choose from the online CPUs: %.400s.", online);
	} else {
		fail(err, ENXIO, "%s %.200s %s offline", one ? "CPU" : "CPUs", list,
		     one ? "is" : "are");
		remedy(err, "Choose from the online CPUs, %.200s, or run 'chcpu --enable %.200s'.",
		       online, list);
	}
	free(list);
	free(online);
	return -1;
}

struct cpuset host_whole_cores(const struct host *host, const struct cpuset *cpus)
{
	struct cpuset cores = { 0 }, whole = *cpus;

	cpuset_for_each(cpu, cpus)
		if (cpu < host->nr_places)
			cpuset_add(&cores, host->places[cpu].core);
	cpuset_for_each(cpu, &host->online)
		if (cpuset_has(&cores, host->places[cpu].core))
			cpuset_add(&whole, cpu);
	return whole;
}

struct cpuset host_sockets_of(const struct host *host, const struct cpuset *cpus)
{
	struct cpuset sockets = { 0 };

	cpuset_for_each(cpu, cpus)
		if (cpu < host->nr_places)
			cpuset_add(&sockets, host->places[cpu].socket);
	return sockets;
}
