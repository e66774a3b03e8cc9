// SPDX-License-Identifier: GPL-2.0
/* Reads the paths that the systemd and cgroupfs drivers of the container runtimes make. */
#include "topdown/counts/cgroup_path.h"

#include <string.h>

#include "util/alloc.h"
#include "util/strbuf.h"

#define HEX "0123456789abcdef"
#define SHORT_UID 8

static void update_name(char **name, const char *from)
{
	if (!from || (*name && !strcmp(*name, from)))
		return;
	free(*name);
	*name = xstrdup(from);
}

void container_names_update(struct container_names *names, const struct container_names *from)
{
	update_name(&names->pod_namespace, from->pod_namespace);
	update_name(&names->pod, from->pod);
	update_name(&names->container, from->container);
}

void container_names_free(struct container_names *names)
{
	free(names->pod_namespace);
	free(names->pod);
	free(names->container);
	*names = (struct container_names){ 0 };
}

static bool ends_in(const char *start, const char *end, const char *suffix)
{
	size_t length = strlen(suffix);

	return (size_t)(end - start) >= length && !memcmp(end - length, suffix, length);
}

static const char *span_back(const char *start, const char *end, const char *accept)
{
	while (end > start && strchr(accept, end[-1]))
		end--;
	return end;
}

/* "podUID", or "kubepods-burstable-podUID.slice" with underscores for the UID's dashes. */
static bool take_pod(struct cgroup_path *parsed, const char *path, const char *start,
		     const char *end)
{
	const char *last = ends_in(start, end, ".slice") ? end - strlen(".slice") : end;
	/* The "d" of "pod" is a digit too. */
	const char *uid = span_back(start, last, HEX "-_") + 1;

	if (last - uid < SHORT_UID || last - uid > CGROUP_ID_MAX ||
	    !(ends_in(start, uid, "-pod") || (uid == start + 3 && ends_in(start, uid, "pod"))) ||
	    !memmem(path, uid - path, "kubepods", strlen("kubepods")))
		return false;
	*parsed = (struct cgroup_path){ .pod_end = end - path };
	for (size_t i = 0; uid + i < last; i++)
		parsed->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
	return true;
}

/* A bare id, or "RUNTIME-ID" with or without ".scope". */
static bool take_container(struct cgroup_path *parsed, const char *path, const char *start,
			   const char *end)
{
	static const char *const runtimes[] = { "docker-", "containerd-", "crio-",
						"libpod-", "nerdctl-",	  "conmon-" };
	const char *last = ends_in(start, end, ".scope") ? end - strlen(".scope") : end;
	const char *id = span_back(start, last, HEX);
	bool known = id == start && (last - id == CGROUP_ID_MAX || parsed->pod_end ||
				     ends_in(path, start, "/docker/"));

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		known |= ends_in(start, id, runtimes[i]);
	if (!known || last - id < CGROUP_SHORT_ID || last - id > CGROUP_ID_MAX)
		return false;
	memset(parsed->container_id, 0, sizeof(parsed->container_id));
	memcpy(parsed->container_id, id, last - id);
	parsed->container_end = end - path;
	parsed->monitor = ends_in(start, id, "conmon-");
	return true;
}

/* Told of systemd's slices but not driven by it, containerd makes "SLICE:cri-containerd:ID". */
struct cgroup_path cgroup_path_parse(const char *path)
{
	struct cgroup_path parsed = { 0 };

	for (const char *start = path, *end; *(start += strspn(start, "/:")); start = end) {
		end = start + strcspn(start, "/:");
		if (take_pod(&parsed, path, start, end) ||
		    take_container(&parsed, path, start, end))
			continue;
		if (ends_in(start, end, ".service") || ends_in(start, end, ".scope")) {
			while (start > path && start[-1] != '/')
				start--;
			parsed.unit_start = start - path;
			parsed.unit_end = end - path;
		}
	}
	return parsed;
}

char *cgroup_pod_name(const struct cgroup_path *parsed, const struct container_names *names)
{
	if (!parsed->pod_end)
		return NULL;
	return names->pod ? xasprintf("%s/%s", names->pod_namespace, names->pod) :
			    xasprintf("pod-%.*s", SHORT_UID, parsed->pod_uid);
}

char *cgroup_short_name(const char *path, const struct container_names *names)
{
	struct cgroup_path parsed = cgroup_path_parse(path);
	AUTO_FREE char *pod = cgroup_pod_name(&parsed, names);
	const char *rest = path + (parsed.container_end ?: parsed.pod_end);
	STRBUF(name);

	if (!pod && !parsed.container_end)
		return xstrdup(path + parsed.unit_start);
	strbuf_add(&name, "%s", pod ?: "");
	if (names->container && parsed.container_end)
		strbuf_join(&name, "/", "%s", names->container);
	else if (parsed.container_end)
		strbuf_join(&name, "/", "%.*s", CGROUP_SHORT_ID, parsed.container_id);
	/* crun keeps a container's processes one level down. */
	return xasprintf("%s%s%s", name.text, parsed.monitor ? "/conmon" : "",
			 strcmp(rest, "/container") ? rest : "");
}

const char *cgroup_below(const char *path, const char *top)
{
	while (*(top += strspn(top, "/"))) {
		size_t length = strcspn(top, "/");

		path += strspn(path, "/");
		if (strncmp(path, top, length) != 0)
			return NULL;
		path += length;
		top += length;
		if (*path && *path != '/' &&
		    !(*path == ':' && ends_in(path - length, path, ".slice")))
			return NULL;
	}
	return path;
}
