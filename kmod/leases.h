/* SPDX-License-Identifier: GPL-2.0 */
/* The leases, and whose turn it is. All but the last call need the module's lock. */
#ifndef TMA_LEASES_H
#define TMA_LEASES_H

#include "collection.h"

/* The places of the leases, oldest first. One that holds NULL follows the last. */
struct tma_collection **tma_leases(void);

#define tma_for_each_lease(slot) for (struct tma_collection **slot = tma_leases(); *slot; slot++)

/* The place of the lease of the socket @port; or, if it has none, the one after the last. */
struct tma_collection **tma_lease_slot(u32 port);
/* Its own lease, or else the newest that is running, or NULL. */
const struct tma_collection *tma_lease_seen_by(u32 port);

/* Whether the other leases let @lease run, in the place of its socket's. */
int tma_lease_admit(const struct tma_collection *lease, struct netlink_ext_ack *extack);
/* Whether some other lease is running on a CPU of @collection. */
bool tma_lease_overlaps(const struct tma_collection *collection);

/* After a socket's first lease has been put in its place. */
void tma_lease_added(u32 port);
/* Returns the lease, and moves the later ones up. */
struct tma_collection *tma_lease_take_out(struct tma_collection **slot);

/* Takes no lock. */
bool tma_socket_has_lease(u32 port);

#endif
