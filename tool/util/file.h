/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way in which outputs are made. A file grows by whole pieces, can take another's place in
 * one step, and is never reached through another user's symbolic link.
 */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "util/error.h"
#include "util/place.h"

enum file_flags {
	FILE_NEW = 0,	       /* fails with EEXIST rather than touch a file that is there */
	FILE_REPLACE = 1 << 0, /* what is there stays until file_sync() */
	FILE_PRIVATE = 1 << 1, /* only its owner may read it: for kernel addresses and stacks */
	FILE_OVERWRITE =
		1 << 2, /* with FILE_REPLACE: the file must be writable, the directory not */
};

struct file {
	int fd;
	char *path; /* for messages */
	struct place place;
	char *interim; /* its name until the first sync, if it replaces another */
	uint64_t size;
	bool regular; /* not a pipe or a device */
	bool listed;  /* its directory entry is on the disk */
};

int file_create(struct file *file, const char *path, enum file_flags flags, struct error *err);
/* All or nothing. */
int file_append(struct file *file, const void *data, size_t size, struct error *err);
int file_sync(struct file *file, struct error *err);
/* Removes a file that is empty, and one that has not yet replaced the other. */
void file_close(struct file *file);

/* Fails if file_create() would. It changes nothing, so it can precede a long run. */
int file_check(const char *path, enum file_flags flags, struct error *err);

/* Whether a file written to @output would take the place of @other, which need not exist. */
bool file_would_replace(const char *output, const char *other);

/*
 * Opens a directory to write in, which it makes with @mode if need be. Returns a descriptor that
 * can be locked, or -1 with only the cause as the message.
 */
int file_open_directory(const char *path, mode_t mode, struct error *err);

/* A text that is printed to @out, and then becomes a file at a stroke. */
struct atomic_file {
	FILE *out;
	char *text;
	size_t size;
};

void atomic_file_begin(struct atomic_file *text_file);
/* Frees the text. Readers of @path see what it had before or the whole text, and never a part. */
int atomic_file_commit(struct atomic_file *text_file, const char *path, enum file_flags flags,
		       struct error *err);

#endif
