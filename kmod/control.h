/* SPDX-License-Identifier: GPL-2.0 */
/* The module's state: the standing collection and the lease. Task context only. */
#ifndef TMA_CONTROL_H
#define TMA_CONTROL_H

#include "collection.h"

int tma_control_init(void);
void tma_control_exit(void);

/* Takes no lock unless the socket @port has the lease, which it then ends. */
void tma_socket_closed(u32 port);

/* The module's lock, which also locks out CPU hotplug. All that follows needs it. */
void tma_lock(void);
void tma_unlock(void);

const struct tma_collection *tma_standing(void);
const struct tma_collection *tma_leased(void);
enum tma_cpu_state tma_cpu_state(int cpu);

int tma_start(const struct nlmsghdr *request, u32 history_s, struct netlink_ext_ack *extack);
int tma_change_state(enum tma_state state, struct netlink_ext_ack *extack);
int tma_lease(const struct nlmsghdr *request, u32 port, struct netlink_ext_ack *extack);
int tma_release(u32 port, struct netlink_ext_ack *extack);

#endif
