/* SPDX-License-Identifier: GPL-2.0 */
/* The hook on context switches, which is there only while a plan has keys. */
#ifndef TMA_SWITCHES_H
#define TMA_SWITCHES_H

#include <linux/netlink.h>

/* Under the module's lock: whether a collection that is not stopped has keys. */
void tma_switches_need(bool needed);

/*
 * Outside the module's lock. The hook stays from a get to its put, and beyond while it is needed.
 * Whoever may have ended the need calls the trim, which waits for the probe to finish everywhere.
 */
int tma_switches_get(struct netlink_ext_ack *extack);
void tma_switches_put(void);
void tma_switches_trim(void);

#endif
