// SPDX-License-Identifier: GPL-2.0
/* Knows files by their names, and reads the stage of each recording once. */
#include "source/recording/own_files.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "source/recording/reader.h"
#include "util/alloc.h"
#include "util/clock.h"

#define DIGITS "[0-9][0-9][0-9][0-9][0-9][0-9]"
#define STEM DIGITS "*([0-9])-" DIGITS "[0-9][0-9]T" DIGITS "Z"
#define OWN_NAMES STEM ".@(tma|why.txt|why.json|trigger)"
#define UNFINISHED_NAMES STEM ".tma.+([0-9])-+([0-9]).tmp"
#define STAMP "%Y%m%dT%H%M%SZ"

int own_file_matches(const struct dirent *entry)
{
	return !fnmatch(OWN_NAMES, entry->d_name, FNM_EXTMATCH);
}

static int is_own_or_unfinished(const struct dirent *entry)
{
	return own_file_matches(entry) || !fnmatch(UNFINISHED_NAMES, entry->d_name, FNM_EXTMATCH);
}

char *own_file_stamp(int64_t time)
{
	time_t seconds = time / (int64_t)NS_PER_S;
	char stamp[32];
	struct tm tm;

	strftime(stamp, sizeof(stamp), STAMP, gmtime_r(&seconds, &tm));
	return xstrdup(stamp);
}

int64_t own_file_trigger(const struct own_file *file)
{
	struct tm tm = { 0 };
	const char *suffix = strptime(strrchr(file->path, '-') + 1, STAMP, &tm);
	time_t seconds = suffix && !strcmp(suffix, TRIGGER_SUFFIX) ? timegm(&tm) : 0;

	return seconds > 0 && seconds < TIME_MAX / (int64_t)NS_PER_S ? seconds * (int64_t)NS_PER_S :
								       0;
}

void own_file_measure(struct own_file *file)
{
	struct stat status;

	file->size = lstat(file->path, &status) ? 0 : status.st_size;
}

/* A file that needs a later tool is no more ours to change than an earlier tool's is. */
static enum stage read_stage(struct reader *reader, const char *path)
{
	struct error why;

	if (!recording_has_suffix(path))
		return STAGE_ROLLED_UP;
	if (!reader_describe(reader, path, &why))
		return description_stage(reader_description(reader));
	return why.code == ENOTSUP ? STAGE_FIXED : STAGE_ROLLED_UP;
}

/* Both lists are in one order, so @next only goes forward. */
static const struct own_file *find_known(const struct own_files *known, size_t *next,
					 const char *path)
{
	while (*next < known->nr && strverscmp(known->at[*next].path, path) < 0)
		++*next;
	return *next < known->nr && !strcmp(known->at[*next].path, path) ? &known->at[*next] : NULL;
}

/* A kill just after a file was made leaves one. */
static bool is_empty_recording(const char *path)
{
	struct stat status;

	return recording_has_suffix(path) && !lstat(path, &status) && S_ISREG(status.st_mode) &&
	       !status.st_size;
}

static void take_entries(struct own_files *files, const char *directory, const char *open_path,
			 struct dirent *const *entries, int nr)
{
	struct own_files known = *files;
	struct reader *reader = reader_new();
	size_t next = 0;

	*files = (struct own_files){ .number = known.number };
	for (int i = 0; i < nr; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, entries[i]->d_name);
		const struct own_file *before = find_known(&known, &next, path);
		struct own_file *file;

		files->number = MAX(files->number, strtoul(entries[i]->d_name, NULL, 10));
		if (open_path && !strcmp(path, open_path))
			continue;
		if (!own_file_matches(entries[i]) || (!before && is_empty_recording(path))) {
			unlink(path);
			continue;
		}
		file = APPEND(files->at, files->nr);
		file->path = xstrdup(path);
		file->stage = before ? before->stage : read_stage(reader, path);
		own_file_measure(file);
	}
	reader_free(reader);
	own_files_free(&known);
}

int own_files_refresh(struct own_files *files, const char *directory, const char *open_path,
		      struct error *err)
{
	struct dirent **entries;
	int nr = scandir(directory, &entries, is_own_or_unfinished, versionsort);

	if (nr < 0)
		return fail(err, errno, "cannot open %.300s: %s", directory, strerror(errno));
	take_entries(files, directory, open_path, entries, nr);
	while (nr)
		free(entries[--nr]);
	free(entries);
	return 0;
}

void own_files_free(struct own_files *files)
{
	while (files->nr)
		free(files->at[--files->nr].path);
	free(files->at);
	files->at = NULL;
}

uint64_t own_files_size(const struct own_files *files, enum stage stage)
{
	uint64_t size = 0;

	for (size_t i = 0; i < files->nr; i++)
		size += files->at[i].stage == stage ? files->at[i].size : 0;
	return size;
}

uint64_t own_files_total(const struct own_files *files)
{
	uint64_t size = 0;

	for (size_t i = 0; i < files->nr; i++)
		size += files->at[i].size;
	return size;
}

struct own_file *own_files_oldest(const struct own_files *files, enum stage stage)
{
	for (size_t i = 0; i < files->nr; i++)
		if (files->at[i].stage == stage)
			return &files->at[i];
	return NULL;
}
