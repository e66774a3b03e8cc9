# SPDX-License-Identifier: GPL-2.0
obj-m := tma.o
tma-y := $(addprefix kmod/, main.o netlink.o dump_counts.o dump_cpus.o control.o plan_list.o \
	collection.o runner.o switches.o owners.o keys.o history.o sums.o \
	plan.o event.o probe.o check.o pmu.o)

# $(call tma-has,HEADER,SYMBOL,MACRO) defines MACRO if the kernel has SYMBOL. Vendor kernels
# backport, so a version number says nothing.
tma-has = $(call try-run,echo 'void *tma_probe = &$(2);' | $(CC) $(NOSTDINC_FLAGS) \
	$(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -w -DKBUILD_MODNAME='"tma"' \
	-include $(1) -fsyntax-only -x c -,-D$(3))

ccflags-y := $(call tma-has,linux/timer.h,timer_delete_sync,HAVE_TIMER_DELETE_SYNC)
