$(BUILD)/obj/adapters/drivers/oci/config.o: adapters/drivers/oci/default_config.json adapters/drivers/oci/hardened_seccomp.json
