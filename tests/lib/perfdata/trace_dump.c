// SPDX-License-Identifier: GPL-2.0
/* Prints a perf.data's Intel PT as the tool reads it, as far as that takes no code: a line each. */
#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>

#include "source/common/pt_packets.h"
#include "source/source.h"

static void print_packets(const struct pt_config *config)
{
	static const char *const names[ppt_ptw + 1] = {
		[ppt_psb] = "PSB",	   [ppt_tsc] = "TSC",	 [ppt_mtc] = "MTC",
		[ppt_cbr] = "CBR",	   [ppt_pip] = "PIP",	 [ppt_tip] = "TIP",
		[ppt_tnt_8] = "TNT",	   [ppt_tnt_64] = "TNT", [ppt_tip_pge] = "TIP.PGE",
		[ppt_tip_pgd] = "TIP.PGD",
	};
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(config);
	struct pt_packet packet;

	pt_pkt_sync_forward(decoder);
	while (pt_pkt_next(decoder, &packet, sizeof(packet)) > 0)
		if (packet.type <= ppt_ptw && names[packet.type])
			printf("packet %s\n", names[packet.type]);
	pt_pkt_free_decoder(decoder);
}

/* Without the code, the only way on is to ask for whichever kind of branch comes next. */
static void print_switches(const struct branch_trace *trace, const struct trace_piece *piece,
			   const struct pt_config *config)
{
	struct pt_query_decoder *decoder = pt_qry_alloc_decoder(config);
	struct pt_event event;
	uint64_t ip;
	int taken;

	for (int status = pt_qry_sync_forward(decoder, &ip); status >= 0;) {
		if (!(status & pts_event_pending)) {
			status = pt_qry_cond_branch(decoder, &taken);
			status = status < 0 ? pt_qry_indirect_branch(decoder, &ip) : status;
			continue;
		}
		status = pt_qry_event(decoder, &event, sizeof(event));
		if (status >= 0 && event.type <= ptev_async_disabled) {
			uint64_t time = pt_time(&trace->config, event.tsc);
			const struct trace_run *run = branch_trace_run(trace, piece, time);

			printf("%s %d %" PRIu64 " %d\n", event.type == ptev_enabled ? "on" : "off",
			       piece->cpu, time, run ? run->tid : -1);
		}
	}
	pt_qry_free_decoder(decoder);
}

static void ignore(const struct record *record __attribute__((unused)),
		   void *context __attribute__((unused)))
{
}

int main(int argc, char **argv)
{
	struct error err = { .message = "usage: trace-dump FILE" };
	struct source *source =
		argc == 2 ?
			source_open(&(struct source_spec){ SOURCE_TRACE, .path = argv[1] }, &err) :
			NULL;

	if (!source ||
	    source_run(&source, 1, NULL, FOREVER, &(struct sink){ .record = ignore }, &err)) {
		source_close(source);
		return error_print(&err) ?: 1;
	}
	for (size_t i = 0; i < source->trace.nr_pieces; i++) {
		const struct trace_piece *piece = &source->trace.pieces[i];
		struct pt_config config;

		pt_configure(&config, &source->trace.config, piece->bytes.at, piece->bytes.size);
		print_packets(&config);
		print_switches(&source->trace, piece, &config);
	}
	source_close(source);
	return 0;
}
