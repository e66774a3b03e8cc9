/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the findings of doctor and selftest to standard output. */
#ifndef RENDER_CHECKS_H
#define RENDER_CHECKS_H

#include "analysis/doctor/findings.h"

void render_checks_text(const struct findings *findings);
void render_checks_json(const struct findings *findings);

#endif
