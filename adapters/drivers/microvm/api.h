/* A VMM that is configured by HTTP requests on a Unix socket. */
#pragma once

#include "adapters/drivers/microvm/microvm.h"
#include "base/json_writer.h"

/* To be freed. */
char *vmm_api_socket(const struct sandbox *sandbox);
/* Waits for the API, and takes sandbox->version from the member `key` of what `route` gives. */
int vmm_api_await(struct sandbox *sandbox, const char *route, const char *key);
/* `write_members` fills in the JSON object that is sent; if it is NULL there is no body. */
int vmm_api_put(struct sandbox *sandbox, const char *route,
		void (*write_members)(struct json_writer *json, const struct microvm *microvm));
