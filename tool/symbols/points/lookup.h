/* SPDX-License-Identifier: GPL-2.0 */
/* Finds functions and USDT probes in one file by their names. */
#ifndef SYMBOLS_POINTS_LOOKUP_H
#define SYMBOLS_POINTS_LOOKUP_H

#include "symbols/object.h"

#define MOST_NAMES 3

/* A few names for a message, each once. */
struct few_names {
	const char *at[MOST_NAMES];
	int nr;
};

void few_names_add(struct few_names *few, const char *name);

struct point {
	uint64_t address, size; /* a USDT probe has no size, */
	uint64_t semaphore;	/* but may have this address */
};

/* Starts zeroed. The caller frees @at. */
struct matches {
	struct point *at; /* overloads, static namesakes and the compiler's copies, each once */
	size_t nr;
	struct few_names names; /* in full. Several, if the name alone does not tell them apart */
	bool is_chosen_late;	/* by the loader, among several versions */
};

/*
 * @name is a symbol, or a C++ or Rust function without its parameters. Only if no name is just
 * that, it may also lack the namespace, the class and the template's arguments.
 */
void lookup_function(struct object *object, const char *name, struct names *names,
		     struct matches *matches);
/* The same test, of a demangled name. */
bool lookup_name_fits(const char *function, const char *name);
/* @provider may be NULL. */
void lookup_usdt(struct object *object, const char *provider, const char *name, struct names *names,
		 struct matches *matches);

/* Adds the names of functions and probes that @name may be a slip for. */
void lookup_near(struct object *object, const char *name, struct names *names,
		 struct few_names *near);

/*
 * The functions into which @name was inlined, by the debug information. Unless @address is 0, only
 * the source file that has it is searched, which is quick.
 */
struct few_names lookup_inlined(struct object *object, const char *name, uint64_t address,
				struct names *names);

/* Whether it defines or needs one of the @symbols, which end in NULL; or with @needs, the latter.
 */
bool lookup_any_symbol(const struct object *object, const char *const *symbols, bool needs);

#endif
