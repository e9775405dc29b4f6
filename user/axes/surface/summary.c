/* Reads the surface axis of a saved audit, and compares two. */
#include "axes/surface/summary.h"

#include "axes/surface/primitives.h"
#include "model/trace_compare.h"
#include "seccomp/saved/compare.h"
#include "seccomp/saved/summary.h"

static void read_primitives(const cJSON *rows, struct surface_summary *surface)
{
	int64_t listed = json_length(rows) > surface->tried ? json_length(rows) : surface->tried;
	int64_t decided = 0, placed = 0, reachable = 0;

	json_each(row, rows) {
		struct primitive primitive = primitive_read(row);
		bool open = primitive.result == PRIMITIVE_REACHABLE;

		reachable += open;
		decided += primitive.result != PRIMITIVE_INCONCLUSIVE;
		placed += primitive.lands_in != LANDS_UNKNOWN;
		if (primitive.lands_in == LANDS_HOST_KERNEL && open)
			*vec_push(&surface->open_on_host) = json_id(row);
		if (streq(json_id(row), primitive_name(PRIMITIVE_KVM))) {
			surface->kvm_reached |= open;
			surface->kvm_ruled_out =
				primitive.result != PRIMITIVE_INCONCLUSIVE && !open;
		}
	}
	surface->reachable = decided == listed ? reachable : UNKNOWN;
	surface->in_host = placed == listed && decided == listed
				   ? (int64_t)surface->open_on_host.count
				   : UNKNOWN;
}

/* The paper gives counts where an audit has lists. */
static void read_published_surface(const cJSON *figures, struct surface_summary *surface)
{
	surface->threads = json_count(figures, "threads");
	surface->unfiltered = json_count(figures, "unfiltered");
	surface->ceiling = json_count(figures, "ceiling");
	surface->light_distinct = json_count(figures, "light_distinct");
	surface->reachable = json_count(figures, "reachable");
	surface->kvm_reached = json_is_true(figures, "reaches_kvm");
}

void surface_read(struct saved_audit *audit, struct saved_axis *axis)
{
	struct filter_summary filters = filters_summarise(json_object(axis->json, "seccomp"));
	const cJSON *light = json_path(axis->json, "workloads.light");
	const cJSON *rows = json_array(axis->json, "primitives");
	struct surface_summary *surface = axis->summary;

	surface->shares_host_kernel =
		is_one_of(audit->class, "container", "none") ||
		cJSON_IsTrue(json_path(axis->json, "guest.shares_host_kernel"));
	surface->threads = filters.threads;
	surface->unfiltered = filters.unfiltered;
	surface->ceiling = filters.ceiling;
	surface->light_distinct =
		json_is_true(light, "complete") ? json_count(light, "totals.distinct") : UNKNOWN;
	surface->kvm_reached = cJSON_IsTrue(json_path(axis->json, "kvm.opened"));
	surface->tried = audit->published ? PAPER_PRIMITIVES
					  : axis_tried(axis, PAPER_PRIMITIVES, rows, NULL);
	read_primitives(rows, surface);
	if (audit->published)
		read_published_surface(json_object(axis->json, "figures"), surface);
	else
		axis_require(axis, surface->threads > 0 && surface->unfiltered != UNKNOWN);
}

void surface_release(void *summary)
{
	struct surface_summary *surface = summary;

	vec_free(&surface->open_on_host);
}

static char *describe_row(const cJSON *row)
{
	return xasprintf("%s (%s)", json_string(row, "result") ?: "missing",
			 json_string(row, "lands_in") ?: "missing");
}

static void compare_primitive(struct diff *diff, const char *id, const cJSON *old, const cJSON *new)
{
	struct primitive before = primitive_read(old), after = primitive_read(new);
	int opened = (after.result == PRIMITIVE_REACHABLE) - (before.result == PRIMITIVE_REACHABLE);
	int deepened =
		(after.lands_in == LANDS_HOST_KERNEL) - (before.lands_in == LANDS_HOST_KERNEL);
	autofree char *was = describe_row(old), *now = describe_row(new);

	if (opened > 0 || deepened > 0)
		diff_worse(diff, CHANGE_PRIMITIVE, id, "was %s, now %s", was, now);
	else if ((before.result && !after.result) || (before.lands_in && !after.lands_in))
		diff_lost_sight(diff, CHANGE_PRIMITIVE, id, was, now);
	else if (opened || deepened)
		diff_better(diff, CHANGE_PRIMITIVE, id, "was %s, now %s", was, now);
}

int surface_compare(struct diff *diff, const struct saved_audit *old_audit,
		    const struct saved_audit *new_audit)
{
	static const char *const workloads[] = { "startup", "light", "heavy", "custom" };
	const struct saved_axis *old = saved_axis(old_audit, "surface");
	const struct saved_axis *new = saved_axis(new_audit, "surface");
	const cJSON *before = json_object(old->json, "seccomp");
	const cJSON *after = json_object(new->json, "seccomp");

	compare_rows(diff, old, new, "primitives", compare_primitive);
	if (diff_both_have(diff, before, after, KIND(CEILING), "surface/seccomp"))
		TRY(compare_ceilings(diff, before, after));
	array_each(workload, workloads) {
		autofree char *part = xasprintf("surface/%s", *workload);

		before = json_object(json_object(old->json, "workloads"), *workload);
		after = json_object(json_object(new->json, "workloads"), *workload);
		if (diff_both_have(diff, before, after, OBSERVED_KINDS, part))
			TRY(compare_traces(diff, before, after, *workload));
	}
	return 0;
}
