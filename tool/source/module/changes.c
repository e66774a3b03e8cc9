// SPDX-License-Identifier: GPL-2.0
/* Words the changes of a collection. */
#include "source/module/changes.h"

#include "topdown/plan/request.h"

static void tell_of_new_plan(const struct history_span *before, const struct history_span *now,
			     struct notes *news)
{
	const char *lost = key_kind_names[before->keys];

	notice("a new collection has been started; 'tmactl status' shows it");
	notes_add(news, "A new collection was started in this time.");
	if (before->keys && now->keys != before->keys) {
		notice("it does not count for each %s, so the recording no longer does; "
		       "'tmactl start --replace --by %s' mends that",
		       lost, lost);
		notes_add(news, "From then on, nothing was counted for each %s.", lost);
	}
	if (!now->has_room) {
		notice("it keeps no history, so nothing is being recorded; "
		       "'tmactl start --replace --history 5m' mends that");
		notes_add(news, "For a while, the collection kept no history to record.");
	}
}

void changes_tell(const struct history_span *before, const struct history_span *now,
		  struct notes *news)
{
	if (now->collection != before->collection)
		tell_of_new_plan(before, now, news);
	else if (now->running && !before->running)
		notice("the collection goes on, and so does the recording");
	if (before->running && !now->running)
		notice("the collection is paused or stopped: nothing is being recorded");
}

void changes_tell_loss(const char *why, struct notes *news)
{
	notice("the collection is gone, and nothing is being recorded until there is another: %s",
	       why);
	notes_add(news, "The module was unloaded, or could not be read, in this time.");
}
