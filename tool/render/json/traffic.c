// SPDX-License-Identifier: GPL-2.0
/* An entry for each socket, with rates in bytes a second. */
#include "render/json/traffic.h"

#include <math.h>

static json_t *socket_json(const struct socket_traffic *traffic)
{
	json_t *object = json_pack("{s:i}", "socket", traffic->socket);

	for (enum flow flow = 0; flow < NR_FLOWS; flow++)
		json_object_set_new(object, flow_names[flow],
				    json_of_number(round(traffic_rate(traffic, flow))));
	json_object_update_new(object,
			       json_pack("{s:s, s:o, s:o}", "unit", "bytes_per_second", "seconds",
					 json_of_rounded(traffic->seconds), "coverage",
					 json_of_rounded(traffic->covered / traffic->seconds)));
	return object;
}

void traffic_json_add(json_t *report, const struct traffic *traffic)
{
	json_t *sockets = traffic->nr ? json_array() : NULL;

	for (int i = 0; i < traffic->nr; i++)
		json_array_append_new(sockets, socket_json(&traffic->at[i]));
	if (sockets)
		json_object_set_new(report, "memory_bandwidth", sockets);
}
