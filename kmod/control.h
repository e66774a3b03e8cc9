/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's state: the standing collection and the leases. Task context only.
 *
 * The locks, outermost first:
 *   1. switches.c's mutex, under which changing a tracepoint takes the hotplug lock
 *   2. the CPU hotplug lock, which the hotplug callbacks already hold
 *   3. the module's lock, a mutex; tma_lock() takes 2 and 3
 *   4. perf's mutexes, or the mutex of a table of keys
 *   5. a run queue's lock, under which the sched_switch probe runs
 *   6. the raw spinlocks of a table of keys, one at a time
 */
#ifndef TMA_CONTROL_H
#define TMA_CONTROL_H

#include "collection.h"

int tma_control_init(void);
void tma_control_exit(void);

/* Takes no lock unless the socket @port has a lease, which it then ends. */
void tma_socket_closed(u32 port);

/* The module's lock. All that follows needs it. */
void tma_lock(void);
void tma_unlock(void);

const struct tma_collection *tma_standing(void);
enum tma_cpu_state tma_cpu_state(int cpu);

int tma_start(const struct nlmsghdr *request, u32 history_s, struct netlink_ext_ack *extack);
int tma_change_state(enum tma_state state, bool recall, struct netlink_ext_ack *extack);
int tma_lease(const struct nlmsghdr *request, struct tma_terms terms,
	      struct netlink_ext_ack *extack);
/* The leases of the calling process. */
int tma_renew(struct netlink_ext_ack *extack);
int tma_release(u32 port, struct netlink_ext_ack *extack);

#endif
