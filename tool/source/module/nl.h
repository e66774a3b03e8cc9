/* SPDX-License-Identifier: GPL-2.0 */
/* A netlink socket to the module: requests go out, and replies or the module's refusal come back.
 */
#ifndef SOURCE_MODULE_NL_H
#define SOURCE_MODULE_NL_H

#include <netlink/attr.h>
#include <netlink/msg.h>

#include "uapi/tma.h"
#include "util/error.h"

struct link;

/* @attr is by enum tma_attr, with the last of each type; @all and @size walk through every one. */
struct reply {
	struct nlattr *attr[TMA_A_MAX + 1];
	struct nlattr *all;
	int size;
};

typedef int reply_handler(const struct reply *reply, void *context, struct error *err);

/* Fails with ENOPKG if the module is not loaded, or cannot be reached from here. */
struct link *link_open(struct error *err);
/* Ends the link's lease, if it has one. */
void link_close(struct link *link);

/* The message has room for any request, so putting attributes into it cannot fail. */
struct nl_msg *link_request(const struct link *link, enum tma_cmd command, int nr_plans);

/*
 * Sends and frees @request, and gives each reply to @handle, which may be NULL. If the module
 * refuses, @err has its errno and its own words.
 */
int link_call(struct link *link, struct nl_msg *request, reply_handler *handle, void *context,
	      struct error *err);

/* Reads the replies in one datagram. Returns 1 if more are due, 0 at the end, or -1. */
int link_receive(void *datagram, int size, reply_handler *handle, void *context, struct error *err);

/* 0 if the attribute is absent or too short. */
uint32_t attr_u32(const struct nlattr *attr);
uint64_t attr_u64(const struct nlattr *attr);

#endif
