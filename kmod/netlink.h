/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family. uapi/tma.h specifies the protocol. */
#ifndef TMA_NETLINK_H
#define TMA_NETLINK_H

#include <net/genetlink.h>

#include "../uapi/tma.h"

extern struct genl_family tma_family;

int tma_netlink_init(void);
void tma_netlink_exit(void);
int tma_authorise(const struct sk_buff *request, struct netlink_ext_ack *extack);

static inline int tma_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, TMA_A_PAD);
}

#endif
