/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives names to code and data. While sampling, an address becomes a spot: an object's number and
 * an offset in it, which mean the same in every process and after its end. Spots are looked up
 * once the sampling is over.
 */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "source/recorded_host.h"
#include "symbols/cfi.h"
#include "symbols/code.h"
#include "symbols/decode.h"
#include "util/names.h"
#include "util/notes.h"

#define SPOT_OFFSET_BITS 48
#define SPOT_UNKNOWN_OBJECT 0
#define SPOT_KERNEL_OBJECT 0xffff /* so that a kernel address is its own spot */

enum object_kind {
	OBJECT_NAME, /* nothing is known but its name */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_KERNEL,
};

struct object_origin {
	enum object_kind kind;
	const struct map *map;
	pid_t pid, parent;
	uint64_t space; /* OBJECT_JIT: whose it is, */
	bool in_java;	/* and whether that has a JVM mapped */
};

/* Data that may be a global variable: @distance bytes above the spot @anchor. */
struct data_spot {
	uint64_t anchor, distance;
};

struct datum {
	const char *object;
	const char *symbol;
	uint64_t offset;   /* in the symbol */
	const char *field; /* "table.slot[2].hits", "table+24" */
	int field_size;	   /* of a scalar that starts at this byte; else 0 */
};

struct symbols;

static inline uint64_t spot_of(unsigned int object, uint64_t offset)
{
	return (uint64_t)object << SPOT_OFFSET_BITS | (offset & ((1ULL << SPOT_OFFSET_BITS) - 1));
}

static inline unsigned int spot_object(uint64_t spot)
{
	return spot >> SPOT_OFFSET_BITS;
}

/* Every string that it returns is in @names, and so outlives it. */
struct symbols *symbols_new(struct names *names);
void symbols_free(struct symbols *symbols);

/*
 * Before all else, for the samples of a file: nothing is then taken from this host's processes. The
 * @host lasts as long as @symbols, and may be NULL.
 */
void symbols_set_host(struct symbols *symbols, const struct recorded_host *host);
bool symbols_are_recorded(const struct symbols *symbols);
/* Some of such a file's mappings found no room. */
void symbols_lost_maps(struct symbols *symbols);

/* Returns the object's number, which is SPOT_UNKNOWN_OBJECT once there are too many. */
unsigned int symbols_add_object(struct symbols *symbols, const struct object_origin *origin);
const char *symbols_object_path(const struct symbols *symbols, unsigned int object);

/* The function alone, which needs no debug information. */
void symbols_function(struct symbols *symbols, uint64_t spot, struct code *code);
/* With the source line and the inlined functions. */
void symbols_code(struct symbols *symbols, uint64_t spot, struct code *code);
/* The function's name, or else its object's in brackets. */
const char *symbols_label(struct symbols *symbols, const struct code *code);
/* Returns how many bytes of code there were. */
size_t symbols_read(struct symbols *symbols, uint64_t spot, void *bytes, size_t size);
/* The open file that has the code, or -1. */
int symbols_file(struct symbols *symbols, uint64_t spot);
bool symbols_instruction(struct symbols *symbols, uint64_t spot, struct instruction *instruction);
/* How to find the caller: by the object's own tables, or else by the frame pointer. */
struct cfi_rule symbols_cfi(struct symbols *symbols, uint64_t spot);

/* For an access of @width bytes, or 0. False if no symbol covers it. */
bool symbols_data(struct symbols *symbols, struct data_spot spot, int width, struct datum *datum);

/* Names only the field, for kernel memory that is known to hold a struct or typedef @type. */
void symbols_kernel_field(struct symbols *symbols, const char *type, uint64_t offset, int width,
			  struct datum *datum);
/* A sentence on why the kernel's data at @address has no symbol. */
const char *symbols_why_nameless(struct symbols *symbols, uint64_t address);

/* Says what could not be named so far, and why. */
void symbols_note_gaps(const struct symbols *symbols, struct notes *notes);

#endif
