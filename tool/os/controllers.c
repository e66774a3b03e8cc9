// SPDX-License-Identifier: GPL-2.0
/* Knows each layout of the memory controllers' PMUs, and finds the one that sysfs has. */
#include "os/controllers.h"

#include <dirent.h>
#include <string.h>

#include "os/pmu_format.h"
#include "util/alloc.h"
#include "util/statfile.h"

#define LINE_BYTES 64
#define MIB 1048576.0
#define FABRIC_EVENTS_A_CHANNEL 0x40

/* The PMU at hand, whose events are repeated for each of its CPUs. */
struct pmu {
	const struct model_cpu_id *id;
	const char *folder;
	struct cpuset cpus;
	struct controller_event *events;
	size_t nr_events;
	bool unusable;
};

static void add_terms(struct pmu *pmu, const char *terms, enum flow flow, int channel)
{
	struct controller_event *event = APPEND(pmu->events, pmu->nr_events);

	*event = (struct controller_event){ .flow = flow, .bytes = LINE_BYTES, .channel = channel };
	pmu->unusable |= !terms || !pmu_format_encode(pmu->folder, terms, &event->config);
}

static void add_code(struct pmu *pmu, int code, int umask, enum flow flow, int channel)
{
	AUTO_FREE char *terms = xasprintf("event=%#x,umask=%#x", code, umask);

	add_terms(pmu, terms, flow, channel);
}

static char *read_alias(const struct pmu *pmu, enum flow flow, const char *suffix, const char *part)
{
	return statfile_read("%s/events/cas_count_%s%s%s", pmu->folder, flow_names[flow], suffix,
			     part);
}

/* Returns false if the kernel has no such names. */
static bool add_aliases(struct pmu *pmu, const char *suffix)
{
	for (enum flow flow = FLOW_READ; flow <= FLOW_WRITE; flow++) {
		AUTO_FREE char *terms = read_alias(pmu, flow, suffix, "");
		AUTO_FREE char *scale = read_alias(pmu, flow, suffix, ".scale");
		AUTO_FREE char *unit = read_alias(pmu, flow, suffix, ".unit");

		if (!terms && flow == FLOW_READ)
			return false;
		add_terms(pmu, terms, flow, 0);
		if (unit && !strcmp(unit, "MiB\n") && scale && strtod(scale, NULL) > 0)
			pmu->events[pmu->nr_events - 1].bytes = strtod(scale, NULL) * MIB;
	}
	return true;
}

/* How many CAS_COUNT events a channel has from Sapphire Rapids on; 0 for other CPUs. */
static int intel_schedulers(const struct model_cpu_id *id)
{
	switch (id->family == 6 ? id->model : 0) {
	case 0x8f: /* Sapphire Rapids */
	case 0xcf: /* Emerald Rapids */
		return 1;
	case 0xad: /* Granite Rapids */
	case 0xae:
	case 0xaf: /* Sierra Forest */
	case 0xb6: /* Grand Ridge */
		return 2;
	default:
		return 0;
	}
}

/*
 * Linux 6.1 names no events for Sapphire Rapids. A kernel that gives a later CPU the same names
 * would count only the first of each channel's two schedulers.
 */
static void list_imc(struct pmu *pmu)
{
	int schedulers = intel_schedulers(pmu->id);

	if (add_aliases(pmu, "_sch0")) {
		pmu->unusable |= !add_aliases(pmu, "_sch1");
		return;
	}
	if (schedulers < 2 && add_aliases(pmu, ""))
		return;
	for (int i = 0; i < schedulers; i++) {
		add_code(pmu, 0x05 + i, 0xcf, FLOW_READ, 0);
		add_code(pmu, 0x05 + i, 0xf0, FLOW_WRITE, 0);
	}
}

static void list_umc(struct pmu *pmu)
{
	add_terms(pmu, "event=0x0a,rdwrmask=1", FLOW_READ, 0);
	add_terms(pmu, "event=0x0a,rdwrmask=2", FLOW_WRITE, 0);
}

static bool is_amd(const struct model_cpu_id *id, unsigned int family, unsigned int first_model)
{
	return id->family == family && (id->model & ~0xfU) == first_model;
}

/* Only on EPYC and Threadripper: a smaller fabric has other parts behind the same codes. */
static void list_fabric(struct pmu *pmu)
{
	bool zen2_or_3 = is_amd(pmu->id, 0x17, 0x30) || is_amd(pmu->id, 0x19, 0x00);
	bool zen4 = is_amd(pmu->id, 0x19, 0x10) || is_amd(pmu->id, 0x19, 0xa0);

	for (int channel = 0; zen2_or_3 && channel < 8; channel++)
		add_code(pmu, 0x07 + FABRIC_EVENTS_A_CHANNEL * channel, 0x38, FLOW_BOTH, channel);
	for (int channel = 0; zen4 && channel < 12; channel++) {
		int code = 0x1f + FABRIC_EVENTS_A_CHANNEL * channel;

		add_code(pmu, code, 0x7fe, FLOW_READ, channel);
		add_code(pmu, code, 0x7ff, FLOW_WRITE, channel);
		if (cpuset_count(&pmu->cpus) == 1)
			continue;
		/* For the other socket's CPUs. */
		add_code(pmu, code, 0xbfe, FLOW_READ, channel);
		add_code(pmu, code, 0xbff, FLOW_WRITE, channel);
	}
}

/* Those of one vendor count the same traffic, and the first that is there serves. */
static const struct layout {
	enum model_vendor vendor;
	const char *name; /* which a number may follow, as in uncore_imc_3 */
	void (*list)(struct pmu *pmu);
} layouts[] = {
	{ MODEL_VENDOR_INTEL, "uncore_imc", list_imc },
	{ MODEL_VENDOR_AMD, "amd_umc", list_umc },
	{ MODEL_VENDOR_AMD, "amd_df", list_fabric },
};

/* uncore_imc_free_running_0 is not, and would count the traffic a second time. */
static bool is_instance(const char *entry, const char *name)
{
	const char *rest = strncmp(entry, name, strlen(name)) ? "?" : entry + strlen(name);

	return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static void add_pairs(struct controllers *found, const struct pmu *pmu, unsigned int type, int cpu)
{
	for (size_t i = 0; i < pmu->nr_events; i += 2) {
		struct controller_pair *pair = APPEND(found->pairs, found->nr_pairs);

		*pair = (struct controller_pair){ type,
						  cpu,
						  { pmu->events[i], pmu->events[i + 1] } };
		pair->events[0].channel += found->nr_channels;
		pair->events[1].channel += found->nr_channels;
	}
	found->nr_channels += pmu->events[pmu->nr_events - 1].channel + 1;
}

/*
 * Returns false if it cannot be used. Its mask is empty while its socket is offline. One driver's
 * PMUs have the same events, so only the first's are read: in a mount storm, each path has to wait.
 */
static bool add_pmu(struct controllers *found, const struct layout *layout, struct pmu *pmu)
{
	AUTO_FREE char *type = statfile_read("%s/type", pmu->folder);
	AUTO_FREE char *mask = statfile_read("%s/cpumask", pmu->folder);

	if (!type || !mask || cpuset_parse(&pmu->cpus, mask, IGNORE_ERROR))
		return false;
	if (!pmu->nr_events)
		layout->list(pmu);
	if (pmu->unusable || !pmu->nr_events)
		return false;
	cpuset_for_each(cpu, &pmu->cpus)
		add_pairs(found, pmu, strtoul(type, NULL, 10), cpu);
	return true;
}

static struct controllers find_layout(const struct layout *layout, const struct model_cpu_id *id,
				      const char *devices)
{
	struct controllers found = { 0 };
	struct dirent **entries = NULL;
	int count = scandir(devices, &entries, NULL, versionsort);
	struct pmu pmu = { .id = id };
	bool usable = true;

	for (int i = 0; i < count; i++) {
		if (usable && is_instance(entries[i]->d_name, layout->name)) {
			AUTO_FREE char *folder = xasprintf("%s/%s", devices, entries[i]->d_name);

			pmu.folder = folder;
			usable = add_pmu(&found, layout, &pmu);
		}
		free(entries[i]);
	}
	free(entries);
	free(pmu.events);
	if (usable)
		return found;
	free(found.pairs);
	return (struct controllers){ 0 };
}

struct controllers controllers_find(const struct model_cpu_id *id, const char *path)
{
	AUTO_FREE char *devices = xasprintf("%s/bus/event_source/devices", path);
	struct controllers found = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(layouts) && !found.nr_pairs; i++)
		if (layouts[i].vendor == id->vendor)
			found = find_layout(&layouts[i], id, devices);
	return found;
}
