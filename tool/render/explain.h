/* SPDX-License-Identifier: GPL-2.0 */
/* A model in words, without any counts. */
#ifndef RENDER_EXPLAIN_H
#define RENDER_EXPLAIN_H

#include "model/model.h"
#include "render/screen.h"

void render_node_entry(struct screen *screen, const struct model *model,
		       const struct model_node *node);
void render_node_list(struct screen *screen, const struct model *model);

#endif
