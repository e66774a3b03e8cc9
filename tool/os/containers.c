// SPDX-License-Identifier: GPL-2.0
/*
 * Asks no daemon, since one that hangs is often the reason for asking. kubelet's logs have the
 * names in their own names; the runtimes have them in JSON.
 */
#include "os/containers.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <jansson.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/hashmap.h"

#define CACHE_MEMORY (8 << 20)
#define MAX_FILE (4 << 20)
#define MAX_LISTED 32768
#define FORGET_NS (600 * NS_PER_S)
/* A runtime may write a name down only after the container has started. */
#define FIRST_RETRY_NS (500 * NS_PER_MS)
#define LAST_RETRY_NS (60 * NS_PER_S)

#define DOCKER_CONFIG "config.v2.json"

struct entry {
	char id[CGROUP_ID_MAX + 1]; /* a container's, or a pod's UID */
	struct container_names names;
	uint64_t used, retry, pause;
};

/* Each container has the file @file in a folder of its id, below @folder. */
struct store {
	char *folder;
	const char *file;
};

struct containers {
	char *root;
	struct hashmap entries;
	uint64_t now, swept;
	bool listed; /* in this round */
	struct store *stores;
	size_t nr_stores;
};

struct containers *containers_open(const char *root)
{
	struct containers *containers = xcalloc(1, sizeof(*containers));

	containers->root = xstrdup(root);
	hashmap_init(&containers->entries, CGROUP_ID_MAX + 1, sizeof(struct entry), CACHE_MEMORY);
	containers_begin(containers, clock_now());
	return containers;
}

static bool was_used_since(void *cached, void *time)
{
	struct entry *entry = cached;

	if (entry->used >= *(uint64_t *)time)
		return true;
	container_names_free(&entry->names);
	return false;
}

static void forget_stores(struct containers *containers)
{
	while (containers->nr_stores)
		free(containers->stores[--containers->nr_stores].folder);
	free(containers->stores);
	containers->stores = NULL;
}

void containers_close(struct containers *containers)
{
	if (!containers)
		return;
	for (size_t i = 0; i < containers->entries.nr; i++)
		container_names_free(&((struct entry *)hashmap_at(&containers->entries, i))->names);
	hashmap_free(&containers->entries);
	forget_stores(containers);
	free(containers->root);
	free(containers);
}

void containers_begin(struct containers *containers, uint64_t now)
{
	bool full = hashmap_is_full(&containers->entries);

	if (containers->entries.nr && (full || now - containers->swept >= FORGET_NS)) {
		hashmap_filter(&containers->entries, was_used_since,
			       full ? &containers->now : &containers->swept);
		containers->swept = now;
	}
	containers->swept = containers->swept ?: now;
	containers->now = now;
	containers->listed = false;
}

/* NULL if the cache is full, or that is no id. */
static struct entry *entry_for(struct containers *containers, const char *id)
{
	char key[CGROUP_ID_MAX + 1] = "";
	struct entry *entry;

	if (!id || !id[0] || strlen(id) > CGROUP_ID_MAX)
		return NULL;
	memcpy(key, id, strlen(id) + 1);
	entry = hashmap_get(&containers->entries, key);
	if (entry)
		entry->used = containers->now;
	return entry;
}

static char *name_from(const char *text)
{
	return text && text[0] ? xasprintf("%.*s", CONTAINER_NAME_MAX, text) : NULL;
}

/* The first name stays, since others may have borrowed it. */
static void learn(struct entry *entry, const char *pod_namespace, const char *pod,
		  const char *container)
{
	if (entry && !entry->names.pod && pod_namespace && pod_namespace[0] && pod && pod[0]) {
		entry->names.pod_namespace = name_from(pod_namespace);
		entry->names.pod = name_from(pod);
	}
	if (entry && !entry->names.container)
		entry->names.container = name_from(container);
}

/* NULL for all but a plain file of modest size, so that nothing can make it wait. */
static json_t *load(const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
	json_t *json = NULL;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size <= MAX_FILE) {
		AUTO_FREE char *text = xcalloc(status.st_size + 1, 1);
		ssize_t size = read(fd, text, status.st_size);

		/* Limits such as RLIM_INFINITY do not fit jansson's integers. */
		json = json_loadb(text, MAX(size, 0), JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
				  NULL);
	}
	close(fd);
	return json;
}

static const char *text_of(const json_t *object, const char *member)
{
	return json_string_value(json_object_get(object, member));
}

/* "NAMESPACE_POD_UID". Kubernetes allows no underscore in a name. */
static void take_pod_log(struct containers *containers, char *name)
{
	const char *pod_namespace = strsep(&name, "_"), *pod = strsep(&name, "_");

	learn(entry_for(containers, name), pod_namespace, pod, NULL);
}

/* "POD_NAMESPACE_CONTAINER-ID.log". */
static void take_container_log(struct containers *containers, char *name)
{
	const char *pod = strsep(&name, "_"), *pod_namespace = strsep(&name, "_");
	char *id = name ? strrchr(name, '-') : NULL;

	if (!id)
		return;
	*id++ = '\0';
	learn(entry_for(containers, strsep(&id, ".")), pod_namespace, pod, name);
}

static void list_logs(struct containers *containers, const char *place,
		      void (*take)(struct containers *containers, char *name))
{
	AUTO_FREE char *path = xasprintf("%s%s", containers->root, place);
	DIR *folder = opendir(path);
	struct dirent *entry;

	if (!folder)
		return;
	for (int i = 0; i < MAX_LISTED && (entry = readdir(folder)); i++) {
		AUTO_FREE char *name = xstrdup(entry->d_name);

		take(containers, name);
	}
	closedir(folder);
}

/* CRI-O's containers are in the same list, under names that only repeat those of their pods. */
static void list_podman(struct containers *containers, const char *file)
{
	AUTO_FREE char *folder =
		xasprintf("%s/var/lib/containers/storage/overlay-containers", containers->root);
	json_t *list = load(folder, file);

	for (size_t i = 0; i < json_array_size(list) && i < MAX_LISTED; i++) {
		const json_t *container = json_array_get(list, i);
		const char *name =
			json_string_value(json_array_get(json_object_get(container, "names"), 0));

		if (name && strncmp(name, "k8s_", strlen("k8s_")) != 0)
			learn(entry_for(containers, text_of(container, "id")), NULL, NULL, name);
	}
	json_decref(list);
}

static void add_stores(struct containers *containers, const char *place, const char *file)
{
	AUTO_FREE char *pattern = xasprintf("%s%s", containers->root, place);
	glob_t found;

	if (glob(pattern, GLOB_NOSORT | GLOB_ONLYDIR, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		*APPEND(containers->stores, containers->nr_stores) =
			(struct store){ xstrdup(found.gl_pathv[i]), file };
	globfree(&found);
}

static void find_stores(struct containers *containers)
{
	AUTO_FREE char *etc = xasprintf("%s/etc/docker", containers->root);
	json_t *settings = load(etc, "daemon.json");
	AUTO_FREE char *docker =
		xasprintf("%s/containers", text_of(settings, "data-root") ?: "/var/lib/docker");

	json_decref(settings);
	forget_stores(containers);
	add_stores(containers, docker, DOCKER_CONFIG);
	add_stores(containers, "/var/snap/docker/common/var-lib-docker/containers", DOCKER_CONFIG);
	add_stores(containers, "/run/containerd/io.containerd.runtime.v2.task/*", "config.json");
	add_stores(containers, "/run/*/containerd/io.containerd.runtime.v2.task/*", "config.json");
	add_stores(containers, "/run/containers/storage/overlay-containers",
		   "userdata/config.json");
}

static void list_all(struct containers *containers)
{
	if (containers->listed)
		return;
	containers->listed = true;
	list_logs(containers, "/var/log/pods", take_pod_log);
	list_logs(containers, "/var/log/containers", take_container_log);
	list_podman(containers, "containers.json");
	list_podman(containers, "volatile-containers.json");
	find_stores(containers);
}

/* An image can bring any label, so those of Kubernetes count only in a pod. */
static void take_config(struct entry *entry, const json_t *config, bool in_pod)
{
	const json_t *labels = json_object_get(json_object_get(config, "Config"), "Labels") ?:
				       json_object_get(config, "annotations");
	const char *type = text_of(labels, "io.kubernetes.cri.container-type");
	const char *name = text_of(config, "Name");

	if (in_pod) {
		learn(entry, text_of(labels, "io.kubernetes.cri.sandbox-namespace"),
		      text_of(labels, "io.kubernetes.cri.sandbox-name"),
		      type && !strcmp(type, "sandbox") ?
			      "POD" :
			      text_of(labels, "io.kubernetes.cri.container-name"));
		learn(entry, text_of(labels, "io.kubernetes.pod.namespace"),
		      text_of(labels, "io.kubernetes.pod.name"),
		      text_of(labels, "io.kubernetes.container.name"));
	}
	learn(entry, NULL, NULL, name ? name + (name[0] == '/') : text_of(labels, "nerdctl/name"));
}

static bool is_due(const struct containers *containers, struct entry *entry)
{
	if (containers->now < entry->retry)
		return false;
	entry->pause = MIN(MAX(2 * entry->pause, FIRST_RETRY_NS), LAST_RETRY_NS);
	entry->retry = containers->now + entry->pause;
	return true;
}

static void look_for(struct containers *containers, struct entry *entry, bool in_pod)
{
	list_all(containers);
	for (size_t i = 0; i < containers->nr_stores && !entry->names.container; i++) {
		AUTO_FREE char *folder =
			xasprintf("%s/%s", containers->stores[i].folder, entry->id);
		json_t *config = load(folder, containers->stores[i].file);

		take_config(entry, config, in_pod);
		json_decref(config);
	}
}

struct container_names containers_find(struct containers *containers, const char *cgroup)
{
	struct cgroup_path path = cgroup_path_parse(cgroup);
	struct entry *container = entry_for(containers, path.container_id);
	struct entry *pod = entry_for(containers, path.pod_uid);
	struct container_names names = { 0 };

	if (container && !container->names.container && is_due(containers, container))
		look_for(containers, container, pod);
	if (container)
		learn(pod, container->names.pod_namespace, container->names.pod, NULL);
	if (pod && !pod->names.pod && is_due(containers, pod))
		list_all(containers);
	if (pod)
		names = pod->names;
	names.container = container ? container->names.container : NULL;
	return names;
}
