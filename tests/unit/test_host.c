// SPDX-License-Identifier: GPL-2.0
/* Reading a machine from sysfs trees that the tests lay out, and what is then refused. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "file_tree.h"
#include "unit.h"

#include "source/common/pmu_setup.h"
#include "util/alloc.h"

#define CPUS "devices/system/cpu/"
#define PMUS "bus/event_source/devices/"

/* Two sockets of two cores, with siblings four apart. CPU 7 is offline. */
static const char *const server[] = {
	/* clang-format off */
	CPUS "present", "0-7",
	CPUS "online", "0-6",
	CPUS "isolated", "5",
	CPUS "nohz_full", "(null)",
	CPUS "cpu0/topology/core_siblings_list", "0-1,4-5",
	CPUS "cpu0/topology/physical_package_id", "0",
	CPUS "cpu2/topology/core_siblings_list", "2-3,6",
	CPUS "cpu2/topology/physical_package_id", "1",
	CPUS "cpu0/topology/thread_siblings_list", "0,4",
	CPUS "cpu1/topology/thread_siblings_list", "1,5",
	CPUS "cpu2/topology/thread_siblings_list", "2,6",
	CPUS "cpu3/topology/thread_siblings_list", "3",
	NULL
	/* clang-format on */
};

static const char *const known_pmu[] = { PMUS "cpu/type", "4", PMUS "cpu/format/offcore_rsp",
					 "config1:0-63", NULL };

/* An Intel CPU of @model or, for 0, one that only sysfs can identify. */
static struct host host_with(unsigned int model, const char *const *more)
{
	struct host host = { .id = { MODEL_VENDOR_INTEL, 6, model, 7, NULL },
			     .known_vendor = model };
	char root[] = "/tmp/tmactl-sysfs-XXXXXX";
	struct error err;

	assert_non_null(mkdtemp(root));
	lay_out(root, server);
	lay_out(root, more);
	assert_int_equal(host_read_sysfs(&host, root, &err), 0);
	remove_tree(root);
	return host;
}

TEST(spe_has_its_own_cpus_and_a_shortest_period)
{
	struct host host = { .id.vendor = MODEL_VENDOR_ARM, .known_vendor = true };
	char root[] = "/tmp/tmactl-sysfs-XXXXXX";
	struct host_op_pmu pmu;

	assert_non_null(mkdtemp(root));
	assert_string_equal(host_read_op_pmu(&host, root).name, "");
	lay_out(root, (const char *const[]){ PMUS "arm_spe_0/type", "9", PMUS "arm_spe_0/cpumask",
					     "4-7", PMUS "arm_spe_0/caps/min_interval", "1024",
					     CPUS "cpu4/regs/identification/midr_el1",
					     "0x00000000413fd0c1", NULL });
	pmu = host_read_op_pmu(&host, root);
	remove_tree(root);
	assert_int_equal(pmu.type, 9);
	assert_int_equal(cpuset_count(&pmu.cpus), 4);
	assert_int_equal(pmu.min_period, 1024);
	assert_int_equal(pmu.midr, 0x413fd0c1);
}

TEST(topology_comes_from_one_cpu_of_each_core_and_socket)
{
	static const struct cpu_place places[] = { { 0, 0 }, { 0, 1 }, { 1, 2 }, { 1, 3 },
						   { 0, 0 }, { 0, 1 }, { 1, 2 }, { -1, -1 } };
	struct host host = host_with(85, known_pmu);

	assert_int_equal(host.nr_places, 8);
	assert_memory_equal(host.places, places, sizeof(places));
	assert_true(host.smt);
	assert_int_equal(host.isolated.word[0], 0x20);
	assert_false(host.kvm_guests);
	host_free(&host);
}

static uint32_t chosen(unsigned int model, uint32_t named)
{
	struct host host = host_with(model, known_pmu);
	struct pmu_setup setup;
	struct error err;

	assert_int_equal(pmu_setup_open(&setup, &host, 0, 0, &(struct request){ 0 }, &err), 0);
	assert_int_equal(pmu_setup_choose_cpus(&setup, &(struct cpuset){ { named } }, &err), 0);
	model_put(setup.model);
	host_free(&host);
	return setup.cpus.word[0];
}

TEST(siblings_are_added_before_ice_lake_unless_they_are_isolated)
{
	assert_int_equal(chosen(85, 0x01), 0x11);
	assert_int_equal(chosen(85, 0x02), 0x02);
	assert_int_equal(chosen(85, 0x20), 0x22);
	assert_int_equal(chosen(143, 0x01), 0x01);
}

TEST(isolated_and_offline_cpus_are_not_chosen_by_default)
{
	assert_int_equal(chosen(143, 0), 0x5f);
}

TEST(an_absent_cpu_is_bad_usage_and_an_offline_one_a_failure)
{
	struct host host = host_with(143, known_pmu);
	struct error err;

	assert_int_equal(host_require_cpus(&host, &(struct cpuset){ { 0x301 } }, &err), -1);
	assert_string_equal(err.message, "this machine has no CPUs 8-9");
	assert_int_equal(err.status, 2);
	assert_int_equal(host_require_cpus(&host, &(struct cpuset){ { 0x81 } }, &err), -1);
	assert_string_equal(err.message, "CPU 7 is offline");
	assert_int_equal(err.status, 1);
	host_free(&host);
}

TEST(kvm_guests_show_in_the_references_to_its_module)
{
	struct host host = host_with(143, (const char *[]){ "module/kvm_intel/refcnt", "3", NULL });

	assert_true(host.kvm_guests);
	host_free(&host);
}

TEST(a_mediated_pmu_shows_in_kvms_parameter)
{
	for (int on = 0; on < 2; on++) {
		struct host host = host_with(
			143, (const char *[]){ "module/kvm_intel/parameters/enable_mediated_pmu",
					       on ? "Y" : "N", NULL });

		assert_int_equal(host.mediated_pmu, on);
		host_free(&host);
	}
}

TEST(without_offcore_registers_only_a_generic_driver_is_called_too_old)
{
	for (int generic = 0; generic < 2; generic++) {
		struct host host = host_with(
			143,
			(const char *[]){ PMUS "cpu/type", "4", PMUS "cpu/caps/pmu_name",
					  generic ? "generic_arch_v2+" : "sapphire_rapids", NULL });
		struct error err = { 0 };
		struct model *model = host_model(&host, 0, 0, &err);

		assert_int_equal(host_require_kernel(host.pmus, model, &err), -generic);
		assert_int_equal(!!strstr(err.message, "kernel is too old"), generic);
		model_put(model);
		host_free(&host);
	}
}

TEST(a_hybrid_has_a_model_for_each_core_type)
{
	struct host host =
		host_with(151, (const char *[]){ PMUS "cpu_core/type", "4", PMUS "cpu_core/cpus",
						 "0-3", PMUS "cpu_atom/type", "10",
						 PMUS "cpu_atom/cpus", "4-6", NULL });
	struct error err;
	struct model *big = host_model(&host, 0, 0, &err), *small = host_model(&host, 1, 0, &err);

	assert_string_equal(big->name, "ADL");
	assert_string_equal(small->name, "ADL-E");
	assert_int_equal(host.pmus[1].type, 10);
	assert_int_equal(host.pmus[1].cpus.word[0], 0x70);
	model_put(big);
	model_put(small);
	host_free(&host);
}

TEST(arm_is_known_by_its_identification_register)
{
	struct host host = host_with(0, (const char *[]){ PMUS "armv8_pmuv3_0/type", "8",
							  PMUS "armv8_pmuv3_0/cpus", "0-6",
							  CPUS "cpu0/regs/identification/midr_el1",
							  "0x00000000411fd401", NULL });
	struct error err;
	struct model *model = host_model(&host, 0, 0, &err);

	assert_string_equal(model->name, "V1");
	assert_int_equal(host.pmus[0].type, 8);
	model_put(model);
	host_free(&host);
}

static void expect_generic(struct host host, int pmu, const char *name)
{
	struct pmu_setup setup;
	struct error err;

	assert_int_equal(pmu_setup_open(&setup, &host, pmu, 0, &(struct request){ 0 }, &err), 0);
	assert_string_equal(setup.model->name, name);
	model_put(setup.model);
	host_free(&host);
}

TEST(a_cpu_without_a_model_gets_its_vendors_generic_one)
{
	static const char *const hybrid[] = { PMUS "cpu_core/type", "4", PMUS "cpu_atom/type", "10",
					      NULL };
	static const char *const arm[] = { PMUS "armv8_pmuv3_0/type", "8",
					   CPUS "cpu0/regs/identification/midr_el1",
					   "0x00000000c00fac30", NULL };
	struct host amd = host_with(1, known_pmu);

	amd.id.vendor = amd.pmus[0].id.vendor = MODEL_VENDOR_AMD;
	expect_generic(amd, 0, "GENERIC-AMD");
	expect_generic(host_with(250, known_pmu), 0, "GENERIC");
	expect_generic(host_with(250, hybrid), 0, "GENERIC-P");
	expect_generic(host_with(250, hybrid), 1, "GENERIC-E");
	expect_generic(host_with(0, arm), 0, "GENERIC-ARM");
}

TEST(without_sysfs_the_error_says_so)
{
	struct host host = { 0 };
	struct error err;

	assert_int_equal(host_read_sysfs(&host, "/nonexistent", &err), -1);
	assert_non_null(strstr(err.remedy, "sysfs"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spe_has_its_own_cpus_and_a_shortest_period),
		cmocka_unit_test(topology_comes_from_one_cpu_of_each_core_and_socket),
		cmocka_unit_test(siblings_are_added_before_ice_lake_unless_they_are_isolated),
		cmocka_unit_test(isolated_and_offline_cpus_are_not_chosen_by_default),
		cmocka_unit_test(an_absent_cpu_is_bad_usage_and_an_offline_one_a_failure),
		cmocka_unit_test(kvm_guests_show_in_the_references_to_its_module),
		cmocka_unit_test(a_mediated_pmu_shows_in_kvms_parameter),
		cmocka_unit_test(without_offcore_registers_only_a_generic_driver_is_called_too_old),
		cmocka_unit_test(a_hybrid_has_a_model_for_each_core_type),
		cmocka_unit_test(arm_is_known_by_its_identification_register),
		cmocka_unit_test(a_cpu_without_a_model_gets_its_vendors_generic_one),
		cmocka_unit_test(without_sysfs_the_error_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
