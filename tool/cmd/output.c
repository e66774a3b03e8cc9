// SPDX-License-Identifier: GPL-2.0
/* Checks and writes output files. */
#include "cmd/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static int cannot_write(const char *path, struct error *err)
{
	return fail(err, errno, "cannot write %.300s: %s", path, strerror(errno));
}

int output_check(const char *path, struct error *err)
{
	int fd;

	if (!path)
		return 0;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return errno != EEXIST || access(path, W_OK) ? cannot_write(path, err) : 0;
	close(fd);
	unlink(path);
	return 0;
}

int output_write(const char *path, void (*print)(FILE *out, const void *what), const void *what,
		 struct error *err)
{
	FILE *file = path ? fopen(path, "we") : NULL;
	bool failed;

	if (!file)
		return path ? cannot_write(path, err) : 0;
	print(file, what);
	failed = ferror(file);
	return fclose(file) || failed ? cannot_write(path, err) : 0;
}
