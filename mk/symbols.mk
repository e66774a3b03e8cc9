# What tool/symbols/ needs: libdw and libelf, zlib for a debug file's checksum, capstone to decode
# instructions, and libiberty to demangle C++ and Rust names.

BUILD_PACKAGES += libdw-dev zlib1g-dev libcapstone-dev libiberty-dev
LIBRARIES += libdw zlib capstone
LDLIBS += -liberty
