// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's trace has a decoder of libipt's. A thread changes CPU only in the kernel, so they take
 * turns whenever one of them comes back to user mode, the earliest first.
 */
#include "analysis/latency/trace/flow.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/latency/trace/images.h"
#include "source/common/pt_packets.h"
#include "util/alloc.h"
#include "util/cpuset.h"

#define MOST_BLOCKS_A_PACKET (1 << 16)

struct walk {
	const struct branch_trace *trace;
	uint64_t from, to;
	flow_visitor *visit;
	void *context;
	struct images images;
	struct flow_summary summary;
};

/* The pieces of one CPU, or of one thread. */
struct stream {
	const struct trace_piece *piece;
	struct pt_block_decoder *decoder; /* NULL at the end */
	int status;			  /* the decoder's last */
	uint64_t time;
	uint64_t seen_until; /* in the pieces before */
	bool knows_thread;
	const struct trace_run *run; /* NULL if it is no thread of interest */
	struct process_image *image;
	uint64_t trap;		    /* where it was last interrupted */
	uint64_t nr_blocks, offset; /* in its piece, when that was last looked at */
};

bool flow_can_decode(void)
{
	return true;
}

/* The decoder's estimates can go back a little. */
static void set_time(struct walk *walk, struct stream *stream, uint64_t tsc)
{
	stream->time = MAX(stream->time, pt_time(&walk->trace->config, tsc));
	walk->summary.first = MIN(walk->summary.first ?: stream->time, stream->time);
	walk->summary.last = MAX(walk->summary.last, stream->time);
}

static void read_time(struct walk *walk, struct stream *stream)
{
	uint64_t tsc;

	if (!pt_blk_time(stream->decoder, &tsc, NULL, NULL))
		set_time(walk, stream, tsc);
}

static void send(struct walk *walk, const struct stream *stream, struct flow_step step)
{
	step.time = stream->time;
	step.run = stream->run;
	if (stream->run && stream->time > stream->seen_until)
		walk->visit(&step, walk->context);
}

static bool is_of_stream(const struct trace_piece *piece, const struct trace_piece *first)
{
	return piece->cpu == first->cpu && (piece->cpu != NO_CPU || piece->tid == first->tid);
}

/* At the first of its pieces from @piece on that can be decoded. */
static void open_piece(struct walk *walk, struct stream *stream, const struct trace_piece *piece)
{
	const struct trace_piece *end = walk->trace->pieces + walk->trace->nr_pieces;
	struct stream fresh = { stream->piece,
				.seen_until = MAX(stream->time, stream->seen_until) };
	struct sync_point start = { 0 };

	pt_blk_free_decoder(stream->decoder);
	for (*stream = fresh; piece < end && !stream->decoder; piece++) {
		struct pt_config config;

		if (!is_of_stream(piece, fresh.piece))
			continue;
		start = pt_sync_before(&walk->trace->config, &piece->bytes, walk->from);
		if (!start.found)
			continue;
		pt_configure(&config, &walk->trace->config, piece->bytes.at, piece->bytes.size);
		config.flags.variant.block.end_on_call = config.flags.variant.block.end_on_jump = 1;
		stream->piece = piece;
		stream->decoder = pt_blk_alloc_decoder(&config);
	}
	if (!stream->decoder)
		return;
	stream->status = pt_blk_sync_set(stream->decoder, start.offset);
	read_time(walk, stream);
}

/* Decoding can only go on at the next PSB. */
static void recover(struct walk *walk, struct stream *stream)
{
	if (stream->status != -pte_eos && stream->run && stream->time >= walk->from)
		++*(stream->status == -pte_nomap ? &walk->summary.lacking_code :
						   &walk->summary.other_gaps);
	send(walk, stream, (struct flow_step){ .kind = FLOW_GAP });
	stream->run = NULL;
	stream->knows_thread = false;
	if (stream->status != -pte_eos) {
		uint64_t before = 0, after = 0;

		pt_blk_get_sync_offset(stream->decoder, &before);
		stream->status = pt_blk_sync_forward(stream->decoder);
		pt_blk_get_sync_offset(stream->decoder, &after);
		stream->status = after > before ? stream->status : -pte_eos;
		read_time(walk, stream);
	}
	if (stream->status == -pte_eos)
		open_piece(walk, stream, stream->piece + 1);
}

static void find_thread(struct walk *walk, struct stream *stream)
{
	stream->run = branch_trace_run(walk->trace, stream->piece, stream->time);
	stream->image = images_of(&walk->images, stream->run ? stream->run->pid : walk->trace->pid);
	stream->knows_thread = true;
	pt_blk_set_image(stream->decoder, image_for_decoder(stream->image));
}

/* Returns whether the stream has come back to user mode. */
static bool take_event(struct walk *walk, struct stream *stream)
{
	struct pt_event event;
	uint64_t ip;

	stream->status = pt_blk_event(stream->decoder, &event, sizeof(event));
	if (stream->status < 0)
		return false;
	if (event.has_tsc)
		set_time(walk, stream, event.tsc);
	if (event.type == ptev_disabled) {
		send(walk, stream, (struct flow_step){ .kind = FLOW_SYSTEM_CALL });
	} else if (event.type == ptev_async_disabled && stream->image) {
		ip = image_own_address(stream->image, event.variant.async_disabled.at);
		send(walk, stream, (struct flow_step){ FLOW_INTERRUPT, .ip = ip });
		if (ip == event.variant.async_disabled.at)
			stream->trap = ip;
	} else if (event.type == ptev_overflow) {
		walk->summary.overflows++;
		send(walk, stream, (struct flow_step){ .kind = FLOW_GAP });
	}
	if (event.type == ptev_disabled || event.type == ptev_async_disabled)
		stream->run = NULL;
	if (event.type != ptev_enabled && event.type != ptev_overflow)
		return false;
	stream->knows_thread = false;
	return true;
}

/* A loop of direct jumps takes no packets, so a damaged trace can lead into one for ever. */
static bool is_stuck(struct stream *stream)
{
	uint64_t before = stream->offset;

	return !(++stream->nr_blocks % MOST_BLOCKS_A_PACKET) &&
	       !pt_blk_get_offset(stream->decoder, &stream->offset) && stream->offset == before;
}

static void take_block(struct walk *walk, struct stream *stream)
{
	struct pt_block block = { 0 };

	stream->status = pt_blk_next(stream->decoder, &block, sizeof(block));
	if (block.ninsn) {
		walk->summary.instructions += stream->run ? block.ninsn : 0;
		send(walk, stream,
		     (struct flow_step){
			     FLOW_CODE, .ip = image_own_address(stream->image, block.ip),
			     block.ninsn, block.iclass == ptic_call, block.iclass == ptic_return });
	}
	image_catch_up(stream->image);
	if (is_stuck(stream))
		stream->status = -pte_bad_query;
	/* With an event pending, the decoder's time may already be the event's. */
	if (!(stream->status > 0 && stream->status & pts_event_pending))
		read_time(walk, stream);
}

/* Until its turn is over. */
static void advance(struct walk *walk, struct stream *stream)
{
	if (stream->status < 0) {
		recover(walk, stream);
		return;
	}
	if (!stream->knows_thread)
		find_thread(walk, stream);
	walk->images.trap = stream->trap;
	while (stream->status >= 0 && stream->time <= walk->to) {
		if (!(stream->status & pts_event_pending))
			take_block(walk, stream);
		else if (take_event(walk, stream))
			return;
	}
}

static struct stream *earliest(const struct walk *walk, struct stream *streams, size_t nr)
{
	struct stream *first = NULL;

	for (struct stream *stream = streams; stream < streams + nr; stream++)
		if (stream->decoder && stream->time <= walk->to &&
		    (!first || stream->time < first->time))
			first = stream;
	return first;
}

struct flow_summary flow_walk(const struct branch_trace *trace, const struct flow_code *code,
			      uint64_t from, uint64_t to, flow_visitor *visit, void *context)
{
	struct walk walk = { trace, from, to, visit, .context = context };
	AUTO_FREE struct stream *streams = NULL;
	struct stream *stream;
	size_t nr = 0;

	images_init(&walk.images, code);
	for (const struct trace_piece *piece = trace->pieces;
	     piece < trace->pieces + trace->nr_pieces; piece++) {
		for (stream = streams;
		     stream < streams + nr && !is_of_stream(piece, stream->piece);)
			stream++;
		if (stream < streams + nr || nr == CPUSET_MAX)
			continue;
		stream = APPEND(streams, nr);
		stream->piece = piece;
		open_piece(&walk, stream, piece);
	}
	while ((stream = earliest(&walk, streams, nr)))
		advance(&walk, stream);
	while (nr)
		pt_blk_free_decoder(streams[--nr].decoder);
	snprintf(walk.summary.lacking, sizeof(walk.summary.lacking), "%s",
		 walk.images.lacking ?: "");
	images_free(&walk.images);
	return walk.summary;
}
#else
bool flow_can_decode(void)
{
	return false;
}

struct flow_summary flow_walk(const struct branch_trace *trace __attribute__((unused)),
			      const struct flow_code *code __attribute__((unused)),
			      uint64_t from __attribute__((unused)),
			      uint64_t to __attribute__((unused)),
			      flow_visitor *visit __attribute__((unused)),
			      void *context __attribute__((unused)))
{
	return (struct flow_summary){ 0 };
}
#endif
