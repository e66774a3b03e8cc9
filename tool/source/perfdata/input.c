// SPDX-License-Identifier: GPL-2.0
/* Opens a perf.data, and says what is wrong with anything else. */
#include "source/perfdata/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

#define MAGIC "PERFILE2"
#define PIPE_HEADER offsetof(struct file_header, attr_size)
#define OLDEST_HEADER offsetof(struct file_header, features)

static int refuse_other_kinds(const struct input *input, size_t size, struct error *err)
{
	static const struct {
		const char *magic, *what, *remedy;
	} kinds[] = {
		{ "2ELIFREP", "from a big-endian machine", "Read it there, with perf." },
		{ "PERFFILE", "in the format of perf before Linux 3.4", "Record it again." },
		{ "\x1f\x8b", "compressed by gzip", "Unpack it: zcat FILE | tmactl ... -i -" },
		{ "\xfd"
		  "7zXZ",
		  "compressed by xz", "Unpack it: xzcat FILE | tmactl ... -i -" },
		{ "\x28\xb5\x2f\xfd", "compressed by zstd",
		  "Unpack it: zstdcat FILE | tmactl ... -i -" },
		{ "BZh", "compressed by bzip2",
		  "If 'perf archive' made it, unpack it into ~/.debug, and name the perf.data itself." },
		{ "PK\x03\x04", "a zip archive", "Unpack it." },
		{ "version ", "a pointer of Git LFS", "Fetch the file itself: git lfs pull" },
		{ "\x54\x2a\x4d\x18", "a recording of counts, which has no samples",
		  "'tmactl report FILE' reads it." },
	};
	const char *head = input->header.magic;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (strncmp(head, kinds[i].magic, strlen(kinds[i].magic)) != 0)
			continue;
		fail(err, EINVAL, "%.300s is %s", input->name, kinds[i].what);
		return remedy(err, "%s", kinds[i].remedy);
	}
	fail(err, EINVAL, "%.300s is %s", input->name, size ? "not a perf.data" : "empty");
	return remedy(
		err,
		"-i takes what 'perf record', 'perf mem record' or 'perf c2c record' wrote, and\nnot the text of perf script or perf report. 'tmactl report' reads perf stat's.");
}

static int cut_short(const struct input *input, struct error *err)
{
	fail(err, EINVAL, "%.300s is cut short, or damaged, within its header", input->name);
	return remedy(err, "Copy it again, in binary mode, or record it again.");
}

/* The features come last in a file, and are needed first. */
static int copy_to_temporary_file(struct input *input, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/tmactl.XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
	int fd = mkstemp(path);
	FILE *copy = fd < 0 || unlink(path) ? NULL : fdopen(fd, "w+");
	size_t size = copy ? fwrite(&input->header, 1, OLDEST_HEADER, copy) : 0;

	while (size && (size = fread(input->record, 1, sizeof(input->record), input->file)))
		size = fwrite(input->record, 1, size, copy);
	if (copy) {
		fclose(input->file);
		input->file = copy;
	}
	if (copy && !ferror(copy) && !fseeko(copy, OLDEST_HEADER, SEEK_SET))
		return 0;
	fail(err, errno, "cannot copy %.300s to a temporary file: %s", input->name,
	     strerror(errno));
	return remedy(err, "Name the file itself, or set TMPDIR to a folder with room for it.");
}

static int read_file_header(struct input *input, struct error *err)
{
	struct file_header *header = &input->header;

	if (!fread(&header->attr_size, OLDEST_HEADER - PIPE_HEADER, 1, input->file) ||
	    header->size < OLDEST_HEADER)
		return cut_short(input, err);
	if (!S_ISREG(input->status.st_mode) && copy_to_temporary_file(input, err))
		return -1;
	if ((header->size >= sizeof(*header) &&
	     !fread(header->features, sizeof(header->features), 1, input->file)) ||
	    header->data.offset > INT64_MAX || header->data.size > INT64_MAX ||
	    fseeko(input->file, (off_t)header->data.offset, SEEK_SET))
		return cut_short(input, err);
	input->position = header->data.offset;
	input->unfinished = !header->data.size;
	if (!input->unfinished)
		input->end = header->data.offset + header->data.size;
	return 0;
}

static int cannot_open(const char *path, struct error *err)
{
	fail(err, errno, "cannot open %.300s: %s", path, strerror(errno));
	if (err->code == EACCES)
		remedy(err,
		       "perf lets only the user who recorded it read it: sudo chown $USER FILE");
	return -1;
}

static int check_kind(const struct input *input, struct error *err)
{
	if (S_ISDIR(input->status.st_mode)) {
		fail(err, EISDIR, "%.300s is a folder", input->name);
		return remedy(
			err,
			"Of 'perf record --kcore', name the file 'data' in it. Of 'perf record --threads',\nmake one file: perf inject -i FOLDER -o - > FILE");
	}
	if (!isatty(fileno(input->file)))
		return 0;
	fail_usage(err, "%.300s is a terminal", input->name);
	return remedy(err, "Give it a pipe: perf record -o - COMMAND | tmactl profile -i -");
}

int input_open(struct input *input, const char *path, struct error *err)
{
	bool standard = !strcmp(path, "-");
	size_t size;

	input->name = standard ? "standard input" : path;
	input->file = standard ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
	if (!input->file || fstat(fileno(input->file), &input->status))
		return cannot_open(input->name, err);
	if (check_kind(input, err))
		return -1;
	size = fread(&input->header, 1, PIPE_HEADER, input->file);
	if (memcmp(input->header.magic, MAGIC, strlen(MAGIC)) != 0)
		return refuse_other_kinds(input, size, err);
	input->position = PIPE_HEADER;
	input->end = UINT64_MAX;
	input->is_pipe = input->header.size == PIPE_HEADER;
	return input->is_pipe ? 0 : read_file_header(input, err);
}

void input_close(struct input *input)
{
	if (input->file)
		fclose(input->file);
	ZSTD_freeDStream(input->zstd);
}

void *input_section(const struct input *input, struct file_section section, size_t limit)
{
	void *bytes;

	if (section.size > limit || section.offset > INT64_MAX)
		return NULL;
	bytes = xcalloc(section.size + 1, 1);
	if (pread(fileno(input->file), bytes, section.size, (off_t)section.offset) ==
	    (ssize_t)section.size)
		return bytes;
	free(bytes);
	return NULL;
}
