// SPDX-License-Identifier: GPL-2.0
/* Runs modprobe, and turns what it says into a cause and a remedy. */
#include "source/module/modprobe.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"

#ifdef __x86_64__
#define HAS_MODULE 1
#else
#define HAS_MODULE 0
#endif

#define WITHOUT_IT "Without the module, 'tmactl report --for 5s' measures through perf."

static const char not_installed[] =
	"It is not installed for this kernel. Install the kernel's headers, and then the\n"
	"tma-dkms package or 'make install'; 'dkms status' shows what is built.";
static const char not_signed[] = "Secure Boot admits only signed modules. Enrol DKMS's key with\n"
				 "'mokutil --import /var/lib/dkms/mok.pub', and reboot.";
static const char not_allowed[] =
	"This kernel or container does not let root load modules: see\n"
	"kernel.modules_disabled and the kernel's lockdown, or load it from the host.";
static const char other_kernel[] =
	"It was built for another kernel. 'dkms install tma/" VERSION "' builds it anew.";

int modprobe_explain(const char *output, struct error *err)
{
	static const struct {
		const char *sign, *remedy;
	} causes[] = {
		{ "not found", not_installed },	    { "No such file", not_installed },
		{ "Key was rejected", not_signed }, { "key not available", not_signed },
		{ "not permitted", not_allowed },   { "Exec format", other_kernel },
		{ "Unknown symbol", other_kernel }, { "Invalid argument", other_kernel },
	};
	const char *cure = "The end of 'dmesg' may say why.";

	for (size_t i = ARRAY_SIZE(causes); i--;)
		if (strstr(output, causes[i].sign))
			cure = causes[i].remedy;
	fail(err, ENOPKG, "the tma module is not loaded, and loading it failed: %.*s",
	     (int)strcspn(output, "\n"), output);
	return remedy(err, "%s\n" WITHOUT_IT, cure);
}

static int spawn_modprobe(pid_t *child, int output)
{
	char *argv[] = { "modprobe", TMA_GENL_NAME, NULL };
	char *envp[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C", NULL };
	posix_spawn_file_actions_t actions;
	int code;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	code = posix_spawnp(child, argv[0], &actions, NULL, argv, envp);
	if (code == ENOENT)
		code = posix_spawn(child, "/sbin/modprobe", &actions, NULL, argv, envp);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static void read_to_end(int fd, char *text, size_t size)
{
	char rest[256];
	size_t used = 0;
	ssize_t got;

	while (used < size - 1 && (got = read(fd, text + used, size - 1 - used)) > 0)
		used += got;
	text[used] = '\0';
	while (read(fd, rest, sizeof(rest)) > 0)
		;
}

static int modprobe(struct error *err)
{
	int ends[2], code, status = -1;
	char output[400];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return fail(err, ENOPKG, "cannot run modprobe: %s", strerror(errno));
	code = spawn_modprobe(&child, ends[1]);
	close(ends[1]);
	read_to_end(ends[0], output, sizeof(output));
	close(ends[0]);
	if (code) {
		fail(err, ENOPKG, "the tma module is not loaded, and modprobe cannot be run: %s",
		     strerror(code));
		return remedy(err, "Install kmod, or load the module from the host.\n" WITHOUT_IT);
	}
	waitpid(child, &status, 0);
	return status ? modprobe_explain(output, err) : 0;
}

struct nl_conn *nl_conn_open_loading(struct error *err)
{
	struct nl_conn *conn = nl_conn_open(err);

	if (conn || module_is_loaded() || module_is_out_of_reach())
		return conn;
	if (!HAS_MODULE) {
		fail(err, ENOPKG, "the tma module is for x86-64 only");
		remedy(err, WITHOUT_IT);
		return NULL;
	}
	if (geteuid()) {
		remedy(err, "Only root has permission to load it: run tmactl with sudo.");
		return NULL;
	}
	return modprobe(err) ? NULL : nl_conn_open(err);
}
