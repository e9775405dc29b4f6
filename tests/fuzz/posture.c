/* A guest's report of its own posture, and the cgroup texts that name what a guest may create. */
#include "axes/stackability/stack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(stack_record_free) struct stack_record record = { .host.capabilities = UINT32_MAX };
	scoped(axis_outcome_free) struct axis_outcome outcome = { 0 };
	autofree char *text = xstrndup((const char *)data, size);

	cgroup_mounts_parse(text, &record.host.cgroups);
	vec_each(mount, &record.host.cgroups) {
		autofree char *directory = cgroup_directory(mount, text);

		if (directory && !starts_with(directory, mount->path))
			abort();
	}
	*vec_push(&record.tasks) = (struct task_posture){ 1, 1, ROLE_ENGINE };
	task_postures_add_report(&record.host, text, &record.tasks);
	stack_read_layers(&record);
	stack_judge(&record, &outcome);
	if (layer_judge(&record, LAYER_SECCOMP).result == LAYER_PASS)
		abort();
	return 0;
}
