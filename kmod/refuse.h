/* SPDX-License-Identifier: GPL-2.0 */
/* Refuses a request with a sentence that the user gets to read. */
#ifndef TMA_REFUSE_H
#define TMA_REFUSE_H

#include <linux/netlink.h>

#define refuse(extack, error, sentence)           \
	({                                        \
		NL_SET_ERR_MSG(extack, sentence); \
		-(error);                         \
	})

#endif
