// SPDX-License-Identifier: GPL-2.0
/* While sampling an object is only a descriptor. It is read afterwards, and only if it matters. */
#include "symbols/object.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/process.h"
#include "symbols/files.h"
#include "symbols/maps.h"

#define MAX_ATTEMPTS 16
#define MAPS_MEMORY ((size_t)4 << 20)

/*
 * A path may lead to another file by now, or from here. Only the inode's low bits can be compared:
 * overlayfs and btrfs show stat() another device, and overlayfs marks the high bits.
 */
static int if_same_file(int fd, const struct map *map)
{
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && (uint32_t)status.st_ino == (uint32_t)map->inode))
		return fd;
	close(fd);
	return -1;
}

/*
 * Once overlayfs has copied a file up, older kernels give its mapping another inode than stat()
 * does. So a file that was opened by its mapping counts if the process's list still has that inode
 * there.
 */
static bool is_still_mapped(int fd, pid_t tid, const struct map *map)
{
	const struct mapping *mapping;
	struct maps maps = { 0 };
	struct stat status;
	FILE *list;
	bool mapped;

	if (fd < 0 || fstat(fd, &status) || (uint32_t)status.st_ino == (uint32_t)map->inode)
		return false;
	list = file_stream(file_open(0, "/proc/%d/maps", tid));
	if (!list)
		return false;
	maps_read(&maps, list, true, MAPS_MEMORY);
	fclose(list);
	mapping = maps_find(&maps, map->start);
	mapped = mapping && mapping->map.inode == map->inode;
	maps_free(&maps);
	return mapped;
}

static int open_mapped(const struct object_origin *origin, pid_t tid)
{
	const struct map *map = origin->map;
	const pid_t roots[] = { tid, origin->parent, getpid() };
	int fd = file_open(0, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, map->start, map->end);

	if (!is_still_mapped(fd, tid, map))
		fd = if_same_file(fd, map);

	for (size_t i = 0; fd < 0 && i < sizeof(roots) / sizeof(*roots); i++)
		fd = if_same_file(file_open(0, "/proc/%d/root%s", roots[i], map->path), map);
	return fd >= 0 ? fd : if_same_file(file_open(0, "/proc/%d/exe", tid), map);
}

void object_hold(struct object *object, const struct object_origin *origin)
{
	if (object->fd >= 0 || object->image.elf || object->attempts == MAX_ATTEMPTS)
		return;
	if (object->recorded) {
		object->attempts = MAX_ATTEMPTS;
		recorded_hold(object, origin);
		return;
	}
	object->attempts++;
	object->code_loaded = false;
	object->pid = origin->pid;
	if (object->kind == OBJECT_FILE) {
		object->pid = process_living_thread(origin->pid);
		object->fd = open_mapped(origin, object->pid);
	} else if (object->kind == OBJECT_JIT) {
		object->fd = jit_open(origin->pid);
		object->java_pid = origin->in_java ? origin->pid : 0;
	}
}

static void load_frames(struct object *object)
{
	static const char *const names[NR_PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.got" };
	GElf_Shdr section;

	object->cfi = dwarf_getcfi_elf(object->image.elf);
	for (int i = 0; i < NR_PLT_SECTIONS; i++) {
		if (image_section(&object->image, names[i], &section)) {
			object->plt[i].start = section.sh_addr;
			object->plt[i].size = section.sh_size;
		}
	}
}

void object_load_code(struct object *object)
{
	GElf_Ehdr header;

	if (object->code_loaded || object->kind == OBJECT_JIT || object->kind == OBJECT_NAME)
		return;
	object->code_loaded = true;
	/* The kernel's live code, since it patches itself. */
	if (!object->recorded)
		object->image =
			object->kind == OBJECT_VDSO   ? image_open_vdso() :
			object->kind == OBJECT_KERNEL ? image_open(file_open(0, "/proc/kcore")) :
							image_open(object->fd);
	else if (object->kind == OBJECT_KERNEL)
		recorded_load_kernel(object);
	object->fd = -1;
	if (gelf_getehdr(object->image.elf, &header))
		object->decoder = decoder_new(header.e_machine);
	if (object->image.elf && object->kind != OBJECT_KERNEL)
		load_frames(object);
}

bool object_in_plt(const struct object *object, uint64_t address)
{
	for (int i = 0; i < NR_PLT_SECTIONS; i++)
		if (address - object->plt[i].start < object->plt[i].size)
			return true;
	return false;
}

static void load_symbols(struct object *object)
{
	GElf_Shdr section;

	if (!object->image.elf)
		return;
	if (!image_section(&object->image, ".debug_info", &section))
		object->debug = debugfile_find(&object->image, object->path, object->pid);
	if (object->recorded && !object->debug.elf)
		object->debug = recorded_debug_file(object);
	image_add_symbols(&object->image, &object->symtab);
	image_add_symbols(&object->debug, &object->symtab);
	symtab_sort(&object->symtab);
}

static void load_jit(struct object *object)
{
	FILE *file = file_stream(object->fd >= 0 || object->recorded ? object->fd :
								       jit_open(object->pid));

	if (!file)
		return;
	jit_read(&object->symtab, file);
	symtab_sort(&object->symtab);
	fclose(file);
}

static void load_kernel(struct object *object)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char id[BUILD_ID_TEXT];
	struct kallsyms kallsyms;
	struct utsname system;
	GElf_Shdr text;

	kallsyms_read(&kallsyms, file);
	if (file)
		fclose(file);
	object->symtab = kallsyms.symtab;
	object->names_data = kallsyms.has_data;
	if (kallsyms.hidden || uname(&system))
		return;
	kernel_build_id(id);
	object->debug = debugfile_find_kernel(id, system.release);
	if (kallsyms.text && image_section(&object->debug, ".text", &text))
		object->slide = kallsyms.text - text.sh_addr;
	else
		image_close(&object->debug);
}

void object_load(struct object *object)
{
	if (object->loaded)
		return;
	object->loaded = true;
	object_load_code(object);
	if (object->kind == OBJECT_FILE || object->kind == OBJECT_VDSO)
		load_symbols(object);
	else if (object->kind == OBJECT_JIT)
		load_jit(object);
	else if (object->kind == OBJECT_KERNEL && !object->recorded)
		load_kernel(object);
	object->fd = -1;
}

Dwarf *object_dwarf(struct object *object)
{
	Elf *elf = object->debug.elf ?: object->kind == OBJECT_FILE ? object->image.elf : NULL;

	if (!object->dwarf_loaded && elf)
		object->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	object->dwarf_loaded = true;
	return object->dwarf;
}

void object_free(struct object *object)
{
	if (object->fd >= 0)
		close(object->fd);
	variables_free(&object->variables);
	dwarf_end(object->dwarf);
	dwarf_cfi_end(object->cfi);
	decoder_free(object->decoder);
	symtab_free(&object->symtab);
	image_close(&object->debug);
	image_close(&object->image);
}
