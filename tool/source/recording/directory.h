/* SPDX-License-Identifier: GPL-2.0 */
/* A directory of recordings that stays within a size, by giving up its oldest files. */
#ifndef SOURCE_RECORDING_DIRECTORY_H
#define SOURCE_RECORDING_DIRECTORY_H

#include "topdown/counts/interval.h"

#define SHELF_DEFAULT "/var/lib/tmactl"
#define SHELF_MIN_SIZE (64 << 10)

struct paths {
	char **at;
	size_t nr;
};

/* The recordings in the directory @path, in the order of their names; or @path itself. */
int shelf_list(const char *path, struct paths *paths, struct error *err);
void paths_free(struct paths *paths);

/* When the newest recording that a recorder made in @directory ends, or 0. */
int64_t shelf_end(const char *directory);

struct shelf;

/* Makes the directory if need be, and fails with EBUSY if another recorder has it. */
struct shelf *shelf_open(const char *directory, uint64_t max_size, json_t *origin,
			 struct error *err);
void shelf_close(struct shelf *shelf);

int shelf_add(struct shelf *shelf, const struct interval *interval, struct error *err);
int shelf_sync(struct shelf *shelf, struct error *err);

/* A path, without a suffix, for files that are to age with the recordings. The caller frees it. */
char *shelf_stem(const struct shelf *shelf, int64_t time);
/* Takes the size of such files into account, once they are written. */
int shelf_tidy(struct shelf *shelf, struct error *err);

/* "20261225T031200Z", for a file's name. The caller frees it. */
char *shelf_stamp(int64_t time);

#endif
