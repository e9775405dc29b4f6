/* Lends a microVM the host's /usr through virtiofsd, for the workloads that need programs. */
#pragma once

#include "sandbox/sandbox.h"

/* The path of virtiofsd, to be freed, or NULL. */
char *host_tools_find_server(void);
/* Starts a server for one VMM, which may connect to `socket_path` at once. */
int host_tools_serve(struct sandbox *sandbox, const char *server, const char *socket_path,
		     pid_t *pid);
