// SPDX-License-Identifier: GPL-2.0
/* Finds the tracepoint's fields, and picks them out of its samples. */
#include "source/sample/lock_event.h"

#include <stdlib.h>
#include <string.h>

/* Not the copy under debugfs: to look there is to mount it. */
#define FORMAT_PATH "/sys/kernel/tracing/events/lock/contention_begin/format"

static void number_after(const char *line, const char *mark, int *number)
{
	const char *at = strstr(line, mark);

	if (at)
		*number = (int)strtol(at + strlen(mark), NULL, 10);
}

bool lock_format_read(struct lock_format *format, FILE *file)
{
	FILE *in = file ?: fopen(FORMAT_PATH, "re");
	char line[256];

	*format = (struct lock_format){ 0 };
	while (in && fgets(line, sizeof(line), in)) {
		number_after(line, "ID:", &format->id);
		number_after(line, " lock_addr;\toffset:", &format->address_at);
		number_after(line, " flags;\toffset:", &format->flags_at);
	}
	if (in && !file)
		fclose(in);
	return format->id > 0 && format->address_at > 0 && format->flags_at > 0;
}

bool lock_decode(const struct lock_format *format, struct record *record)
{
	const struct sample *sample = &record->sample;
	struct lock_wait wait;

	if (format->address_at + sizeof(wait.address) > sample->raw_size ||
	    format->flags_at + sizeof(wait.flags) > sample->raw_size)
		return false;
	memcpy(&wait.address, sample->raw + format->address_at, sizeof(wait.address));
	memcpy(&wait.flags, sample->raw + format->flags_at, sizeof(wait.flags));
	record->kind = RECORD_LOCK;
	record->lock = wait;
	return true;
}
