// SPDX-License-Identifier: GPL-2.0
/* Reads ELF files with libelf. */
#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_UNDERSCORES 7
#define LARGE_FILE (32 << 20)

/*
 * To map a file is to die if its owner truncates it, but libdw reads a large one's sections whole.
 */
static Elf_Cmd way_to_read(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_size > LARGE_FILE ? ELF_C_READ_MMAP : ELF_C_READ;
}

struct image image_open(int fd)
{
	struct image image = { .fd = fd };

	elf_version(EV_CURRENT);
	image.elf = fd < 0 ? NULL : elf_begin(fd, way_to_read(fd), NULL);
	if (image.elf && elf_kind(image.elf) != ELF_K_ELF)
		image_close(&image);
	else if (!image.elf && fd >= 0)
		close(fd);
	return image;
}

struct image image_open_vdso(void)
{
	ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR);
	struct image image = { .fd = -1 };

	elf_version(EV_CURRENT);
	if (header)
		image.elf = elf_memory((char *)header,
				       header->e_shoff + header->e_shnum * header->e_shentsize);
	return image;
}

void image_close(struct image *image)
{
	if (image->elf && image->fd >= 0)
		close(image->fd);
	elf_end(image->elf);
	*image = (struct image){ .fd = -1 };
}

void build_id_format(const void *bytes, size_t size, char id[BUILD_ID_TEXT])
{
	id[0] = '\0';
	for (size_t i = 0; i < size && size <= BUILD_ID_TEXT / 2; i++)
		sprintf(id + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
}

void image_build_id(const struct image *image, char id[BUILD_ID_TEXT])
{
	const void *bytes = NULL;
	ssize_t size = image->elf ? dwelf_elf_gnu_build_id(image->elf, &bytes) : 0;

	build_id_format(bytes, size > 0 ? size : 0, id);
}

bool image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	size_t strings;

	if (!image->elf || elf_getshdrstrndx(image->elf, &strings))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *own = gelf_getshdr(section, header) ?
					  elf_strptr(image->elf, strings, header->sh_name) :
					  NULL;

		if (own && !strcmp(own, name))
			return true;
	}
	return false;
}

bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t first = segment.p_offset - segment.p_offset % getpagesize();

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset >= first &&
		    offset < segment.p_offset + segment.p_filesz) {
			*address = segment.p_vaddr + offset - segment.p_offset;
			return true;
		}
	}
	return false;
}

/* The one that has @address's byte in the file. */
static bool find_segment(const struct image *image, uint64_t address, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(image->elf, i, segment); i++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

bool image_file_offset(const struct image *image, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	if (!find_segment(image, address, &segment))
		return false;
	*offset = segment.p_offset + address - segment.p_vaddr;
	return true;
}

static size_t read_at(const struct image *image, uint64_t offset, void *bytes, size_t size)
{
	const char *whole;
	size_t length;

	if (image->fd >= 0) {
		ssize_t got = pread(image->fd, bytes, size, (off_t)offset);

		return got > 0 ? got : 0;
	}
	whole = elf_rawfile(image->elf, &length);
	if (!whole || offset > length || size > length - offset)
		return 0;
	memcpy(bytes, whole + offset, size);
	return size;
}

size_t image_read(const struct image *image, uint64_t address, void *bytes, size_t size)
{
	GElf_Phdr segment;
	uint64_t into, left;

	if (!find_segment(image, address, &segment))
		return 0;
	into = address - segment.p_vaddr;
	left = segment.p_filesz - into;
	return read_at(image, segment.p_offset + into, bytes, size < left ? size : left);
}

/* Of several names for one thing, the public one: "malloc" before "__libc_malloc". */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name)
{
	size_t underscores =
		strspn(name, "_") + (strncmp(name, "__GI_", 5) ? 0 : 3); /* glibc's own */

	return 2 * (underscores < MAX_UNDERSCORES ? MAX_UNDERSCORES - underscores : 0) +
	       (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

static bool has_extent(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_size && symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT ||
		type == STT_NOTYPE);
}

void image_visit_symbols(const struct image *image, symbol_visitor *visit, void *context)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);

			if (name && name[0])
				visit(&symbol, name, context);
		}
	}
}

static void add_symbol(const GElf_Sym *symbol, const char *name, void *symtab)
{
	if (has_extent(symbol))
		symtab_add(symtab, symbol->st_value, symbol->st_size, name, rank_of(symbol, name));
}

void image_add_symbols(const struct image *image, struct symtab *symtab)
{
	image_visit_symbols(image, add_symbol, symtab);
}
