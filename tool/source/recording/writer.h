/* SPDX-License-Identifier: GPL-2.0 */
/* Writes one recording, so that whenever it is cut off, all that was synced before still opens. */
#ifndef SOURCE_RECORDING_WRITER_H
#define SOURCE_RECORDING_WRITER_H

#include "topdown/counts/interval.h"

enum writer_mode {
	WRITER_NEW,	/* fails with EEXIST rather than touch a file that is there */
	WRITER_REPLACE, /* what is there stays until the first writer_sync() */
	WRITER_REWRITE, /* the same, for intervals from a file: they keep their descriptions */
};

struct writer;

/* The members of @origin, to which it keeps a reference, go into each description. */
struct writer *writer_open(const char *path, enum writer_mode mode, json_t *origin,
			   struct error *err);

/* Whether the intervals that are added from now on get summaries. At first they do not. */
void writer_summarize(struct writer *writer, bool wanted);
/* Adds, to what is held, the summaries of the last intervals. It goes before the close. */
void writer_end_summaries(struct writer *writer);

/* Encodes @interval, and holds it in memory. */
int writer_add(struct writer *writer, const struct interval *interval, struct error *err);
/* The size that the file will have once all is written and it is closed. */
uint64_t writer_size(const struct writer *writer);
/* Drops what is held. */
void writer_retract(struct writer *writer);
/* Writes what is held. After a failure that is dropped, and the file is as it was. */
int writer_flush(struct writer *writer, struct error *err);
/* The same, and waits until the file is on the disk. */
int writer_sync(struct writer *writer, struct error *err);

/* Marks the file as complete, if it can. One that got no interval is removed. Takes NULL. */
void writer_close(struct writer *writer);

#endif
