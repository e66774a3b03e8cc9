/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the text reports, for whoever lays out a screen or needs the same sentences. */
#ifndef RENDER_TEXT_SECTIONS_H
#define RENDER_TEXT_SECTIONS_H

#include "analysis/why/trouble.h"
#include "render/render.h"
#include "render/text/screen.h"
#include "render/words.h"

struct bottlenecks;
struct op_figure;
struct run_delay;
struct wait;
struct wait_site;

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

/* The bottlenecks view: a table of the whole with advice, and a line for each of the rows. */
void section_bottlenecks(struct screen *screen, const struct breakdown *breakdown,
			 const struct text_style *style);
/* Its sentences and its rows, for a page that draws the table by itself. */
void section_bottleneck_headline(struct screen *screen, const struct bottlenecks *view);
void section_bottleneck_remarks(struct screen *screen, const struct breakdown *breakdown,
				const struct bottlenecks *view, const struct text_style *style);
/* "1.45x", or "-" for NaN. */
struct cell cell_speedup(double speedup);

/* A line for the whole and each of the rows. Unless @all, the idle ones share a line. */
void section_table(struct screen *screen, const struct breakdown *breakdown, bool all);

/* The same for cgroups, pods and processes. */
void section_keys(struct screen *screen, const struct breakdown *breakdown, bool all);
/* "tma_l3_miss_bound 54%?", or why there is none. */
struct cell cell_verdict(const struct model *model, const struct row *row);
bool row_is_contended(const struct model *model, const struct row *row);

/* Adds a sentence for each that there is to name. @node is the one that was just spoken of. */
void leaders_say(struct strbuf *buf, const struct model *model, const struct leaders *leaders,
		 int node);

void section_contention(struct screen *screen, const struct breakdown *breakdown);
void section_outliers(struct screen *screen, const struct breakdown *breakdown);
/* IPC, frequency and the other info metrics. With @all, also why some have no value. */
void section_vitals(struct screen *screen, const struct breakdown *breakdown, const struct row *row,
		    bool all);
void section_notes(struct screen *screen, const struct breakdown *breakdown);

/* What a report is of: when, with which gaps (all of them with @all), or which command's runs. */
void section_window(struct screen *screen, const struct window_sum *window, bool all);
/* What each of their operations cost. @per_op may be NULL. */
void section_per_op(struct screen *screen, const struct per_op *per_op);
/* A @value of that figure: "1.204 us" or "3.5 k". */
struct cell cell_per_op(const struct op_figure *figure, double value);
/* The whole report on runs that had no counters: what they took, and why there is no more. */
void section_uncounted(struct screen *screen, const struct text_style *style);
/* "./sort big.txt, 3 runs", or the window's times. */
struct cell cell_window(const struct window_sum *window);

/* A model in words, without any counts. */
void render_node_entry(struct screen *screen, const struct model *model,
		       const struct model_node *node);
void render_node_list(struct screen *screen, const struct model *model);
void render_bottleneck_list(struct screen *screen, const struct model *model);

/* The periods and the notes. */
void section_sampling(struct screen *screen, const struct sample_summary *summary);
/* What the watchpoints cost, if there were any. */
void section_watching(struct screen *screen, int rank, const char *label,
		      const struct sample_summary *summary);
/* The first @top lines, in three or four rows each. None is said to cost over @most percent. */
void section_lines(struct screen *screen, const struct lines *lines, size_t top, double most);
/* The first @top functions, each with its hottest line. */
void section_profile(struct screen *screen, const struct profile *profile, size_t top);
/* One wait in full. */
void section_wait(struct screen *screen, const struct wait *wait);
void section_wait_notes(struct screen *screen, const struct waits *waits);
/* All its sentences, for a page that draws the tree and the lines by itself. */
void section_why_summary(struct screen *screen, const struct why *why);

/* Each of these adds printable ASCII, or nothing if there is nothing to say. */

/* What is slow, where, by how much, and in whose code. */
void why_verdict(struct strbuf *buf, const struct why *why);
/* What the samples found, if contention is not the answer. */
void why_aside(struct strbuf *buf, const struct why *why);
/* What to change. */
void why_advice(struct strbuf *buf, const struct why *why);
/* The command that would tell more. */
void why_next(struct strbuf *buf, const struct why *why);

/* "16 threads of db wait 88% of their time for cache_lock, in lookup." */
void wait_say_waiters(struct strbuf *buf, const struct wait *wait);
/* "cache_lock", "the disk sda" or "a timer". */
void wait_say_what(struct strbuf *buf, const struct wait *wait);
/* A sentence for each holder. @running describes the last if it runs, or is NULL. */
void wait_say_chain(struct strbuf *buf, const struct wait *wait, const char *running);
/* "memory bound: waiting for DRAM", or nothing if it has no verdict. */
void wait_say_running(struct strbuf *buf, const struct breakdown *holder);
/* " in lookup (db.c:12)". */
void wait_say_site(struct strbuf *buf, const struct wait_site *site);
const char *wait_advice(const struct wait *wait);
/* "Its worst wait for a CPU took 30 ms, behind backup (process 12)." */
void wait_say_delay(struct strbuf *buf, const struct run_delay *delay);
/* "flusher of db (process 12)" */
void wait_say_thread(struct strbuf *buf, const char *thread, const char *process, pid_t pid);

/* The figures of the first step, and the troubles that they rule out. */
void usage_summary(struct strbuf *buf, const struct usage *usage, const struct troubles *troubles);
/* A sentence on one trouble. */
void usage_trouble(struct strbuf *buf, const struct usage *usage, enum trouble trouble);
const char *usage_advice(const struct usage *usage, enum trouble trouble);

void whatif_verdict(struct strbuf *buf, const struct whatif *whatif);
/* What the ceilings are those of: "2 threads, AVX-512, double precision". */
struct cell cell_ceilings(const struct roofline *roofline);

#endif
