// SPDX-License-Identifier: GPL-2.0
/* From sysfs and /proc/softirqs. */
#include "os/interrupts.h"

#include <string.h>

#include "util/alloc.h"
#include "util/statfile.h"

static char *first_line(char *text)
{
	if (text)
		*strchrnul(text, '\n') = '\0';
	return text;
}

char *interrupt_name_device(unsigned int irq)
{
	AUTO_FREE char *actions = first_line(statfile_read("/sys/kernel/irq/%u/actions", irq));

	return actions && *actions ? xasprintf("IRQ %u (%s)", irq, actions) :
				     xasprintf("IRQ %u", irq);
}

/* Below the heading, the file has a line for each in their order. */
char *interrupt_name_soft(unsigned int number)
{
	AUTO_FREE char *text = statfile_read("/proc/softirqs");
	const char *line = text;

	for (unsigned int i = 0; line && i <= number; i++)
		line = text_next_line(line);
	if (!line)
		return xasprintf("softirq %u", number);
	line += strspn(line, " ");
	return xasprintf("%.*s softirq", (int)strcspn(line, ":"), line);
}

char *interrupt_name_vector(unsigned int vector)
{
	switch (vector) {
	case 0xec:
		return xstrdup("local timer");
	case 0xf6:
		return xstrdup("IRQ work");
	case 0xfa:
		return xstrdup("thermal event");
	case 0xfb:
	case 0xfc:
		return xstrdup("function call or TLB shootdown");
	case 0xfd:
		return xstrdup("rescheduling");
	default:
		return xasprintf("vector 0x%x", vector);
	}
}

char *idle_state_name(int cpu, unsigned int state)
{
	return first_line(
		statfile_read("/sys/devices/system/cpu/cpu%d/cpuidle/state%u/name", cpu, state));
}
