# Installs and packages the tool, its manual and the module's source. With DESTDIR, only files are
# laid down; without it, missing Debian packages are installed and the module is registered with DKMS.

PREFIX ?= /usr/local
MODULE_SOURCE := /usr/src/tma-$(VERSION)
KERNEL_HOOKS := /etc/kernel/postinst.d/tma /etc/kernel/header_postinst.d/tma \
	/etc/kernel/install.d/41-tma.install

# Each is MODE:FILE:PLACE.
TOOL_FILES := 755:$(BUILD)/tmactl:$(PREFIX)/bin/tmactl \
	644:$(BUILD)/tmactl.1:$(PREFIX)/share/man/man1/tmactl.1 \
	644:docs/tmactl.bash:$(PREFIX)/share/bash-completion/completions/tmactl \
	$(foreach unit,$(notdir $(wildcard packaging/systemd/*)),\
		644:$(BUILD)/systemd/$(unit):$(PREFIX)/lib/systemd/system/$(unit)) \
	$(foreach file,$(wildcard $(patsubst %,packaging/%/*,prometheus grafana kubernetes)),\
		644:$(file):$(PREFIX)/share/doc/tmactl/examples/$(notdir $(file)))
MODULE_FILES := $(foreach hook,$(KERNEL_HOOKS),755:$(BUILD)/kernel-hook:$(hook)) \
	$(foreach file,Kbuild dkms.conf uapi/tma.h $(wildcard kmod/*.[ch]),\
		644:$(file):$(MODULE_SOURCE)/$(file))

field = $(foreach entry,$(2),$(word $(1),$(subst :, ,$(entry))))
define install-file
	@install -D -m $(call field,1,$(1)) $(call field,2,$(1)) '$(DESTDIR)$(call field,3,$(1))'

endef

.PHONY: install install-tool install-module uninstall may-install each-install deb rpm arm64

install: may-install ## Install the tool, and the module through DKMS (as root)
ifeq ($(DESTDIR),)
	@! command -v apt-get >/dev/null || scripts/need $(BUILD_PACKAGES) scdoc dkms
	@[ -e /lib/modules/$$(uname -r)/build ] || \
		scripts/need linux-headers-$$(uname -r) 2>/dev/null || true
	@PATH=$$PATH:/usr/sbin command -v dkms >/dev/null || { \
		echo "Install DKMS first, or leave the module out: make install-tool" >&2; exit 1; }
endif
	@$(MAKE) --no-print-directory install-tool install-module
ifeq ($(DESTDIR),)
	@packaging/register add $(VERSION)
	@echo "Installed $(PREFIX)/bin/tmactl. Begin with: sudo tmactl start"
endif

install-tool: $$(call field,2,$$(TOOL_FILES)) ## Install the tool alone
	$(foreach entry,$(TOOL_FILES),$(call install-file,$(entry)))

install-module: $(BUILD)/kernel-hook
	@rm -rf '$(DESTDIR)$(MODULE_SOURCE)'
	$(foreach entry,$(MODULE_FILES),$(call install-file,$(entry)))

uninstall: may-install ## Undo make install (as root)
ifeq ($(DESTDIR),)
	packaging/register remove $(VERSION)
endif
	rm -f $(foreach place,$(call field,3,$(TOOL_FILES)) $(KERNEL_HOOKS),'$(DESTDIR)$(place)')
	rm -rf '$(DESTDIR)$(MODULE_SOURCE)'

may-install:
	@[ -n '$(DESTDIR)' ] || [ $$(id -u) = 0 ] || { \
		echo "This needs root: sudo make $(MAKECMDGOALS)" >&2; exit 1; }

$(BUILD)/tmactl.1: docs/tmactl.1.scd
	@mkdir -p $(@D)
	scdoc < $< > $@

$(BUILD)/kernel-hook: packaging/kernel-hook dkms.conf
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< > $@

# The units name the tool's place, and PREFIX can differ from one install to the next.
$(BUILD)/systemd/%: packaging/systemd/% each-install
	@mkdir -p $(@D)
	@sed 's|@BINDIR@|$(PREFIX)/bin|' $< > $@.$$$$ && mv -f $@.$$$$ $@

deb: ## Build the tmactl and tma-dkms packages in build/deb, and check them
	@scripts/need $(BUILD_PACKAGES) scdoc build-essential debhelper lintian
	@packaging/make-deb $(BUILD)/deb $(VERSION) $(sort $(BUILD_PACKAGES))

rpm: ## Build the same two packages for RPM, and their source package, in build/rpm
	@! command -v apt-get >/dev/null || scripts/need $(BUILD_PACKAGES) scdoc rpm rpmlint
	@packaging/make-rpm $(BUILD)/rpm $(VERSION) $(LIBRARIES)

arm64: ## Cross-build build/arm64/tmactl, and try it under emulation
	@packaging/cross-build $(BUILD)/arm64 $(sort $(filter lib%-dev zlib%-dev,$(BUILD_PACKAGES)))
