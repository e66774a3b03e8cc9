// SPDX-License-Identifier: GPL-2.0
/*
 * The places where gdb would look. A file counts only if its build id or checksum is the right one.
 */

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/files.h"
#include "symbols/object.h"
#include "util/alloc.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct wanted {
	char id[BUILD_ID_TEXT];
	const char *link;
	GElf_Word crc;
};

static uint32_t checksum(int fd)
{
	unsigned char block[1 << 16];
	uLong crc = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, got);
	return crc;
}

static bool accept(struct image *found, int fd, const struct wanted *wanted)
{
	char id[BUILD_ID_TEXT];

	*found = image_open(fd);
	image_build_id(found, id);
	if (found->elf && (wanted->id[0] ? !strcmp(id, wanted->id) : checksum(fd) == wanted->crc))
		return true;
	image_close(found);
	return false;
}

static bool by_build_id(struct image *found, const char *root, const struct wanted *wanted)
{
	return wanted->id[0] && accept(found,
				       file_open(0, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug",
						 root, wanted->id, wanted->id + 2),
				       wanted);
}

static bool by_link(struct image *found, const char *root, const char *path,
		    const struct wanted *wanted)
{
	static const char *const places[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_ROOT, "" } };
	const char *slash = strrchr(path, '/');

	if (!slash || !wanted->link || strchr(wanted->link, '/'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int fd = file_open(0, "%s%s%.*s%s/%s", root, places[i][0], (int)(slash - path),
				   path, places[i][1], wanted->link);

		if (strcmp(wanted->link, slash + 1) == 0 && i == 0 && fd >= 0)
			close(fd); /* the stripped file itself */
		else if (accept(found, fd, wanted))
			return true;
	}
	return false;
}

struct image debugfile_find(const struct image *image, const char *path, pid_t pid)
{
	struct image found = { .fd = -1 };
	struct wanted wanted;
	char root[32];

	image_build_id(image, wanted.id);
	wanted.link = dwelf_elf_gnu_debuglink(image->elf, &wanted.crc);
	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	if (!by_build_id(&found, "", &wanted) && !by_build_id(&found, root, &wanted) &&
	    !by_link(&found, root, path, &wanted))
		by_link(&found, "", path, &wanted);
	return found;
}

void kernel_build_id(char id[BUILD_ID_TEXT])
{
	FILE *notes = fopen("/sys/kernel/notes", "re");
	Elf64_Nhdr note;
	char body[256];

	id[0] = '\0';
	if (!notes)
		return;
	while (fread(&note, sizeof(note), 1, notes) == 1) {
		size_t name = (note.n_namesz + 3UL) & ~3UL,
		       size = name + ((note.n_descsz + 3UL) & ~3UL);

		if (size > sizeof(body) || fread(body, 1, size, notes) != size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && name == sizeof("GNU") &&
		    !memcmp(body, "GNU", name))
			build_id_format(body + name, note.n_descsz, id);
	}
	fclose(notes);
}

struct image debugfile_find_kernel(const char *id, const char *release)
{
	static const char *const places[][2] = {
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	struct image found = { .fd = -1 };
	struct wanted wanted = { 0 };

	snprintf(wanted.id, sizeof(wanted.id), "%s", id);
	if (!wanted.id[0] || by_build_id(&found, "", &wanted))
		return found;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (accept(&found, file_open(0, "%s%s%s", places[i][0], release, places[i][1]),
			   &wanted))
			break;
	return found;
}
