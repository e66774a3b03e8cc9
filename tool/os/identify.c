// SPDX-License-Identifier: GPL-2.0
/* Asks the CPU what it is. Arm tells only the kernel, so there sysfs.c finds out. */
#include "os/host.h"

#if defined(__x86_64__) || defined(__i386__)

#include <cpuid.h>
#include <stdio.h>
#include <string.h>

#define LEAF_SIGNATURE 1
#define LEAF_INTEL_PMU 0xa
#define SIGNATURE_HYPERVISOR (1U << 31)

static void read_vendor(char vendor[13])
{
	unsigned int max_leaf, name[3];

	__cpuid(0, max_leaf, name[0], name[2], name[1]);
	memcpy(vendor, name, sizeof(name));
	vendor[sizeof(name)] = '\0';
}

static void decode_signature(struct model_cpu_id *id, unsigned int eax)
{
	id->stepping = eax & 0xf;
	id->model = eax >> 4 & 0xf;
	id->family = eax >> 8 & 0xf;
	if (id->family >= 6)
		id->model |= (eax >> 16 & 0xf) << 4;
	if (id->family == 0xf)
		id->family += eax >> 20 & 0xff;
}

void host_identify(struct host *host)
{
	unsigned int eax, ebx, ecx, edx;
	char vendor[13];
	bool intel;

	read_vendor(vendor);
	intel = !strcmp(vendor, "GenuineIntel");
	host->known_vendor = intel || !strcmp(vendor, "AuthenticAMD");
	host->id.vendor = intel ? MODEL_VENDOR_INTEL : MODEL_VENDOR_AMD;

	__cpuid(LEAF_SIGNATURE, eax, ebx, ecx, edx);
	decode_signature(&host->id, eax);
	host->virtual_machine = ecx & SIGNATURE_HYPERVISOR;
	snprintf(host->identity, sizeof(host->identity), "%s family %u model %u stepping %u",
		 vendor, host->id.family, host->id.model, host->id.stepping);

	if (intel && __get_cpuid(LEAF_INTEL_PMU, &eax, &ebx, &ecx, &edx))
		host->nr_counters = eax >> 8 & 0xff;
}

#else

#include <stdio.h>

void host_identify(struct host *host)
{
	snprintf(host->identity, sizeof(host->identity), "of an unknown make");
}

#endif
