// SPDX-License-Identifier: GPL-2.0
/* Appends, syncs and renames, and says what to do when the disk refuses. */
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

#define MAX_TRIES 100

static int cannot_write(const struct file *file, int code, struct error *err)
{
	fail(err, code, "cannot write %.300s: %s", file->path, strerror(code));
	if (code == ENOSPC || code == EDQUOT || code == EFBIG)
		return remedy(err,
			      "What was written before is intact. Make room, or write elsewhere.");
	if (code == EEXIST)
		return remedy(err, "Remove that file, or choose another name.");
	return remedy(err, "Choose a file in a directory that exists and that you may write to.");
}

static int create_new(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
}

/* Beside the file, or beside what a link of that name leads to, and with its permissions. */
static int create_interim(struct file *file, const struct stat *old)
{
	char *real = old ? realpath(file->path, NULL) : NULL;
	int fd = -1;

	if (real) {
		free(file->path);
		file->path = real;
	}
	errno = EEXIST;
	for (int i = 0; i < MAX_TRIES && fd < 0 && errno == EEXIST; i++) {
		free(file->interim);
		file->interim = xasprintf("%s.%d-%d.tmp", file->path, getpid(), i);
		fd = create_new(file->interim);
	}
	if (fd >= 0 && old)
		fchmod(fd, old->st_mode & ACCESSPERMS);
	return fd;
}

int file_create(struct file *file, const char *path, bool replace, struct error *err)
{
	struct stat old;
	bool exists = !stat(path, &old);

	*file = (struct file){ .path = xstrdup(path), .regular = !exists || S_ISREG(old.st_mode) };
	if (!file->regular)
		file->fd = open(path, O_WRONLY | O_CLOEXEC);
	else if (replace && *path)
		file->fd = create_interim(file, exists ? &old : NULL);
	else
		file->fd = create_new(path);
	if (file->fd >= 0)
		return 0;
	cannot_write(file, errno, err);
	free(file->path);
	free(file->interim);
	return -1;
}

/* Returns an errno. Past its size limit, a process is sent a signal that would end it unheard. */
static int write_all(int fd, const char *data, size_t size)
{
	sighandler_t handler = signal(SIGXFSZ, SIG_IGN);
	int code = 0;

	while (size && !code) {
		ssize_t done = write(fd, data, size);

		if (done > 0) {
			data += done;
			size -= done;
		} else if (!done || errno != EINTR) {
			code = done ? errno : EIO;
		}
	}
	signal(SIGXFSZ, handler);
	return code;
}

int file_append(struct file *file, const void *data, size_t size, struct error *err)
{
	int code = write_all(file->fd, data, size);

	if (!code) {
		file->size += size;
		return 0;
	}
	if (file->regular && ftruncate(file->fd, (off_t)file->size))
		notice("%s now ends in a part of what was being written", file->path);
	return cannot_write(file, code, err);
}

/* Some file systems cannot, and a directory need not be readable: the data is synced anyway. */
static void sync_directory(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

int file_sync(struct file *file, struct error *err)
{
	if (!file->regular)
		return 0;
	if (fdatasync(file->fd) || (file->interim && rename(file->interim, file->path)))
		return cannot_write(file, errno, err);
	free(file->interim);
	file->interim = NULL;
	if (!file->listed)
		sync_directory(file->path);
	file->listed = true;
	return 0;
}

void file_close(struct file *file)
{
	if (file->interim)
		unlink(file->interim);
	else if (file->regular && !file->size && !file->listed)
		unlink(file->path);
	close(file->fd);
	free(file->path);
	free(file->interim);
}

void atomic_file_begin(struct atomic_file *text_file)
{
	text_file->out = open_memstream(&text_file->text, &text_file->size);
	if (!text_file->out) {
		notice("out of memory");
		exit(EXIT_FAILURE);
	}
}

int atomic_file_commit(struct atomic_file *text_file, const char *path, struct error *err)
{
	int result = fclose(text_file->out) ? fail(err, ENOMEM, "out of memory") : 0;
	struct file file;

	result = result ?: file_create(&file, path, true, err);
	if (!result) {
		result = file_append(&file, text_file->text, text_file->size, err) ?:
				 file_sync(&file, err);
		file_close(&file);
	}
	free(text_file->text);
	return result;
}
