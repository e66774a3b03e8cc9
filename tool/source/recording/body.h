/* SPDX-License-Identifier: GPL-2.0 */
/* The body of an interval's block, as tagged sections. See docs/reference/recording-format.md. */
#ifndef SOURCE_RECORDING_BODY_H
#define SOURCE_RECORDING_BODY_H

#include "source/recording/description.h"
#include "util/bytes.h"

enum section {
	SECTION_PART = 1,
	SECTION_SET = 2,
	SECTION_SCOPE = 3,
	SECTION_NOTE = 4,
	SECTION_RUN = 5,
	SECTION_RUSAGE = 6,
	SECTION_JOINED = 7,
	SECTION_SPREADS = 8,
	SECTION_ESTIMATED = 9,
	SECTION_OPERATIONS = 10,
	SECTION_TRAFFIC = 11,
};

enum products {
	PRODUCTS_NONE,
	PRODUCTS_STORED,
	PRODUCTS_OF_SUMS, /* the tally stands as one slice */
};

#define BODY_MAX_SETS 4096
#define BODY_MAX_SCOPES (1 << 17)
#define BODY_MAX_TALLIES (1 << 19)
#define BODY_MAX_NOTES 16
#define BODY_MAX_TEXT 8192

/* Whether @interval is within these limits, and so can be read again. */
bool body_fits(const struct interval *interval);
/* How the tallies of @interval that have products are written. */
enum products body_products(const struct interval *interval);
/* Appends to @body. */
void body_encode(struct bytes *body, const struct interval *interval);

/* Keeps its memory from one body to the next: a day has a hundred million tallies. */
struct body_reader;

struct body_reader *body_reader_new(void);
void body_reader_free(struct body_reader *decoder);

/* From now on it passes over cgroups and processes. */
void body_reader_skip_names(struct body_reader *decoder);

/*
 * NULL if @body is malformed. The interval lasts until the next call, and no longer than @header.
 */
const struct interval *body_decode(struct body_reader *decoder,
				   const struct recording_header *header, struct span span,
				   const struct bytes *body);

#endif
