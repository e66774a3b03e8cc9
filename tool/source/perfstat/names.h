/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of a table's names mean anything: events that some model has, and figures that are nodes.
 */
#ifndef SOURCE_PERFSTAT_NAMES_H
#define SOURCE_PERFSTAT_NAMES_H

#include "source/perfstat/stat_table.h"

#define NR_VARIANTS 3
/* The flags with which a model is tried. */
extern const unsigned int variant_flags[NR_VARIANTS];

/* Sets each name's @known, and a figure's @level and @scale. */
void names_classify(struct stat_table *table);

/* The node or info metric of @model that the figure @name is, or NULL. */
const struct model_node *name_node(const struct stat_name *name, const struct model *model);
/* Whether a figure of a node is other than zero, which perf also prints for what it lacks. */
bool names_have_valued_node(const struct stat_table *table);

#endif
