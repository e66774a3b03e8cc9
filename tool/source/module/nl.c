// SPDX-License-Identifier: GPL-2.0
/* Carries requests and replies. libnl's own receive loop drops extended acks, so this has one. */
#include "source/module/nl.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/statfile.h"

#define MAX_NEST (64 * 1024)
#define MAX_PLAIN_REQUEST 4096
#define MAX_DATAGRAM (MAX_NEST + MAX_PLAIN_REQUEST)

struct nl_conn {
	struct nl_sock *socket;
	int family;
};

/* A container may have either of the two without the other. */
bool module_is_loaded(void)
{
	AUTO_FREE char *modules = statfile_read("/proc/modules");

	for (const char *line = modules; line; line = text_next_line(line))
		if (!strncmp(line, TMA_GENL_NAME " ", strlen(TMA_GENL_NAME " ")))
			return true;
	return !access("/sys/module/" TMA_GENL_NAME, F_OK);
}

/*
 * Every network namespace has the first setting, and only the host's has the second. Comparing with
 * process 1 would not do, since a container has its own.
 */
bool module_is_out_of_reach(void)
{
	return !access("/proc/sys/net/core/somaxconn", F_OK) &&
	       access("/proc/sys/net/core/netdev_max_backlog", F_OK);
}

static int explain_absence(struct error *err)
{
	if (module_is_loaded()) {
		fail(err, ENOPKG, "the tma module cannot be reached from this network namespace");
	} else if (module_is_out_of_reach()) {
		fail(err, ENOPKG,
		     "the tma module is not loaded, or not visible, and could not be reached from "
		     "this network namespace");
	} else {
		fail(err, ENOPKG, "the tma module is not loaded");
		return remedy(err, "'sudo tmactl start' loads it and starts collecting.");
	}
	return remedy(err, "Run tmactl on the host, or in a container that shares its network.");
}

static int connect_socket(struct nl_conn *conn, struct error *err)
{
	int on = 1, result = conn->socket ? genl_connect(conn->socket) : -NLE_NOMEM;

	if (!result)
		result = conn->family = genl_ctrl_resolve(conn->socket, TMA_GENL_NAME);
	if (result == -NLE_OBJ_NOTFOUND)
		return explain_absence(err);
	if (result < 0)
		return fail(err, ENOPKG, "cannot use generic netlink: %s", nl_geterror(result));
	setsockopt(nl_socket_get_fd(conn->socket), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(conn->socket), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	nl_socket_set_buffer_size(conn->socket, 2 * MAX_DATAGRAM, TMA_MAX_PLANS * MAX_NEST);
	nl_socket_disable_msg_peek(conn->socket);
	nl_socket_set_msg_buf_size(conn->socket, MAX_DATAGRAM);
	return 0;
}

struct nl_conn *nl_conn_open(struct error *err)
{
	struct nl_conn *conn = xcalloc(1, sizeof(*conn));

	conn->socket = nl_socket_alloc();
	if (!connect_socket(conn, err))
		return conn;
	nl_conn_close(conn);
	return NULL;
}

void nl_conn_close(struct nl_conn *conn)
{
	if (conn)
		nl_socket_free(conn->socket);
	free(conn);
}

struct nl_msg *nl_conn_request(const struct nl_conn *conn, enum tma_cmd command, int nr_plans)
{
	struct nl_msg *request = nlmsg_alloc_size(MAX_PLAIN_REQUEST + nr_plans * MAX_NEST);
	bool dump = command == TMA_CMD_GET_COUNTS || command == TMA_CMD_GET_CPUS;

	if (!request) {
		notice("out of memory");
		exit(EXIT_FAILURE);
	}
	genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, conn->family, 0, dump ? NLM_F_DUMP : 0,
		    command, TMA_GENL_VERSION);
	return request;
}

/* An ack, and the end of a dump, both start with an errno. @skip is what precedes the sentence. */
static int read_verdict(struct nlmsghdr *header, int skip, struct error *err)
{
	struct nlattr *words = NULL;
	int code = 0;

	if (nlmsg_datalen(header) >= (int)sizeof(code))
		memcpy(&code, nlmsg_data(header), sizeof(code));
	if (code >= 0)
		return 0;
	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		words = nlmsg_find_attr(header, skip, NLMSGERR_ATTR_MSG);
	if (words)
		fail(err, -code, "the module refused: %.*s", nla_len(words),
		     (char *)nla_data(words));
	else
		fail(err, -code, "the module refused: %s", strerror(-code));
	if (code == -EPERM)
		remedy(err, "You have no permission: run tmactl as root, with sudo.");
	return -1;
}

static int read_reply(struct nlmsghdr *header, reply_handler *handle, void *context,
		      struct error *err)
{
	struct reply reply;

	if (nlmsg_parse(header, GENL_HDRLEN, reply.attr, TMA_A_MAX, NULL))
		return fail(err, EPROTO, "the module's reply is malformed");
	reply.all = nlmsg_attrdata(header, GENL_HDRLEN);
	reply.size = nlmsg_attrlen(header, GENL_HDRLEN);
	return handle ? handle(&reply, context, err) : 0;
}

int nl_conn_receive(void *datagram, int size, reply_handler *handle, void *context,
		    struct error *err)
{
	struct error later;

	for (struct nlmsghdr *at = datagram; nlmsg_ok(at, size); at = nlmsg_next(at, &size)) {
		bool failed = err->status;

		if (at->nlmsg_type == NLMSG_ERROR || at->nlmsg_type == NLMSG_DONE) {
			int skip = at->nlmsg_type == NLMSG_DONE ? sizeof(int) :
								  sizeof(struct nlmsgerr);

			return read_verdict(at, skip, failed ? &later : err) || failed ? -1 : 0;
		}
		/* After a failure the rest is still read, or it would answer the next request. */
		if (!failed)
			read_reply(at, handle, context, err);
	}
	return 1;
}

int nl_conn_call(struct nl_conn *conn, struct nl_msg *request, reply_handler *handle, void *context,
		 struct error *err)
{
	int size = nl_send_auto(conn->socket, request), result = 1;

	nlmsg_free(request);
	err->status = 0;
	while (size >= 0 && result > 0) {
		unsigned char *datagram = NULL;
		struct sockaddr_nl sender;

		size = nl_recv(conn->socket, &sender, &datagram, NULL);
		if (size > 0 && !sender.nl_pid)
			result = nl_conn_receive(datagram, size, handle, context, err);
		free(datagram);
	}
	if (size < 0)
		return fail(err, ECOMM, "cannot talk to the module: %s", nl_geterror(size));
	return result;
}

uint32_t attr_u32(const struct nlattr *attr)
{
	return attr && nla_len(attr) >= (int)sizeof(uint32_t) ? nla_get_u32(attr) : 0;
}

uint64_t attr_u64(const struct nlattr *attr)
{
	return attr && nla_len(attr) >= (int)sizeof(uint64_t) ? nla_get_u64(attr) : 0;
}
