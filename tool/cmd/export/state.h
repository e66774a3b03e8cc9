/* SPDX-License-Identifier: GPL-2.0 */
/* What one export leaves for the next: its ledger, and the module's totals at that time. */
#ifndef CMD_EXPORT_STATE_H
#define CMD_EXPORT_STATE_H

#include "source/window_sum.h"

struct state {
	int lock; /* -1 if nothing can be kept */
	char *ledger_path, *totals_path;
	json_t *ledger; /* empty at first */
	double age;	/* the ledger's, in seconds; infinite without one */
};

/* /run/tmactl, or the like for other users than root. The caller frees it. */
char *state_default_directory(void);

/*
 * Waits for other exports, and reads the state called @name. After a failure, it is a state that
 * remembers nothing; state_close() follows either way.
 */
int state_open(struct state *state, const char *directory, const char *name, struct error *err);
void state_close(struct state *state);

/* Keeps @totals. @growth is as counts_growth() has it, since those kept of the same collection. */
int state_advance(struct state *state, const struct counts *totals, struct counts *growth,
		  struct error *err);
int state_save(const struct state *state, struct error *err);

#endif
