/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON that makes a recording's counts intelligible elsewhere: machine, models and events. */
#ifndef SOURCE_RECORDING_DESCRIPTION_H
#define SOURCE_RECORDING_DESCRIPTION_H

#include "topdown/counts/interval.h"

/* The members of a description that tell where it was made: this host, and @command if not NULL. */
json_t *description_origin(char *const *command);

/* @origin's members, and all that @reading has but its times, scopes and notes. */
json_t *description_of(const struct reading *reading, json_t *origin);

/* Whether description_of() gives the same for both. It is much cheaper than making them. */
bool description_is_alike(const struct reading *one, const struct reading *other);

/*
 * description_of() for a reading from a file: what was @recorded stays, but for @origin's members.
 */
json_t *description_anew(const struct reading *reading, json_t *recorded, json_t *origin);

/* One of its strings, or NULL. */
const char *description_text(const json_t *description, const char *member);
/* The version of the formulas for which the events of @part were chosen, or NULL. */
const char *description_formulas(const json_t *description, int part);

/* How far a file of a recorder's directory has been rolled up. */
enum stage {
	STAGE_FIXED, /* it never is: the file does not say */
	STAGE_RECENT,
	STAGE_AT_TRIGGERS, /* all but the time around triggers */
	STAGE_ROLLED_UP,
};

void description_set_stage(json_t *origin, enum stage stage);
enum stage description_stage(const json_t *description);

/* Has @origin say that its runs had no counters, for this @cause. */
void description_set_no_counters(json_t *origin, const struct error *cause);

/* The strings are those of a description, and so other people's text. */
struct no_counters {
	const char *reason; /* NULL if there were counters */
	const char *remedy; /* may be NULL */
};

struct no_counters description_no_counters(const json_t *description);

/* A description, as this version of the tool understands it. Starts zeroed. */
struct recording_header {
	json_t *json;	      /* NULL if there is none */
	struct reading blank; /* without scopes */
	int nr_events[READING_MAX_PARTS];
	int event[READING_MAX_PARTS][MODEL_MAX_EVENTS * 4]; /* the model's, by the file's; or -1 */
};

/* Fails with EBADMSG if @text is malformed, and with ENOTSUP if it needs a later tool. */
int recording_header_load(struct recording_header *header, const void *text, size_t size,
			  struct error *err);
void recording_header_free(struct recording_header *header);

#endif
