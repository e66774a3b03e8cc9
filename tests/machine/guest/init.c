// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's first process. It lays a writable overlay on the host's files, makes that the root,
 * and becomes the agent. Its initramfs holds modules/, to load in order, and host-modules.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent.h"

static void check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void load_modules(void)
{
	glob_t found;

	if (glob("/modules/*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY);

		check(syscall(SYS_finit_module, fd, "", 0), found.gl_pathv[i]);
		close(fd);
	}
	globfree(&found);
}

static void mount_at(const char *path, const char *type, const char *source, const char *options)
{
	mkdir(path, 0755);
	check(mount(source, path, type, 0, options), path);
}

/* The host keeps this boot's /lib/modules where the initramfs's link points. */
static void switch_root(void)
{
	char modules[4096] = "";

	check(readlink("/host-modules", modules, sizeof(modules) - 1), "/host-modules");
	mount_at("/host", "9p", "host", "trans=virtio,version=9p2000.L,cache=loose,msize=512000");
	mount_at("/writes", "tmpfs", "tmpfs", "size=75%");
	check(mkdir("/writes/upper", 0755) | mkdir("/writes/work", 0755), "/writes");
	mount_at("/new", "overlay", "overlay",
		 "lowerdir=/host,upperdir=/writes/upper,workdir=/writes/work");
	check(chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") ? -1 : 0,
	      "/new");
	mkdir("/lib/modules", 0755);
	check(mount(modules, "/lib/modules", NULL, MS_BIND, NULL), modules);
}

static void mount_kernel_files(void)
{
	mount_at("/proc", "proc", "proc", NULL);
	mount_at("/sys", "sysfs", "sysfs", NULL);
	mount_at("/dev", "devtmpfs", "devtmpfs", NULL);
	mount_at("/dev/pts", "devpts", "devpts", NULL);
	mount_at("/dev/shm", "tmpfs", "tmpfs", NULL);
	mount_at("/run", "tmpfs", "tmpfs", "mode=755");
	mount_at("/sys/fs/cgroup", "cgroup2", "cgroup2", NULL);
	/* A kernel built for testing may have neither. */
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
	check(symlink("/proc/self/fd", "/dev/fd") | symlink("fd/0", "/dev/stdin") |
		      symlink("fd/1", "/dev/stdout") | symlink("fd/2", "/dev/stderr"),
	      "/dev");
}

static void try_writing(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	if (file) {
		fputs(text, file);
		fclose(file);
	}
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd >= 0) {
		check(ioctl(fd, SIOCSIFFLAGS, &request), "lo");
		close(fd);
	}
}

/* The driver learns of its port from the host, a moment after it is loaded. */
static int open_port(void)
{
	for (;; usleep(2000)) {
		glob_t found;
		int fd = -1;

		if (!glob("/dev/vport*p1", 0, NULL, &found))
			fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
		globfree(&found);
		if (fd >= 0)
			return fd;
	}
}

int main(void)
{
	if (getpid() != 1)
		errx(2, "this only runs as the emulated machine's first process");
	load_modules();
	switch_root();
	mount_kernel_files();
	/* perf's cgroup events fail until this file has been written once. */
	try_writing("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
	/* Emulated interrupts are slow, and perf would lower its sampling limit for good. */
	try_writing("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
	try_writing("/proc/sys/kernel/hostname", "emulated");
	raise_loopback();
	agent_serve(open_port);
}
