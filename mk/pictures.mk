# The live view and the HTML pages.

BUILD_PACKAGES += libncurses-dev
LIBRARIES += ncurses
TEST_PACKAGES += tmux ncurses-base chromium

$(foreach kind,obj checked,$(BUILD)/$(kind)/tool/html/page.o): tool/html/style.css

TEST_PROGRAMS += $(BUILD)/checked/scene-top

$(BUILD)/checked/scene-top: $(BUILD)/checked/tests/live/scene_top.o $(BUILD)/checked/libtool.a
	$(BRIEFLY) $(CC) $(SANITIZE) -o $@ $^ $(TOOL_LIBS)

-include $(BUILD)/checked/tests/live/scene_top.d
