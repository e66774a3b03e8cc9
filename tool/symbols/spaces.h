/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address spaces of the sampled processes, as they were at the time of each sample. They follow
 * the records; /proc is read only for a process that is older than the run, when it first matters,
 * and never for a file's samples.
 */
#ifndef SYMBOLS_SPACES_H
#define SYMBOLS_SPACES_H

#include "symbols/symbols.h"

#define PROCESS_NAME_SIZE 16

/* Equal for two addresses exactly if they are the same memory. */
struct memory_id {
	uint64_t kind; /* one of the below */
	uint64_t device, owner;
	uint64_t offset;
};

enum {
	MEMORY_KERNEL,
	MEMORY_PRIVATE, /* of one address space */
	MEMORY_FILE,	/* shared; anonymous shared memory has an inode too */
	MEMORY_SYSV,	/* whose ids clash with those inodes */
	MEMORY_VVAR,	/* the kernel's clock data, which every process maps */
};

struct data_place {
	struct memory_id id;
	unsigned int
		mapping; /* an object, for its name; SPOT_UNKNOWN_OBJECT for anonymous memory */
	struct data_spot spot;
};

struct spaces;

/* Unless @with_data, only code is followed. */
struct spaces *spaces_new(struct symbols *symbols, size_t memory, bool with_data);
void spaces_free(struct spaces *spaces);

/* Takes any record but a sample. */
void spaces_update(struct spaces *spaces, const struct record *record);

/* Lasts until the next call. */
const char *spaces_process_name(struct spaces *spaces, pid_t pid);
/* The code that is mapped there, until the next call; or NULL. */
const struct map *spaces_map(struct spaces *spaces, pid_t pid, uint64_t address);
uint64_t spaces_code(struct spaces *spaces, pid_t pid, uint64_t address);
struct cfi_rule spaces_cfi(struct spaces *spaces, pid_t pid, uint64_t address);
/* False if it cannot be told whose memory that is. */
bool spaces_data(struct spaces *spaces, pid_t pid, uint64_t address, struct data_place *place);

#endif
