/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where an output goes, without following a symbolic link that another user made. */
#ifndef UTIL_PLACE_H
#define UTIL_PLACE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "util/error.h"

/* A name in an open directory. What happens to the path afterwards cannot redirect it. */
struct place {
	int dir; /* opened with O_PATH */
	char name[NAME_MAX + 1];
	bool exists;
	bool descriptor;    /* @name is one of /proc's links to an open file, as /dev/stdout is */
	struct stat status; /* of what exists there, which is never a link */
};

/*
 * All but the last name of @path must exist. A failure's message is only its cause, and its code is
 * ELOOP for another user's link. After success, place_close() follows.
 */
int place_find(struct place *place, const char *path, struct error *err);
void place_close(struct place *place);

/* Whether both are one file, or one name that does not exist yet. */
bool place_is_same(const struct place *a, const struct place *b);

/* The absolute path, however it was spelled. NULL without /proc. The caller frees it. */
char *place_path(const struct place *place);

/* The user who ran sudo, or else the one that this process is. */
uid_t user_invoking(void);
/* Whether @owner is that user, this process's, or root. */
bool user_is_trusted(uid_t owner);

#endif
