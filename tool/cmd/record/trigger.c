// SPDX-License-Identifier: GPL-2.0
/* Parses triggers, and follows them from second to second. */
#include "cmd/record/trigger.h"

#include <errno.h>
#include <string.h>

#include "util/parse.h"

int trigger_parse(struct trigger *trigger, const char *text, struct error *err)
{
	const char *rest;

	*trigger = (struct trigger){ .text = text, .for_ns = 1 };
	rest = comparison_parse(&trigger->comparison, text);
	if (rest && !*rest)
		return 0;
	if (rest && !strncmp(rest, "for ", strlen("for "))) {
		rest += strlen("for");
		return parse_duration("'for' in --trigger", rest + strspn(rest, " "),
				      &trigger->for_ns, err);
	}
	fail_usage(err, "--trigger takes a condition, not '%.100s'", text);
	return remedy(err, "Write it like 'contention_cost>15 for 3s', in quotes.");
}

static bool is_planned(const struct counts *counts, const struct model_node *node)
{
	for (int i = 0; counts->planned && i < node->events.nr; i++)
		if (!counts->planned[node->events.at[i]])
			return false;
	return true;
}

int trigger_check(const struct trigger *trigger, const struct reading *reading, struct error *err)
{
	const struct model_node *known = NULL;

	for (int i = reading->nr_parts; i--;) {
		const struct counts *counts = &reading->part[i];
		const struct model_node *node =
			model_require_node(counts->model, trigger->comparison.name, err);

		if (node && is_planned(counts, node))
			return 0;
		known = node ?: known;
	}
	if (!known)
		return -1;
	fail(err, ENODATA, "the trigger could never fire: %s is not being measured", known->name);
	return remedy(err, "'tmactl start --replace --level 2 --focus %s' adds it.", known->name);
}

bool trigger_step(struct trigger *trigger, const struct interval *interval,
		  const struct rows *wholes)
{
	bool holds = false, unseen = false;

	if (interval->span.from != trigger->seen)
		trigger->held_ns = 0;
	trigger->seen = interval->span.to;
	for (int i = 0; i < interval->reading.nr_parts; i++) {
		const struct model_node *node =
			model_find_node(interval->reading.part[i].model, trigger->comparison.name);
		const struct value *value = node ? &wholes[i].at->values[node->index] : NULL;

		holds |= value && comparison_holds(&trigger->comparison, value->value);
		unseen |= value && value->state == VALUE_NO_TURN;
	}
	trigger->blind_ns =
		unseen ? trigger->blind_ns + interval->span.to - interval->span.from : 0;
	if (holds)
		trigger->held_ns += interval->span.to - interval->span.from;
	else if (!unseen)
		trigger->held_ns = 0;
	return holds && trigger->held_ns >= trigger->for_ns;
}
