// SPDX-License-Identifier: GPL-2.0
/* Short names, from cgroups' paths and from a tree of files as the runtimes leave them. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"

#include "os/containers.h"
#include "util/alloc.h"
#include "util/clock.h"

#define ID "3f9a1c07be52d4e8a6b0c9d17e2f48a35b6c7d8e9f00112233445566778899aa"
#define ID_2 "77e0c2d4be52d4e8a6b0c9d17e2f48a35b6c7d8e9f00112233445566778899bb"
#define UID "d1b2c3a4-0e5f-4a6b-8c7d-9e0f1a2b3c4d"
#define SLICE "kubepods-burstable-podd1b2c3a4_0e5f_4a6b_8c7d_9e0f1a2b3c4d.slice"
#define POD "/kubepods.slice/kubepods-burstable.slice/" SLICE
#define IN_POD POD "/cri-containerd-" ID ".scope"
#define IN_DOCKER "/system.slice/docker-" ID ".scope"
#define DOCKER_FILE "/var/lib/docker/containers/" ID "/config.v2.json"
#define TASKS "/containerd/io.containerd.runtime.v2.task/"

static char root[64];

static int make_root(void **state __attribute__((unused)))
{
	snprintf(root, sizeof(root), "/tmp/tma-containers-XXXXXX");
	return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *status __attribute__((unused)),
		      int type __attribute__((unused)), struct FTW *ftw __attribute__((unused)))
{
	return remove(path);
}

static int remove_root(void **state __attribute__((unused)))
{
	return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

/* Without @text, it is a FIFO. */
static void put(const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s%s", root, name);
	FILE *file;

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	unlink(path);
	if (!text) {
		assert_int_equal(mkfifo(path, 0600), 0);
		return;
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void check_cached(struct containers *containers, const char *path, const char *expected)
{
	struct container_names names = containers_find(containers, path);
	AUTO_FREE char *name = cgroup_short_name(path, &names);

	assert_string_equal(name, expected);
}

static void check(const char *path, const char *expected)
{
	struct containers *containers = containers_open(root);

	check_cached(containers, path, expected);
	containers_close(containers);
}

TEST(without_files_the_path_gives_the_name)
{
	check(IN_POD, "pod-d1b2c3a4/3f9a1c07be52");
	check("/kubepods/besteffort/pod" UID "/" ID, "pod-d1b2c3a4/3f9a1c07be52");
	check("/kubepods/pod0a1b2c3d4e5f60718293a4b5c6d7e8f9/crio-" ID,
	      "pod-0a1b2c3d/3f9a1c07be52");
	check("/system.slice/containerd.service/" SLICE ":cri-containerd:" ID,
	      "pod-d1b2c3a4/3f9a1c07be52");
	check(POD "/crio-" ID ".scope/container", "pod-d1b2c3a4/3f9a1c07be52");
	check(POD "/crio-conmon-" ID ".scope", "pod-d1b2c3a4/3f9a1c07be52/conmon");
	check("/system.slice/docker-" ID_2 ".scope/kubelet.slice/kubelet-" SLICE, "pod-d1b2c3a4");
	check(IN_DOCKER "/system.slice/cron.service", "3f9a1c07be52/system.slice/cron.service");
	check("/docker/" ID, "3f9a1c07be52");
	check("/system.slice/system-postgresql.slice/postgresql@15-main.service",
	      "postgresql@15-main.service");
	check("/user.slice/user-1000.slice/user@1000.service/app.slice/sync.service",
	      "sync.service");
	check("/batch/podcafe0123/deadbeef0123", "/batch/podcafe0123/deadbeef0123");
	check("/kubepods/pod", "/kubepods/pod");
	check("/", "/");
}

TEST(kubelets_logs_name_the_pod_and_the_container)
{
	put("/var/log/pods/shop_web-5d8f7-x2x9k_" UID "/nginx/0.log", "");
	check(IN_POD, "shop/web-5d8f7-x2x9k/3f9a1c07be52");
	put("/var/log/containers/web-5d8f7-x2x9k_shop_istio-proxy-" ID ".log", "");
	put("/var/log/containers/stray", "");
	put("/var/log/containers/a_b_c", "");
	check(IN_POD, "shop/web-5d8f7-x2x9k/istio-proxy");
	check(POD, "shop/web-5d8f7-x2x9k");
}

TEST(containerd_names_a_container_and_a_sandbox)
{
	put("/run/k3s" TASKS "k8s.io/" ID "/config.json",
	    "{\"process\": {\"rlimits\": [{\"hard\": 18446744073709551615}]}, \"annotations\": {"
	    "\"io.kubernetes.cri.container-name\": \"app\", \"io.kubernetes.cri.sandbox-name\": "
	    "\"etl-0\", \"io.kubernetes.cri.sandbox-namespace\": \"batch\"}}");
	put("/run" TASKS "k8s.io/" ID_2 "/config.json",
	    "{\"annotations\": {\"io.kubernetes.cri.container-type\": \"sandbox\", "
	    "\"io.kubernetes.cri.sandbox-name\": \"etl-0\", "
	    "\"io.kubernetes.cri.sandbox-namespace\": \"batch\"}}");
	check(IN_POD, "batch/etl-0/app");
	check(POD "/cri-containerd-" ID_2 ".scope", "batch/etl-0/POD");
}

TEST(crio_and_podman_share_one_store)
{
	put("/var/lib/containers/storage/overlay-containers/containers.json",
	    "[{\"id\": \"" ID "\", \"names\": [\"k8s_db_pg-0_shop_" UID
	    "_0\"]}, 7, {\"id\": \"" ID_2 "\", \"names\": [\"cache\"]}]");
	put("/run/containers/storage/overlay-containers/" ID "/userdata/config.json",
	    "{\"annotations\": {\"io.kubernetes.container.name\": \"db\", "
	    "\"io.kubernetes.pod.name\": \"pg-0\", \"io.kubernetes.pod.namespace\": \"shop\"}}");
	check(POD "/crio-" ID ".scope", "shop/pg-0/db");
	check("/machine.slice/libpod-" ID_2 ".scope/container", "cache");
}

TEST(docker_is_found_at_its_data_root_and_labels_count_only_in_a_pod)
{
	put("/etc/docker/daemon.json", "{\"data-root\": \"/srv/docker\"}");
	put("/srv/docker/containers/" ID "/config.v2.json",
	    "{\"Name\": \"/shop-db-1\", \"Config\": {\"Labels\": {\"io.kubernetes.pod.name\": \"p\", "
	    "\"io.kubernetes.pod.namespace\": \"n\", \"io.kubernetes.container.name\": \"c\"}}}");
	check(IN_DOCKER, "shop-db-1");
	check("/docker/" ID, "shop-db-1");
	check(POD "/docker-" ID ".scope", "n/p/c");
}

TEST(a_file_that_is_damaged_huge_or_a_pipe_gives_no_name_and_a_long_name_is_cut)
{
	AUTO_FREE char *huge = xasprintf("{\"Name\": \"/big\"}%*s", 5 << 20, "");
	AUTO_FREE char *lengthy = xasprintf("{\"Name\": \"/%01000d\"}", 0);
	AUTO_FREE char *cut = xasprintf("%0253d", 0);
	const char *texts[] = { "", "{\"Name\": \"/we", "{\"Name\": 7}", "[]", huge, NULL };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		put(DOCKER_FILE, texts[i]);
		check(IN_DOCKER, "3f9a1c07be52");
	}
	put(DOCKER_FILE, lengthy);
	check(IN_DOCKER, cut);
}

TEST(a_late_name_is_found_and_then_kept_for_as_long_as_it_is_used)
{
	struct containers *containers = containers_open(root);
	uint64_t now = clock_now();

	check_cached(containers, IN_DOCKER, "3f9a1c07be52");
	put(DOCKER_FILE, "{\"Name\": \"/web\"}");
	check_cached(containers, IN_DOCKER, "3f9a1c07be52");
	containers_begin(containers, now += NS_PER_S);
	check_cached(containers, IN_DOCKER, "web");
	put(DOCKER_FILE, "");
	for (int minute = 0; minute < 60; minute++) {
		containers_begin(containers, now += 60 * NS_PER_S);
		check_cached(containers, IN_DOCKER, "web");
	}
	for (int minute = 0; minute < 30; minute++)
		containers_begin(containers, now += 60 * NS_PER_S);
	check_cached(containers, IN_DOCKER, "3f9a1c07be52");
	containers_close(containers);
}

#define IN_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_ROOT(without_files_the_path_gives_the_name),
		IN_ROOT(kubelets_logs_name_the_pod_and_the_container),
		IN_ROOT(containerd_names_a_container_and_a_sandbox),
		IN_ROOT(crio_and_podman_share_one_store),
		IN_ROOT(docker_is_found_at_its_data_root_and_labels_count_only_in_a_pod),
		IN_ROOT(a_file_that_is_damaged_huge_or_a_pipe_gives_no_name_and_a_long_name_is_cut),
		IN_ROOT(a_late_name_is_found_and_then_kept_for_as_long_as_it_is_used),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
