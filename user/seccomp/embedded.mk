$(BUILD)/obj/user/seccomp/files/systemd_groups.o: data/systemd_groups.txt
