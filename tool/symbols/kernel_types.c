// SPDX-License-Identifier: GPL-2.0
/* Descends through a type with libbpf. */
#include "symbols/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define MAX_DEPTH 32

const char *kernel_type_of(const char *global)
{
	/* Each list of globals starts and ends with a space. */
	static const char *const known[][2] = {
		{ "seqlock_t", " mount_lock rename_lock " },
		{ "spinlock_t", " inode_hash_lock pidmap_lock css_set_lock sb_lock swap_lock "
				"vmap_area_lock free_vmap_area_lock mmlist_lock unix_gc_lock " },
		{ "rwlock_t", " tasklist_lock file_systems_lock binfmt_lock " },
		{ "mutex", " cgroup_mutex rtnl_mutex kernfs_mutex module_mutex epmutex " },
		{ "rw_semaphore", " namespace_sem shrinker_rwsem uts_sem pernet_ops_rwsem " },
		{ "percpu_rw_semaphore", " cgroup_threadgroup_rwsem cpu_hotplug_lock " },
		{ "percpu_counter", " vm_committed_as nr_files tcp_sockets_allocated " },
		{ "mm_struct", " init_mm " },
		{ "net", " init_net " },
		{ "user_namespace", " init_user_ns " },
		{ "pid_namespace", " init_pid_ns " },
		{ "ipc_namespace", " init_ipc_ns " },
		{ "cred", " init_cred " },
		{ "fs_struct", " init_fs " },
		{ "user_struct", " root_user " },
		{ "ucounts", " init_ucounts " },
		{ "task_group", " root_task_group " },
		{ "root_domain", " def_root_domain " },
		{ "cgroup_root", " cgrp_dfl_root " },
		{ "css_set", " init_css_set " },
		{ "rcu_state", " rcu_state " },
		{ "inet_hashinfo", " tcp_hashinfo " },
		{ "pglist_data", " contig_page_data " },
		{ "tk_data", " tk_core " },
	};
	char word[64];

	snprintf(word, sizeof(word), " %s ", global);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (strstr(known[i][1], word))
			return known[i][0];
	return NULL;
}

static uint64_t size_of(const struct btf *btf, int id)
{
	int64_t size = btf__resolve_size(btf, id);

	return size > 0 ? size : 0;
}

/* These return the type of the part that holds the access, or 0. */
static int enter_array(const struct btf *btf, const struct btf_type *type, struct field *field)
{
	uint64_t stride = size_of(btf, (int)btf_array(type)->type);
	char index[24];

	if (!stride)
		return 0;
	snprintf(index, sizeof(index), "%" PRIu64, field->offset / stride);
	field_extend(field, "[", index, "]");
	field->offset %= stride;
	return (int)btf_array(type)->type;
}

static int enter_member(const struct btf *btf, const struct btf_type *type, int width,
			struct field *field)
{
	uint64_t reach = btf_is_union(type) && width ? width : 1;

	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *name = btf__name_by_offset(btf, member->name_off);
		uint64_t start = btf_member_bit_offset(type, i) / 8;
		uint64_t size = size_of(btf, (int)member->type);

		if (btf_member_bitfield_size(type, i) || field->offset < start ||
		    field->offset + reach > start + size)
			continue;
		/* A lock is several wrappers deep, and their names add nothing. */
		if (name && name[0] && size < type->size)
			field_extend(field, ".", name, "");
		field->offset -= start;
		return (int)member->type;
	}
	return 0;
}

static int find_type(struct kernel_types *types, const char *name)
{
	int id;

	if (!types->loaded) {
		libbpf_set_print(NULL);
		types->btf = btf__parse_raw(BTF_PATH);
		if (libbpf_get_error(types->btf))
			types->btf = NULL;
	}
	types->loaded = true;
	if (!types->btf)
		return 0;
	id = btf__find_by_name_kind(types->btf, name, BTF_KIND_STRUCT);
	return id > 0 ? id : btf__find_by_name_kind(types->btf, name, BTF_KIND_TYPEDEF);
}

bool kernel_field_find(struct kernel_types *types, const char *type, uint64_t offset, int width,
		       struct field *field)
{
	int id = type ? find_type(types, type) : 0;
	const struct btf *btf = types->btf;

	*field = (struct field){ .offset = offset };
	if (id <= 0 || offset >= size_of(btf, id))
		return false;
	for (int depth = 0; id > 0 && depth < MAX_DEPTH; depth++) {
		const struct btf_type *part = btf__type_by_id(btf, btf__resolve_type(btf, id));

		if (part && btf_is_array(part)) {
			id = enter_array(btf, part, field);
		} else if (part && btf_is_composite(part)) {
			id = enter_member(btf, part, width, field);
		} else {
			field->size = size_of(btf, id);
			break;
		}
	}
	return true;
}

void kernel_types_free(struct kernel_types *types)
{
	btf__free(types->btf);
}
