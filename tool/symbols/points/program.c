// SPDX-License-Identifier: GPL-2.0
/* A process's files come from its mappings, and a command's libraries from its own loader. */
#include "symbols/points/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/child.h"
#include "os/process.h"
#include "symbols/files.h"
#include "symbols/maps.h"
#include "util/alloc.h"

#define MAPS_MEMORY ((size_t)4 << 20)
#define MOST_FILES 512
#define SHELL_MARKS " \t\n;&|()<>\"'"

static struct object *find_file(const struct program *program, uint64_t device, uint64_t inode)
{
	for (size_t i = 0; i < program->nr_files; i++)
		if (program->files[i]->device == device && program->files[i]->inode == inode)
			return &program->files[i]->object;
	return NULL;
}

/* Takes over the file's descriptor. NULL unless it is an ELF file. */
static struct object *keep(struct program *program, struct program_file file)
{
	struct program_file *kept;

	object_load_code(&file.object);
	if (!file.object.image.elf || program->nr_files == MOST_FILES) {
		object_free(&file.object);
		return NULL;
	}
	*(kept = xcalloc(1, sizeof(*kept))) = file;
	*APPEND(program->files, program->nr_files) = kept;
	return &kept->object;
}

static struct object object_of(const struct program *program, const char *path, int fd)
{
	return (struct object){ OBJECT_FILE, names_add(program->names, path),
				program->pid ?: getpid(), .fd = fd };
}

/* Takes over @fd, which may be -1. */
static struct object *add_file(struct program *program, const char *path, int fd)
{
	struct object *known;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	known = find_file(program, status.st_dev, status.st_ino);
	if (!known)
		return keep(program, (struct program_file){ object_of(program, path, fd),
							    status.st_dev, status.st_ino });
	close(fd);
	return known;
}

static void add_mappings(struct program *program, pid_t pid)
{
	FILE *list = file_stream(file_open(0, "/proc/%d/maps", process_living_thread(pid)));
	struct maps maps = { 0 };

	if (!list)
		return;
	maps_read(&maps, list, false, MAPS_MEMORY);
	fclose(list);
	for (size_t i = 0; i < maps.nr; i++) {
		const struct map *map = &maps.at[i].map;
		struct program_file file = { object_of(program, map->path, -1), map->device,
					     map->inode };

		if (!map_is_file(map) || find_file(program, map->device, map->inode))
			continue;
		object_hold(&file.object, &(struct object_origin){ OBJECT_FILE, map, .pid = pid });
		keep(program, file);
	}
	maps_free(&maps);
}

int program_of_process(struct program *program, pid_t pid, struct names *names, struct error *err)
{
	struct threads threads = process_threads(pid, true);

	*program = (struct program){ .pid = pid, .names = names };
	for (size_t i = 0; i < threads.nr; i++)
		if (!i || threads.at[i].pid != threads.at[i - 1].pid)
			add_mappings(program, threads.at[i].pid);
	free(threads.at);
	if (program->nr_files)
		return 0;
	fail(err, EACCES, "the code of process %d cannot be read", pid);
	return remedy(err, geteuid() ? "Run it as root." :
				       "A kernel thread has none. Choose an ordinary process.");
}

static struct object *add_path(struct program *program, const char *path)
{
	AUTO_FREE char *whole = path ? realpath(path, NULL) : NULL;

	return whole ? add_file(program, whole, file_open(0, "%s", whole)) : NULL;
}

static bool find_loader(const struct image *image, char path[PATH_MAX])
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return pread(image->fd, path, PATH_MAX - 1, (off_t)segment.p_offset) > 0;
	return false;
}

/* The loader's lines are "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static void add_listed(struct program *program, FILE *list)
{
	AUTO_FREE char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, list) > 0) {
		char *arrow = strstr(line, " => "), *end = strrchr(line, '(');
		char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t ");

		if (end && end > path) {
			end[-1] = '\0';
			add_path(program, strchr(path, '/') ? path : NULL);
		}
	}
}

/* The @loader must be that of the program that is about to be run: this runs it. */
static void add_libraries(struct program *program, char *loader, const struct object *file)
{
	char option[] = "--list", *command[] = { loader, option, (char *)file->path, NULL };
	struct child child;
	sigset_t none;
	FILE *list;
	int ends[2];

	sigemptyset(&none);
	if (pipe2(ends, O_CLOEXEC))
		return;
	if (child_hold(&child, command, &none, ends[1], IGNORE_ERROR))
		child.pid = 0;
	close(ends[1]);
	list = file_stream(ends[0]);
	if (list && child.pid && !child_release(&child, IGNORE_ERROR))
		add_listed(program, list);
	if (list)
		fclose(list);
	if (child.pid)
		child_reap(&child);
}

static void add_programs_among(struct program *program, const char *argument)
{
	AUTO_FREE char *words = xstrdup(argument);

	for (char *rest = words, *word; (word = strsep(&rest, SHELL_MARKS));) {
		AUTO_FREE char *path = *word ? child_find_program(word) : NULL;

		add_path(program, path);
	}
}

int program_of_command(struct program *program, char *const *command, struct names *names,
		       struct error *err)
{
	AUTO_FREE char *path = child_find_program(command[0]);
	char loader[PATH_MAX] = "";
	struct object *main_file;

	*program = (struct program){ .names = names };
	if (!path) {
		fail(err, ENOENT, "cannot run '%.200s': there is no such program", command[0]);
		return remedy(err, "Check its name and its permissions.");
	}
	main_file = add_path(program, path);
	for (char *const *argument = command + 1; *argument; argument++)
		add_programs_among(program, *argument);
	program->nr_commands = program->nr_files;
	if (!main_file || !find_loader(&main_file->image, loader))
		return 0;
	for (size_t i = 0; i < program->nr_commands; i++) {
		char own[PATH_MAX] = "";

		if (find_loader(&program->files[i]->object.image, own) && !strcmp(own, loader))
			add_libraries(program, loader, &program->files[i]->object);
	}
	return 0;
}

void program_free(struct program *program)
{
	for (size_t i = 0; i < program->nr_files; i++) {
		object_free(&program->files[i]->object);
		free(program->files[i]);
	}
	free(program->files);
	*program = (struct program){ 0 };
}

static bool goes_by(const char *path, const char *name)
{
	const char *base = names_base(path);
	size_t length = strlen(name);

	return !strcmp(path, name) || (!strncmp(base, name, length) && strchr(".- ", base[length]));
}

struct object *program_file(struct program *program, const char *name)
{
	AUTO_FREE char *path = NULL;
	int fd = -1;

	for (size_t i = 0; i < program->nr_files; i++)
		if (goes_by(program->files[i]->object.path, name))
			return &program->files[i]->object;
	if (program->pid && *name == '/')
		fd = file_open(0, "/proc/%d/root%s", process_living_thread(program->pid), name);
	if (fd >= 0)
		return add_file(program, name, fd);
	path = access(name, F_OK) ? child_find_program(name) : xstrdup(name);
	return add_path(program, path);
}
