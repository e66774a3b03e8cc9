/* SPDX-License-Identifier: GPL-2.0 */
/* The two dumps. They hold the module's lock for one buffer at a time, and nothing in between. */
#ifndef TMA_DUMP_H
#define TMA_DUMP_H

#include "netlink.h"

#define TMA_COUNTS_POLICY                                                                 \
	[TMA_A_CPUS] = { .type = NLA_BINARY }, [TMA_A_LEASED] = { .type = NLA_FLAG },     \
	[TMA_A_FLUSH] = { .type = NLA_FLAG }, [TMA_A_NO_PRODUCTS] = { .type = NLA_FLAG }, \
	[TMA_A_FROM] = { .type = NLA_U64 }, [TMA_A_TO] = { .type = NLA_U64 },             \
	[TMA_A_STEP] = { .type = NLA_U64 }, [TMA_A_BY_KEY] = { .type = NLA_FLAG },        \
	[TMA_A_DIVIDE] = { .type = NLA_FLAG }

extern const struct nla_policy tma_counts_policy[TMA_A_MAX + 1];

int tma_counts_start(struct netlink_callback *cb);
int tma_counts_dump(struct sk_buff *skb, struct netlink_callback *cb);
int tma_counts_done(struct netlink_callback *cb);

int tma_cpus_start(struct netlink_callback *cb);
int tma_cpus_dump(struct sk_buff *skb, struct netlink_callback *cb);

static inline void *tma_dump_header(struct sk_buff *skb, struct netlink_callback *cb, u8 cmd)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &tma_family,
			   NLM_F_MULTI, cmd);
}

#endif
