/* SPDX-License-Identifier: GPL-2.0 */
/* What an event from user space may look like on this CPU. */
#ifndef TMA_EVENT_H
#define TMA_EVENT_H

#include <linux/netlink.h>

#include "../uapi/tma.h"

enum tma_role {
	TMA_ROLE_ALWAYS, /* has a counter to itself, which may be a fixed one */
	TMA_ROLE_LANE,	 /* claims a lane, or is written to one */
};

/* The mask of this CPU's general counters; 0 if it has no PMU that we can drive. */
u32 tma_general_counters(void);
unsigned int tma_counter_bits(void);
/* The register with which perf freezes all counters; 0 if it stops each by its event select. */
u32 tma_global_control(void);
/* Whether perf would move a lane that runs the valid event @config to a fixed counter. */
bool tma_event_prefers_fixed(u64 config);

int tma_require_pmu(struct netlink_ext_ack *extack);
int tma_event_validate(const struct tma_event *event, enum tma_role role,
		       struct netlink_ext_ack *extack);

/* How many events a binary attribute holds: 0 if it is absent, -1 if its length is off. */
int tma_events_in(const struct nlattr *attr);
struct tma_event tma_event_at(const struct nlattr *attr, unsigned int index);

#endif
