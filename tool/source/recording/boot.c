// SPDX-License-Identifier: GPL-2.0
/* Reads a boot from this host or from a description, and compares two. */
#include "source/recording/boot.h"

#include <stdio.h>
#include <string.h>

#include "source/recording/description.h"
#include "util/alloc.h"
#include "util/statfile.h"
#include "util/when.h"

struct boot boot_now(void)
{
	AUTO_FREE char *id = statfile_read("/proc/sys/kernel/random/boot_id");
	struct boot boot = { .booted = when_booted() };

	snprintf(boot.id, sizeof(boot.id), "%s", id ?: "");
	return boot;
}

struct boot boot_of(const json_t *description)
{
	json_int_t booted = json_integer_value(json_object_get(description, "booted"));
	struct boot boot = { .booted = booted > -TIME_MAX && booted < TIME_MAX ? booted : 0 };

	snprintf(boot.id, sizeof(boot.id), "%s", description_text(description, "boot_id") ?: "");
	return boot;
}

bool boot_is(const struct boot *boot, const struct boot *other)
{
	return *boot->id && !strcmp(boot->id, other->id);
}

int64_t boot_step(const struct boot *then, const struct boot *now)
{
	if (!boot_is(then, now) || !then->booted || !now->booted)
		return 0;
	return when_is_step(now->booted - then->booted) ? now->booted - then->booted : 0;
}
