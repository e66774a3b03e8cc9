// SPDX-License-Identifier: GPL-2.0
/* Times only grow within a trace, so a place is found by bisection. */
#include "source/common/pt_packets.h"

#define TSC_PACKET_BITS 56

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

void pt_configure(struct pt_config *config, const struct trace_config *own, const void *bytes,
		  size_t size)
{
	*config = (struct pt_config){ .size = sizeof(*config),
				      .begin = (uint8_t *)bytes,
				      .end = (uint8_t *)bytes + size,
				      .cpuid_0x15_eax = own->crystal_ticks,
				      .cpuid_0x15_ebx = own->tsc_ticks,
				      .mtc_freq = own->mtc_period,
				      .nom_freq = own->nominal_ratio };
	if (!own->cpu.family)
		return;
	config->cpu =
		(struct pt_cpu){ pcv_intel, own->cpu.family, own->cpu.model, own->cpu.stepping };
	pt_cpu_errata(&config->errata, &config->cpu);
}

struct sync_point pt_first_sync(const struct trace_config *config, const void *bytes, size_t size)
{
	struct pt_packet packet = { .type = ppt_invalid };
	struct sync_point point = { 0 };
	struct pt_packet_decoder *packets;
	struct pt_config decoding;
	uint64_t offset;

	pt_configure(&decoding, config, bytes, size);
	packets = size ? pt_pkt_alloc_decoder(&decoding) : NULL;
	if (packets && !pt_pkt_sync_forward(packets) && !pt_pkt_get_sync_offset(packets, &offset))
		while (pt_pkt_next(packets, &packet, sizeof(packet)) > 0 && packet.type != ppt_tsc)
			continue;
	if (packet.type == ppt_tsc)
		point = (struct sync_point){ true, offset,
					     pt_time(config, packet.payload.tsc.tsc) };
	pt_pkt_free_decoder(packets);
	return point;
}
#else
struct sync_point pt_first_sync(const struct trace_config *config __attribute__((unused)),
				const void *bytes __attribute__((unused)),
				size_t size __attribute__((unused)))
{
	return (struct sync_point){ 0 };
}
#endif

uint64_t pt_time(const struct trace_config *config, uint64_t tsc)
{
	uint64_t top = config->late_tsc >> TSC_PACKET_BITS;

	tsc += top << TSC_PACKET_BITS;
	if (top && tsc > config->late_tsc && tsc - config->late_tsc > 1ULL << (TSC_PACKET_BITS - 1))
		tsc -= 1ULL << TSC_PACKET_BITS;
	return timer_scale_ns(&config->scale, tsc);
}

struct sync_point pt_sync_before(const struct trace_config *config, const struct bytes *bytes,
				 uint64_t time)
{
	struct sync_point best = pt_first_sync(config, bytes->at, bytes->size);

	for (size_t low = best.offset + 1, high = bytes->size;
	     best.found && best.time < time && low < high;) {
		size_t middle = low + (high - low) / 2;
		struct sync_point next =
			pt_first_sync(config, bytes->at + middle, bytes->size - middle);

		if (next.found && next.time <= time) {
			best = (struct sync_point){ true, middle + next.offset, next.time };
			low = best.offset + 1;
		} else {
			high = middle;
		}
	}
	return best;
}
