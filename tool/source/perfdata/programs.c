// SPDX-License-Identifier: GPL-2.0
/* perf lists build ids by path, or else has one in each mapping, in place of its inode. */
#include "source/perfdata/programs.h"

#include <stdio.h>
#include <sys/param.h>
#include <zlib.h>

#include "util/alloc.h"
#include "util/names.h"

#define ID_MEMORY ((size_t)2 << 20) /* some 50,000 */
#define MAX_MODULES 4096
#define MISC_BUILD_ID_SIZE (1 << 15)
#define ID_FIELD 24
#define KERNEL_NAME "[kernel.kallsyms]"

struct listed_id {
	uint64_t path;
	struct build_id id;
	bool ambiguous; /* two containers had different files at this path */
};

void programs_init(struct programs *programs)
{
	*programs = (struct programs){ 0 };
	hashmap_init(&programs->ids, sizeof(uint64_t), sizeof(struct listed_id), ID_MEMORY);
}

void programs_free(struct programs *programs)
{
	hashmap_free(&programs->ids);
	free(programs->host.modules);
	free(programs->host.folder);
}

static uint64_t hash_of(const char *path)
{
	const Bytef *bytes = (const Bytef *)path;

	return (uint64_t)adler32_z(1, bytes, strlen(path)) << 32 | crc32_z(0, bytes, strlen(path));
}

static void add_build_id(struct programs *programs, int mode, const struct build_id *id,
			 const char *path)
{
	uint64_t hash = hash_of(path);
	struct listed_id *listed;

	if (mode == PERF_RECORD_MISC_KERNEL &&
	    (!strcmp(path, KERNEL_NAME) || strstr(names_base(path), "vmlinux")))
		programs->host.kernel_id = *id;
	listed = mode == PERF_RECORD_MISC_USER ? hashmap_get(&programs->ids, &hash) : NULL;
	if (!listed)
		return;
	listed->ambiguous |= listed->id.size && memcmp(&listed->id, id, sizeof(*id)) != 0;
	listed->id = *id;
}

bool programs_add_build_ids(struct programs *programs, struct cursor records)
{
	while (cursor_left(&records)) {
		struct cursor record = records;
		uint64_t header = cursor_u64(&record);
		uint16_t misc = (uint16_t)(header >> 32), size = (uint16_t)(header >> 48);
		struct build_id id = { sizeof(id.bytes), { 0 } };
		const uint8_t *field;
		const char *path;

		cursor_take(&records, size, 1);
		if (records.bad || records.at <= record.at)
			return false;
		record.end = records.at;
		cursor_u32(&record); /* a guest's pid */
		field = cursor_take(&record, 1, ID_FIELD);
		path = cursor_string(&record);
		if (!field || !path)
			return false;
		if (misc & MISC_BUILD_ID_SIZE)
			id.size = MIN(field[sizeof(id.bytes)], id.size);
		memcpy(id.bytes, field, id.size);
		add_build_id(programs, misc & PERF_RECORD_MISC_CPUMODE_MASK, &id, path);
	}
	return true;
}

void programs_complete(const struct programs *programs, struct map *map)
{
	uint64_t hash = hash_of(map->path);
	const struct listed_id *listed = hashmap_find(&programs->ids, &hash);

	if (!map->build_id.size && listed && !listed->ambiguous)
		map->build_id = listed->id;
	if (map->inode || map->path[0] != '/' || map->path[1] == '/')
		return;
	map->device = MAP_NO_DEVICE;
	map->inode = hash ^ crc32_z(0, map->build_id.bytes, map->build_id.size);
}

/* "/lib/modules/6.1/kernel/dm-mod.ko.xz" is "[dm_mod]". */
static void name_module(struct kernel_module *module, const char *path)
{
	const char *base = names_base(path) + (path[0] == '[');

	snprintf(module->name, sizeof(module->name), "[%.*s]", (int)strcspn(base, ".]"), base);
	for (char *dash = module->name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

void programs_add_kernel_map(struct programs *programs, const struct map *map)
{
	struct recorded_host *host = &programs->host;
	struct kernel_module *module;

	if (!strncmp(map->path, KERNEL_NAME, strlen(KERNEL_NAME))) {
		snprintf(host->kernel_mark, sizeof(host->kernel_mark), "%s",
			 map->path + strlen(KERNEL_NAME));
		host->kernel_mark_at = map->offset;
		if (map->build_id.size)
			host->kernel_id = map->build_id;
	} else if (host->nr_modules < MAX_MODULES) {
		module = APPEND(host->modules, host->nr_modules);
		*module = (struct kernel_module){ .start = map->start, .end = map->end };
		name_module(module, map->path);
	}
}
