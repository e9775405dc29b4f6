/* The trials of probes/setup_protocol.h that use a socket. Each is a probe_function. */
#pragma once

#include "probes/setup_protocol.h"

extern const char *canary_name;
extern enum detour detour; /* of the trial that is running */

long try_unix(const void *subject);
long try_tcp(const void *subject);
long try_udp(const void *subject);
long try_target(const void *subject);
long try_proxy(const void *subject);

/* Gives the socket, to whichever of the two loopback addresses listens. */
long connect_loopback(unsigned long port);
