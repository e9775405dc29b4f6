#include "host/discover/pod.h"

#include "base/file.h"
#include "base/json.h"
#include "host/discover/binary.h"
#include "host/discover/host.h"
#include "host/procfs.h"

#define CONFIG_SIZE_LIMIT (4 << 20)
#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define STATIC_POD_UID_LENGTH 32

static const struct {
	const char *directory, *file;
} bundles[] = {
	{ "/run/containerd/io.containerd.runtime.v2.task/k8s.io", "config.json" },
	{ "/run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io", "config.json" },
	{ "/run/containers/storage/overlay-containers", "userdata/config.json" },
};

/* containerd's, and CRI-O's. */
static const struct {
	const char *namespace, *name, *container;
} annotation_keys[] = {
	{ "io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-name",
	  "io.kubernetes.cri.container-name" },
	{ "io.kubernetes.pod.namespace", "io.kubernetes.pod.name", "io.kubernetes.container.name" },
};

bool pod_from_config(const char *text, size_t size, struct pod *pod)
{
	autojson cJSON *config = NULL;
	const cJSON *annotations;

	if (json_parse(text, size, &config) < 0)
		return false;
	annotations = json_object(config, "annotations");
	array_each(keys, annotation_keys) {
		const char *namespace = json_string(annotations, keys->namespace);
		const char *name = json_string(annotations, keys->name);
		const char *container = json_string(annotations, keys->container) ?: "";

		if (!namespace || !*namespace || !name || !*name)
			continue;
		set_text(pod->namespace, "%s", namespace);
		set_text(pod->name, "%s", name);
		set_text(pod->container, "%s", streq(container, "POD") ? "" : container);
		return true;
	}
	return false;
}

bool pod_of_container(const char *id, struct pod *pod)
{
	if (strlen(id) != CONTAINER_ID_LENGTH || id[strspn(id, HEX_DIGITS)])
		return false;
	array_each(bundle, bundles) {
		autofree char *path = xasprintf("%s/%s/%s", bundle->directory, id, bundle->file);
		autofree char *on_host = host_path(path);
		autobuffer struct buffer text = { 0 };
		struct stat status;
		autoclose int fd = open_regular(on_host, &status);

		if (fd >= 0 && fd_read_all(fd, CONFIG_SIZE_LIMIT, &text) == 0)
			return pod_from_config(buffer_text(&text), text.size, pod);
	}
	return false;
}

/* The kubelet names the cgroup podUID, or ...-podUID.slice with underscores under systemd. */
char *cgroup_pod_uid(const char *text)
{
	for (const char *at = text; (at = strstr(at, "pod"));) {
		size_t length;
		char *uid;

		at += strlen("pod");
		length = strspn(at, HEX_DIGITS "-_");
		if (length < STATIC_POD_UID_LENGTH || *at == '-') /* podman's are libpod-ID */
			continue;
		uid = xstrndup(at, length);
		for (char *mark = uid; (mark = strchr(mark, '_'));)
			*mark = '-';
		return uid;
	}
	return NULL;
}

/* Under any runtime, the kubelet keeps a pod's logs in NAMESPACE_NAME_UID. */
static void pod_of_cgroup(pid_t pid, struct pod *pod)
{
	autobuffer struct buffer cgroups = { 0 };
	autofree char *uid = NULL, *pattern = NULL;
	scoped(globfree) glob_t found = { 0 };
	char *rest;

	if (proc_read(pid, "cgroup", &cgroups) < 0)
		return;
	uid = cgroup_pod_uid(buffer_text(&cgroups));
	if (!uid)
		return;
	pattern = xasprintf("/var/log/pods/?*_?*_%s", uid);
	host_glob(pattern, &found);
	if (found.gl_pathc != 1)
		return;
	rest = basename(found.gl_pathv[0]);
	set_text(pod->namespace, "%s", strsep(&rest, "_"));
	set_text(pod->name, "%s", strsep(&rest, "_"));
}

void pod_of_sandbox(pid_t pid, const char *id, struct pod *pod)
{
	*pod = (struct pod){ 0 };
	if (!pod_of_container(id, pod))
		pod_of_cgroup(pid, pod);
}

char *pod_path(const struct pod *pod)
{
	return xasprintf("%s/%s%s%s", pod->namespace, pod->name, *pod->container ? "/" : "",
			 pod->container);
}

void pod_write(struct json_writer *json, const struct pod *pod)
{
	if (!*pod->name) {
		json_put_null(json, "pod");
		return;
	}
	json_open_row(json, "pod");
	json_put_string(json, "namespace", pod->namespace);
	json_put_string(json, "name", pod->name);
	json_put_string(json, "container", *pod->container ? pod->container : NULL);
	json_close_object(json);
}
