// SPDX-License-Identifier: GPL-2.0
/* Appends, syncs and renames, and says what to do when the disk refuses. */
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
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

static int find(struct file *file, struct error *err)
{
	const struct stat *old = &file->place.status;
	struct error cause;

	if (place_find(&file->place, file->path, &cause)) {
		if (!cause.remedy[0])
			return cannot_write(file, cause.code, err);
		fail(err, cause.code, "cannot write %.300s: %s", file->path, cause.message);
		return remedy(err, "%s", cause.remedy);
	}
	file->regular = !file->place.exists || (S_ISREG(old->st_mode) && !file->place.descriptor);
	if (file->place.exists ? S_ISDIR(old->st_mode) : file->path[strlen(file->path) - 1] == '/')
		return cannot_write(file, file->place.exists ? EISDIR : ENOENT, err);
	if (file->regular || file->place.descriptor || !S_ISFIFO(old->st_mode) ||
	    user_is_trusted(old->st_uid))
		return 0;
	fail(err, EPERM, "cannot write %.300s: it is a pipe of another user (uid %u)", file->path,
	     old->st_uid);
	return remedy(err, "Remove it, or choose another name.");
}

/* Another file may have been put there since the place was found. */
static int open_existing(const struct place *place)
{
	int fd = openat(place->dir, place->name,
			O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC |
				(place->descriptor ? 0 : O_NOFOLLOW));
	struct stat now;

	if (fd < 0 || (!fstat(fd, &now) && now.st_dev == place->status.st_dev &&
		       now.st_ino == place->status.st_ino && now.st_uid == place->status.st_uid))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

/* Under sudo, a private file in the user's own directory is theirs, or they could not read it. */
static int create_new(const struct place *place, const char *name, enum file_flags flags)
{
	int fd = openat(place->dir, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
			flags & FILE_PRIVATE ? 0600 : 0666);
	struct stat dir;

	if (fd >= 0 && flags & FILE_PRIVATE && user_invoking() != geteuid() &&
	    !fstat(place->dir, &dir) && dir.st_uid == user_invoking() &&
	    fchown(fd, dir.st_uid, dir.st_gid))
		notice("only root can read the output: %s", strerror(errno));
	return fd;
}

/* It keeps the old file's permissions, but another user's file cannot make it writable. */
static int create_interim(struct file *file, enum file_flags flags)
{
	const struct place *place = &file->place;
	mode_t kept = user_is_trusted(place->status.st_uid) ? ACCESSPERMS : 0644;
	int fd = -1;

	errno = EEXIST;
	for (int i = 0; i < MAX_TRIES && fd < 0 && errno == EEXIST; i++) {
		free(file->interim);
		file->interim = xasprintf("%.200s.%d-%d.tmp", place->name, getpid(), i);
		fd = create_new(place, file->interim, flags);
	}
	if (fd < 0) {
		free(file->interim);
		file->interim = NULL;
	} else if (place->exists && !(flags & FILE_PRIVATE)) {
		fchmod(fd, place->status.st_mode & kept);
	}
	return fd;
}

static bool may_write(int dir, const char *name)
{
	return !faccessat(dir, name, W_OK, AT_EACCESS);
}

/* Whether the file that is there takes the output itself. */
static bool is_reused(const struct file *file, enum file_flags flags)
{
	const struct place *place = &file->place;

	return !file->regular ||
	       (flags & FILE_OVERWRITE && place->exists && user_is_trusted(place->status.st_uid) &&
		!may_write(place->dir, "."));
}

static int open_output(struct file *file, enum file_flags flags)
{
	const struct place *place = &file->place;
	int fd;

	if (flags & FILE_OVERWRITE && place->exists && !may_write(place->dir, place->name))
		return -1;
	if (!is_reused(file, flags))
		return flags & FILE_REPLACE ? create_interim(file, flags) :
					      create_new(place, place->name, flags);
	fd = open_existing(place);
	file->listed = true;
	if (fd < 0 || !file->regular ||
	    !((flags & FILE_PRIVATE && fchmod(fd, 0600)) || ftruncate(fd, 0)))
		return fd;
	close(fd);
	return -1;
}

static void release(struct file *file)
{
	place_close(&file->place);
	free(file->path);
	free(file->interim);
}

int file_create(struct file *file, const char *path, enum file_flags flags, struct error *err)
{
	*file = (struct file){ .path = xstrdup(path) };
	if (!find(file, err)) {
		file->fd = open_output(file, flags);
		if (file->fd >= 0)
			return 0;
		cannot_write(file, errno, err);
	}
	release(file);
	return -1;
}

/* Opening a pipe would tell its reader that the output has ended. */
int file_check(const char *path, enum file_flags flags, struct error *err)
{
	struct file file = { .path = xstrdup(path) };
	int result = find(&file, err);
	bool reused = !result && is_reused(&file, flags);

	if (reused && !may_write(file.place.dir, file.place.name))
		result = cannot_write(&file, errno, err);
	release(&file);
	if (result || reused)
		return result;
	if (file_create(&file, path, flags, err))
		return -1;
	file_close(&file);
	return 0;
}

bool file_would_replace(const char *output, const char *other)
{
	struct place ours, theirs = { .dir = -1 };
	bool same;

	if (place_find(&ours, output, IGNORE_ERROR))
		return false;
	/* An input is read through anyone's links. */
	theirs.exists = !stat(other, &theirs.status);
	same = (!ours.exists || S_ISREG(ours.status.st_mode)) &&
	       (theirs.exists || !place_find(&theirs, other, IGNORE_ERROR)) &&
	       place_is_same(&ours, &theirs);
	place_close(&ours);
	place_close(&theirs);
	return same;
}

int file_open_directory(const char *path, mode_t mode, struct error *err)
{
	struct place place;
	int fd = -1;

	if (place_find(&place, path, err))
		return -1;
	if (place.exists || !mkdirat(place.dir, place.name, mode) || errno == EEXIST)
		fd = openat(place.dir, place.name,
			    O_RDONLY | O_DIRECTORY | O_CLOEXEC |
				    (place.descriptor ? 0 : O_NOFOLLOW));
	if (fd < 0 || !may_write(fd, ".")) {
		fail(err, errno, "%s", strerror(errno));
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	place_close(&place);
	return fd;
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
static void sync_directory(const struct place *place)
{
	int fd = openat(place->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

int file_sync(struct file *file, struct error *err)
{
	const struct place *place = &file->place;

	if (!file->regular)
		return 0;
	if (fdatasync(file->fd) ||
	    (file->interim && renameat(place->dir, file->interim, place->dir, place->name)))
		return cannot_write(file, errno, err);
	free(file->interim);
	file->interim = NULL;
	if (!file->listed)
		sync_directory(place);
	file->listed = true;
	return 0;
}

void file_close(struct file *file)
{
	if (file->interim)
		unlinkat(file->place.dir, file->interim, 0);
	else if (file->regular && !file->size && !file->listed)
		unlinkat(file->place.dir, file->place.name, 0);
	close(file->fd);
	release(file);
}

void atomic_file_begin(struct atomic_file *text_file)
{
	text_file->out = open_memstream(&text_file->text, &text_file->size);
	if (!text_file->out) {
		notice("out of memory");
		exit(EXIT_FAILURE);
	}
}

int atomic_file_commit(struct atomic_file *text_file, const char *path, enum file_flags flags,
		       struct error *err)
{
	int result = fclose(text_file->out) ? fail(err, ENOMEM, "out of memory") : 0;
	struct file file;

	result = result ?: file_create(&file, path, flags | FILE_REPLACE, err);
	if (!result) {
		result = file_append(&file, text_file->text, text_file->size, err) ?:
				 file_sync(&file, err);
		file_close(&file);
	}
	free(text_file->text);
	return result;
}
