# The tool, the example programs and the demonstration.

PKG_CONFIG ?= pkg-config
CLANG ?= clang
CC_FOR_BUILD ?= cc
CFLAGS ?= -O2 -g
# Packagers with a newer compiler than ours can pass WERROR=
WERROR ?= -Werror

# clang compiles the BPF programs; libiberty demangles C++ and Rust names; zlib sums recordings and
# debug files.
BUILD_PACKAGES := gcc clang libc6-dev pkg-config libnl-genl-3-dev libjansson-dev libncurses-dev \
	libzstd-dev zlib1g-dev libdw-dev libcapstone-dev libiberty-dev libbpf-dev \
	$(if $(filter x86_64,$(shell uname -m)),libipt-dev)
# Loading these would double the cost of a report, so they are loaded at their first call.
LATE_LIBRARIES := ncurses libzstd zlib libdw libbpf
EARLY_LIBRARIES := libnl-genl-3.0 jansson
LIBRARIES := $(EARLY_LIBRARIES) capstone $(LATE_LIBRARIES)

# libipt decodes Intel PT. It is for x86 alone, has no file for pkg-config, and is loaded late too.
IPT := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null || echo $$(uname -m)-)),-lipt)

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wvla
TOOL_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Itool -I. $(if $(IPT),-DHAVE_LIBIPT) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))) $(CPPFLAGS)
TOOL_CFLAGS = $(TOOL_CPPFLAGS) $(WARNINGS) $(WERROR) -MMD -MP $(CFLAGS)
libs-of = $(shell $(PKG_CONFIG) --libs $(1)) -liberty -lm -pthread $(LDLIBS)
TOOL_LIBS = $(call libs-of,$(LIBRARIES)) $(IPT)
LINK = $(BRIEFLY) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

SOURCES := $(sort $(shell find tool -name '*.c' -not -name '*.bpf.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
# For the programs of tests and benchmarks, which bring their own main().
LIBRARY_OBJECTS := $(filter-out %/tool/main.o,$(OBJECTS))

.PHONY: libraries packages examples demo

# The tool, linked with all its libraries. The stubs and the packages' dependencies are read from it.
LINKED := $(BUILD)/obj/tmactl
STUBS := $(BUILD)/obj/stubs

$(LINKED): $(OBJECTS)
	$(LINK)

$(STUBS).c: $(LINKED) scripts/make-stubs
	$(BRIEFLY) scripts/make-stubs $< $(STUBS).list >$@ $$($(CC) $(LDFLAGS) -shared -nostdlib \
		-o $(STUBS).so -Wl,--trace $$($(PKG_CONFIG) --libs $(LATE_LIBRARIES)) $(IPT) | grep -o '/[^ ()]*')

$(STUBS).o: $(STUBS).c tool/util/import_stubs.h tool/util/imports.h
	$(BRIEFLY) $(CC) $(TOOL_CFLAGS) -fno-lto -c -o $@ $<

# The loader searches libraries in this order, and most symbols are libc's.
ifneq ($(filter x86_64-% aarch64-%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/tmactl: $(OBJECTS) $(STUBS).o
	$(BRIEFLY) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--dynamic-list=$(STUBS).list \
		-lc $(call libs-of,$(EARLY_LIBRARIES))
else
$(BUILD)/tmactl: $(LINKED)
	$(BRIEFLY) cp $< $@
endif

$(BUILD)/obj/%.o: %.c dkms.conf | libraries
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) $(TOOL_CFLAGS) -c -o $@ $<

# The plain, the sanitised and the fuzzer's object of one of the tool's files.
objects-of = $(foreach kind,obj checked fuzz,$(BUILD)/$(kind)/tool/$(1).o)

# Built into the tool: every CPU model, and the pages' style sheet.
MODEL_DIR := tool/topdown/model/data
MODEL_DATA := $(sort $(wildcard $(addprefix $(MODEL_DIR)/*.,model inc events)))
comma := ,
model-list = $(subst $() ,$(comma),$(notdir $(1)))
MODEL_DEFINES := \
	-DMODEL_NAMES=$(call model-list,$(sort $(basename $(filter %.model,$(MODEL_DATA))))) \
	-DMODEL_PARTS=$(call model-list,$(filter-out %.model,$(MODEL_DATA)))

$(call objects-of,topdown/model/builtin): TOOL_CPPFLAGS += $(MODEL_DEFINES)
$(call objects-of,topdown/model/builtin): $(MODEL_DATA) $(MODEL_DIR)

# The models are built in compiled too, by a program that runs here even in a cross build.
MODEL_IMAGE := $(BUILD)/obj/models.image
IMAGE_DEFINES := -DMODEL_IMAGE='"$(MODEL_IMAGE)"'
MODEL_COMPILER := scripts/compile-models.c $(patsubst %,tool/util/%.c,alloc error strbuf) \
	$(patsubst %,tool/topdown/model/%.c,builtin data_files eval event formula link load unit without)

$(MODEL_IMAGE): $(MODEL_COMPILER) $(wildcard tool/topdown/model/*.h) $(MODEL_DATA) $(MODEL_DIR)
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC_FOR_BUILD) -std=gnu11 -D_GNU_SOURCE -Itool $(WARNINGS) $(WERROR) $(MODEL_DEFINES) \
		-ffunction-sections -Wl,--gc-sections -o $(@D)/compile-models $(MODEL_COMPILER) && \
		$(@D)/compile-models >$@

$(call objects-of,topdown/model/image): TOOL_CPPFLAGS += $(IMAGE_DEFINES)
$(call objects-of,topdown/model/image): $(MODEL_IMAGE)
$(call objects-of,render/html/page): tool/render/html/style.css

# The BPF programs are built in too, without the instructions that Linux 5.10 lacks.
BPF_OBJECT := $(BUILD)/bpf/waits.bpf.o
FILTER_OBJECT := $(BUILD)/bpf/process_filter.bpf.o
BPF_CPPFLAGS = -target bpf -mcpu=v2 -std=gnu11 -ffreestanding -Itool \
	-D__TARGET_ARCH_$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libbpf)) \
	-idirafter /usr/include/$(shell cc -print-multiarch 2>/dev/null)
BPF_DEFINES := -DBPF_OBJECT='"$(BPF_OBJECT)"' -DFILTER_OBJECT='"$(FILTER_OBJECT)"'

$(BPF_OBJECT): tool/source/waits/bpf/waits.bpf.c
$(FILTER_OBJECT): tool/source/perf/process_filter.bpf.c
$(BPF_OBJECT) $(FILTER_OBJECT): | libraries
	@mkdir -p $(@D)
	$(BRIEFLY) $(CLANG) $(BPF_CPPFLAGS) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -Wall $(WERROR) \
		-MMD -MP -c -o $@ $(filter %.bpf.c,$^)

$(call objects-of,source/waits/probes): TOOL_CPPFLAGS += $(BPF_DEFINES)
$(call objects-of,source/waits/probes): $(BPF_OBJECT)
$(call objects-of,source/perf/process_filter): TOOL_CPPFLAGS += $(BPF_DEFINES)
$(call objects-of,source/perf/process_filter): $(FILTER_OBJECT)

# Root on Debian gets what is missing; anyone else is told, and is not asked for a password.
HAVE_LIBRARIES = { $(PKG_CONFIG) --exists $(LIBRARIES) && command -v $(CLANG) \
	$(if $(IPT),&& $(CC) -E -include intel-pt.h -x c /dev/null); } >/dev/null 2>&1
libraries:
	@$(HAVE_LIBRARIES) || [ $$(id -u) != 0 ] || scripts/need $(BUILD_PACKAGES) || true
	@$(HAVE_LIBRARIES) || { \
		echo "tmactl needs clang, pkg-config and the development files of: $(LIBRARIES) $(IPT:-l%=lib%)"; \
		echo "On Debian, 'make packages' installs them."; exit 1; } >&2

packages: ## Install the Debian packages that the build needs
	@scripts/need $(BUILD_PACKAGES)

# The examples have the debug information that lets tmactl name their fields and lines. One includes
# the causal profiler's header, and is left out without it; that profiler reads only DWARF 3.
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
WITHOUT_COZ := $(if $(wildcard /usr/include/coz.h),,%/critical-path)
# The tests build it all the same, with a header of their own.
COZ_FLAGS = $(if $(WITHOUT_COZ),-isystem $(shell tests/lib/programs/coz)/usr/include)
$(BUILD)/examples/critical-path: EXAMPLE_FLAGS = -gdwarf-3 $(COZ_FLAGS)

examples: $(filter-out $(WITHOUT_COZ),$(EXAMPLES)) ## Build the example programs into build/examples/

$(BUILD)/examples/%: examples/%.c
	@mkdir -p $(@D)
	$(BRIEFLY) $(CC) -std=gnu11 -O2 -g -fno-omit-frame-pointer -pthread $(WARNINGS) $(WERROR) \
		$(EXAMPLE_FLAGS) -o $@ $<

demo: ## Set up what is missing and show tmactl at work on an emulated server
	@tests/machine/set-up --kernel 6.1 $(BUILD_PACKAGES)
	@echo "Building tmactl and the examples" >&2
	@$(MAKE) -s -j$$(nproc) all examples
	@scripts/demo

-include $(OBJECTS:.o=.d) $(BPF_OBJECT:.o=.d) $(FILTER_OBJECT:.o=.d)
