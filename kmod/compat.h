/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Differences between kernels, so that the rest reads as for one. Kbuild's compile tests define
 * the HAVE_ macros. A release in a comment says when mainline changed; vendors differ.
 */
#ifndef TMA_COMPAT_H
#define TMA_COMPAT_H

#include <linux/capability.h>
#include <linux/cgroup.h>
#include <linux/perf_event.h>
#include <linux/timer.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <asm/cpufeature.h>
#include <asm/msr.h>

#ifdef HAVE_CPUID_API_H /* 6.15 */
#include <asm/cpuid/api.h>
#endif

#ifdef HAVE_PRANDOM_H /* 5.9 */
#include <linux/prandom.h>
#endif

#ifndef HAVE_TIMER_DELETE_SYNC /* 6.2 */
#define timer_delete_sync del_timer_sync
#endif

#ifndef HAVE_SYSTEM_DFL_WQ /* 6.17 */
#define system_dfl_wq system_unbound_wq
#endif

#ifndef HAVE_MSRQ /* 6.16 */
#define wrmsrq wrmsrl
#define wrmsrq_safe wrmsrl_safe
#define rdmsrq_safe rdmsrl_safe
#endif

#ifdef HAVE_VMALLOC_PGPROT /* until 5.8 */
#define tma_vmalloc(size, gfp) __vmalloc(size, gfp, PAGE_KERNEL)
#else
#define tma_vmalloc(size, gfp) __vmalloc(size, gfp)
#endif

#ifndef HAVE_CGROUP_ID /* 5.5 */
#define cgroup_id(cgroup) ((cgroup)->kn->id.id)
#endif

#ifndef data_race /* 5.8 */
#define data_race(expression) (expression)
#endif

#ifndef CAP_PERFMON /* 5.8 */
#define CAP_PERFMON CAP_SYS_ADMIN
#endif

/* Whether perf uses AMD's global control, where the CPU has one. */
#ifdef X86_FEATURE_PERFMON_V2 /* 5.19 */
#define tma_has_perfmon_v2() boot_cpu_has(X86_FEATURE_PERFMON_V2)
#else
#define tma_has_perfmon_v2() false
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL 0xc0000301
#endif

/* Whether perf knows PERF_METRICS. Where it does not, event.c refuses the plans that need it. */
#ifdef HAVE_SAVED_SLOTS /* 5.10 */
#define TMA_PERF_HAS_METRICS true
#define tma_saved_slots(hw) ((hw)->saved_slots)
#define tma_forget_saved_slots(hw) ((hw)->saved_slots = (hw)->saved_metric = 0)
#else
#define TMA_PERF_HAS_METRICS false
#define tma_saved_slots(hw) 0ULL
#define tma_forget_saved_slots(hw) ((void)0)
#define INTEL_PMC_IDX_FIXED_SLOTS (INTEL_PMC_IDX_FIXED + 3)
#define INTEL_PMC_FIXED_RDPMC_BASE (1 << 30)
#define INTEL_PMC_FIXED_RDPMC_METRICS (1 << 29)
#define MSR_CORE_PERF_FIXED_CTR3 0x30c
#define MSR_PERF_METRICS 0x329
#endif

/* The parameters of the sched_switch tracepoint. */
#ifdef HAVE_SWITCH_PREV_STATE /* 5.18 */
#define TMA_SWITCH_PARAMETERS \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#else
#define TMA_SWITCH_PARAMETERS bool preempt, struct task_struct *prev, struct task_struct *next
#endif

/* Without a policy for each command, the family has one for all of them. */
#define TMA_POLICY(table) .policy = (table), .maxattr = ARRAY_SIZE(table) - 1
#ifdef HAVE_GENL_OP_POLICY /* 5.10 */
#define TMA_OP_POLICY(table) TMA_POLICY(table)
#define TMA_FAMILY_POLICY(table) .policy = 0 ? (table) : NULL
#else
#define TMA_OP_POLICY(table) .flags = 0 * sizeof(table)
#define TMA_FAMILY_POLICY(table) TMA_POLICY(table)
#endif

/* What pre_doit and post_doit are told of the command. */
#ifndef HAVE_GENL_SPLIT_OPS /* 6.2 */
#define genl_split_ops genl_ops
#endif

#endif
