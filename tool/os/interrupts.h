/* SPDX-License-Identifier: GPL-2.0 */
/* This host's names for interrupts and idle states. The caller frees each. */
#ifndef OS_INTERRUPTS_H
#define OS_INTERRUPTS_H

/* "IRQ 45 (nvme0q3)" */
char *interrupt_name_device(unsigned int irq);
/* "NET_RX softirq" */
char *interrupt_name_soft(unsigned int number);
/* For one of x86's own vectors: "local timer". */
char *interrupt_name_vector(unsigned int vector);

/* "C6", or NULL without a cpuidle driver. */
char *idle_state_name(int cpu, unsigned int state);

#endif
