// SPDX-License-Identifier: GPL-2.0
/* Makes such trees, and removes them. */
#include "file_tree.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "unit.h"

#include "util/alloc.h"

void lay_out(const char *root, const char *const *files)
{
	for (; *files; files += 2) {
		char *path = xasprintf("%s/%s", root, files[0]);
		FILE *file;

		for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
			*slash = '\0';
			mkdir(path, 0700);
			*slash = '/';
		}
		file = fopen(path, "w");
		assert_non_null(file);
		fprintf(file, "%s\n", files[1]);
		fclose(file);
		free(path);
	}
}

static int remove_entry(const char *path, const struct stat *stat __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *at __attribute__((unused)))
{
	return remove(path);
}

void remove_tree(const char *root)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
