/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file: its segments, sections, symbols and bytes. */
#ifndef SYMBOLS_IMAGE_H
#define SYMBOLS_IMAGE_H

#include <gelf.h>
#include <stdbool.h>

#include "symbols/symtab.h"

#define BUILD_ID_TEXT 129

struct image {
	int fd;	  /* -1 for one in memory */
	Elf *elf; /* NULL if there is no image */
};

/* Takes over @fd, which may be -1. Anything but an ELF file gives no image. */
struct image image_open(int fd);
/* The vDSO that the kernel gives every 64-bit process. */
struct image image_open_vdso(void);
void image_close(struct image *image);

/* In hex; empty if it has none. */
void image_build_id(const struct image *image, char id[BUILD_ID_TEXT]);
void build_id_format(const void *bytes, size_t size, char id[BUILD_ID_TEXT]);
bool image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* The address to which the file offset @offset of an executable mapping was linked. */
bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address);
/* The reverse, for any address that the file has bytes for. */
bool image_file_offset(const struct image *image, uint64_t address, uint64_t *offset);
/* Returns how many bytes there were. */
size_t image_read(const struct image *image, uint64_t address, void *bytes, size_t size);

typedef void symbol_visitor(const GElf_Sym *symbol, const char *name, void *context);

/* Every one that has a name, in both tables. */
void image_visit_symbols(const struct image *image, symbol_visitor *visit, void *context);
void image_add_symbols(const struct image *image, struct symtab *symtab);

#endif
