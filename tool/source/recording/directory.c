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
#include "util/parse.h"

#define FILES_PER_SHELF 16
#define MAX_FILE_SIZE (256 << 20)
#define DIGITS "[0-9][0-9][0-9][0-9][0-9][0-9]"
#define OWN_NAMES DIGITS "*([0-9])-" DIGITS "[0-9][0-9]T" DIGITS "Z.@(tma|why.txt|why.json)"

struct shelf {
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

int shelf_list(const char *path, struct paths *paths, struct error *err)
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

static bool is_open(const struct shelf *shelf, const char *path)
{
	return shelf->writer && !strcmp(path, shelf->path);
}

int shelf_tidy(struct shelf *shelf, struct error *err)
{
	uint64_t room = shelf->max_size - (shelf->writer ? writer_size(shelf->writer) : 0);
	struct paths own;
	int result = list(shelf->directory, is_own, &own, err);

	shelf->others = 0;
	for (size_t i = 0; i < own.nr; i++) {
		shelf->number = MAX(shelf->number, strtoul(strrchr(own.at[i], '/') + 1, NULL, 10));
		shelf->others += is_open(shelf, own.at[i]) ? 0 : size_of(own.at[i]);
	}
	for (size_t i = 0; i < own.nr && shelf->others > room && !result; i++) {
		if (is_open(shelf, own.at[i]))
			continue;
		shelf->others -= MIN(shelf->others, size_of(own.at[i]));
		if (unlink(own.at[i]) && errno != ENOENT)
			result = fail(err, errno, "cannot remove %.300s to make room: %s",
				      own.at[i], strerror(errno));
	}
	paths_free(&own);
	return result;
}

static int lock(struct shelf *shelf, struct error *err)
{
	if (!mkdir(shelf->directory, 0777) || errno == EEXIST)
		shelf->lock = open(shelf->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (shelf->lock < 0 || faccessat(AT_FDCWD, shelf->directory, W_OK, AT_EACCESS)) {
		fail(err, errno, "cannot record in %.300s: %s", shelf->directory, strerror(errno));
		return remedy(err, "Name a directory that you may write to with --dir.");
	}
	if (!flock(shelf->lock, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
		return 0;
	fail(err, EBUSY, "another tmactl is recording in %.300s", shelf->directory);
	return remedy(err, "Stop it first, or name another directory with --dir.");
}

struct shelf *shelf_open(const char *directory, uint64_t max_size, json_t *origin,
			 struct error *err)
{
	struct shelf *shelf = xcalloc(1, sizeof(*shelf));

	shelf->directory = xstrdup(directory);
	shelf->lock = -1;
	shelf->max_size = max_size;
	shelf->origin = json_incref(origin);
	if (!lock(shelf, err))
		return shelf;
	shelf_close(shelf);
	return NULL;
}

void shelf_close(struct shelf *shelf)
{
	if (!shelf)
		return;
	writer_close(shelf->writer);
	if (shelf->lock >= 0)
		close(shelf->lock);
	json_decref(shelf->origin);
	free(shelf->directory);
	free(shelf->path);
	free(shelf);
}

int64_t shelf_end(const char *directory)
{
	struct reader *reader = reader_new();
	struct span span = { 0 };
	struct error ignored;
	struct paths own;

	list(directory, is_own, &own, &ignored);
	for (size_t i = own.nr; i-- && !span.to;)
		if (reader_span(reader, own.at[i], &span, &ignored))
			span.to = 0;
	paths_free(&own);
	reader_free(reader);
	return span.to;
}

char *shelf_stamp(int64_t time)
{
	time_t seconds = time / (int64_t)NS_PER_S;
	char stamp[32];
	struct tm tm;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &tm));
	return xstrdup(stamp);
}

char *shelf_stem(const struct shelf *shelf, int64_t time)
{
	char *stamp = shelf_stamp(time);
	char *stem = xasprintf("%s/%06lu-%s", shelf->directory, shelf->number, stamp);

	free(stamp);
	return stem;
}

static int begin_file(struct shelf *shelf, const struct interval *interval, struct error *err)
{
	char *stem;

	if (shelf_sync(shelf, err))
		return -1;
	writer_close(shelf->writer);
	shelf->writer = NULL;
	if (shelf_tidy(shelf, err))
		return -1;
	shelf->number++;
	stem = shelf_stem(shelf, interval->span.from);
	free(shelf->path);
	shelf->path = xasprintf("%s" RECORDING_SUFFIX, stem);
	free(stem);
	shelf->writer = writer_open(shelf->path, WRITER_NEW, shelf->origin, err);
	if (!shelf->writer || writer_add(shelf->writer, interval, err))
		return -1;
	if (writer_size(shelf->writer) <= shelf->max_size)
		return 0;
	fail(err, EFBIG, "one interval takes %llu KiB, more than --max-size allows",
	     (unsigned long long)writer_size(shelf->writer) >> 10);
	return remedy(err, "Raise --max-size.");
}

static bool is_full(const struct shelf *shelf)
{
	return writer_size(shelf->writer) > MIN(shelf->max_size / FILES_PER_SHELF, MAX_FILE_SIZE);
}

int shelf_add(struct shelf *shelf, const struct interval *interval, struct error *err)
{
	if (shelf->writer && writer_add(shelf->writer, interval, err))
		return -1;
	if (!shelf->writer || is_full(shelf)) {
		if (shelf->writer)
			writer_retract(shelf->writer);
		if (begin_file(shelf, interval, err))
			return -1;
	}
	if (shelf->others + writer_size(shelf->writer) > shelf->max_size && shelf_tidy(shelf, err))
		return -1;
	return writer_flush(shelf->writer, err);
}

int shelf_sync(struct shelf *shelf, struct error *err)
{
	return shelf->writer ? writer_sync(shelf->writer, err) : 0;
}
