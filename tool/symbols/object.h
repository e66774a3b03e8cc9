/* SPDX-License-Identifier: GPL-2.0 */
/* One thing that holds code or data: a file, the kernel, or a process's generated code. */
#ifndef SYMBOLS_OBJECT_H
#define SYMBOLS_OBJECT_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "symbols/code.h"
#include "symbols/decode.h"
#include "symbols/fields.h"
#include "symbols/image.h"
#include "symbols/symbols.h"
#include "symbols/symtab.h"
#include "util/names.h"

#define NR_PLT_SECTIONS 3

struct object {
	enum object_kind kind;
	const char *path;
	pid_t pid;	/* one that had it mapped */
	pid_t java_pid; /* the same, if a JVM generated this code */
	int fd;		/* held from the first sample until it is loaded; else -1 */
	int attempts;
	const struct recorded_host *recorded; /* NULL unless the samples are a file's */
	struct build_id id;		      /* as that has it */

	/* From object_load_code() on. */
	bool code_loaded;
	struct image image;
	struct decoder *decoder;
	Dwarf_CFI *cfi;
	struct {
		uint64_t start, size;
	} plt[NR_PLT_SECTIONS];
	uint64_t code_slide;  /* what a recorded kernel's addresses are above those in the image */
	bool is_other_kernel; /* than the running one */

	/* From object_load() on. */
	bool loaded;
	struct image debug;
	struct symtab symtab;
	bool names_data; /* see struct kallsyms */
	uint64_t slide;	 /* what the kernel's addresses are above those in its debug file */

	/* From object_dwarf() on. */
	bool dwarf_loaded;
	Dwarf *dwarf;
	struct variables variables;
};

/* Gets hold of the file while the process, and perhaps its container, still exists. */
void object_hold(struct object *object, const struct object_origin *origin);
/* Only its instructions, which is quick enough to do while sampling. */
void object_load_code(struct object *object);
bool object_in_plt(const struct object *object, uint64_t address);
void object_load(struct object *object);
/* NULL without debug information. */
Dwarf *object_dwarf(struct object *object);
void object_free(struct object *object);

/* jit.c */

/* As process @pid sees it, in its own root and by its own number. -1 if there is none to trust. */
int jit_open(pid_t pid);
void jit_read(struct symtab *symtab, FILE *file);

/* The running kernel's symbols, its modules' included. */
struct kallsyms {
	struct symtab symtab; /* a module's symbol is named "name\t[module]" */
	uint64_t text;	      /* where the kernel's code starts */
	bool has_data;	      /* variables are listed too: CONFIG_KALLSYMS_ALL */
	bool hidden;	      /* the addresses are withheld from this user */
};

/* Parses /proc/kallsyms; @file may be NULL. */
void kallsyms_read(struct kallsyms *kallsyms, FILE *file);

/* debugfile.c */

/* For @image, which process @pid knows as @path. Looks in that process's root, and in ours. */
struct image debugfile_find(const struct image *image, const char *path, pid_t pid);

/* Of the running kernel; empty if it has none. */
void kernel_build_id(char id[BUILD_ID_TEXT]);
/* The vmlinux with that build id. */
struct image debugfile_find_kernel(const char *id, const char *release);

/* recorded.c */

/* The counterparts of object_hold() and object_load() for an object that is recorded. */
void recorded_hold(struct object *object, const struct object_origin *origin);
void recorded_load_kernel(struct object *object);
struct image recorded_debug_file(const struct object *object);
/* Says why it has no names. */
void recorded_note_gap(const struct object *object, struct notes *notes);

/* source_lines.c */

/* Fills in code->source and code->inlined for @address. code->function is already set. */
void source_locate(Dwarf *dwarf, uint64_t address, struct names *names, struct code *code);

#endif
