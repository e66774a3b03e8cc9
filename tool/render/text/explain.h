/* SPDX-License-Identifier: GPL-2.0 */
/* A model in words, without any counts. */
#ifndef RENDER_TEXT_EXPLAIN_H
#define RENDER_TEXT_EXPLAIN_H

#include "render/screen.h"
#include "topdown/model/model.h"

void render_node_entry(struct screen *screen, const struct model *model,
		       const struct model_node *node);
void render_node_list(struct screen *screen, const struct model *model);

#endif
