// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the code that a file of samples speaks of. A program counts only if it has the recorded
 * build id; without one, only if it is provably the very file that was mapped.
 */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/files.h"
#include "symbols/object.h"
#include "util/clock.h"

static void id_text(const struct build_id *id, char text[BUILD_ID_TEXT])
{
	build_id_format(id->bytes, id->size, text);
}

/* perf before Linux 5.10 padded a shorter id with zeroes. */
static bool is_same_id(const char *recorded, const char *found)
{
	size_t length = strlen(found);

	return length && !strncmp(recorded, found, length) &&
	       !recorded[length + strspn(recorded + length, "0")];
}

/* perf keeps a copy of all that it samples, and "perf archive" carries that to other hosts. */
static int open_cached(const struct build_id *id, const char *name)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	char text[BUILD_ID_TEXT];

	id_text(id, text);
	if (!id->size || !(folder ?: home))
		return -1;
	return file_open(0, "%s%s/.build-id/%.2s/%s/%s", folder ?: home, folder ? "" : "/.debug",
			 text, text + 2, name);
}

static bool has_id(const struct image *image, const struct build_id *id)
{
	char recorded[BUILD_ID_TEXT], found[BUILD_ID_TEXT];

	id_text(id, recorded);
	image_build_id(image, found);
	return is_same_id(recorded, found);
}

static bool accept(struct image *image, int fd, const struct build_id *id)
{
	*image = image_open(fd);
	if (!has_id(image, id))
		image_close(image);
	return image->elf;
}

static struct image find_by_id(const struct recorded_host *host, const struct build_id *id,
			       const char *path)
{
	struct image image;

	if (!accept(&image, open_cached(id, "elf"), id) &&
	    !accept(&image, file_open(0, "%s", path), id) && host->folder)
		accept(&image, file_open(0, "%s/%s", host->folder, names_base(path)), id);
	return image;
}

/* For a file that has lost its host's name, the device has to be the same too. */
static struct image find_unchanged(const struct recorded_host *host, const struct map *map)
{
	bool may_be_here = host->is_this_host || !host->release[0];
	struct image image = image_open(may_be_here ? file_open(0, "%s", map->path) : -1);
	struct stat status;

	if (image.elf && (map->device == MAP_NO_DEVICE || fstat(image.fd, &status) ||
			  (!host->is_this_host && status.st_dev != map->device) ||
			  (uint32_t)status.st_ino != (uint32_t)map->inode ||
			  timespec_ns(status.st_ctim) >= host->not_after))
		image_close(&image);
	return image;
}

static struct image find_vdso(const struct recorded_host *host, const struct build_id *id)
{
	struct image image;

	if (accept(&image, open_cached(id, "vdso"), id))
		return image;
	image = image_open_vdso();
	if (id->size ? !has_id(&image, id) : !host->is_this_host)
		image_close(&image);
	return image;
}

static int find_jit_map(const struct recorded_host *host, pid_t pid)
{
	int fd = host->folder ? file_open(0, "%s/perf-%d.map", host->folder, pid) : -1;

	return fd < 0 && host->is_this_host ? jit_open(pid) : fd;
}

void recorded_hold(struct object *object, const struct object_origin *origin)
{
	const struct recorded_host *host = object->recorded;
	const struct map *map = origin->map;

	object->id = map->build_id;
	if (object->kind == OBJECT_JIT)
		object->fd = find_jit_map(host, origin->pid);
	else if (object->kind == OBJECT_VDSO)
		object->image = find_vdso(host, &object->id);
	else if (object->kind == OBJECT_FILE)
		object->image = object->id.size ? find_by_id(host, &object->id, map->path) :
						  find_unchanged(host, map);
}

struct image recorded_debug_file(const struct object *object)
{
	struct image image;

	accept(&image, open_cached(&object->id, "debug"), &object->id);
	return image;
}

static uint64_t address_of(const struct symtab *symtab, const char *name)
{
	for (size_t i = 0; i < symtab->nr; i++)
		if (!strcmp(symtab_name(symtab, &symtab->at[i]), name))
			return symtab->at[i].start;
	return 0;
}

static bool lies_in_module(const struct recorded_host *host, const char *name, uint64_t address)
{
	for (size_t i = 0; i < host->nr_modules; i++)
		if (address >= host->modules[i].start && address < host->modules[i].end)
			return !strcmp(name, host->modules[i].name);
	return false;
}

/* Each boot puts the kernel elsewhere, and its modules wherever there is room. */
static void relocate(const struct recorded_host *host, struct symtab *symtab, uint64_t shift)
{
	size_t kept = 0;

	for (size_t i = 0; i < symtab->nr; i++) {
		struct symbol symbol = symtab->at[i];
		const char *module = strchr(symtab_name(symtab, &symbol), '\t');

		symbol.start += module ? 0 : shift;
		if (!module || lies_in_module(host, module + 1, symbol.start))
			symtab->at[kept++] = symbol;
	}
	symtab->nr = kept;
	symtab_sort(symtab);
}

/* With @same_boot, only a list that needs no relocation will do. */
static bool take_kallsyms(struct object *object, int fd, bool same_boot)
{
	const struct recorded_host *host = object->recorded;
	FILE *file = file_stream(fd);
	struct kallsyms kallsyms;
	uint64_t mark;

	kallsyms_read(&kallsyms, file);
	if (file)
		fclose(file);
	mark = address_of(&kallsyms.symtab, host->kernel_mark);
	if (!mark || (same_boot && mark != host->kernel_mark_at)) {
		symtab_free(&kallsyms.symtab);
		return false;
	}
	object->symtab = kallsyms.symtab;
	object->names_data = kallsyms.has_data;
	object->code_slide = host->kernel_mark_at - mark;
	relocate(host, &object->symtab, object->code_slide);
	return true;
}

static struct image find_vmlinux(const struct recorded_host *host)
{
	struct image image = find_by_id(host, &host->kernel_id, "/vmlinux");
	char id[BUILD_ID_TEXT];

	id_text(&host->kernel_id, id);
	return image.elf ? image : debugfile_find_kernel(id, host->release);
}

/* Arm's kernel has a header between _text and _stext. */
static void take_vmlinux(struct object *object)
{
	const struct recorded_host *host = object->recorded;
	GElf_Shdr text;

	object->debug = find_vmlinux(host);
	if (!(!strcmp(host->kernel_mark, "_text") &&
	      image_section(&object->debug, ".head.text", &text)) &&
	    !image_section(&object->debug, ".text", &text)) {
		image_close(&object->debug);
		return;
	}
	object->slide = host->kernel_mark_at - text.sh_addr;
	if (!object->image.elf) {
		object->image = image_open(dup(object->debug.fd));
		object->code_slide = object->slide;
	}
	if (object->symtab.nr)
		return;
	image_add_symbols(&object->debug, &object->symtab);
	relocate(host, &object->symtab, object->slide);
	object->names_data = true;
}

void recorded_load_kernel(struct object *object)
{
	const struct recorded_host *host = object->recorded;
	char recorded[BUILD_ID_TEXT], running[BUILD_ID_TEXT];

	object->id = host->kernel_id;
	id_text(&object->id, recorded);
	kernel_build_id(running);
	object->is_other_kernel =
		recorded[0] ? !is_same_id(recorded, running) : !host->is_this_host;
	if (!host->kernel_mark_at)
		return;
	if (object->is_other_kernel ||
	    !take_kallsyms(object, file_open(0, "/proc/kallsyms"), !recorded[0]))
		take_kallsyms(object, open_cached(&object->id, "kallsyms"), false);
	else if (!object->code_slide)
		object->image = image_open(file_open(0, "/proc/kcore"));
	take_vmlinux(object);
}

void recorded_note_gap(const struct object *object, struct notes *notes)
{
	const char *what = object->kind == OBJECT_KERNEL ? "The kernel" : object->path;
	char id[BUILD_ID_TEXT];

	id_text(&object->id, id);
	if (object->kind == OBJECT_KERNEL && !object->recorded->kernel_mark_at)
		notes_add(notes,
			  "The kernel has no names, because it hid its addresses from perf.");
	else if (id[0])
		notes_add(
			notes,
			"%.300s has no names, because nothing here has its build id, %s. Run 'perf archive' where it was recorded, and unpack that into ~/.debug here; or put the %s beside the file.",
			what, id, object->kind == OBJECT_KERNEL ? "vmlinux" : "program");
	else
		notes_add(
			notes,
			"%.300s has no names, because the file lacks its build id, and nothing here is provably the same. 'perf record --buildid-mmap' has those even in a pipe, or if it is killed.",
			what);
}
