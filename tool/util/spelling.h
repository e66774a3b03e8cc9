/* SPDX-License-Identifier: GPL-2.0 */
/* How near a typed name is to a real one, for "Did you mean". */
#ifndef UTIL_SPELLING_H
#define UTIL_SPELLING_H

/* In slips of the finger. A part of @name counts as two, and only its first 128 bytes count. */
int spelling_remoteness(const char *typed, const char *name);

#endif
