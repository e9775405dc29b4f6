# tests/unit/NAME.c      a cmocka program, linked with everything but main()
# tests/fixtures/NAME.c  a static program whose behaviour is known; never sanitized, since a
#                        sanitizer makes calls of its own
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
FIXTURES := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fixtures/*.c))

$(BUILD)/obj/tests/%.o: WARNINGS += -Wno-unused-parameter

.PHONY: test-programs fixtures bench
test-programs: all fixtures $(UNIT_TESTS)
fixtures: $(FIXTURES)

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/fixtures/%: tests/fixtures/%.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(WARNINGS) -Wno-unused-parameter -O2 -MMD -MP -static -pthread \
		-o $@ $< $(FIXTURE_LIBS)

$(BUILD)/bench/empty_hooks: $(BUILD)/obj/tests/bench/empty_hooks.o
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LDLIBS)

# make bench BENCH='trace seccomp' runs only those.
BENCH ?= $(basename $(notdir $(wildcard tests/bench/*.sh)))
bench: all $(FIXTURES) $(BUILD)/bench/empty_hooks
	@tools/install-packages engines bench
	@set -e; for name in $(BENCH); do \
		SANDGAUGE_BUILD=$(abspath $(BUILD)) tests/bench/$$name.sh; done

-include $(FIXTURES:=.d) $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/obj/%.d)
