/* What a VMM, or gVisor, hands to its guest, read from the processes that serve it. */
#pragma once

#include "audit/setup/shares.h"
#include "host/procfs.h"

struct served_directory {
	pid_t server;
	char *path; /* as the server was told */
	bool read_only;
};

struct vmm_devices {
	VEC(struct served_directory) directories;
	bool unknown_shares; /* it serves files in a way that cannot be read */
	bool user_network;   /* the VMM makes the guest's connections itself, from the host */
	bool tap;
	uint64_t cpus; /* 0 if unknown */
};

/* From its arguments. Appends the sockets on which other processes serve it files. */
void vmm_devices_parse(const string_list *arguments, pid_t pid, struct vmm_devices *devices,
		       string_list *server_sockets);
/* The same from the running VMM, with the file servers that its arguments or its memory lead to. */
void vmm_devices_read(pid_t pid, const pid_list *helpers, struct vmm_devices *devices);
void vmm_devices_free(struct vmm_devices *devices);

/* Appends the gofers that serve a Sentry's files. */
void gvisor_find_gofers(pid_t sentry, pid_list *gofers);
/* Older gofers mount everything writable, and refuse the writes themselves. This reads the spec. */
void gvisor_read_only_mounts(pid_t gofer, string_list *paths);
/* The value of runsc's --NAME, to be freed; "true" if it has none, and NULL if it is absent. */
char *gvisor_flag(pid_t pid, const char *name);
