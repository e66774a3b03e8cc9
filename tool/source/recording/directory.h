/* SPDX-License-Identifier: GPL-2.0 */
/* A directory of recordings that stays within a size, by rolling up and removing old files. */
#ifndef SOURCE_RECORDING_DIRECTORY_H
#define SOURCE_RECORDING_DIRECTORY_H

#include "source/recording/reader.h"
#include "topdown/counts/interval.h"

#define RECORDING_DIR_DEFAULT "/var/lib/tmactl"
#define RECORDING_DIR_MIN_SIZE (64 << 10)

struct paths {
	char **at;
	size_t nr;
};

/* The recordings in the directory @path, in the order of their names; or @path itself. */
int recording_dir_list(const char *path, struct paths *paths, struct error *err);
void paths_free(struct paths *paths);

/* Of the newest recording that a recorder made in @directory. */
struct tail recording_dir_end(const char *directory);

struct recording_dir;

/* Makes the directory if need be, and fails with EBUSY if another recorder has it. */
struct recording_dir *recording_dir_open(const char *directory, uint64_t max_size, json_t *origin,
					 struct error *err);
void recording_dir_close(struct recording_dir *dir);

int recording_dir_add(struct recording_dir *dir, const struct interval *interval,
		      struct error *err);
int recording_dir_sync(struct recording_dir *dir, struct error *err);

/* A path, without a suffix, for files that are to age with the recordings. The caller frees it. */
char *recording_dir_stem(const struct recording_dir *dir, int64_t time);
/* Takes the size of such files into account, once they are written. */
int recording_dir_tidy(struct recording_dir *dir, struct error *err);

/* Has the intervals around @time stay as they are when their files are rolled up. */
int recording_dir_mark_trigger(struct recording_dir *dir, int64_t time, struct error *err);

#endif
