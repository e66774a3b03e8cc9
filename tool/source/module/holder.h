/* SPDX-License-Identifier: GPL-2.0 */
/* Says who holds a lease. */
#ifndef SOURCE_MODULE_HOLDER_H
#define SOURCE_MODULE_HOLDER_H

#include "source/module/protocol.h"

/* "process 812 (alice: tmactl why)", which has other people's text. The caller frees it. */
char *holder_name(const struct collection *lease);

/* Fails with EAGAIN. */
int holder_refuse(const struct collection *lease, struct error *err);

#endif
