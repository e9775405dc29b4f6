/* Serves the fleet's metrics over HTTP, from a thread with no capability. */
#pragma once

#include "watch/fleet.h"
#include "watch/worker.h"

struct metrics_client {
	struct MHD_Connection *connection;
	uint64_t page; /* the number of the one that it is being sent */
};

typedef VEC(struct metrics_client) client_list; /* oldest first */

struct metrics_server {
	struct worker worker;
	struct fleet *fleet;
	struct MHD_Daemon *daemon;
	struct MHD_Response *page; /* shared by all clients until the next interval */
	uint64_t page_interval, pages;
	client_list silent, reading; /* before and after their request */
	char address[128];	     /* as a URL has it */
};

/* ADDR:PORT, [ADDR]:PORT, or :PORT or PORT for loopback. Port 0 takes any. Starts no thread. */
int metrics_server_bind(struct metrics_server *server, const char *address);
int metrics_server_start(struct metrics_server *server, struct fleet *fleet);
/* A zeroed server is closed already. */
void metrics_server_close(struct metrics_server *server);
