/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels, so that the rest reads as for one. Kbuild finds them out. */
#ifndef TMA_COMPAT_H
#define TMA_COMPAT_H

#include <linux/timer.h>
#include <asm/cpufeature.h>

#ifndef HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync del_timer_sync
#endif

#ifdef X86_FEATURE_PERFMON_V2
#define tma_has_perfmon_v2() boot_cpu_has(X86_FEATURE_PERFMON_V2)
#else
#define tma_has_perfmon_v2() false
#endif

#endif
