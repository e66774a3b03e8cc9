// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a path one name at a time. The kernel's own protection covers only sticky directories, and
 * O_NOFOLLOW only the last name.
 */
#include "util/place.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/alloc.h"

#define MAX_LINKS 40 /* as in the kernel */

struct walk {
	struct place *place;
	char *path;	  /* with the links so far replaced by their targets */
	const char *rest; /* of that */
	int nr_links;
};

uid_t user_invoking(void)
{
	const char *sudoer = geteuid() ? NULL : getenv("SUDO_UID");

	return sudoer ? (uid_t)strtoul(sudoer, NULL, 10) : geteuid();
}

bool user_is_trusted(uid_t owner)
{
	return !owner || owner == geteuid() || owner == user_invoking();
}

static int refuse(int code, struct error *err)
{
	return fail(err, code, "%s", strerror(code));
}

static int enter(struct place *place, int dir, struct error *err)
{
	if (dir < 0)
		return refuse(errno, err);
	place_close(place);
	place->dir = dir;
	return 0;
}

static int begin(struct walk *walk, char *path, struct error *err)
{
	free(walk->path);
	walk->rest = walk->path = path;
	if (*path != '/' && walk->place->dir >= 0)
		return 0;
	return enter(walk->place, open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC), err);
}

/* Where others may write, they can also give one of root's links a second name. */
static int check_link(const struct place *place, struct error *err)
{
	struct stat dir;

	if (!user_is_trusted(place->status.st_uid))
		fail(err, ELOOP, "'%.100s' is a symbolic link of another user (uid %u)",
		     place->name, place->status.st_uid);
	else if (place->status.st_nlink > 1 &&
		 (fstat(place->dir, &dir) || !user_is_trusted(dir.st_uid) ||
		  dir.st_mode & (S_IWGRP | S_IWOTH)))
		fail(err, ELOOP, "'%.100s' is a symbolic link that another user may have put there",
		     place->name);
	else
		return 0;
	return remedy(err, "Remove the link. If you trust it, name the place that it leads to.");
}

static int follow(struct walk *walk, int link, struct error *err)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(link, "", target, sizeof(target));

	if (length < 0)
		return refuse(errno, err);
	if (++walk->nr_links > MAX_LINKS)
		return refuse(ELOOP, err);
	return begin(walk, xasprintf("%.*s%s", (int)length, target, walk->rest), err);
}

static bool is_in_proc(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Looks at @entry, which is the place's name. Returns 1 if the walk goes on. */
static int visit(struct walk *walk, int entry, bool last, struct error *err)
{
	struct place *place = walk->place;
	bool link;

	if (fstat(entry, &place->status))
		return refuse(errno, err);
	link = S_ISLNK(place->status.st_mode);
	if (link && check_link(place, err))
		return -1;
	/* Only the kernel can follow those of /proc, whose text need not be a path. */
	if (link && !is_in_proc(entry))
		return follow(walk, entry, err) ?: 1;
	if (!last) {
		int dir = openat(link ? place->dir : entry, link ? place->name : ".",
				 O_PATH | O_DIRECTORY | O_CLOEXEC);

		return enter(place, dir, err) ?: 1;
	}
	if (link && fstatat(place->dir, place->name, &place->status, 0))
		return refuse(errno, err);
	place->exists = true;
	place->descriptor = link;
	return *walk->rest && !S_ISDIR(place->status.st_mode) ? refuse(ENOTDIR, err) : 0;
}

static int step(struct walk *walk, struct error *err)
{
	struct place *place = walk->place;
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");
	int entry, result;
	bool last;

	if (length > NAME_MAX)
		return refuse(ENAMETOOLONG, err);
	snprintf(place->name, sizeof(place->name), "%.*s", (int)length ?: 1, length ? name : ".");
	walk->rest = name + length;
	last = !walk->rest[strspn(walk->rest, "/")];
	entry = openat(place->dir, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (entry < 0)
		return last && errno == ENOENT ? 0 : refuse(errno, err);
	result = visit(walk, entry, last, err);
	close(entry);
	return result;
}

int place_find(struct place *place, const char *path, struct error *err)
{
	struct walk walk = { .place = place };
	int result;

	*place = (struct place){ .dir = -1 };
	if (!*path)
		return refuse(ENOENT, err);
	result = begin(&walk, xstrdup(path), err) ?: 1;
	while (result > 0)
		result = step(&walk, err);
	free(walk.path);
	if (result)
		place_close(place);
	return result;
}

void place_close(struct place *place)
{
	if (place->dir >= 0)
		close(place->dir);
	place->dir = -1;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool place_is_same(const struct place *a, const struct place *b)
{
	struct stat dirs[2];

	if (a->exists || b->exists)
		return a->exists && b->exists && is_same(&a->status, &b->status);
	return !strcmp(a->name, b->name) && !fstat(a->dir, &dirs[0]) && !fstat(b->dir, &dirs[1]) &&
	       is_same(&dirs[0], &dirs[1]);
}

char *place_path(const struct place *place)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", place->dir);
	char dir[PATH_MAX];
	ssize_t length = readlink(link, dir, sizeof(dir));

	return length < 0 ? NULL :
			    xasprintf("%.*s/%s", length > 1 ? (int)length : 0, dir, place->name);
}
