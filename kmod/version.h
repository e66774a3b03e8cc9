/* SPDX-License-Identifier: GPL-2.0 */
/* The module's version. A test keeps it equal to that in dkms.conf. */
#ifndef TMA_VERSION_H
#define TMA_VERSION_H

#define TMA_VERSION "0.1.0"

#endif
