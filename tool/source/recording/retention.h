/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which file of a full directory is rolled up or removed, and does it. */
#ifndef SOURCE_RECORDING_RETENTION_H
#define SOURCE_RECORDING_RETENTION_H

#include "source/recording/own_files.h"

/* The size at which a file of a directory of @max_size is complete. */
uint64_t retention_file_size(uint64_t max_size);

/* From this total on, retention_apply() has work to do. It leaves room to roll a file up. */
uint64_t retention_limit(const struct own_files *files, uint64_t max_size);

/*
 * Brings @files, and an open one of @open_size, within @max_size and towards the limit. @directory
 * is a descriptor.
 */
int retention_apply(struct own_files *files, int directory, uint64_t open_size, uint64_t max_size,
		    struct error *err);

#endif
