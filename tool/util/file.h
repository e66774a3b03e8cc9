/* SPDX-License-Identifier: GPL-2.0 */
/* A file that grows by whole pieces, and that can take another's place in one step. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

struct file {
	int fd;
	char *path;
	char *interim; /* where it is until the first sync, if it replaces another */
	uint64_t size;
	bool regular; /* not a pipe or a device */
	bool listed;  /* its directory entry is on the disk */
};

/* With @replace, what is at @path stays until file_sync(). Without, that fails with EEXIST. */
int file_create(struct file *file, const char *path, bool replace, struct error *err);
/* All or nothing. */
int file_append(struct file *file, const void *data, size_t size, struct error *err);
int file_sync(struct file *file, struct error *err);
/* Removes a file that is empty, and one that has not yet replaced the other. */
void file_close(struct file *file);

/* A text that is printed to @out, and then becomes a file at a stroke. */
struct atomic_file {
	FILE *out;
	char *text;
	size_t size;
};

void atomic_file_begin(struct atomic_file *text_file);
/* Frees the text. Readers of @path see what it had before or the whole text, and never a part. */
int atomic_file_commit(struct atomic_file *text_file, const char *path, struct error *err);

#endif
