/* SPDX-License-Identifier: GPL-2.0 */
/* Ties times of day to a boot's own clock, which nobody can set. */
#ifndef SOURCE_RECORDING_BOOT_H
#define SOURCE_RECORDING_BOOT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define BOOT_ID_SIZE 37

struct boot {
	char id[BOOT_ID_SIZE]; /* empty if it is not known */
	int64_t booted;	       /* the time of day at which it began; 0 if that is not known */
};

struct boot boot_now(void);
/* Takes NULL. */
struct boot boot_of(const json_t *description);

bool boot_is(const struct boot *boot, const struct boot *other);

/* By how much the clock was set forward from @then to @now; 0 unless they are of one boot. */
int64_t boot_step(const struct boot *then, const struct boot *now);

#endif
