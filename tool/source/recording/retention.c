// SPDX-License-Identifier: GPL-2.0
/* Half of a full directory is recent detail, and half is rolled up. */
#include "source/recording/retention.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/recording/join.h"
#include "source/recording/reader.h"
#include "source/recording/roll_up.h"
#include "util/alloc.h"

#define FILES_PER_DIR 16
#define MAX_FILE_SIZE (256 << 20)
/* Rolled-up files get one part in this many, */
#define OLD_PARTS 2
/* and among them, those with the detail of a trigger get one in this many of the whole. */
#define TRIGGER_PARTS 8

uint64_t retention_file_size(uint64_t max_size)
{
	return MIN(max_size / FILES_PER_DIR, MAX_FILE_SIZE);
}

uint64_t retention_limit(const struct own_files *files, uint64_t max_size)
{
	if (own_files_oldest(files, STAGE_FIXED))
		return max_size;
	return max_size - retention_file_size(max_size) / ROLL_UP_LEAST_GAIN;
}

/* A minute on either side, out to whole minutes. */
static struct span around(int64_t trigger)
{
	return (struct span){ (trigger / JOIN_MINUTE - 1) * JOIN_MINUTE,
			      roundup(trigger, JOIN_MINUTE) + JOIN_MINUTE };
}

/* The caller frees them. */
static struct span *triggers_in(const struct own_files *files, const char *path, size_t *nr)
{
	struct reader *reader = reader_new();
	struct span *kept = NULL, span = SPAN_ALL;

	reader_span(reader, path, &span, IGNORE_ERROR);
	reader_free(reader);
	for (size_t i = 0; i < files->nr; i++) {
		int64_t trigger = own_file_trigger(&files->at[i]);

		if (trigger && span_overlaps(around(trigger), span))
			*APPEND(kept, *nr) = around(trigger);
	}
	return kept;
}

/* A file that cannot be rolled up passes to the next stage as it is, and recording goes on. */
static void advance(const struct own_files *files, struct own_file *file, uint64_t max_size)
{
	uint64_t room = retention_file_size(max_size) / ROLL_UP_LEAST_GAIN;
	struct roll_up request = { file->path, .max_size = file->size / ROLL_UP_LEAST_GAIN };
	AUTO_FREE struct span *kept = NULL;
	struct error why;

	if (file->stage == STAGE_RECENT)
		request.kept = kept = triggers_in(files, file->path, &request.nr_kept);
	else
		request.max_size = MAX(request.max_size, MIN(file->size, room));
	if (roll_up(&request, &why) && why.code != ERANGE && why.code != ENOENT)
		notice("%s is not rolled up: %s", file->path, why.message);
	file->stage = kept ? STAGE_AT_TRIGGERS : STAGE_ROLLED_UP;
	own_file_measure(file);
}

/*
 * NULL if the oldest has to go instead. A file of a recorder that did not roll up lasts as long as
 * under that recorder, which only ever removed the oldest.
 */
static struct own_file *next_to_advance(const struct own_files *files, uint64_t max_size)
{
	uint64_t at_triggers = own_files_size(files, STAGE_AT_TRIGGERS);
	struct own_file *recent = own_files_oldest(files, STAGE_RECENT);

	if (own_files_oldest(files, STAGE_FIXED))
		return NULL;
	if (recent && at_triggers + own_files_size(files, STAGE_ROLLED_UP) <= max_size / OLD_PARTS)
		return recent;
	if (at_triggers > max_size / TRIGGER_PARTS)
		return own_files_oldest(files, STAGE_AT_TRIGGERS);
	return NULL;
}

static int remove_oldest(struct own_files *files, int directory, struct error *err)
{
	struct own_file *oldest = files->at;

	if (unlinkat(directory, basename(oldest->path), 0) && errno != ENOENT)
		return fail(err, errno, "cannot remove %.300s to make room: %s", oldest->path,
			    strerror(errno));
	free(oldest->path);
	memmove(oldest, oldest + 1, --files->nr * sizeof(*oldest));
	return 0;
}

int retention_apply(struct own_files *files, int directory, uint64_t open_size, uint64_t max_size,
		    struct error *err)
{
	while (files->nr && own_files_total(files) + open_size > retention_limit(files, max_size)) {
		struct own_file *file = next_to_advance(files, max_size);

		if (file)
			advance(files, file, max_size);
		else if (remove_oldest(files, directory, err))
			return -1;
		/* The recorder is held up for one file at a time, unless more cannot wait. */
		if (file && own_files_total(files) + open_size <= max_size)
			break;
	}
	return 0;
}
