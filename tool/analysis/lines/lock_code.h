/* SPDX-License-Identifier: GPL-2.0 */
/* Knows the functions of the kernel's and the C library's locks by their names. Each takes NULL. */
#ifndef ANALYSIS_LINES_LOCK_CODE_H
#define ANALYSIS_LINES_LOCK_CODE_H

#include <stdbool.h>

bool is_lock_code(const char *function);
/* Whether it is where waiters queue. Most of them spin on a node of their own, not on the lock. */
bool is_queue_code(const char *function);

#endif
