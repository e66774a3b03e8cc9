// SPDX-License-Identifier: GPL-2.0
/* Reads the CPU lists, the topology and the core PMUs from sysfs, with one path for each core. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/host.h"
#include "util/alloc.h"

#define CPU_DIR "devices/system/cpu/"
#define PMU_DIR "bus/event_source/devices/"
#define MAX_TEXT (CPUSET_MAX * 3) /* every other CPU, each with four digits and a comma */

struct sysfs {
	int dir;
	char text[MAX_TEXT]; /* of the last file read */
};

__attribute__((format(printf, 2, 3))) static bool read_text(struct sysfs *sysfs, const char *format,
							    ...)
{
	char path[256];
	va_list args;
	ssize_t size;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = openat(sysfs->dir, path, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? -1 : read(fd, sysfs->text, sizeof(sysfs->text) - 1);
	if (fd >= 0)
		close(fd);
	sysfs->text[size < 0 ? 0 : size] = '\0';
	return size >= 0;
}

/* Empty if the file was not there, or says "(null)", as nohz_full does when it is not in use. */
static struct cpuset text_as_cpus(const struct sysfs *sysfs)
{
	struct error ignored;
	struct cpuset cpus;

	return cpuset_parse(&cpus, sysfs->text, &ignored) ? (struct cpuset){ 0 } : cpus;
}

static struct cpuset read_cpu_list(struct sysfs *sysfs, const char *name)
{
	read_text(sysfs, CPU_DIR "%s", name);
	return text_as_cpus(sysfs);
}

/* The online CPUs that a topology file of @cpu names, and @cpu in any case. */
static struct cpuset read_relatives(struct sysfs *sysfs, const struct host *host, int cpu,
				    const char *name)
{
	struct cpuset cpus;

	read_text(sysfs, CPU_DIR "cpu%d/topology/%s", cpu, name);
	cpus = text_as_cpus(sysfs);
	cpuset_add(&cpus, cpu);
	return cpuset_and(&cpus, &host->online);
}

static void place_socket(struct sysfs *sysfs, struct host *host, int cpu)
{
	struct cpuset cpus = read_relatives(sysfs, host, cpu, "core_siblings_list");
	long socket;

	read_text(sysfs, CPU_DIR "cpu%d/topology/physical_package_id", cpu);
	socket = strtol(sysfs->text, NULL, 10);
	cpuset_for_each(other, &cpus)
		host->places[other].socket = socket < 0 ? 0 : (int)socket;
}

static void place_core(struct sysfs *sysfs, struct host *host, int cpu, int core)
{
	struct cpuset threads = read_relatives(sysfs, host, cpu, "thread_siblings_list");

	cpuset_for_each(thread, &threads)
		host->places[thread].core = core;
	host->smt |= cpuset_count(&threads) > 1;
}

static void read_topology(struct sysfs *sysfs, struct host *host)
{
	int nr_cores = 0;

	cpuset_for_each(cpu, &host->present)
		host->nr_places = cpu + 1;
	host->places = xcalloc(host->nr_places, sizeof(*host->places));
	for (int cpu = 0; cpu < host->nr_places; cpu++)
		host->places[cpu] = (struct cpu_place){ .socket = -1, .core = -1 };
	cpuset_for_each(cpu, &host->online) {
		if (host->places[cpu].socket < 0)
			place_socket(sysfs, host, cpu);
		if (host->places[cpu].core < 0)
			place_core(sysfs, host, cpu, nr_cores++);
	}
	if (!host->smt && read_text(sysfs, CPU_DIR "smt/control"))
		host->smt_switched_off = strstr(sysfs->text, "off");
}

/* Of the first of @cpus; 0 if it is not known. */
static uint64_t read_midr(struct sysfs *sysfs, const struct cpuset *cpus)
{
	read_text(sysfs, CPU_DIR "cpu%d/regs/identification/midr_el1", cpuset_next(cpus, 0));
	return strtoull(sysfs->text, NULL, 16);
}

static void identify_arm(struct sysfs *sysfs, struct host *host, struct host_pmu *pmu)
{
	uint64_t midr = read_midr(sysfs, &pmu->cpus);

	if (!midr)
		return;
	pmu->id = model_cpu_of_midr(midr);
	if (host->known_vendor)
		return;
	host->known_vendor = true;
	host->id = pmu->id;
	snprintf(host->identity, sizeof(host->identity), "Arm implementer %#x part %#x",
		 pmu->id.family, pmu->id.model);
}

static struct host_pmu *add_pmu(struct sysfs *sysfs, struct host *host, const char *name)
{
	struct host_pmu *pmu = &host->pmus[host->nr_pmus];

	if (host->nr_pmus == HOST_MAX_PMUS || !read_text(sysfs, PMU_DIR "%s/type", name))
		return NULL;
	host->nr_pmus++;
	snprintf(pmu->name, sizeof(pmu->name), "%.31s", name);
	pmu->type = strtoul(sysfs->text, NULL, 10);
	pmu->id = host->id;
	pmu->cpus = read_text(sysfs, PMU_DIR "%s/cpus", name) ? text_as_cpus(sysfs) : host->present;
	pmu->knows_offcore = read_text(sysfs, PMU_DIR "%s/format/offcore_rsp", name);
	pmu->has_slots = read_text(sysfs, PMU_DIR "%s/events/slots", name) &&
			 read_text(sysfs, PMU_DIR "%s/events/topdown-retiring", name);
	pmu->knows_cpu = read_text(sysfs, PMU_DIR "%s/caps/pmu_name", name) &&
			 !strstr(sysfs->text, "generic");
	return pmu;
}

static int is_arm_core_pmu(const struct dirent *entry)
{
	return !strncmp(entry->d_name, "armv8_", 6) || !strncmp(entry->d_name, "armv9_", 6);
}

static void read_pmus(struct sysfs *sysfs, struct host *host)
{
	struct dirent **entries;
	int count;

	if (add_pmu(sysfs, host, "cpu"))
		return;
	if (add_pmu(sysfs, host, "cpu_core")) {
		add_pmu(sysfs, host, "cpu_atom");
		host->nr_counters = 0; /* CPUID answered for one of the core types */
		return;
	}
	count = scandirat(sysfs->dir, PMU_DIR, &entries, is_arm_core_pmu, alphasort);
	for (int i = 0; i < count; i++) {
		struct host_pmu *pmu = add_pmu(sysfs, host, entries[i]->d_name);

		if (pmu)
			identify_arm(sysfs, host, pmu);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

/* Each guest holds a reference to the vendor's half of KVM. */
static bool has_kvm_guests(struct sysfs *sysfs, const struct host *host)
{
	read_text(sysfs, "module/kvm_%s/refcnt",
		  host->id.vendor == MODEL_VENDOR_INTEL ? "intel" : "amd");
	return strtol(sysfs->text, NULL, 10) > 0;
}

static bool has_mediated_pmu(struct sysfs *sysfs, const struct host *host)
{
	read_text(sysfs, "module/kvm_%s/parameters/enable_mediated_pmu",
		  host->id.vendor == MODEL_VENDOR_INTEL ? "intel" : "amd");
	return sysfs->text[0] == 'Y';
}

static void read_all(struct sysfs *sysfs, struct host *host)
{
	struct cpuset present = read_cpu_list(sysfs, "present");
	struct cpuset isolated = read_cpu_list(sysfs, "isolated");
	struct cpuset tickless = read_cpu_list(sysfs, "nohz_full");

	host->online = read_cpu_list(sysfs, "online");
	host->present = cpuset_or(&present, &host->online);
	host->isolated = cpuset_or(&isolated, &tickless);
	read_topology(sysfs, host);
	read_pmus(sysfs, host);
	host->kvm_guests = has_kvm_guests(sysfs, host);
	host->mediated_pmu = has_mediated_pmu(sysfs, host);
}

int host_read_sysfs(struct host *host, const char *path, struct error *err)
{
	struct sysfs sysfs;

	sysfs.dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (sysfs.dir >= 0) {
		read_all(&sysfs, host);
		close(sysfs.dir);
	}
	if (cpuset_count(&host->online))
		return 0;
	host_free(host);
	fail(err, EIO, "cannot read the list of CPUs from %s/" CPU_DIR "online", path);
	return remedy(err, "tmactl needs sysfs to be mounted there.");
}

static void read_ibs(struct sysfs *sysfs, struct host_op_pmu *pmu)
{
	struct cpuset nodes;

	pmu->filters = read_text(sysfs, PMU_DIR "%s/format/swfilt", pmu->name);
	read_text(sysfs, "devices/system/node/has_cpu");
	nodes = text_as_cpus(sysfs);
	pmu->nr_nodes = cpuset_count(&nodes);
}

static void read_spe(struct sysfs *sysfs, struct host_op_pmu *pmu)
{
	if (read_text(sysfs, PMU_DIR "%s/cpumask", pmu->name))
		pmu->cpus = text_as_cpus(sysfs);
	read_text(sysfs, PMU_DIR "%s/caps/min_interval", pmu->name);
	pmu->min_period = strtoull(sysfs->text, NULL, 10);
	pmu->midr = read_midr(sysfs, &pmu->cpus);
}

struct host_op_pmu host_read_op_pmu(const struct host *host, const char *path)
{
	bool amd = host->id.vendor == MODEL_VENDOR_AMD;
	const char *name = amd ? "ibs_op" : "arm_spe_0";
	struct host_op_pmu pmu = { .cpus = host->present };
	struct sysfs sysfs;

	if (!host->known_vendor || host->id.vendor == MODEL_VENDOR_INTEL)
		return pmu;
	sysfs.dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (read_text(&sysfs, PMU_DIR "%s/type", name)) {
		snprintf(pmu.name, sizeof(pmu.name), "%s", name);
		pmu.type = strtoul(sysfs.text, NULL, 10);
		(amd ? read_ibs : read_spe)(&sysfs, &pmu);
	}
	if (sysfs.dir >= 0)
		close(sysfs.dir);
	return pmu;
}
