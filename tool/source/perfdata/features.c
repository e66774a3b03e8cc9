// SPDX-License-Identifier: GPL-2.0
/* Reads those of a perf.data's features that matter here. One that is malformed is left out. */
#include <stdio.h>
#include <sys/param.h>

#include "source/perfdata/description.h"
#include "util/alloc.h"

/* Its length, with the padding, comes first. "" if it is malformed. */
static const char *take_text(struct cursor *bytes)
{
	uint32_t size = cursor_u32(bytes);
	const char *text = cursor_take(bytes, size, 1);

	if (text && memchr(text, 0, size))
		return text;
	cursor_spoil(bytes);
	return "";
}

static void take_build_ids(struct description *description, struct cursor *bytes)
{
	bytes->bad = !programs_add_build_ids(&description->programs, *bytes);
}

static void take_hostname(struct description *description, struct cursor *bytes)
{
	snprintf(description->hostname, sizeof(description->hostname), "%s", take_text(bytes));
}

static void take_release(struct description *description, struct cursor *bytes)
{
	struct recorded_host *host = &description->programs.host;

	snprintf(host->release, sizeof(host->release), "%s", take_text(bytes));
}

static void take_arch(struct description *description, struct cursor *bytes)
{
	const char *arch = take_text(bytes);

	if (!strcmp(arch, "x86_64"))
		description->arch = ARCH_X86_64;
	else if (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64"))
		description->arch = ARCH_ARM64;
	else if (arch[0])
		description->arch = strstr(arch, "64") ? ARCH_OTHER_64 : ARCH_OTHER_32;
}

static void take_nr_cpus(struct description *description, struct cursor *bytes)
{
	uint32_t online;

	cursor_u32(bytes); /* those that are possible */
	online = cursor_u32(bytes);
	description->nr_online = online <= CPUSET_MAX ? (int)online : 0;
}

void description_set_midr(struct description *description, uint64_t midr)
{
	if (!midr)
		return;
	description->midr = midr;
	description->cpu = model_cpu_of_midr(midr);
	description->knows_cpu = true;
}

/* "AuthenticAMD,25,17,1", or on Arm the MIDR. */
static void take_cpu_id(struct description *description, struct cursor *bytes)
{
	const char *text = take_text(bytes);
	bool intel = !strncmp(text, "GenuineIntel,", strlen("GenuineIntel,"));
	struct model_cpu_id *cpu = &description->cpu;
	unsigned int *numbers[] = { &cpu->family, &cpu->model, &cpu->stepping };

	if (!strncmp(text, "0x", 2) && description->arch == ARCH_ARM64)
		description_set_midr(description, strtoull(text, NULL, 16));
	if (!intel && strncmp(text, "AuthenticAMD,", strlen("AuthenticAMD,")) != 0)
		return;
	description->knows_cpu = true;
	cpu->vendor = intel ? MODEL_VENDOR_INTEL : MODEL_VENDOR_AMD;
	for (size_t i = 0; i < ARRAY_SIZE(numbers) && (text = strchr(text, ',')); i++)
		*numbers[i] = (unsigned int)strtoul(++text, NULL, 10);
}

static void take_event_names(struct description *description, struct cursor *bytes)
{
	uint32_t nr = cursor_u32(bytes), attr_size = cursor_u32(bytes);

	for (size_t i = 0; i < nr && i < description->events.nr && !bytes->bad; i++) {
		uint32_t nr_ids;

		cursor_take(bytes, attr_size, 1);
		nr_ids = cursor_u32(bytes);
		file_event_rename(&description->events.at[i], take_text(bytes));
		cursor_take(bytes, nr_ids, sizeof(uint64_t));
	}
}

static void take_cpu_lists(struct description *description, struct cursor *bytes, bool sockets)
{
	uint32_t nr = cursor_u32(bytes);
	struct cpuset cpus;

	for (uint32_t i = 0; i < MIN(nr, CPUSET_MAX) && !bytes->bad; i++) {
		if (cpuset_parse(&cpus, take_text(bytes), IGNORE_ERROR)) {
			cursor_spoil(bytes);
			return;
		}
		cpuset_for_each(cpu, &cpus) {
			struct cpu_place *place = &description->places[cpu];

			*(sockets ? &place->socket : &place->core) = (int)i;
			description->nr_places = MAX(description->nr_places, cpu + 1);
		}
	}
}

static void take_topology(struct description *description, struct cursor *bytes)
{
	if (!description->places)
		description->places = xcalloc(CPUSET_MAX, sizeof(*description->places));
	for (int cpu = 0; cpu < CPUSET_MAX; cpu++)
		description->places[cpu] = (struct cpu_place){ .socket = -1, .core = -1 };
	take_cpu_lists(description, bytes, true);
	take_cpu_lists(description, bytes, false);
	if (bytes->bad)
		description->nr_places = 0;
}

/* Only those with CPUs count. */
static void take_nodes(struct description *description, struct cursor *bytes)
{
	description->nr_nodes = 0;
	for (uint32_t nr = cursor_u32(bytes); nr && !bytes->bad; nr--) {
		cursor_take(bytes, 1, sizeof(uint32_t) + 2 * sizeof(uint64_t));
		description->nr_nodes += !!take_text(bytes)[0];
	}
}

static void take_pmus(struct description *description, struct cursor *bytes)
{
	for (uint32_t nr = cursor_u32(bytes); nr && !bytes->bad; nr--) {
		uint32_t type = cursor_u32(bytes);
		const char *name = take_text(bytes);

		if (!strcmp(name, "ibs_op"))
			description->ibs_pmu = type;
	}
	description->has_pmu_names = !bytes->bad;
}

static void take_stat(struct description *description, struct cursor *bytes __attribute__((unused)))
{
	description->of_counts = true;
}

/* With --kcore the version is 0, and the folder has one file of data. */
static void take_folder_format(struct description *description, struct cursor *bytes)
{
	description->is_part = cursor_u64(bytes);
}

/* By perf's numbers. */
static void (*const takers[])(struct description *description, struct cursor *bytes) = {
	[2] = take_build_ids,	 [3] = take_hostname,  [4] = take_release,
	[6] = take_arch,	 [7] = take_nr_cpus,   [9] = take_cpu_id,
	[12] = take_event_names, [13] = take_topology, [14] = take_nodes,
	[16] = take_pmus,	 [19] = take_stat,     [24] = take_folder_format,
};

bool description_wants_feature(uint64_t feature)
{
	return feature < ARRAY_SIZE(takers) && takers[feature];
}

bool description_add_feature(struct description *description, uint64_t feature, struct cursor bytes)
{
	if (description_wants_feature(feature))
		takers[feature](description, &bytes);
	return !bytes.bad;
}
