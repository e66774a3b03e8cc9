/* SPDX-License-Identifier: GPL-2.0 */
/* The command line and the exit status that doctor and selftest share. */
#ifndef CMD_CHECKS_H
#define CMD_CHECKS_H

#include "analysis/doctor/findings.h"

/* Parses a command line that has only --format, has @examine fill in findings, and prints them. */
int findings_command(int argc, char **argv, int (*examine)(struct findings *, struct error *),
		     struct error *err);

#endif
