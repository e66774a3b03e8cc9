/* SPDX-License-Identifier: GPL-2.0 */
/* Loads the module when it is needed, and explains why that failed. */
#ifndef SOURCE_MODULE_MODPROBE_H
#define SOURCE_MODULE_MODPROBE_H

#include "source/module/nl.h"

/* As nl_conn_open(), but first loads the module if it is absent. */
struct nl_conn *nl_conn_open_loading(struct error *err);

/* Fills in @err from what modprobe said, and returns -1. */
int modprobe_explain(const char *output, struct error *err);

#endif
