#include "host/docker_run.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/json_lookup.h"
#include "host/cgroup.h"
#include "host/cgroup_layout.h"

#define PARENT_OPTION "--cgroup-parent"

/* The place of `run` in `docker [OPTION]... [container] run`, or 0. */
static size_t find_verb(char *const *command)
{
	for (size_t i = 1; streq(basename(command[0]), "docker") && command[i]; i++) {
		if (streq(command[i], "run"))
			return i;
		if (is_one_of(command[i], "-c", "--config", "--context", "-H", "--host", "-l",
			      "--log-level") &&
		    command[i + 1])
			i++;
		else if (*command[i] != '-' && !streq(command[i], "container"))
			break;
	}
	return 0;
}

/* "cgroupfs" or "systemd", to be freed. NULL where the daemon's cgroups are not ours to see. */
static char *ask_driver(char *const *command, size_t verb)
{
	scoped(child_result_free) struct child_result result = { 0 };
	scoped(string_list_free) string_list words = { 0 };
	char host[256] = "";
	autofree char *ending = NULL;
	const char *answer;

	for (size_t i = 0; i < verb - streq(command[verb - 1], "container"); i++)
		string_list_add(&words, command[i]);
	string_list_add_all(&words, ARGV("info", "--format",
					 "{{.CgroupDriver}} {{.SecurityOptions}} {{.Name}}"));
	*vec_push(&words) = NULL;
	if (child_run_checked(&(struct child_spec){ .argv = (const char *const *)words.items },
			      &result) < 0)
		return NULL;
	gethostname(host, sizeof(host) - 1);
	ending = xasprintf(" %s\n", host);
	answer = buffer_text(&result.out);
	return ends_with(answer, ending) && !strstr(answer, "name=rootless")
		       ? xstrndup(answer, strcspn(answer, " "))
		       : NULL;
}

/* systemd puts a-b.slice in a.slice. */
static char *slice_path(const char *slice)
{
	struct buffer path = { 0 };

	for (const char *dash = strchr(slice, '-'); dash; dash = strchr(dash + 1, '-'))
		buffer_printf(&path, "/%.*s.slice", (int)(dash - slice), slice);
	buffer_printf(&path, "/%s", slice);
	return path.data;
}

/* Beneath the parent that the command names, so that its limits still hold. */
static char *name_parent(const char *given, bool is_slice)
{
	if (!is_slice)
		return xasprintf("%s%s/sandgauge-%d", given && *given != '/' ? "/" : "",
				 given ?: "", getpid());
	given = given ?: "system.slice";
	return xasprintf("%.*s-sandgauge%d.slice", (int)strcspn(given, "."), given, getpid());
}

static int make_cgroup(const char *cgroup)
{
	autofree char *path = xasprintf("%s%s/", cgroup2_mount(), cgroup);

	for (char *slash = path + strlen(cgroup2_mount()); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path, 0755) < 0 && errno != EEXIST)
			return fail_host_errno("cannot make %s to follow the container", path);
		*slash = '/';
	}
	return 0;
}

int docker_run_prepare(char *const *command, struct docker_run *run)
{
	size_t verb = find_verb(command), named = 0;
	autofree char *driver = verb && cgroup2_mount() ? ask_driver(command, verb) : NULL;
	autofree char *parent = NULL;
	const char *given = NULL;

	if (!driver || !is_one_of(driver, "cgroupfs", "systemd"))
		return 0;
	for (size_t i = verb + 1; command[i] && !named; i++) {
		if (starts_with(command[i], PARENT_OPTION "="))
			given = command[named = i] + strlen(PARENT_OPTION "=");
		else if (streq(command[i - 1], PARENT_OPTION))
			given = command[named = i];
	}
	parent = name_parent(given && *given ? given : NULL, streq(driver, "systemd"));
	for (size_t i = 0; command[i]; i++) {
		if (i && i == named)
			*vec_push(&run->command) = xasprintf(
				"%s%s", given == command[i] ? "" : PARENT_OPTION "=", parent);
		else
			string_list_add(&run->command, command[i]);
		if (i == verb && !named)
			*vec_push(&run->command) = xasprintf(PARENT_OPTION "=%s", parent);
	}
	*vec_push(&run->command) = NULL;
	run->cgroup = streq(driver, "systemd") ? slice_path(parent) : take(parent);
	return make_cgroup(run->cgroup);
}

void docker_run_release(const struct docker_run *run)
{
	scoped(cgroup_mounts_free) cgroup_mounts mounts = { 0 };

	if (!run->cgroup || cgroup_mounts_read(&mounts) < 0)
		return;
	vec_each(mount, &mounts) {
		autofree char *path = xasprintf("%s%s", mount->path, run->cgroup);

		rmdir(path);
	}
}

void docker_run_free(struct docker_run *run)
{
	docker_run_release(run);
	string_list_free(&run->command);
	free(take(run->cgroup));
}
