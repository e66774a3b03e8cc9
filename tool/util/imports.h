/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions of libraries that are loaded at their first call. scripts/make-stubs lists them, and
 * gives each a stub of its own name, so their callers need do nothing.
 */
#ifndef UTIL_IMPORTS_H
#define UTIL_IMPORTS_H

/* It has no pointers, which every start of the tool would have to relocate. */
struct import {
	char library[32];
	char name[64];
	char version[32]; /* may be empty */
};

/* Sorted by library, and ended by an empty one. A program without stubs has neither array. */
extern const struct import imports[] __attribute__((weak));
extern void *import_addresses[] __attribute__((weak));

/* For the stubs: fills in import_addresses[@index], and returns it. Exits if it cannot. */
void *import_bind(int index);

/* Loads the libraries ahead of a time when that would hold things up. One may be missing. */
void imports_preload(void);

#endif
