/* SPDX-License-Identifier: GPL-2.0 */
/* The framing of a perf.data: its header and sections, and its records one by one, unpacked. */
#ifndef SOURCE_PERFDATA_INPUT_H
#define SOURCE_PERFDATA_INPUT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zstd.h>

#include "util/error.h"

#define FEATURE_WORDS 4
#define RECORD_WORDS ((UINT16_MAX + 1) / sizeof(uint64_t))

/* The records that perf adds to the kernel's. */
enum {
	PERF_RECORD_FIRST_OWN = 64,
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_TRACING_DATA = 66,
	PERF_RECORD_HEADER_BUILD_ID = 67,
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_AUXTRACE_INFO = 70,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_EVENT_UPDATE = 78,
	PERF_RECORD_TIME_CONV = 79,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED = 81,
	PERF_RECORD_COMPRESSED2 = 83,
};

struct file_section {
	uint64_t offset, size;
};

/* A pipe has only the first two members, and gives the rest as records. */
struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct file_section attrs, data, event_types;
	uint64_t features[FEATURE_WORDS];
};

struct input {
	FILE *file;
	const char *name;   /* for messages */
	struct stat status; /* of what the user named */
	struct file_header header;
	bool is_pipe;	 /* by its format */
	bool unfinished; /* perf never came to write the size of the data, or the features */

	uint64_t position, end;
	uint64_t payload;   /* what follows the latest record, and belongs to it */
	const char *damage; /* "is cut short", if the records ended early; or NULL */
	uint64_t damaged_at;

	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	size_t nr_unpacked;
	uint64_t record[RECORD_WORDS], unpacked[RECORD_WORDS];
};

/* "-" is standard input. @input starts zeroed, and is to be closed even after a failure. */
int input_open(struct input *input, const char *path, struct error *err);
void input_close(struct input *input);

/* A copy, which the caller frees. NULL if it is larger than @limit, or not all in the file. */
void *input_section(const struct input *input, struct file_section section, size_t limit);

/* It is aligned, and lasts until the next call. NULL at the end, and at any damage. */
const struct perf_event_header *input_next(struct input *input);
/* The next part of the latest record's payload; 0 bytes once there is no more. */
size_t input_payload(struct input *input, void *bytes, size_t size);

#endif
