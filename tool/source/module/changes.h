/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a recorder's user, and its recording, what has happened to the collection beneath it. */
#ifndef SOURCE_MODULE_CHANGES_H
#define SOURCE_MODULE_CHANGES_H

#include "source/module/history.h"

/* Both say it on standard error, and add to @news what a reader of the recording should know. */

/* Whatever differs between two looks. */
void changes_tell(const struct history_span *before, const struct history_span *now,
		  struct notes *news);
/* That the module cannot be read, and @why. */
void changes_tell_loss(const char *why, struct notes *news);

#endif
