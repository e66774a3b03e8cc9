// SPDX-License-Identifier: GPL-2.0
/*
 * libbpf goes through all of the kernel's types for each struct that a program reads. This picks
 * those structs out in one pass, and has libbpf search the extract instead.
 */
#include "source/common/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"

#define VARIANT "___" /* libbpf ignores the rest of a name */

struct extract {
	struct btf *kernel, *btf;
	char **names; /* of the types that are wanted, sorted */
	size_t nr_names;
	uint32_t *ids; /* in the extract, by the kernel's id; 0 until it is copied */
	bool failed;
};

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NULL unless it is a struct, a union, an enum or a typedef, and has one. */
static const char *name_of(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type) ||
				  btf_is_typedef(type)) ?
		       btf__name_by_offset(btf, type->name_off) :
		       NULL;
}

static void list_names(struct extract *extract, const struct btf *own)
{
	for (uint32_t id = 1; id < btf__type_cnt(own); id++) {
		const char *name = name_of(own, id), *end = name ? strstr(name, VARIANT) : NULL;

		if (name)
			*APPEND(extract->names, extract->nr_names) = xasprintf(
				"%.*s", (int)(end ? (size_t)(end - name) : strlen(name)), name);
	}
	if (extract->names)
		qsort(extract->names, extract->nr_names, sizeof(*extract->names), by_name);
}

/* Adding a type moves the others. */
static struct btf_type *in_extract(const struct extract *extract, uint32_t id)
{
	return (struct btf_type *)btf__type_by_id(extract->btf, extract->ids[id]);
}

/* With all that lies within it. What a pointer points to has no bearing on a layout. */
static uint32_t copy_type(struct extract *extract, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(extract->kernel, id);
	uint32_t inner;
	int added;

	if (!id || extract->ids[id])
		return extract->ids[id];
	added = btf__add_type(extract->btf, extract->kernel, type);
	extract->failed |= added < 0;
	if (added < 0)
		return 0;
	extract->ids[id] = added;
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		inner = copy_type(extract, btf_members(type)[i].type);
		btf_members(in_extract(extract, id))[i].type = inner;
	}
	if (btf_is_array(type)) {
		struct btf_array array = { copy_type(extract, btf_array(type)->type),
					   copy_type(extract, btf_array(type)->index_type),
					   btf_array(type)->nelems };

		*btf_array(in_extract(extract, id)) = array;
	} else if (btf_is_ptr(type) || btf_is_typedef(type) || btf_is_mod(type)) {
		inner = btf_is_ptr(type) ? 0 : copy_type(extract, type->type);
		in_extract(extract, id)->type = inner;
	}
	return added;
}

static void copy_wanted(struct extract *extract)
{
	uint32_t nr = btf__type_cnt(extract->kernel);

	extract->ids = xcalloc(nr, sizeof(*extract->ids));
	for (uint32_t id = 1; extract->names && id < nr; id++) {
		const char *name = name_of(extract->kernel, id);

		if (name &&
		    bsearch(&name, extract->names, extract->nr_names, sizeof(name), by_name))
			copy_type(extract, id);
	}
}

static int write_out(const struct btf *btf)
{
	uint32_t size = 0;
	const void *bytes = btf__raw_data(btf, &size);
	int fd = bytes ? memfd_create("btf", MFD_CLOEXEC) : -1;

	if (fd < 0 || write(fd, bytes, size) == size)
		return fd;
	close(fd);
	return -1;
}

/* Returns a file with the kernel's types that have the names of @own's, or -1. */
static int extract_types(const struct btf *own)
{
	struct extract extract = { btf__load_vmlinux_btf(), .btf = btf__new_empty() };
	int fd = -1;

	if (own && extract.kernel && extract.btf) {
		list_names(&extract, own);
		copy_wanted(&extract);
		fd = extract.failed ? -1 : write_out(extract.btf);
	}
	while (extract.nr_names)
		free(extract.names[--extract.nr_names]);
	free(extract.names);
	free(extract.ids);
	btf__free(extract.btf);
	btf__free(extract.kernel);
	return fd;
}

/* Without an extract, libbpf does it the slow way, or says what the kernel lacks. */
struct bpf_object *kernel_types_open_object(const void *bytes, size_t size, int *types_fd)
{
	struct bpf_object *object = bpf_object__open_mem(bytes, size, NULL);
	char path[sizeof("/proc/self/fd/2147483647")];
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path);

	*types_fd = object ? extract_types(bpf_object__btf(object)) : -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", *types_fd);
	if (*types_fd < 0 || access(path, R_OK))
		return object;
	bpf_object__close(object);
	return bpf_object__open_mem(bytes, size, &options);
}
