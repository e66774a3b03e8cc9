# The only board and devices that the machine needs, which halves QEMU's build.
CONFIG_I440FX=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_SERIAL=y
CONFIG_VIRTIO_BLK=y
CONFIG_ISA_DEBUG=y
CONFIG_HPET=y
