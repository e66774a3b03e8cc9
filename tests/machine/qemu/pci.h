/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks.patch calls from QEMU's PCI host bridge, whose code cannot include a CPU's headers. */
#ifndef MACHINE_PCI_H
#define MACHINE_PCI_H

uint32_t machine_read_pci(uint32_t address, unsigned int size);
void machine_write_pci(uint32_t address, unsigned int size, uint32_t value);

#endif
