# bpf/NAME.bpf.c becomes NAME.skel.h, which only user/kernel/NAME_*.c and NAME.c include.
CLANG ?= clang
# Ubuntu's bpftool is a wrapper that insists on the running kernel's package; any build will do.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)
BPF_ARCH := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu11 -D__TARGET_ARCH_$(BPF_ARCH) -I. -Wall -Wextra \
	-Wno-unused-parameter $(if $(WERROR),-Werror)
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_NAMES := $(BPF_SOURCES:bpf/%.bpf.c=%)

$(BUILD)/bpf/%.full.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MMD -MP -c -o $@ $<

# Linking drops the DWARF and keeps the BTF.
$(BUILD)/bpf/%.bpf.o: $(BUILD)/bpf/%.full.o
	$(BPFTOOL) gen object $@ $<

$(BUILD)/gen/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

generated: $(BPF_NAMES:%=$(BUILD)/gen/%.skel.h)
$(foreach name,$(BPF_NAMES),$(eval \
	$(filter $(BUILD)/obj/user/kernel/$(name)%,$(OBJECTS)): $(BUILD)/gen/$(name).skel.h))

-include $(BPF_NAMES:%=$(BUILD)/bpf/%.full.d)
