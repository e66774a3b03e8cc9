// SPDX-License-Identifier: GPL-2.0
/* The kernel reports no unmapping, so a mapping lasts until another takes its place. */
#include "symbols/maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "util/alloc.h"
#include "util/names.h"

#define MAX_DATA_MAPPINGS 16 /* between a file's code and the end of its data */

bool map_is_file(const struct map *map)
{
	static const char *const stand_ins[] = { "/dev/zero", "/anon_hugepage", "/SYSV",
						 "/memfd:doublemapper" };

	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++)
		if (!strncmp(map->path, stand_ins[i], strlen(stand_ins[i])))
			return false;
	return map->inode;
}

/* The first mapping that ends above @address. */
static size_t first_above(const struct maps *maps, uint64_t address)
{
	size_t low = 0;

	for (size_t left = maps->nr; left;) {
		size_t half = left / 2;
		bool below = maps->at[low + half].map.end <= address;

		low += below ? half + 1 : 0;
		left = below ? left - half - 1 : half;
	}
	return low;
}

/* The array may be twice as long as it need be. */
static size_t bytes_of(const struct map *map)
{
	return 2 * sizeof(struct mapping) + strlen(map->path) + 1;
}

static void put(struct maps *maps, size_t index, struct map map)
{
	APPEND(maps->at, maps->nr);
	memmove(&maps->at[index + 1], &maps->at[index], (maps->nr - 1 - index) * sizeof(*maps->at));
	map.path = xstrdup(map.path);
	maps->at[index] = (struct mapping){ .map = map };
	maps->bytes += bytes_of(&map);
}

static void drop(struct maps *maps, size_t index)
{
	maps->bytes -= bytes_of(&maps->at[index].map);
	free((char *)maps->at[index].map.path);
	memmove(&maps->at[index], &maps->at[index + 1], (--maps->nr - index) * sizeof(*maps->at));
}

/* Makes @address a border between mappings, and returns the index of the first one above it. */
static size_t split_at(struct maps *maps, uint64_t address)
{
	size_t index = first_above(maps, address);
	struct map upper;

	if (index == maps->nr || maps->at[index].map.start >= address)
		return index;
	upper = maps->at[index].map;
	upper.offset += address - upper.start;
	upper.start = address;
	maps->at[index].map.end = address;
	put(maps, index + 1, upper);
	return index + 1;
}

void maps_insert(struct maps *maps, const struct map *map, bool with_data)
{
	size_t first, end;

	if (map->end <= map->start)
		return;
	first = split_at(maps, map->start);
	for (end = split_at(maps, map->end); end > first; end--)
		drop(maps, end - 1);
	if (map->executable || (with_data && (map->inode || map->shared || map->path[0] == '[')))
		put(maps, first, *map);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_line(char *line, struct map *map)
{
	unsigned int major;
	char *at;

	map->start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	map->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, sizeof(" rwxp")) < sizeof(" rwxp"))
		return false;
	map->executable = at[3] == 'x';
	map->shared = at[4] == 's';
	map->offset = strtoull(at + strlen(" rwxp"), &at, 16);
	major = strtoul(at, &at, 16);
	if (*at != ':')
		return false;
	map->device = makedev(major, strtoul(at + 1, &at, 16));
	map->inode = strtoull(at, &at, 10);
	*strchrnul(at, '\n') = '\0';
	map->path = at + strspn(at, " ");
	return true;
}

void maps_read(struct maps *maps, FILE *file, bool with_data, size_t limit)
{
	char *line = NULL;
	size_t room = 0;
	struct map map;

	while (maps->bytes < limit && getline(&line, &room, file) > 0)
		if (parse_line(line, &map))
			maps_insert(maps, &map, with_data);
	free(line);
}

struct maps maps_copy(const struct maps *maps)
{
	struct maps copy = { 0 };

	for (size_t i = 0; i < maps->nr; i++)
		put(&copy, i, maps->at[i].map);
	return copy;
}

void maps_free(struct maps *maps)
{
	for (size_t i = 0; i < maps->nr; i++)
		free((char *)maps->at[i].map.path);
	free(maps->at);
	*maps = (struct maps){ 0 };
}

struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	size_t index = first_above(maps, address);

	return index < maps->nr && maps->at[index].map.start <= address ? &maps->at[index] : NULL;
}

struct mapping *maps_code_below(const struct maps *maps, uint64_t address)
{
	size_t index = first_above(maps, address);

	for (size_t back = 0; back <= index && back <= MAX_DATA_MAPPINGS; back++) {
		struct mapping *mapping = index - back < maps->nr ? &maps->at[index - back] : NULL;

		if (mapping && mapping->map.start <= address && mapping->map.executable &&
		    map_is_file(&mapping->map))
			return mapping;
	}
	return NULL;
}

bool maps_have_file(const struct maps *maps, const char *base_name)
{
	for (size_t i = 0; i < maps->nr; i++)
		if (!strcmp(names_base(maps->at[i].map.path), base_name))
			return true;
	return false;
}
