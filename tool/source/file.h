/* SPDX-License-Identifier: GPL-2.0 */
/* Opens a file as a source, whatever kind of file it is. */
#ifndef SOURCE_FILE_H
#define SOURCE_FILE_H

#include "source/source.h"

struct source *file_source_open(const struct source_spec *spec, struct error *err);

#endif
