/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up trees of small files, such as sysfs has. */
#ifndef TESTS_FILE_TREE_H
#define TESTS_FILE_TREE_H

/* @files is pairs of a path and its text, and then NULL. */
void lay_out(const char *root, const char *const *files);
void remove_tree(const char *root);

#endif
