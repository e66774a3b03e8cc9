/* SPDX-License-Identifier: GPL-2.0 */
/* Gives libipt the code of each process, as the decoding comes to it. */
#ifndef ANALYSIS_LATENCY_TRACE_IMAGES_H
#define ANALYSIS_LATENCY_TRACE_IMAGES_H

#include "analysis/latency/trace/flow.h"

struct pt_image;
struct process_image;

struct images {
	const struct flow_code *code;
	struct pt_image_section_cache *sections;
	struct process_image **at;
	size_t nr;
	const char *lacking; /* the last mapping that could not be read, or NULL */
	uint64_t trap;	     /* where the CPU at hand was last interrupted; the user sets it */
};

void images_init(struct images *images, const struct flow_code *code);
void images_free(struct images *images);

struct process_image *images_of(struct images *images, pid_t pid);
struct pt_image *image_for_decoder(const struct process_image *image);
/* Between two calls of the decoder: adds the file that it last asked for, which it reads far
 * faster. */
void image_catch_up(struct process_image *image);

/* The kernel runs a probed instruction from a copy. This leads back to its own place. */
uint64_t image_own_address(const struct process_image *image, uint64_t ip);

#endif
