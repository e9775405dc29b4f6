# tests/fuzz/NAME.c is a libFuzzer target, and tests/fuzz/seeds/NAME/ holds its seeds.
# make fuzz [FUZZ='json filter'] [FUZZ_SECONDS=300]
FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 60
FUZZ_BUILD := build/fuzz
FUZZ_OPTIMIZATION := -O1
FUZZ_SANITIZERS := address,undefined -fno-sanitize-recover=all $(FUZZ_OPTIMIZATION) -g1

.PHONY: fuzz fuzzers
fuzzers:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(CLANG) \
		PROTECTION='-fsanitize=fuzzer-no-link,$(FUZZ_SANITIZERS)' \
		$(FUZZ:%=$(FUZZ_BUILD)/fuzzers/%)

# Linking them needs clang, but any build can tell that they still compile.
test-programs: $(FUZZ:%=$(BUILD)/obj/tests/fuzz/%.o)
$(BUILD)/obj/tests/fuzz/%.o: WARNINGS += -Wno-missing-prototypes
$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

fuzz: $(FUZZ:%=fuzz-%)
fuzz-%: fuzzers
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/fuzzers/$* -max_total_time=$(FUZZ_SECONDS) -timeout=30 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_FLAGS) \
		$(FUZZ_BUILD)/corpus/$* tests/fuzz/seeds/$*

-include $(FUZZ:%=$(BUILD)/obj/tests/fuzz/%.d)
