/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A netlink socket to the module: requests go out, and replies or the module's refusal come back.
 */
#ifndef SOURCE_MODULE_NL_H
#define SOURCE_MODULE_NL_H

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <stdbool.h>

#include "uapi/tma.h"
#include "util/error.h"

struct nl_conn;

/* @attr is by enum tma_attr, with the last of each type; @all and @size walk through every one. */
struct reply {
	struct nlattr *attr[TMA_A_MAX + 1];
	struct nlattr *all;
	int size;
};

typedef int reply_handler(const struct reply *reply, void *context, struct error *err);

bool module_is_loaded(void);
/*
 * Whether this is another network namespace than the host's, the only one that the module serves.
 */
bool module_is_out_of_reach(void);

/* Fails with ENOPKG if the module is not loaded, or cannot be reached from here. */
struct nl_conn *nl_conn_open(struct error *err);
/* Ends the connection's lease, if it has one. */
void nl_conn_close(struct nl_conn *conn);

/* The message has room for any request, so putting attributes into it cannot fail. */
struct nl_msg *nl_conn_request(const struct nl_conn *conn, enum tma_cmd command, int nr_plans);

/*
 * Sends and frees @request, and gives each reply to @handle, which may be NULL. If the module
 * refuses, @err has its errno and its own words.
 */
int nl_conn_call(struct nl_conn *conn, struct nl_msg *request, reply_handler *handle, void *context,
		 struct error *err);

/* Reads the replies in one datagram. Returns 1 if more are due, 0 at the end, or -1. */
int nl_conn_receive(void *datagram, int size, reply_handler *handle, void *context,
		    struct error *err);

/* 0 if the attribute is absent or too short. */
uint32_t attr_u32(const struct nlattr *attr);
uint64_t attr_u64(const struct nlattr *attr);

#endif
