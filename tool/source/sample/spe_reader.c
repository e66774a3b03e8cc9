// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel shows a trace only once a page of it is full, or its event stops. So an event on a CPU
 * is stopped for a moment now and then, and other records wait in a queue until that has been done.
 */
#include "source/sample/spe_reader.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "source/common/perf_record.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/strbuf.h"

#define FLUSH_NS (50 * NS_PER_MS)
#define LARGEST_AREA ((size_t)1 << 20)
#define FEWEST_PAGES 2

void spe_reader_init(struct spe_reader *spe, const struct evsel_target *others, size_t memory,
		     ring_reader *reader, void *context)
{
	size_t size = LARGEST_AREA;

	while (2 * size * others->nr_rings > memory / 2 &&
	       size > FEWEST_PAGES * (size_t)getpagesize())
		size /= 2;
	*spe = (struct spe_reader){ .where = evsel_trace_target(others, size) };
	spe_trace_init(&spe->trace);
	time_queue_init(&spe->queue, memory, reader, context);
}

void spe_reader_free(struct spe_reader *spe)
{
	evsel_rings_close(&spe->where);
	spe_trace_free(&spe->trace);
	time_queue_free(&spe->queue);
}

static void queue_record(const struct perf_event_header *header, void *context)
{
	struct spe_reader *spe = context;
	struct cursor body = record_body(header);
	uint64_t flags;

	if (header->type != PERF_RECORD_AUX) {
		time_queue_add(&spe->queue, record_time(header), header);
		return;
	}
	cursor_take(&body, 2, sizeof(uint64_t)); /* where that piece of the trace is */
	flags = cursor_u64(&body);
	spe->stopped |= flags & PERF_AUX_FLAG_TRUNCATED;
	spe->overflows += !!(flags & PERF_AUX_FLAG_TRUNCATED);
	spe->collisions += !!(flags & PERF_AUX_FLAG_COLLISION);
}

/* The kernel may be changing it. */
static struct timer_scale scale_of(const volatile struct perf_event_mmap_page *page)
{
	struct timer_scale scale;
	uint32_t lock;

	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		scale = (struct timer_scale){ page->time_shift,
					      page->cap_user_time_zero ? page->time_mult : 0,
					      page->time_zero, page->time_cycles,
					      page->cap_user_time_short ? page->time_mask : 0 };
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (page->lock != lock);
	return scale;
}

static void take_piece(struct spe_reader *spe, int cpu, struct cursor bytes)
{
	struct spe_origin origin = { cpu, -1, spe->queue.latest };

	spe_trace_add(&spe->trace, &origin, &bytes, &spe->queue);
	spe->trace.damaged += !!cursor_left(&bytes);
}

/* The driver pads the end of the area, so no record wraps around. */
static void take_trace(struct spe_reader *spe, const struct ring *ring)
{
	struct perf_event_mmap_page *page = ring->control;
	uint64_t head = __atomic_load_n(&page->aux_head, __ATOMIC_ACQUIRE);

	spe->trace.scale = scale_of(page);
	for (uint64_t tail = page->aux_tail, size; tail < head; tail += size) {
		size_t start = tail % page->aux_size;

		size = MIN(head - tail, page->aux_size - start);
		take_piece(spe, ring->cpu, cursor_of(ring->trace + start, size));
	}
	__atomic_store_n(&page->aux_tail, head, __ATOMIC_RELEASE);
}

void spe_reader_drain(struct spe_reader *spe, const struct evsel *evsel,
		      const struct evsel_target *others, bool last)
{
	bool flush = !last && clock_now() - spe->flushed_at >= FLUSH_NS;

	/* A thread's event stops whenever the thread leaves its CPU. */
	if (flush && !evsel->per_thread)
		evsel_restart(evsel);
	rings_drain(others->rings, others->nr_rings, UINT64_MAX, queue_record, spe);
	rings_drain(spe->where.rings, spe->where.nr_rings, UINT64_MAX, queue_record, spe);
	for (size_t i = 0; i < spe->where.nr_rings; i++)
		if (spe->where.rings[i].trace)
			take_trace(spe, &spe->where.rings[i]);
	if (spe->stopped && !last)
		evsel_enable(evsel, true);
	spe->stopped = false;
	if (!flush && !last)
		return;
	time_queue_flush(&spe->queue, last ? UINT64_MAX : spe->horizon);
	spe->horizon = spe->queue.latest;
	spe->flushed_at = clock_now();
}

void spe_reader_note_gaps(const struct spe_reader *spe, struct sample_summary *summary)
{
	spe_trace_note_gaps(&spe->trace, summary);
	if (spe->overflows)
		notes_add(
			&summary->notes,
			"SPE's buffer was full %" PRIu64
			" time%s, so busy moments are under-represented. A larger --memory may help.",
			spe->overflows, plural((double)spe->overflows));
	if (spe->collisions)
		notes_add(
			&summary->notes,
			"SPE dropped some samples, because it was still following a slow operation.");
}
