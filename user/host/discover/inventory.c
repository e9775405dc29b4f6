#include "host/discover/inventory.h"

#include "host/discover/scanner.h"
#include "host/discover/wrappers.h"

static void count_threads(pid_t pid, struct listed_sandbox *sandbox)
{
	autovec pid_list tids = { 0 };

	proc_list_threads(pid, &tids);
	vec_each(tid, &tids) {
		autobuffer struct buffer status = { 0 };
		struct proc_stat stat;
		uint64_t mode;

		if (proc_read(*tid, "status", &status) < 0 || !proc_stat_read(*tid, &stat) ||
		    stat.zombie)
			continue;
		sandbox->threads++;
		if (stat.kernel_worker)
			sandbox->kernel_workers++;
		else if (pid_list_has(&sandbox->supervisors, pid))
			sandbox->supervisor_threads++;
		else if (proc_status_number(buffer_text(&status), "Seccomp", 10, &mode) &&
			 mode < ARRAY_SIZE(sandbox->modes))
			sandbox->modes[mode]++;
	}
}

static int compare_sandboxes(const void *left, const void *right)
{
	const struct found_sandbox *a = left, *b = right;

	return compare_values(a->pid, b->pid)
		       ?: compare_values(a->inside == a->pid, b->inside == b->pid);
}

int inventory_take(const string_list *runtime_roots, struct inventory *inventory)
{
	autoscanner struct scanner *scanner = scanner_new(
		&(struct scanner_options){ .runtime_roots = runtime_roots, .nested = true });
	autovec found_list found = { 0 };

	TRY(scanner_scan(scanner, &found));
	vec_sort(&found, compare_sandboxes);
	vec_each(next, &found) {
		struct listed_sandbox *sandbox;

		if (next->serves)
			continue;
		sandbox = vec_push(&inventory->sandboxes);
		sandbox->found = *next;
		pod_of_sandbox(next->pid, next->name, &sandbox->pod);
		scanner_members(scanner, next->pid, &sandbox->processes);
		if (next->wrapper) {
			scoped(wrapper_tree_free) struct wrapper_tree tree;

			wrapper_tree_read(next->pid, &tree);
			sandbox->supervisors = take(tree.supervisors);
		}
		vec_each(pid, &sandbox->processes)
			count_threads(*pid, sandbox);
	}
	inventory->unreadable = scanner_unreadable(scanner);
	return 0;
}

void inventory_free(struct inventory *inventory)
{
	vec_each(sandbox, &inventory->sandboxes) {
		vec_free(&sandbox->processes);
		vec_free(&sandbox->supervisors);
	}
	vec_free(&inventory->sandboxes);
}
