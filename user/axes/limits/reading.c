#include "axes/limits/reading.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "host/discover/process.h"
#include "host/mounts.h"
#include "sandbox/posture.h"

#define THOUSANDTHS 1000

static uint64_t read_number(const char *directory, const char *name, int field)
{
	autofree char *text = posture_file(directory, name);
	const char *start = text && field ? strchr(text, ' ') : text;
	char *end;
	uint64_t number = start && *start != '-' ? strtoull(start, &end, 10) : NO_BOUND;

	return number != NO_BOUND && end > start ? number : NO_BOUND;
}

static uint64_t read_memory(const char *directory, bool v1)
{
	return read_number(directory, v1 ? "memory.limit_in_bytes" : "memory.max", 0);
}

static uint64_t read_tasks(const char *directory, bool v1)
{
	(void)v1;
	return read_number(directory, "pids.max", 0);
}

static uint64_t read_quota(const char *directory, bool v1)
{
	uint64_t quota = read_number(directory, v1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
	uint64_t period = read_number(directory, v1 ? "cpu.cfs_period_us" : "cpu.max", !v1);

	return quota == NO_BOUND || period == NO_BOUND || !period ? NO_BOUND
								  : quota * THOUSANDTHS / period;
}

/* A list such as 0-3,8. */
static uint64_t read_cpu_set(const char *directory, bool v1)
{
	autofree char *text = posture_file(directory, "cpuset.cpus");
	uint64_t count = 0;

	(void)v1;
	for (char *rest = text, *range; (range = strsep(&rest, ",")) && *range;)
		count += 1 + (strchr(range, '-') ? strtoull(strchr(range, '-') + 1, NULL, 10) -
							   strtoull(range, NULL, 10)
						 : 0);
	return count ? count * THOUSANDTHS : NO_BOUND;
}

static const struct controller {
	enum resource resource;
	const char *name;
	uint64_t (*read)(const char *directory, bool v1);
} controllers[] = {
	{ RESOURCE_MEMORY, "memory", read_memory },
	{ RESOURCE_TASKS, "pids", read_tasks },
	{ RESOURCE_CPU, "cpu", read_quota },
	{ RESOURCE_CPU, "cpuset", read_cpu_set },
};

/* A container, a pod and a unit may each divide their own cgroup. */
static bool is_one_sandboxs(const char *name)
{
	autofree char *container = cgroup_container_id(name);

	return container || fnmatch("*pod????????[-_]*", name, 0) == 0 ||
	       ends_with(name, ".scope") || starts_with(name, "lxc.payload") ||
	       (ends_with(name, ".service") && !starts_with(name, "user@"));
}

/* Such as Kubernetes' cgroup for all pods. A directory has two links, and one for each child. */
static bool is_pool(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_nlink > 3 && !is_one_sandboxs(basename(path));
}

static void read_controller(const struct cgroup_mount *mount, const struct controller *controller,
			    const char *membership, const char *callers, uint64_t capacity,
			    struct bound *bound)
{
	autofree char *path = cgroup_directory(mount, membership),
		      *ours = cgroup_directory(mount, callers);

	bound->known &= path && access(path, X_OK) == 0;
	for (bool above = false; path && path_below(path, mount->path); above = true) {
		uint64_t limit = controller->read(path, mount->controllers);
		uint64_t *lowest = (ours && path_below(ours, path)) || (above && is_pool(path))
					   ? &bound->shared
					   : &bound->own;

		if (limit < capacity && limit < *lowest)
			*lowest = limit;
		*strrchr(path, '/') = '\0';
	}
}

struct bound bound_of_cgroups(const cgroup_mounts *mounts, enum resource resource,
			      const char *membership, const char *callers, uint64_t capacity)
{
	struct bound bound = { mounts->count > 0, NO_BOUND, NO_BOUND, "cgroup" };

	array_each(controller, controllers) {
		const struct cgroup_mount *mount =
			controller->resource == resource
				? cgroup_mount_with(mounts, controller->name)
				: NULL;

		if (mount)
			read_controller(mount, controller, membership, callers, capacity, &bound);
	}
	bound.known |= bound.own != NO_BOUND;
	return bound;
}

uint64_t host_capacity(enum resource resource)
{
	uint64_t pids, threads;

	if (resource == RESOURCE_MEMORY)
		return (uint64_t)get_phys_pages() * sysconf(_SC_PAGESIZE);
	if (resource == RESOURCE_CPU)
		return (uint64_t)get_nprocs_conf() * THOUSANDTHS;
	pids = read_number("/proc/sys/kernel", "pid_max", 0);
	threads = read_number("/proc/sys/kernel", "threads-max", 0);
	return pids < threads ? pids : threads;
}
