// SPDX-License-Identifier: GPL-2.0
/* Orders set-up and tear-down. Loading the module touches no counter. */
#include <linux/module.h>

#include "control.h"
#include "netlink.h"
#include "version.h"

static int __init tma_init(void)
{
	int err = tma_control_init();

	if (err)
		return err;
	err = tma_netlink_init();
	if (err)
		tma_control_exit();
	return err;
}

static void __exit tma_exit(void)
{
	tma_netlink_exit();
	tma_control_exit();
}

module_init(tma_init);
module_exit(tma_exit);

MODULE_DESCRIPTION("Per-CPU counting for top-down microarchitecture analysis");
MODULE_LICENSE("GPL");
MODULE_VERSION(TMA_VERSION);
