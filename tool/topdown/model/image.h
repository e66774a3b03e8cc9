/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Models that were compiled when the tool was built: scripts/compile-models.c writes their image,
 * and image.c reads it. In the image, a pointer is an offset from its start, or 0 for NULL.
 */
#ifndef TOPDOWN_MODEL_IMAGE_H
#define TOPDOWN_MODEL_IMAGE_H

#include "topdown/model/program.h"

/* A cross build may lay structs out otherwise than the machine that wrote the image. */
#define IMAGE_LAYOUT                                                                    \
	(uint32_t)(sizeof(struct image_model) << 20 ^ sizeof(struct model_node) << 10 ^ \
		   sizeof(struct model_event))
#define IMAGE_MAX_MODELS 160

/* The members of a node that point to texts that a report does not read, and to lists. */
#define NODE_TEXTS(X) \
	X(title) X(phrase) X(description) X(advice) X(full_advice) X(threshold_text) X(formula_text)
#define NODE_LISTS(X) X(children) X(events) X(inputs) X(threshold_nodes)

struct image_model {
	struct model model;
	struct op *ops;
	int nr_ops, slots_op;
	struct node_program *nodes;
	const uint8_t *events_by_name;
};

struct image_entry {
	char name[16];
	uint32_t flags;	 /* as asked for */
	uint32_t offset; /* of its image_model */
};

struct image_head {
	uint32_t layout;
	uint32_t nr_entries;
	struct image_entry entries[IMAGE_MAX_MODELS];
};

/* NULL unless the image has that model, named in any case, with just those flags. */
struct model *image_load(const char *name, unsigned int flags);

#endif
