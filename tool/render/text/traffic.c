// SPDX-License-Identifier: GPL-2.0
/* The memory controllers' traffic, in words. */
#include "render/text/traffic.h"

#include <math.h>

#include "util/alloc.h"

/* Of a window. The counts and the controllers are not read at the very same moment. */
#define WHOLE_TIME 0.9

struct cell cell_bandwidth(double bytes_per_second)
{
	return cell_traffic(bytes_per_second / 1e9);
}

struct cell cell_flows(const struct socket_traffic *traffic)
{
	if (isnan(traffic->written))
		return cell_format("%s both ways",
				   cell_bandwidth(traffic_rate(traffic, FLOW_BOTH)).text);
	return cell_format("%s read %s write",
			   cell_bandwidth(traffic_rate(traffic, FLOW_READ)).text,
			   cell_bandwidth(traffic_rate(traffic, FLOW_WRITE)).text);
}

static struct cell in_full(const struct socket_traffic *traffic)
{
	if (isnan(traffic->written))
		return cell_format("%s\aGB/s read and written",
				   cell_bandwidth(traffic_rate(traffic, FLOW_BOTH)).text);
	return cell_format("%s\aGB/s read, %s\awritten",
			   cell_bandwidth(traffic_rate(traffic, FLOW_READ)).text,
			   cell_bandwidth(traffic_rate(traffic, FLOW_WRITE)).text);
}

static void say_socket(struct strbuf *buf, const struct socket_traffic *traffic, double seconds)
{
	STRBUF(limits);

	strbuf_join(buf, "; ", "socket\a%d:\a%s", traffic->socket, in_full(traffic).text);
	if (traffic->seconds < WHOLE_TIME * seconds)
		strbuf_add(&limits, "in %s of the time", cell_duration(traffic->seconds).text);
	if (traffic->covered < WHOLE_TIME * traffic->seconds)
		strbuf_join(&limits, ", ", "scaled\afrom\a%.0f%%",
			    100 * traffic->covered / traffic->seconds);
	if (limits.length)
		strbuf_add(buf, " (%s)", limits.text);
}

void section_traffic(struct screen *screen, int rank, const struct traffic *traffic, int socket,
		     double seconds, bool all)
{
	STRBUF(list);

	for (int i = 0; i < traffic->nr; i++)
		if (socket < 0 || traffic->at[i].socket == socket)
			say_socket(&list, &traffic->at[i], seconds);
	if (list.length)
		screen_text(screen, rank, INK_PLAIN, "Memory", "%s", list.text);
	if (traffic->lack && (all || traffic->lack >= TRAFFIC_FIRST_MISHAP) &&
	    (socket < 0 || !list.length))
		screen_text(screen, all ? RANK_ALWAYS : RANK_NOTE, INK_FAINT, "Memory",
			    "%s was not counted: %s.", list.length ? "Some bandwidth" : "Bandwidth",
			    traffic_lack_text(traffic->lack));
}
