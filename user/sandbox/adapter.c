#include "sandbox/adapter.h"

#include <strings.h>

static const char *const class_names[] = {
	[SANDBOX_NONE] = "none",
	[SANDBOX_CONTAINER] = "container",
	[SANDBOX_USERSPACE_KERNEL] = "userspace-kernel",
	[SANDBOX_MICROVM] = "microvm",
};

static int compare_positions(const void *left, const void *right)
{
	const struct adapter *first = *(const struct adapter *const *)left;
	const struct adapter *second = *(const struct adapter *const *)right;

	return compare_values(first->position, second->position)
		       ?: strcmp(first->name, second->name);
}

void adapters_in_order(adapter_list *list)
{
	registry_each(entry, adapters)
		*vec_push(list) = *entry;
	vec_sort(list, compare_positions);
}

int adapter_find(const char *name, const struct adapter **adapter)
{
	autovec adapter_list all = { 0 };
	autobuffer struct buffer names = { 0 };

	adapters_in_order(&all);
	vec_each(entry, &all) {
		if (strcasecmp((*entry)->name, name) == 0) {
			*adapter = *entry;
			return 0;
		}
		buffer_printf(&names, "%s%s", names.size ? ", " : "", (*entry)->name);
	}
	return fail_input(EINVAL, "unknown adapter '%s'; the adapters are %s", name,
			  buffer_text(&names));
}

const char *sandbox_class_name(enum sandbox_class class)
{
	return class_names[class];
}

enum sandbox_class sandbox_class_from_name(const char *name)
{
	array_each(known, class_names)
		if (streq(*known, name))
			return known - class_names;
	return SANDBOX_UNKNOWN;
}

enum sandbox_class sandbox_class_of(const char *engine)
{
	static const struct {
		const char *engine;
		enum sandbox_class class;
	} classes[] = {
		{ "runc", SANDBOX_CONTAINER },
		{ "crun", SANDBOX_CONTAINER },
		{ "gvisor", SANDBOX_USERSPACE_KERNEL },
		{ "firecracker", SANDBOX_MICROVM },
		{ "cloud-hypervisor", SANDBOX_MICROVM },
		{ "libkrun", SANDBOX_MICROVM },
		{ "qemu", SANDBOX_MICROVM },
	};

	array_each(row, classes)
		if (streq(row->engine, engine))
			return row->class;
	return SANDBOX_UNKNOWN;
}

const char *process_role_name(enum process_role role)
{
	static const char *const names[] = {
		[ROLE_ENGINE] = "engine",
		[ROLE_HELPER] = "helper",
		[ROLE_WORKLOAD] = "workload",
	};

	return names[role];
}
