/* Which Kubernetes pod a sandbox belongs to, from the node's own files. No socket is asked. */
#pragma once

#include <sys/types.h>

#include "base/json_writer.h"

/* Plain data. Outside a pod every string is empty. */
struct pod {
	char namespace[64], name[254];
	char container[64]; /* empty for what serves the whole pod: its pause process, Sentry or VMM
			     */
};

/* `id` is the sandbox's name, which under Kubernetes is a container's id. */
void pod_of_sandbox(pid_t pid, const char *id, struct pod *pod);
/* False unless this node's runtime has a container of that id, in a pod. */
bool pod_of_container(const char *id, struct pod *pod);
/* NAMESPACE/NAME, and /CONTAINER where there is one. To be freed. */
char *pod_path(const struct pod *pod);
/* Writes the member "pod" of an open object. */
void pod_write(struct json_writer *json, const struct pod *pod);

/* The parsers behind those: of an OCI config.json, and of /proc/PID/cgroup. */
bool pod_from_config(const char *text, size_t size, struct pod *pod);
/* The outermost pod's UID, to be freed, or NULL. */
char *cgroup_pod_uid(const char *text);
