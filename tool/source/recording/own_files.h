/* SPDX-License-Identifier: GPL-2.0 */
/* The files that recorders have named in a directory, and how far each has been rolled up. */
#ifndef SOURCE_RECORDING_OWN_FILES_H
#define SOURCE_RECORDING_OWN_FILES_H

#include <dirent.h>

#include "source/recording/description.h"

/* An empty file, whose name has the time at which a trigger fired. */
#define TRIGGER_SUFFIX ".trigger"

struct own_file {
	char *path;
	uint64_t size;
	enum stage stage; /* one that cannot be rolled up any further is STAGE_ROLLED_UP */
};

/* Starts zeroed. The oldest comes first. */
struct own_files {
	struct own_file *at;
	size_t nr;
	unsigned long number; /* the highest that any has had */
};

/* For scandir(). */
int own_file_matches(const struct dirent *entry);

/*
 * Lists @directory anew, without @open_path unless that is NULL. Only new files are read. Removes
 * the empty and unfinished files that a killed recorder left, so the caller must hold the lock.
 */
int own_files_refresh(struct own_files *files, const char *directory, const char *open_path,
		      struct error *err);
void own_files_free(struct own_files *files);

/* Of all at @stage. */
uint64_t own_files_size(const struct own_files *files, enum stage stage);
uint64_t own_files_total(const struct own_files *files);
/* NULL if there is none. */
struct own_file *own_files_oldest(const struct own_files *files, enum stage stage);

/* When its trigger fired; 0 for any other kind of file. */
int64_t own_file_trigger(const struct own_file *file);
void own_file_measure(struct own_file *file);

/* "20261225T031200Z", for a file's name. The caller frees it. */
char *own_file_stamp(int64_t time);

#endif
