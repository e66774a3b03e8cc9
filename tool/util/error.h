/* SPDX-License-Identifier: GPL-2.0 */
/* Failures travel up as a message and a remedy; only a subcommand prints them. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#define EXIT_USAGE 2

struct error {
	int code;	   /* an errno, for callers that tell causes apart; 0 if there is none */
	int status;	   /* the exit status that it calls for */
	char message[512]; /* what failed and why: lower case, no full stop */
	char remedy[512];  /* what to do next, in sentences; may be empty */
};

/* For a call whose failure nobody will read. Unlike NULL, it lets the callee look at the cause. */
#define IGNORE_ERROR (&(struct error){ 0 })

/* These fill in @err and return -1, so that a function can end in "return fail(...)". */
int fail(struct error *err, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
int fail_usage(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
int remedy(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints @err to standard error, escaped like a notice, and returns its exit status. */
int error_print(const struct error *err);

/* Prints a line for the user to standard error, behind the tool's name, and escaped. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
