// SPDX-License-Identifier: GPL-2.0
/*
 * Lends one generic netlink socket in the guest to a test on the host. Each line of input is a
 * letter and an argument, and is answered by one line:
 *   s HEX   send a request, and answer with nothing
 *   r       receive until an ack or the end of a dump, and answer with all of it in hex
 *   x HEX   both
 *   e HEX   both, but answer only with the error number and the count of other messages
 *   f N     make the Nth allocation of the next request fail; "f 0" answers whether one did
 */
#include <err.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct relay {
	int socket;
	int fail_nth; /* for the next request */
	bool failed;  /* the last request reached its Nth allocation */
	unsigned char buffer[1 << 17] __attribute__((aligned(8)));
};

static int digit(char c)
{
	return c <= '9' ? c - '0' : c - 'a' + 10;
}

/* Returns whether the kernel has taken the request. */
static bool send_hex(struct relay *relay, const char *hex)
{
	char left[16] = "";
	size_t size = 0;
	ssize_t sent;
	int fd;

	for (; hex[0] > ' ' && hex[1] > ' ' && size < sizeof(relay->buffer); hex += 2)
		relay->buffer[size++] = digit(hex[0]) << 4 | digit(hex[1]);
	if (!relay->fail_nth)
		return send(relay->socket, relay->buffer, size, 0) >= 0;

	fd = open("/proc/thread-self/fail-nth", O_RDWR);
	if (fd < 0 || dprintf(fd, "%d", relay->fail_nth) < 0)
		err(1, "fail-nth");
	sent = send(relay->socket, relay->buffer, size, 0);
	if (pread(fd, left, sizeof(left) - 1, 0) < 0 || write(fd, "0", 1) < 0)
		err(1, "fail-nth");
	close(fd);
	relay->failed = left[0] == '0';
	relay->fail_nth = 0;
	return sent >= 0;
}

static void print_hex(const unsigned char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		putchar_unlocked("0123456789abcdef"[bytes[i] >> 4]);
		putchar_unlocked("0123456789abcdef"[bytes[i] & 15]);
	}
}

/* The kernel answers within the caller's send or receive, so there is never a reason to wait. */
static void receive(struct relay *relay, bool brief)
{
	int others = 0, size;

	while ((size = recv(relay->socket, relay->buffer, sizeof(relay->buffer), MSG_DONTWAIT)) >
	       0) {
		struct nlmsghdr *message = (struct nlmsghdr *)relay->buffer;

		if (!brief)
			print_hex(relay->buffer, size);
		for (; NLMSG_OK(message, size); message = NLMSG_NEXT(message, size), others++) {
			if (message->nlmsg_type != NLMSG_ERROR && message->nlmsg_type != NLMSG_DONE)
				continue;
			if (brief)
				printf("%d %d", -*(int *)NLMSG_DATA(message), others);
			return;
		}
	}
}

static void obey(struct relay *relay, const char *line)
{
	const char *argument = line + 2;

	if (line[0] == 'f') {
		relay->fail_nth = (int)strtol(argument, NULL, 10);
		printf("%d", relay->failed);
	} else if (line[0] == 'r' || (send_hex(relay, argument) && line[0] != 's')) {
		receive(relay, line[0] == 'e');
	}
	putchar('\n');
	fflush(stdout);
}

int main(void)
{
	static struct relay relay;
	char *line = NULL;
	size_t room = 0;
	int on = 1;

	relay.socket = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	if (relay.socket < 0 ||
	    setsockopt(relay.socket, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(relay.socket, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)))
		err(1, "netlink");
	while (getline(&line, &room, stdin) > 1)
		obey(&relay, line);
	free(line);
	return 0;
}
