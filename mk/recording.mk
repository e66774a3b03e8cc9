# Recordings and the Prometheus exporter: their libraries, and the files for systemd.

BUILD_PACKAGES += libzstd-dev zlib1g-dev
LIBRARIES += libzstd zlib
TEST_PACKAGES += python3-zstandard
