# The demonstration, on the emulated server. It loads nothing into this machine's kernel.

.PHONY: demo

demo: ## Set up what is missing and show tmactl at work on an emulated server
	@scripts/need $(BUILD_PACKAGES)
	@echo "Building tmactl and the examples" >&2
	@$(MAKE) -s -j$$(nproc) all examples
	@scripts/demo
