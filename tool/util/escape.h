/* SPDX-License-Identifier: GPL-2.0 */
/* Makes other people's text safe to print. The caller frees each string. */
#ifndef UTIL_ESCAPE_H
#define UTIL_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* Other people's text, with \xNN for each byte that is not printable ASCII. */
char *escape_ascii(const char *text);
/* The same, but well-formed UTF-8 stays, control characters apart. */
char *escape_utf8(const char *text);

/* Prints the same as the text of an element of XML or HTML; with @quotes, of an attribute too. */
void escape_xml(FILE *out, const char *text, bool quotes);

#endif
