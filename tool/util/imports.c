// SPDX-License-Identifier: GPL-2.0
/* Loads a library when one of its functions is first called. */
#include "util/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/error.h"

__attribute__((noreturn)) static void give_up(const struct import *import)
{
	struct error err = { 0 };

	fail(&err, ELIBACC, "this needs the library %s, which cannot be loaded: %s",
	     import->library, dlerror());
	remedy(&err, "Install the package that has it, or build tmactl on this distribution.");
	exit(error_print(&err));
}

/* Threads that race here store the same address. */
void *import_bind(int index)
{
	const struct import *import = &imports[index];
	int callers_errno = errno;
	void *library = dlopen(import->library, RTLD_LAZY), *address;

	if (!library)
		give_up(import);
	address = import->version[0] ? dlvsym(library, import->name, import->version) :
				       dlsym(library, import->name);
	if (!address)
		give_up(import);
	__atomic_store_n(&import_addresses[index], address, __ATOMIC_RELEASE);
	errno = callers_errno;
	return address;
}

void imports_preload(void)
{
	for (const struct import *import = imports; import && import->library[0]; import++)
		if (import == imports || strcmp(import->library, import[-1].library) != 0)
			dlopen(import->library, RTLD_LAZY);
}
