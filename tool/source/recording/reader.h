/* SPDX-License-Identifier: GPL-2.0 */
/* Reads recordings one interval at a time, and finds its way on after damage. */
#ifndef SOURCE_RECORDING_READER_H
#define SOURCE_RECORDING_READER_H

#include "source/recording/boot.h"
#include "topdown/counts/interval.h"

bool recording_has_suffix(const char *path);

/*
 * Whether @path is meant as a recording or a directory of them, by its kind, name or first bytes.
 */
bool recording_probe(const char *path);

/* What a file lost to damage. */
struct damage {
	uint64_t bytes;
	uint64_t first; /* the offset at which it begins */
	bool only_at_end;
	bool unreadable; /* the system failed a read */
};

struct reader;

struct reader *reader_new(void);
void reader_free(struct reader *reader);

/*
 * From now on, the times of @clock's boot are given as that clock has them, however it was set
 * when they were recorded.
 */
void reader_use_clock(struct reader *reader, const struct boot *clock);
/* The last correction that this has made to an interval, or 0. */
int64_t reader_step(const struct reader *reader);

/*
 * From now on, a walk gives a summary in place of its intervals if it lies within the window and
 * @serves agrees.
 */
typedef bool summary_test(struct span span, void *context);
void reader_use_summaries(struct reader *reader, summary_test *serves, void *context);
/* From now on, intervals come without their cgroups and processes. */
void reader_skip_names(struct reader *reader);

/*
 * Visits the intervals of the file @path that belong to @window, in the file's order. One that
 * was rolled up belongs if any of it does. Damage is no failure. err->code is ENOTSUP for a file
 * that needs a later tool, and EBADMSG for one without a single sound block.
 */
int reader_walk(struct reader *reader, const char *path, struct span window,
		interval_visitor *visit, void *context, struct error *err);
/* Of the last walk. */
struct damage reader_damage(const struct reader *reader);

/* The time around the file's intervals, from the headers alone. Fails as the walk does. */
int reader_span(struct reader *reader, const char *path, struct span *span, struct error *err);
/* Reads the file's first sound description. Fails as the walk does, or with ENODATA. */
int reader_describe(struct reader *reader, const char *path, struct error *err);
/* The last description that was read, or NULL. */
json_t *reader_description(const struct reader *reader);

/* The last interval that was written. */
struct tail {
	int64_t end; /* 0 if there is none */
	struct boot boot;
};

/* Of the last of @paths that has an interval. It goes before reader_use_clock(). */
struct tail reader_tail(struct reader *reader, char *const *paths, size_t nr);

#endif
