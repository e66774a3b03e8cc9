/* SPDX-License-Identifier: GPL-2.0 */
/* Opens a BPF object so that libbpf fits it to the running kernel quickly. */
#ifndef SOURCE_COMMON_KERNEL_TYPES_H
#define SOURCE_COMMON_KERNEL_TYPES_H

#include <stddef.h>

struct bpf_object;

/*
 * As bpf_object__open_mem(). The caller closes @types_fd after bpf_object__load(), unless it is -1.
 * The programs must not ask for the ids of the kernel's types.
 */
struct bpf_object *kernel_types_open_object(const void *bytes, size_t size, int *types_fd);

#endif
