// SPDX-License-Identifier: GPL-2.0
/* Rotation. Files are numbered, since the clock can go back. */
#include "source/recording/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "source/recording/block.h"
#include "source/recording/reader.h"
#include "source/recording/retention.h"
#include "source/recording/writer.h"
#include "util/alloc.h"
#include "util/file.h"

struct recording_dir {
	char *directory;
	int lock;
	uint64_t max_size;
	json_t *origin;
	struct writer *writer; /* of the newest file, once we have written to it */
	char *path;
	uint64_t last_size;	/* that an interval added to it */
	struct own_files files; /* the others, */
	uint64_t others;	/* and their size */
	uint64_t limit;		/* for all, from which on some are rolled up or removed */
	bool summarizes;
};

static int is_recording(const struct dirent *entry)
{
	return !fnmatch("*" RECORDING_SUFFIX, entry->d_name, FNM_PERIOD);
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

int recording_dir_tidy(struct recording_dir *dir, struct error *err)
{
	struct writer *writer = dir->writer;
	int result = own_files_refresh(&dir->files, dir->directory, writer ? dir->path : NULL, err);

	if (!result)
		result = retention_apply(&dir->files, dir->lock, writer ? writer_size(writer) : 0,
					 dir->max_size, err);
	dir->others = own_files_total(&dir->files);
	dir->limit = retention_limit(&dir->files, dir->max_size);
	/* Their room would be taken from files that were written without them. */
	dir->summarizes = !own_files_oldest(&dir->files, STAGE_FIXED);
	return result;
}

/* Writes what is held, once there is room for it. */
static int flush(struct recording_dir *dir, struct error *err)
{
	if (dir->others + writer_size(dir->writer) > dir->limit && recording_dir_tidy(dir, err))
		return -1;
	return writer_flush(dir->writer, err);
}

static int end_file(struct recording_dir *dir, struct error *err)
{
	int result;

	if (!dir->writer)
		return 0;
	writer_end_summaries(dir->writer);
	result = flush(dir, err) ?: writer_sync(dir->writer, err);
	writer_close(dir->writer);
	dir->writer = NULL;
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
	dir->origin = origin ? json_copy(origin) : json_object();
	description_set_stage(dir->origin, STAGE_RECENT);
	if (!lock(dir, err))
		return dir;
	recording_dir_close(dir);
	return NULL;
}

void recording_dir_close(struct recording_dir *dir)
{
	if (!dir)
		return;
	end_file(dir, IGNORE_ERROR);
	own_files_free(&dir->files);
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

	list(directory, own_file_matches, &own, IGNORE_ERROR);
	tail = reader_tail(reader, own.at, own.nr);
	paths_free(&own);
	reader_free(reader);
	return tail;
}

char *recording_dir_stem(const struct recording_dir *dir, int64_t time)
{
	char *stamp = own_file_stamp(time);
	char *stem = xasprintf("%s/%06lu-%s", dir->directory, dir->files.number, stamp);

	free(stamp);
	return stem;
}

int recording_dir_mark_trigger(struct recording_dir *dir, int64_t time, struct error *err)
{
	AUTO_FREE char *stem = recording_dir_stem(dir, time);
	AUTO_FREE char *path = xasprintf("%s" TRIGGER_SUFFIX, stem);
	struct file file;
	int result;

	if (file_create(&file, path, FILE_NEW | FILE_PRIVATE, err))
		return err->code == EEXIST ? 0 : -1;
	result = file_sync(&file, err);
	file_close(&file);
	return result;
}

static int begin_file(struct recording_dir *dir, const struct interval *interval, struct error *err)
{
	AUTO_FREE char *stem = NULL;

	if (end_file(dir, err) || recording_dir_tidy(dir, err))
		return -1;
	dir->files.number++;
	stem = recording_dir_stem(dir, interval->span.from);
	free(dir->path);
	dir->path = xasprintf("%s" RECORDING_SUFFIX, stem);
	dir->writer = writer_open(dir->path, WRITER_NEW, dir->origin, err);
	return dir->writer ? 0 : -1;
}

static int hold(struct recording_dir *dir, const struct interval *interval, struct error *err)
{
	uint64_t before = writer_size(dir->writer);

	writer_summarize(dir->writer, dir->summarizes);
	if (writer_add(dir->writer, interval, err))
		return -1;
	dir->last_size = writer_size(dir->writer) - before;
	return 0;
}

static int hold_in_new_file(struct recording_dir *dir, const struct interval *interval,
			    struct error *err)
{
	if (begin_file(dir, interval, err) || hold(dir, interval, err))
		return -1;
	if (writer_size(dir->writer) <= dir->max_size)
		return 0;
	fail(err, EFBIG, "one interval takes %llu KiB, more than --max-size allows",
	     (unsigned long long)writer_size(dir->writer) >> 10);
	writer_retract(dir->writer);
	return remedy(err, "Raise --max-size.");
}

/*
 * Taking an interval back costs the file its last summaries. So its size is foretold from the one
 * before, and it may turn out somewhat larger.
 */
int recording_dir_add(struct recording_dir *dir, const struct interval *interval, struct error *err)
{
	uint64_t full = retention_file_size(dir->max_size);
	uint64_t foretold = dir->summarizes ? dir->last_size : 0;

	if (dir->writer && writer_size(dir->writer) + foretold <= full) {
		if (hold(dir, interval, err))
			return -1;
		if (writer_size(dir->writer) <= full + (dir->summarizes ? full / 4 : 0))
			return flush(dir, err);
		writer_retract(dir->writer);
	}
	return hold_in_new_file(dir, interval, err) ?: flush(dir, err);
}

int recording_dir_sync(struct recording_dir *dir, struct error *err)
{
	return dir->writer ? writer_sync(dir->writer, err) : 0;
}
