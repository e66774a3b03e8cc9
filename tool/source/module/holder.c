// SPDX-License-Identifier: GPL-2.0
/* Looks a lease's process up in /proc. */
#include "source/module/holder.h"

#include <errno.h>
#include <math.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/statfile.h"

#define COMMAND_SIZE 60

/* Whoever logged in, since under sudo every colleague is root. */
static const char *login_of(uint32_t pid)
{
	AUTO_FREE char *text = statfile_read("/proc/%u/loginuid", pid);
	double uid = text_column(text, 0);
	const struct passwd *user = isnan(uid) || uid >= UINT32_MAX ? NULL : getpwuid((uid_t)uid);

	return user ? user->pw_name : NULL;
}

static void read_command(uint32_t pid, char command[COMMAND_SIZE])
{
	int fd = statfile_open("/proc/%u/cmdline", pid);
	ssize_t size = fd < 0 ? 0 : read(fd, command, COMMAND_SIZE - 1);

	for (ssize_t i = 0; i + 1 < size; i++)
		if (!command[i])
			command[i] = ' ';
	if (fd >= 0)
		close(fd);
}

char *holder_name(const struct collection *lease)
{
	char command[COMMAND_SIZE] = "";
	const char *login;

	if (!lease->pid)
		return xstrdup("a process outside this container");
	read_command(lease->pid, command);
	if (!*command)
		return xasprintf("process %u", lease->pid);
	login = login_of(lease->pid);
	return xasprintf("process %u (%s%s%s)", lease->pid, login ?: "", login ? ": " : "",
			 command);
}

int holder_refuse(const struct collection *lease, struct error *err)
{
	AUTO_FREE char *name = holder_name(lease);

	fail(err, EAGAIN, "%s has borrowed the counters", name);
	return remedy(err, "Try again when it has ended. 'tmactl pause' takes them from it, and\n"
			   "'tmactl resume' then continues the collection, if there is one.");
}
