# The guest probe: static, libc only, and never sanitized, since it runs in guests that have nothing.
PROBE := $(BUILD)/sandgauge-probe
PROBE_OBJECTS := $(patsubst probes/%.c,$(BUILD)/probes/%.o,$(sort $(wildcard probes/*.c)))

$(BUILD)/probes/%.o: probes/%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -I. -Iuser $(WARNINGS) -Os -MMD -MP -c -o $@ $<

$(PROBE): $(PROBE_OBJECTS)
	$(CC) -static -s -Wl,--gc-sections,-z,noexecstack -o $@ $^

$(BUILD)/obj/user/sandbox/probe_image.o: $(PROBE)
$(BUILD)/obj/user/sandbox/probe_image.o $(BUILD)/lint/user/sandbox/probe_image.c.tidy: \
	SOURCE_FLAGS += -DPROBE_FILE='"$(PROBE)"'

-include $(PROBE_OBJECTS:.o=.d)
