/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The label that a plan carries into the module as its TMA_PLAN_A_NOTE: all that a later tmactl
 * needs to make sense of the sums. It is JSON, names events instead of numbering them, and is only
 * ever added to; "label" rises only if an older reader would misread it.
 */
#ifndef TOPDOWN_PLAN_LABEL_H
#define TOPDOWN_PLAN_LABEL_H

#include "topdown/plan/plan.h"

/* The caller frees the text. */
char *label_write(const struct plan *plan, const struct model *model);

/*
 * Fills all of @plan but its CPUs, slice and encodings. Loads *@model if that is NULL, and fails
 * with EXDEV if it is not the label's. Events that this version does not know become MODEL_NONE.
 */
int label_read(struct plan *plan, struct model **model, const void *label, size_t size,
	       struct error *err);

#endif
