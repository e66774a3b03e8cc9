// SPDX-License-Identifier: GPL-2.0
/* Looks at a file before it opens it. */
#include "symbols/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open(int flags, const char *format, ...)
{
	char path[PATH_MAX];
	struct stat status;
	int length, handle, fd = -1;
	va_list args;

	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	handle = length < (int)sizeof(path) ? open(path, O_PATH | O_CLOEXEC | flags) : -1;
	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	close(handle);
	return fd;
}

FILE *file_stream(int fd)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (fd >= 0 && !file)
		close(fd);
	return file;
}
