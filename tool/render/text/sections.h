/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the text report, for whoever lays out a screen. */
#ifndef RENDER_TEXT_SECTIONS_H
#define RENDER_TEXT_SECTIONS_H

#include "render/screen.h"
#include "topdown/tree/breakdown.h"

/* The CPU model, the window, and how many CPUs were busy. */
void section_heading(struct screen *screen, const struct breakdown *breakdown);
/* The verdict, in a sentence. */
void section_verdict(struct screen *screen, const struct breakdown *breakdown);
/* The command that is worth running next. */
void section_next(struct screen *screen, const struct breakdown *breakdown, bool standing);

enum detail {
	DETAIL_OPENED,	 /* along the nodes over threshold */
	DETAIL_MEASURED, /* every node that has a value */
	DETAIL_ALL,
};

/* @row's nodes with their bars, under a legend. */
void section_tree(struct screen *screen, const struct breakdown *breakdown, const struct row *row,
		  enum detail detail);

/* A line for the whole and each of the rows. Unless @all, the idle ones share a line. */
void section_table(struct screen *screen, const struct breakdown *breakdown, bool all);

void section_contention(struct screen *screen, const struct breakdown *breakdown);
void section_outliers(struct screen *screen, const struct breakdown *breakdown);
/* IPC, frequency and the other info metrics. With @all, also why some have no value. */
void section_vitals(struct screen *screen, const struct breakdown *breakdown, const struct row *row,
		    bool all);
void section_notes(struct screen *screen, const struct breakdown *breakdown);

#endif
