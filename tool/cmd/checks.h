/* SPDX-License-Identifier: GPL-2.0 */
/* The output and the exit status that doctor and selftest share. */
#ifndef CMD_CHECKS_H
#define CMD_CHECKS_H

#include "analysis/doctor/findings.h"
#include "cmd/options.h"

/* Has @examine fill in findings, and prints them. */
int findings_command(const struct options *options,
		     int (*examine)(struct findings *, struct error *), struct error *err);

#endif
