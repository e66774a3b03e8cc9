/* SPDX-License-Identifier: GPL-2.0 */
/* What one export leaves for the next: its series, and the module's totals at that time. */
#ifndef CMD_EXPORT_STATE_H
#define CMD_EXPORT_STATE_H

#include "source/window_sum.h"

struct export_state {
	int lock; /* -1 if nothing can be kept */
	char *series_path, *totals_path;
	json_t *series; /* empty at first */
	double age;	/* of the series, in seconds; infinite without any */
};

/* /run/tmactl, or the like for other users than root. The caller frees it. */
char *export_state_default_directory(void);

/*
 * Waits for other exports, and reads the state of those by @per to @output, which is NULL for
 * standard output. Each destination has its own, so that a look at the terminal leaves a timer's
 * windows alone. After a failure, it is a state that remembers nothing; export_state_close()
 * follows either way.
 */
int export_state_open(struct export_state *state, const char *directory, const char *per,
		      const char *output, struct error *err);
void export_state_close(struct export_state *state);

/* Keeps @totals. @growth, zeroed, gets what they have gained over those kept of the same
 * collection. */
int export_state_advance(struct export_state *state, const struct counts *totals,
			 struct counts *growth, struct error *err);
int export_state_save(const struct export_state *state, struct error *err);

#endif
