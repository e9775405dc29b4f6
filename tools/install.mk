PREFIX ?= /usr/local
ROOT := $(DESTDIR)$(PREFIX)
# The program writes its own man page and completions. For a cross-build, name a native one here.
NATIVE_SANDGAUGE ?= $(BUILD)/sandgauge

MAN_PAGE := share/man/man1/sandgauge.1
BASH_COMPLETION := share/bash-completion/completions/sandgauge
ZSH_COMPLETION := share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_sandgauge
UNIT := lib/systemd/system/sandgauge-watch.service

.PHONY: install uninstall deb image

$(BUILD)/manual/%: $(NATIVE_SANDGAUGE)
	@mkdir -p $(@D)
	$< --$* >$@

install: all $(addprefix $(BUILD)/manual/,man-page bash-completion zsh-completion)
	install -D -m 755 $(BUILD)/sandgauge "$(ROOT)/bin/sandgauge"
	install -D -m 644 $(BUILD)/manual/man-page "$(ROOT)/$(MAN_PAGE)"
	install -D -m 644 $(BUILD)/manual/bash-completion "$(ROOT)/$(BASH_COMPLETION)"
	install -D -m 644 $(BUILD)/manual/zsh-completion "$(ROOT)/$(ZSH_COMPLETION)"
	install -D -m 644 docs/deploy/$(notdir $(UNIT)) "$(ROOT)/$(UNIT)"
	install -D -m 644 -t "$(ROOT)/share/sandgauge/schemas" docs/schemas/*.json
	install -D -m 644 -t "$(ROOT)/share/doc/sandgauge" README.md LICENSE
	install -D -m 644 -t "$(ROOT)/share/doc/sandgauge/docs" $(wildcard docs/*.md docs/*.png)
	install -D -m 644 -t "$(ROOT)/share/doc/sandgauge/docs/deploy" docs/deploy/*
	ln -sfn ../../../sandgauge/schemas "$(ROOT)/share/doc/sandgauge/docs/schemas"

uninstall:
	rm -rf $(foreach path,bin/sandgauge $(MAN_PAGE) $(BASH_COMPLETION) $(ZSH_COMPLETION) $(UNIT) \
		share/sandgauge share/doc/sandgauge,"$(ROOT)/$(path)")

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(abspath $(BUILD))/deb PREFIX=/usr
	tools/pack-deb $(BUILD)/deb $(VERSION) $(BUILD) $$($(PKG_CONFIG) --libs $(LOADED_LIBRARIES))

IMAGE ?= localhost/sandgauge:$(VERSION)
IMAGE_ARCHIVE ?= $(BUILD)/sandgauge-image.tar

image: all
	tools/pack-image $(IMAGE) $(IMAGE_ARCHIVE) \
		$$($(PKG_CONFIG) --libs-only-l $(LOADED_LIBRARIES)) $(BUILD)/sandgauge
