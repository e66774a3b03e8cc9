# SPDX-License-Identifier: GPL-2.0
obj-m := tma.o
tma-y := $(addprefix kmod/, main.o netlink.o dump_counts.o dump_cpus.o control.o leases.o \
	plan_list.o collection.o job.o runner.o switches.o owners.o pool.o share.o keys.o key_log.o \
	key_sweep.o identity.o spread.o history.o sums.o sense.o plan.o event.o probe.o check.o pmu.o)

# $(call tma-has,NAME,HEADER,EXPRESSION) defines HAVE_NAME, for kmod/compat.h, if EXPRESSION
# compiles. Vendor kernels backport, so a version number says nothing.
tma-has = $(call try-run,echo 'void tma_test(void) { (void)($(3)); }' | $(CC) $(NOSTDINC_FLAGS) \
	$(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -w -DKBUILD_MODNAME='"tma"' \
	-include $(2) -fsyntax-only -x c -,-DHAVE_$(1))

# Before Linux 5.18, modules are built as C89.
ccflags-y := -std=gnu11 -Wno-declaration-after-statement

ccflags-y += \
	$(call tma-has,CPUID_API_H,linux/timer.h -include asm/cpuid/api.h,0) \
	$(call tma-has,PRANDOM_H,linux/prandom.h,0) \
	$(call tma-has,TIMER_DELETE_SYNC,linux/timer.h,&timer_delete_sync) \
	$(call tma-has,SYSTEM_DFL_WQ,linux/workqueue.h,system_dfl_wq) \
	$(call tma-has,MSRQ,linux/timer.h -include asm/msr.h,&wrmsrq_safe) \
	$(call tma-has,VMALLOC_PGPROT,linux/vmalloc.h,__vmalloc(0,0,(pgprot_t){})) \
	$(call tma-has,SAVED_SLOTS,linux/perf_event.h,((struct hw_perf_event *)0)->saved_slots) \
	$(call tma-has,SWITCH_PREV_STATE,trace/events/sched.h,trace_sched_switch(0,0,0,0)) \
	$(call tma-has,CGROUP_ID,linux/cgroup.h,&cgroup_id) \
	$(call tma-has,GENL_OP_POLICY,net/genetlink.h,((struct genl_ops *)0)->maxattr) \
	$(call tma-has,GENL_SPLIT_OPS,net/genetlink.h,sizeof(struct genl_split_ops))
