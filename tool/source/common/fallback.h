/* SPDX-License-Identifier: GPL-2.0 */
/* When perf takes the module's place. */
#ifndef SOURCE_COMMON_FALLBACK_H
#define SOURCE_COMMON_FALLBACK_H

#include <errno.h>
#include <stdbool.h>

/* After the module failed with @code. Taken counters and a lease that is out hinder perf as well.
 */
static inline bool perf_may_serve(int code)
{
	return code == ENOPKG || code == EPERM || code == EIO || code == ENODEV ||
	       code == EOPNOTSUPP;
}

#endif
