// SPDX-License-Identifier: GPL-2.0
/* Reads and picks apart files in /proc and the cgroup tree. */
#include "util/statfile.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

__attribute__((format(printf, 1, 0))) static int open_path(const char *format, va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC);
}

int statfile_open(const char *format, ...)
{
	va_list args;
	int fd;

	va_start(args, format);
	fd = open_path(format, args);
	va_end(args);
	return fd;
}

char *statfile_reread(int fd)
{
	size_t size = 4096, length = 0;
	char *text = xreallocarray(NULL, size, 1);
	ssize_t got = -1;

	while (fd >= 0 && (got = pread(fd, text + length, size - length - 1, (off_t)length)) > 0) {
		length += got;
		if (length + 1 == size) {
			size *= 2;
			text = xreallocarray(text, size, 1);
		}
	}
	if (got < 0) {
		free(text);
		return NULL;
	}
	text[length] = '\0';
	return text;
}

char *statfile_read(const char *format, ...)
{
	va_list args;
	char *text;
	int fd;

	va_start(args, format);
	fd = open_path(format, args);
	va_end(args);
	text = statfile_reread(fd);
	if (fd >= 0)
		close(fd);
	return text;
}

long statfile_number(const char *path, long otherwise)
{
	AUTO_FREE char *text = statfile_read("%s", path);

	return text && text[0] ? strtol(text, NULL, 10) : otherwise;
}

const char *text_next_line(const char *line)
{
	line = strchr(line, '\n');
	return line && line[1] ? line + 1 : NULL;
}

double text_column(const char *line, int n)
{
	if (!line)
		return NAN;
	line += strspn(line, " ");
	while (n--) {
		line += strcspn(line, " \n");
		line += strspn(line, " ");
	}
	return *line >= '0' && *line <= '9' ? (double)strtoull(line, NULL, 10) : NAN;
}

double text_keyed(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (; text; text = text_next_line(text))
		if (!strncmp(text, key, length) && text[length] == ' ')
			return text_column(text, 1);
	return NAN;
}
