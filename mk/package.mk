# Debian packages, and the tool for arm64.

.PHONY: deb arm64

deb: ## Build the tmactl and tma-dkms packages in build/deb, and check them
	@scripts/need $(BUILD_PACKAGES) scdoc build-essential debhelper lintian
	@packaging/make-deb $(BUILD)/deb $(VERSION) $(sort $(BUILD_PACKAGES))

arm64: ## Cross-build build/arm64/tmactl, and try it under emulation
	@packaging/cross-build $(BUILD)/arm64 $(sort $(filter lib%-dev zlib%-dev,$(BUILD_PACKAGES)))
