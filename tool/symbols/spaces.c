// SPDX-License-Identifier: GPL-2.0
/* A table of processes, each with its mappings. */
#include "symbols/spaces.h"

#include <stdlib.h>
#include <string.h>

#include "os/process.h"
#include "symbols/files.h"
#include "symbols/maps.h"
#include "util/alloc.h"
#include "util/hashmap.h"

struct process {
	pid_t pid;
	pid_t parent;
	uint64_t space; /* new at every fork and exec */
	char name[PROCESS_NAME_SIZE];
	bool complete; /* its mappings have been read, or followed from the start */
	bool ended;
	bool sampled;
	struct maps maps;
};

struct spaces {
	struct symbols *symbols;
	bool with_data;
	struct hashmap processes;
	size_t map_bytes, map_limit;
	uint64_t last_space;
};

struct spaces *spaces_new(struct symbols *symbols, size_t memory, bool with_data)
{
	struct spaces *spaces = xcalloc(1, sizeof(*spaces));

	*spaces = (struct spaces){ .symbols = symbols,
				   .with_data = with_data,
				   .map_limit = memory - memory / 8 };
	hashmap_init(&spaces->processes, sizeof(pid_t), sizeof(struct process), memory / 8);
	return spaces;
}

static void set_maps(struct spaces *spaces, struct process *process, struct maps maps)
{
	spaces->map_bytes += maps.bytes - process->maps.bytes;
	maps_free(&process->maps);
	process->maps = maps;
}

static bool keep_none(void *entry, void *spaces)
{
	set_maps(spaces, entry, (struct maps){ 0 });
	return false;
}

static bool keep_living(void *entry, void *spaces)
{
	return !((struct process *)entry)->ended || keep_none(entry, spaces);
}

void spaces_free(struct spaces *spaces)
{
	hashmap_filter(&spaces->processes, keep_none, spaces);
	hashmap_free(&spaces->processes);
	free(spaces);
}

static void forget_maps(struct spaces *spaces, bool sampled)
{
	struct hashmap *processes = &spaces->processes;

	for (size_t i = 0; i < processes->nr && spaces->map_bytes > spaces->map_limit / 4 * 3;
	     i++) {
		struct process *process = hashmap_at(processes, i);

		if (process->sampled != sampled)
			continue;
		set_maps(spaces, process, (struct maps){ 0 });
		process->complete = false;
	}
}

/* What is forgotten of a living process is read from /proc again when it is next sampled. */
static void make_room(struct spaces *spaces)
{
	struct hashmap *processes = &spaces->processes;

	if (processes->nr + 2 <= processes->capacity && spaces->map_bytes <= spaces->map_limit)
		return;
	hashmap_filter(processes, keep_living, spaces);
	if (processes->nr > processes->capacity / 4 * 3)
		hashmap_filter(processes, keep_none, spaces);
	if (!processes->nr || spaces->map_bytes > spaces->map_limit / 4 * 3)
		symbols_lost_maps(spaces->symbols);
	forget_maps(spaces, false);
	forget_maps(spaces, true);
}

/* There is room for two after make_room(). */
static struct process *process_at(struct spaces *spaces, pid_t pid)
{
	struct process *process = hashmap_get(&spaces->processes, &pid);

	if (!process->space)
		process->space = ++spaces->last_space;
	return process;
}

static struct maps maps_of(const struct spaces *spaces, pid_t tid)
{
	FILE *file = file_stream(file_open(0, "/proc/%d/maps", tid));
	struct maps maps = { 0 };

	if (file) {
		maps_read(&maps, file, spaces->with_data, spaces->map_limit / 2);
		fclose(file);
	}
	return maps;
}

static void read_maps(struct spaces *spaces, struct process *process)
{
	struct maps maps = maps_of(spaces, process->pid);

	process->complete = true;
	if (!maps.nr)
		maps = maps_of(spaces, process_living_thread(process->pid));
	if (maps.nr)
		set_maps(spaces, process, maps);
}

static struct process *mapped_process(struct spaces *spaces, pid_t pid)
{
	struct process *process;

	make_room(spaces);
	process = process_at(spaces, pid);
	if (!process->complete && !symbols_are_recorded(spaces->symbols))
		read_maps(spaces, process);
	return process;
}

static void set_name(struct process *process, const char *name)
{
	snprintf(process->name, sizeof(process->name), "%s", name);
}

static const char *name_of(const struct spaces *spaces, struct process *process)
{
	FILE *file;

	if (process->name[0])
		return process->name;
	file = symbols_are_recorded(spaces->symbols) ?
		       NULL :
		       file_stream(file_open(0, "/proc/%d/comm", process->pid));
	if (file) {
		size_t length = fread(process->name, 1, sizeof(process->name), file);

		process->name[length ? length - 1 : 0] = '\0'; /* in place of the newline */
		fclose(file);
	}
	if (!process->name[0])
		set_name(process, "[unknown]");
	return process->name;
}

static void start_space(struct spaces *spaces, struct process *process, const char *name,
			struct maps maps)
{
	set_name(process, name);
	set_maps(spaces, process, maps);
	process->space = ++spaces->last_space;
	process->complete = true;
	process->ended = false;
}

static void follow_fork(struct spaces *spaces, const struct record *record)
{
	struct process *parent = mapped_process(spaces, record->parent);
	struct process *child = process_at(spaces, record->pid);

	child->parent = parent->pid;
	start_space(spaces, child, name_of(spaces, parent), maps_copy(&parent->maps));
}

static void follow_map(struct spaces *spaces, struct process *process, const struct map *map)
{
	spaces->map_bytes -= process->maps.bytes;
	maps_insert(&process->maps, map, spaces->with_data);
	spaces->map_bytes += process->maps.bytes;
}

void spaces_update(struct spaces *spaces, const struct record *record)
{
	struct process *process;

	if (record->pid <= 0 || (record->pid != record->tid && record->kind != RECORD_MAP &&
				 record->kind != RECORD_REMAP))
		return;
	if (record->kind == RECORD_FORK) {
		if (record->parent != record->pid)
			follow_fork(spaces, record);
		return;
	}
	make_room(spaces);
	process = process_at(spaces, record->pid);
	if (record->kind == RECORD_MAP)
		follow_map(spaces, process, &record->map);
	else if (record->kind == RECORD_REMAP)
		process->complete = false;
	else if (record->kind == RECORD_EXEC)
		start_space(spaces, process, record->name, (struct maps){ 0 });
	else if (record->kind == RECORD_NAME)
		set_name(process, record->name);
	else if (record->kind == RECORD_EXIT)
		process->ended = true;
}

const char *spaces_process_name(struct spaces *spaces, pid_t pid)
{
	/* 0 is also what the kernel calls a process outside our PID namespace. */
	if (pid <= 0)
		return pid ? "[unknown]" : "swapper";
	make_room(spaces);
	return name_of(spaces, process_at(spaces, pid));
}

static unsigned int object_of(struct spaces *spaces, const struct process *process,
			      const struct map *map, enum object_kind kind)
{
	struct object_origin origin = {
		kind,		map,
		process->pid,	process->parent,
		process->space, kind == OBJECT_JIT && maps_have_file(&process->maps, "libjvm.so")
	};

	return symbols_add_object(spaces->symbols, &origin);
}

static enum object_kind kind_of_code(const struct map *map)
{
	/* A 32-bit process has another vDSO than ours. */
	if (!strcmp(map->path, "[vdso]"))
		return map->start > UINT32_MAX ? OBJECT_VDSO : OBJECT_NAME;
	return map_is_file(map) ? OBJECT_FILE : OBJECT_JIT;
}

static uint64_t spot_in(struct spaces *spaces, const struct process *process,
			struct mapping *mapping, uint64_t address)
{
	const struct map *map = &mapping->map;

	if (!mapping->object) {
		enum object_kind kind = kind_of_code(map);

		mapping->object = object_of(spaces, process, map, kind);
		mapping->origin = kind == OBJECT_JIT  ? 0 :
				  kind == OBJECT_FILE ? map->start - map->offset :
							map->start;
	}
	return spot_of(mapping->object, address - mapping->origin);
}

const struct map *spaces_map(struct spaces *spaces, pid_t pid, uint64_t address)
{
	const struct mapping *mapping =
		pid > 0 ? maps_find(&mapped_process(spaces, pid)->maps, address) : NULL;

	return mapping && mapping->map.executable ? &mapping->map : NULL;
}

uint64_t spaces_code(struct spaces *spaces, pid_t pid, uint64_t address)
{
	struct process *process;
	struct mapping *mapping;

	if (spot_object(address) == SPOT_KERNEL_OBJECT)
		return address;
	if (pid <= 0)
		return spot_of(SPOT_UNKNOWN_OBJECT, address);
	process = mapped_process(spaces, pid);
	process->sampled = true;
	mapping = maps_find(&process->maps, address);
	if (!mapping || !mapping->map.executable)
		return spot_of(SPOT_UNKNOWN_OBJECT, address);
	return spot_in(spaces, process, mapping, address);
}

struct cfi_rule spaces_cfi(struct spaces *spaces, pid_t pid, uint64_t address)
{
	return symbols_cfi(spaces->symbols, spaces_code(spaces, pid, address));
}

/* A global lies at a fixed distance above its file's code, even in the nameless pages of .bss. */
static struct data_spot global_spot(struct spaces *spaces, struct process *process,
				    uint64_t address)
{
	struct mapping *code = maps_code_below(&process->maps, address);

	if (!code)
		return (struct data_spot){ 0 };
	return (struct data_spot){ spot_in(spaces, process, code, code->map.start),
				   address - code->map.start };
}

static struct memory_id identify(const struct process *process, const struct map *map,
				 uint64_t address)
{
	if (map && !strcmp(map->path, "[vvar]"))
		return (struct memory_id){ .kind = MEMORY_VVAR, .offset = address - map->start };
	if (map && map->shared)
		return (struct memory_id){
			strncmp(map->path, "/SYSV", strlen("/SYSV")) ? MEMORY_FILE : MEMORY_SYSV,
			map->device, map->inode, address - map->start + map->offset
		};
	return (struct memory_id){ .kind = MEMORY_PRIVATE,
				   .owner = process->space,
				   .offset = address };
}

bool spaces_data(struct spaces *spaces, pid_t pid, uint64_t address, struct data_place *place)
{
	uint64_t kernel = spot_of(SPOT_KERNEL_OBJECT, 0);
	struct process *process;
	struct mapping *mapping;

	if (is_kernel_address(address)) {
		*place = (struct data_place){ .id = { .kind = MEMORY_KERNEL, .offset = address },
					      .mapping = SPOT_KERNEL_OBJECT,
					      .spot = { kernel, address - kernel } };
		return true;
	}
	if (pid <= 0 || !address)
		return false;
	process = mapped_process(spaces, pid);
	mapping = maps_find(&process->maps, address);
	*place = (struct data_place){ .id = identify(process, mapping ? &mapping->map : NULL,
						     address) };
	if (mapping && !mapping->name)
		mapping->name = object_of(spaces, process, &mapping->map, OBJECT_NAME);
	if (mapping)
		place->mapping = mapping->name;
	if (place->id.kind == MEMORY_PRIVATE)
		place->spot = global_spot(spaces, process, address);
	return true;
}
