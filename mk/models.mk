# The CPU models: every file in tool/model/data/ is built into the tool.

MODEL_DATA := $(sort $(wildcard $(addprefix tool/model/data/*.,model inc events)))
model_list = $(subst $() ,$(model_comma),$(notdir $(1)))
model_comma := ,
MODEL_DEFINES := \
	-DMODEL_NAMES=$(call model_list,$(sort $(basename $(filter %.model,$(MODEL_DATA))))) \
	-DMODEL_PARTS=$(call model_list,$(filter-out %.model,$(MODEL_DATA)))
MODEL_BUILTIN := $(foreach kind,obj checked,$(BUILD)/$(kind)/tool/model/builtin.o)

$(MODEL_BUILTIN): TOOL_CPPFLAGS += $(MODEL_DEFINES)
$(MODEL_BUILTIN): $(MODEL_DATA) tool/model/data
LINT_CPPFLAGS += $(MODEL_DEFINES)

# Through this the tests in tests/oracle/ see a model's tables and run its evaluator.
TEST_PROGRAMS += $(BUILD)/checked/model-probe

$(BUILD)/checked/model-probe: $(BUILD)/checked/tests/oracle/probe.o $(BUILD)/checked/libtool.a
	$(BRIEFLY) $(CC) $(SANITIZE) -o $@ $^ $(TOOL_LIBS)

-include $(BUILD)/checked/tests/oracle/probe.d
