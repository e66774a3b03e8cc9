// SPDX-License-Identifier: GPL-2.0
/* Matches paths, units, ids and short names, in the forms in which other tools print them. */
#include "topdown/counts/cgroup_search.h"

#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/escape.h"
#include "util/strbuf.h"

#define MAX_PARTS 3 /* namespace, pod and container */
#define MAX_LISTED 3
#define DOTS "..."

struct word {
	const char *at;
	size_t length;
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* /proc/PID/cgroup has "0::" before the path. */
const char *cgroup_which_path(const char *which)
{
	which = after(which, "0::") ?: which;
	return which[0] == '/' ? cgroup_below(which, CGROUP_MOUNT) ?: which : NULL;
}

/* A table cuts the middle out of a long name, and what it shows can be pasted. */
static bool is_text(struct word word, const char *text, size_t length)
{
	const char *dots = memmem(word.at, word.length, DOTS, strlen(DOTS));
	size_t head = dots ? (size_t)(dots - word.at) : word.length;
	size_t tail = dots ? word.length - head - strlen(DOTS) : 0;

	return (dots ? head + tail <= length : head == length) && !memcmp(word.at, text, head) &&
	       !memcmp(word.at + word.length - tail, text + length - tail, tail);
}

static bool is_name(struct word word, const char *name)
{
	return name && is_text(word, name, strlen(name));
}

/* systemd writes a UID's dashes as underscores. */
static enum cgroup_rank rank_of_id(struct word word, const char *id)
{
	for (size_t i = 0; i < word.length; i++)
		if (!id[i] || (word.at[i] == '_' ? '-' : word.at[i] | 0x20) != id[i])
			return CGROUP_NO_MATCH;
	return !word.length    ? CGROUP_NO_MATCH :
	       id[word.length] ? CGROUP_BY_ID_START :
				 CGROUP_BY_NAME;
}

static struct cgroup_match match_pod(const struct word *words, int nr,
				     const struct cgroup_path *path,
				     const struct container_names *names)
{
	const char *uid = after(words->at, "pod-") ?: after(words->at, "pod") ?: words->at;

	if (!path->pod_end || nr > 2)
		return (struct cgroup_match){ 0 };
	if (is_name(words[nr - 1], names->pod) &&
	    (nr == 1 || is_name(*words, names->pod_namespace)))
		return (struct cgroup_match){ CGROUP_BY_NAME, path->pod_end, true };
	if (nr > 1)
		return (struct cgroup_match){ 0 };
	return (struct cgroup_match){
		rank_of_id((struct word){ uid, words->length - (uid - words->at) }, path->pod_uid),
		path->pod_end, false
	};
}

static struct cgroup_match match_container(const struct word *words, int nr,
					   const struct cgroup_path *path,
					   const struct container_names *names)
{
	if (!path->container_end || path->monitor ||
	    (nr > 1 && !match_pod(words, nr - 1, path, names).rank))
		return (struct cgroup_match){ 0 };
	if (is_name(words[nr - 1], names->container))
		return (struct cgroup_match){ CGROUP_BY_NAME, path->container_end, true };
	return (struct cgroup_match){ rank_of_id(words[nr - 1], path->container_id),
				      path->container_end, false };
}

/* Any unit on the way, slices too. As with systemctl, ".service" may be left off. */
static struct cgroup_match match_unit(struct word word, const char *path)
{
	static const char service[] = ".service";

	for (const char *at = path, *end; *(at += strspn(at, "/")); at = end) {
		const char *suffix = memrchr(at, '.', (end = strchrnul(at, '/')) - at);

		if (suffix && (is_text(word, at, end - at) ||
			       (end - suffix == sizeof(service) - 1 && after(suffix, service) &&
				is_text(word, at, suffix - at))))
			return (struct cgroup_match){ CGROUP_BY_NAME, end - path, false };
	}
	return (struct cgroup_match){ 0 };
}

/* Of two that rank alike, the outer holds the inner. */
static struct cgroup_match better(struct cgroup_match a, struct cgroup_match b)
{
	return b.rank > a.rank || (b.rank == a.rank && b.end < a.end) ? b : a;
}

struct cgroup_match cgroup_match(const char *which, const char *path,
				 const struct container_names *names)
{
	const char *only_path = cgroup_which_path(which);
	const char *rest = cgroup_below(path, only_path ?: which), *runtime = strstr(which, "://");
	struct word words[MAX_PARTS];
	struct cgroup_match match;
	struct cgroup_path parsed;
	int nr = 0;

	if (rest || only_path)
		return (struct cgroup_match){ rest ? CGROUP_BY_PATH : CGROUP_NO_MATCH,
					      rest ? rest - path : 0, false };
	/* kubectl has "containerd://" before an id. */
	which = runtime ? runtime + strlen("://") : which;
	for (; *which && nr < MAX_PARTS; which += *which == '/') {
		words[nr] = (struct word){ which, strcspn(which, "/") };
		which += words[nr++].length;
	}
	if (*which || !nr)
		return (struct cgroup_match){ 0 };
	parsed = cgroup_path_parse(path);
	match = better(match_pod(words, nr, &parsed, names),
		       match_container(words, nr, &parsed, names));
	return nr == 1 ? better(match, match_unit(*words, path)) : match;
}

void cgroup_search_free(struct cgroup_search *search)
{
	for (size_t i = 0; i < search->nr; i++) {
		free(search->at[i].path);
		free(search->at[i].name);
	}
	free(search->at);
	*search = (struct cgroup_search){ .which = search->which };
}

void cgroup_search_add(struct cgroup_search *search, const char *path,
		       const struct container_names *names)
{
	struct cgroup_match match = cgroup_match(search->which, path, names);
	struct cgroup_path inner = cgroup_path_parse(path);
	struct container_names own = *names;
	char *top;

	if (!match.rank || match.rank < search->rank)
		return;
	if (match.rank > search->rank)
		cgroup_search_free(search);
	search->rank = match.rank;
	top = match.end ? xasprintf("%.*s", (int)match.end, path) : xstrdup("/");
	for (size_t i = 0; i < search->nr; i++) {
		if (!strcmp(search->at[i].path, top)) {
			free(top);
			return;
		}
	}
	if (match.end < inner.container_end)
		own.container = NULL;
	*APPEND(search->at, search->nr) =
		(struct cgroup_found){ top, cgroup_short_name(top, &own), match.named };
}

/* What tells it from the others, and can be given to --cgroup. */
static char *describe(const struct cgroup_found *found)
{
	struct cgroup_path path = cgroup_path_parse(found->path);
	const char *id = path.container_end ? path.container_id : path.pod_uid;
	AUTO_FREE char *name = escape_ascii(id[0] ? found->name : found->path);

	return id[0] ? xasprintf("%.100s (%.*s)", name, CGROUP_SHORT_ID, id) :
		       xasprintf("%.120s", name);
}

int cgroup_search_check(const struct cgroup_search *search, bool restarts, struct error *err)
{
	bool several = false;
	STRBUF(list);

	for (size_t i = 1; i < search->nr; i++)
		several |= !restarts || !search->at[i].named ||
			   strcmp(search->at[i].name, search->at->name) != 0;
	if (!several)
		return 0;
	for (size_t i = 0; i < search->nr && i < MAX_LISTED; i++) {
		AUTO_FREE char *one = describe(&search->at[i]);

		strbuf_add(&list, "\n  %s", one);
	}
	if (search->nr > MAX_LISTED)
		strbuf_add(&list, "\n  and %zu more", search->nr - MAX_LISTED);
	fail(err, ENOTUNIQ, "--cgroup '%.200s' fits %zu cgroups", search->which, search->nr);
	return remedy(err, "Give one of them by its whole name, its id or its path:%s", list.text);
}

static bool is_found(const struct scope_counts *scope, const void *context)
{
	const struct cgroup_search *search = context;

	for (size_t i = 0; scope->of.name && i < search->nr; i++)
		if (key_filter_selects(&(struct key_filter){ .cgroup = search->at[i].path },
				       &scope->of))
			return true;
	return false;
}

char *reading_select_cgroup(struct reading *reading, const char *which, struct error *err)
{
	struct cgroup_search search = { .which = which };
	char *name = NULL;

	cgroup_search_add(&search, "/", &(struct container_names){ 0 });
	for (struct counts *part = reading->part; part < reading->part + reading->nr_parts; part++)
		for (size_t i = 0; i < part->nr_scopes; i++)
			if (part->scopes[i].of.kind == SCOPE_CGROUP)
				cgroup_search_add(&search, part->scopes[i].of.name,
						  &part->scopes[i].names);
	if (!search.nr) {
		fail(err, ESRCH, "nothing has been counted for the cgroup '%.300s'", which);
		remedy(err, "'tmactl report --per cgroup' lists those that have run on the "
			    "measured CPUs.");
	} else if (!cgroup_search_check(&search, true, err)) {
		for (int i = 0; i < reading->nr_parts; i++)
			counts_filter(&reading->part[i], is_found, &search);
		name = xstrdup(search.at->name);
	}
	cgroup_search_free(&search);
	return name;
}
