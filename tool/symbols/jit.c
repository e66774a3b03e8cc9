// SPDX-License-Identifier: GPL-2.0
/* Each line of a perf map is "START SIZE NAME", with the numbers in hex. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/process.h"
#include "symbols/files.h"
#include "symbols/object.h"

/* The last number of "NSpid:" is the one that the process knows itself by. */
static pid_t inner_pid(pid_t pid)
{
	FILE *status = file_stream(file_open(0, "/proc/%d/status", pid));
	char line[256];

	if (!status)
		return pid;
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
			pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
	fclose(status);
	return pid;
}

int jit_open(pid_t pid)
{
	struct stat process = { .st_uid = geteuid() }, map;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/root", process_living_thread(pid));
	if (access(path, F_OK) == 0)
		fd = file_open(O_NOFOLLOW, "%s/tmp/perf-%d.map", path, inner_pid(pid));
	else
		fd = file_open(O_NOFOLLOW, "/tmp/perf-%d.map", pid);
	if (fd < 0)
		return -1;
	/* Anyone can write in /tmp. */
	*strrchr(path, '/') = '\0';
	stat(path, &process);
	if (!fstat(fd, &map) && (map.st_uid == 0 || map.st_uid == process.st_uid))
		return fd;
	close(fd);
	return -1;
}

void jit_read(struct symtab *symtab, FILE *file)
{
	char *line = NULL, *after_start, *name;
	size_t room = 0;

	/* Code is replaced as the program runs, so the later line wins. */
	for (uint32_t number = 0; getline(&line, &room, file) > 0; number++) {
		uint64_t start = strtoull(line, &after_start, 16);
		uint64_t size = strtoull(after_start, &name, 16);

		name[strcspn(name, "\r\n")] = '\0';
		if (size && name[0] == ' ' && name[1])
			symtab_add(symtab, start, size, name + 1, number);
	}
	free(line);
}
