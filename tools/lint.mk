# One stamp a file, so that `make -j lint` is parallel and checks only what changed.
C_DIRECTORIES := $(wildcard adapters bpf probes tests user vmlinux)
C_FILES := $(sort $(shell find $(C_DIRECTORIES) -name '*.[ch]'))
SCRIPT_FILES := $(shell find .ci adapters tests tools -type f -not -path '*/samples/*' 2>/dev/null)
SHELL_FILES := $(sort $(filter %.bash %.bats %.sh,$(SCRIPT_FILES)) \
	$(shell grep -lE '^.!/.*[/ ](ba)?sh$$' $(SCRIPT_FILES)))
PYTHON_FILES := $(sort $(filter %.py,$(SCRIPT_FILES)) \
	$(shell grep -lE '^.!/.*python3$$' $(SCRIPT_FILES)))
TIDY_STAMPS := $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
# How many states the analyzer explores in one function. With its own default, 225000, which the
# release suite uses, clang-tidy takes four times as long.
ANALYZER_NODES ?= 25000

.PHONY: lint lint-format lint-scripts format
lint: lint-format lint-scripts $(TIDY_STAMPS)

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts:
	@tools/check-includes
	@shellcheck $(SHELL_FILES)
	@$(if $(PYTHON_FILES),/usr/bin/python3 -m flake8 $(PYTHON_FILES))
	@$(foreach file,$(filter tools/%,$(PYTHON_FILES)), \
		/usr/bin/python3 -m mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(file) &&) true

$(BUILD)/lint/%.tidy: TIDY_FLAGS = $(SOURCE_FLAGS)
$(BUILD)/lint/bpf/%.tidy: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/lint/%.tidy: % .clang-tidy | generated
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) -Xclang -analyzer-config \
		-Xclang max-nodes=$(ANALYZER_NODES) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

-include $(TIDY_STAMPS:=.d)
