/* SPDX-License-Identifier: GPL-2.0 */
/* What the scanners of the formats share. Private to this folder. */
#ifndef SOURCE_PERFSTAT_SCAN_SCANNER_H
#define SOURCE_PERFSTAT_SCAN_SCANNER_H

#include "source/perfstat/scan/fields.h"
#include "source/perfstat/stat_table.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
#define PERF_HEADER "Performance counter stats for "

/* The heading of a table. */
struct columns {
	char **names;
	size_t nr;
	char separator; /* of its rows; a space in text, and a brace in JSON */
	bool timed;
	bool numbered; /* PerfSpect's: a row begins with the number of its socket or CPU */
	bool fresh;    /* no row has followed it yet */
};

/* What one line leaves for those after it. */
struct scanner {
	struct stat_table *table;
	int line;
	/* perf prints these once, with a count or a group's name, and not with each figure. */
	enum core_type core;
	char cgroup[512];
	double running;
	size_t unmarked;	/* the first sample that the next share of the time in text is of */
	struct columns columns; /* perf's, or those of PerfSpect's intervals */
	struct columns summary; /* PerfSpect's */
	struct columns toplev;	/* of its CSV */
	char grouped_by[4];	/* "SKT" or "CPU", if its rows begin with the number of one */
	bool after_toplev;	/* its text, where descriptions and other metrics follow nodes */
};

/* Each returns whether it understood the line, and then has added what that holds. */
bool scan_text(struct scanner *scanner, char *text);
bool scan_json(struct scanner *scanner, char *text);
bool scan_csv(struct scanner *scanner, struct fields *fields);
bool scan_columns_text(struct scanner *scanner, const char *text);
bool scan_columns_csv(struct scanner *scanner, struct fields *fields);
bool scan_toplev_text(struct scanner *scanner, const char *text);
bool scan_toplev_csv(struct scanner *scanner, struct fields *fields);
bool scan_perfspect(struct scanner *scanner, struct fields *fields);

/* scanner.c: a count; the name of a group whose counts perf hides; and a figure of either. */
void scanner_add_count(struct scanner *scanner, const struct entry *entry);
void scanner_start_group(struct scanner *scanner, const char *name);
bool scanner_add_figure(struct scanner *scanner, const struct entry *where, const char *name,
			const char *value);
bool is_group_name(const char *text);
/* Whether @text is an interval's end as -I prints it, and not a count. */
bool is_timestamp(const char *text);
/* Cuts the first word off *@text, which then starts at the next. Empty if there is none. */
char *cut_word(char **text);

/* text.c: cuts the time and the label off a line, and returns the rest. */
char *text_take_prefix(char *text, struct entry *entry);
/* csv.c: the same, from field @at on. Returns the field after them. */
int csv_take_label(struct fields *fields, int at, struct entry *entry);

/* columns.c */
void columns_start(struct columns *columns, char separator);
void columns_add(struct columns *columns, const char *name);
/* How many cells @line lacks to be a row of a table in text. Negative if it cannot become one. */
int columns_lacking(const struct columns *columns, const char *line);
/* Adds a figure for each of @names and @values. Returns false if a value is no number. */
bool columns_add_row(struct scanner *scanner, const struct entry *where, char *const *names,
		     char *const *values, size_t nr);
/* The same under the names of the last heading, if the @values fit that. */
bool columns_add_cells(struct scanner *scanner, const struct entry *where, char *const *values,
		       size_t nr);

/* prefix.c: overwrites with spaces what a log has put before each line. */
void blank_log_prefixes(char *text);
/* The length of a word of a prefix, which may have spaces between brackets. */
size_t word_length(const char *word);
/* Whether that word could name the host, container or process that the line is from. */
bool word_may_be_origin(const char *word, size_t length);

/*
 * wrap.c: copies the line at @text, which is @length long, with what a mailer has wrapped off it.
 * Returns the length of all that in @text.
 */
size_t unwrap_line(const struct columns *columns, const char *text, size_t length,
		   char line[SCAN_MAX_LINE]);
/* Undoes the line breaks of a mail in quoted-printable. Other lines keep their numbers. */
void join_soft_breaks(char *text);

#endif
