/* The host's TCP ports on which a container engine takes commands from anyone. */
#pragma once

#include "host/network.h"

struct control_port {
	unsigned int number;
	const char *what;
	bool on_loopback, on_address;
};

typedef VEC(struct control_port) control_ports;

/* From the host's listeners and the engines' arguments. None is connected to. */
void control_ports_find(control_ports *ports);
