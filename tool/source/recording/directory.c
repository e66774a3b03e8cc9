// SPDX-License-Identifier: GPL-2.0
/* Rotation. Files are numbered, since the clock can go back; only those named our way are removed.
 */
#include "source/recording/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "source/recording/block.h"
#include "source/recording/reader.h"
#include "source/recording/writer.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

#define FILES_PER_DIR 16
#define MAX_FILE_SIZE (256 << 20)
#define DIGITS "[0-9][0-9][0-9][0-9][0-9][0-9]"
#define OWN_NAMES DIGITS "*([0-9])-" DIGITS "[0-9][0-9]T" DIGITS "Z.@(tma|why.txt|why.json)"

struct recording_dir {
	char *directory;
	int lock;
	uint64_t max_size;
	json_t *origin;
	unsigned long number;  /* of the newest file */
	struct writer *writer; /* of that one, once we have written to it */
	char *path;
	uint64_t others; /* the size of the other files */
};

static int is_recording(const struct dirent *entry)
{
	return !fnmatch("*" RECORDING_SUFFIX, entry->d_name, FNM_PERIOD);
}

static int is_own(const struct dirent *entry)
{
	return !fnmatch(OWN_NAMES, entry->d_name, FNM_EXTMATCH);
}

static int list(const char *directory, int (*filter)(const struct dirent *), struct paths *paths,
		struct error *err)
{
	struct dirent **entries;
	int nr = scandir(directory, &entries, filter, versionsort);

	*paths = (struct paths){ 0 };
	if (nr < 0)
		return fail(err, errno, "cannot open %.300s: %s", directory, strerror(errno));
	for (int i = 0; i < nr; i++) {
		*APPEND(paths->at, paths->nr) = xasprintf("%s/%s", directory, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

int recording_dir_list(const char *path, struct paths *paths, struct error *err)
{
	if (!list(path, is_recording, paths, err))
		return 0;
	if (err->code != ENOTDIR)
		return -1;
	*APPEND(paths->at, paths->nr) = xstrdup(path);
	return 0;
}

void paths_free(struct paths *paths)
{
	for (size_t i = 0; i < paths->nr; i++)
		free(paths->at[i]);
	free(paths->at);
	*paths = (struct paths){ 0 };
}

static uint64_t size_of(const char *path)
{
	struct stat status;

	return lstat(path, &status) ? 0 : status.st_size;
}

static bool is_open(const struct recording_dir *dir, const char *path)
{
	return dir->writer && !strcmp(path, dir->path);
}

int recording_dir_tidy(struct recording_dir *dir, struct error *err)
{
	uint64_t room = dir->max_size - (dir->writer ? writer_size(dir->writer) : 0);
	struct paths own;
	int result = list(dir->directory, is_own, &own, err);

	dir->others = 0;
	for (size_t i = 0; i < own.nr; i++) {
		dir->number = MAX(dir->number, strtoul(strrchr(own.at[i], '/') + 1, NULL, 10));
		dir->others += is_open(dir, own.at[i]) ? 0 : size_of(own.at[i]);
	}
	for (size_t i = 0; i < own.nr && dir->others > room && !result; i++) {
		if (is_open(dir, own.at[i]))
			continue;
		dir->others -= MIN(dir->others, size_of(own.at[i]));
		if (unlinkat(dir->lock, basename(own.at[i]), 0) && errno != ENOENT)
			result = fail(err, errno, "cannot remove %.300s to make room: %s",
				      own.at[i], strerror(errno));
	}
	paths_free(&own);
	return result;
}

static int lock(struct recording_dir *dir, struct error *err)
{
	dir->lock = file_open_directory(dir->directory, 0777, err);
	if (dir->lock < 0) {
		fail(err, err->code, "cannot record in %.300s: %s", dir->directory, err->message);
		return remedy(err, "Name a directory that you may write to with --dir.");
	}
	if (!flock(dir->lock, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
		return 0;
	fail(err, EBUSY, "another tmactl is recording in %.300s", dir->directory);
	return remedy(err, "Stop it first, or name another directory with --dir.");
}

struct recording_dir *recording_dir_open(const char *directory, uint64_t max_size, json_t *origin,
					 struct error *err)
{
	struct recording_dir *dir = xcalloc(1, sizeof(*dir));

	dir->directory = xstrdup(directory);
	dir->lock = -1;
	dir->max_size = max_size;
	dir->origin = json_incref(origin);
	if (!lock(dir, err))
		return dir;
	recording_dir_close(dir);
	return NULL;
}

void recording_dir_close(struct recording_dir *dir)
{
	if (!dir)
		return;
	writer_close(dir->writer);
	if (dir->lock >= 0)
		close(dir->lock);
	json_decref(dir->origin);
	free(dir->directory);
	free(dir->path);
	free(dir);
}

struct tail recording_dir_end(const char *directory)
{
	struct reader *reader = reader_new();
	struct paths own;
	struct tail tail;

	list(directory, is_own, &own, IGNORE_ERROR);
	tail = reader_tail(reader, own.at, own.nr);
	paths_free(&own);
	reader_free(reader);
	return tail;
}

char *recording_dir_stamp(int64_t time)
{
	time_t seconds = time / (int64_t)NS_PER_S;
	char stamp[32];
	struct tm tm;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &tm));
	return xstrdup(stamp);
}

char *recording_dir_stem(const struct recording_dir *dir, int64_t time)
{
	char *stamp = recording_dir_stamp(time);
	char *stem = xasprintf("%s/%06lu-%s", dir->directory, dir->number, stamp);

	free(stamp);
	return stem;
}

static int begin_file(struct recording_dir *dir, const struct interval *interval, struct error *err)
{
	char *stem;

	if (recording_dir_sync(dir, err))
		return -1;
	writer_close(dir->writer);
	dir->writer = NULL;
	if (recording_dir_tidy(dir, err))
		return -1;
	dir->number++;
	stem = recording_dir_stem(dir, interval->span.from);
	free(dir->path);
	dir->path = xasprintf("%s" RECORDING_SUFFIX, stem);
	free(stem);
	dir->writer = writer_open(dir->path, WRITER_NEW, dir->origin, err);
	if (!dir->writer || writer_add(dir->writer, interval, err))
		return -1;
	if (writer_size(dir->writer) <= dir->max_size)
		return 0;
	fail(err, EFBIG, "one interval takes %llu KiB, more than --max-size allows",
	     (unsigned long long)writer_size(dir->writer) >> 10);
	return remedy(err, "Raise --max-size.");
}

static bool is_full(const struct recording_dir *dir)
{
	return writer_size(dir->writer) > MIN(dir->max_size / FILES_PER_DIR, MAX_FILE_SIZE);
}

int recording_dir_add(struct recording_dir *dir, const struct interval *interval, struct error *err)
{
	if (dir->writer && writer_add(dir->writer, interval, err))
		return -1;
	if (!dir->writer || is_full(dir)) {
		if (dir->writer)
			writer_retract(dir->writer);
		if (begin_file(dir, interval, err))
			return -1;
	}
	if (dir->others + writer_size(dir->writer) > dir->max_size && recording_dir_tidy(dir, err))
		return -1;
	return writer_flush(dir->writer, err);
}

int recording_dir_sync(struct recording_dir *dir, struct error *err)
{
	return dir->writer ? writer_sync(dir->writer, err) : 0;
}
