/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the values of command-line options. @option names the option in the usage error. */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include <stdint.h>

#include "util/clock.h"
#include "util/error.h"

int parse_int(const char *option, const char *text, int min, int max, int *value,
	      struct error *err);

/* A positive time such as 24ms, 1.5s, 5m, 2h or 1d. A bare number is seconds. */
int parse_duration(const char *option, const char *text, uint64_t *ns, struct error *err);

/* A size such as 500M, 1.5G or 64KiB, in powers of 1024. A bare number is bytes. */
int parse_size(const char *option, const char *text, uint64_t min, uint64_t max, uint64_t *size,
	       struct error *err);

/* Returns the index of @text in @choices, which ends in NULL, or -1. */
int parse_choice(const char *option, const char *text, const char *const *choices,
		 struct error *err);

#endif
