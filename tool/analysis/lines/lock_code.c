// SPDX-License-Identifier: GPL-2.0
/* The lists of names. */
#include "analysis/lines/lock_code.h"

#include <string.h>

#include "util/alloc.h"

bool is_lock_code(const char *function)
{
	static const char *const starts[] = {
		"raw_",		 "do_raw_",	    "native_queued_",
		"pv_queued_",	 "queued_",	    "osq_",
		"mutex_",	 "rwsem_",	    "down_read",
		"down_write",	 "up_read",	    "up_write",
		"rt_spin_",	 "rt_mutex_",	    "pthread_mutex_",
		"pthread_spin_", "pthread_rwlock_", "lll_",
	};

	if (!function)
		return false;
	function += strspn(function, "_");
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(function, starts[i], strlen(starts[i])))
			return i || strstr(function, "lock");
	return false;
}

bool is_queue_code(const char *function)
{
	static const char *const parts[] = { "spin_lock_slowpath", "osq_lock", "_spin_on_owner",
					     "_optimistic_spin" };

	for (size_t i = 0; function && i < ARRAY_SIZE(parts); i++)
		if (strstr(function, parts[i]))
			return true;
	return false;
}
