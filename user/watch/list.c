#include "watch/list.h"

#include <inttypes.h>

#include "base/document.h"
#include "page/table.h"

static const char *const mode_names[] = {
	[SECCOMP_STATE_NONE] = "none",
	[SECCOMP_STATE_STRICT] = "strict",
	[SECCOMP_STATE_FILTER] = "filter",
};

const char *engine_label(const char *engine, const char *kind)
{
	return engine ?: streq(kind, "microvm") ? "kvm" : kind ?: "-";
}

struct short_text name_label(const char *name)
{
	bool is_id = strlen(name) == 64 && strspn(name, "0123456789abcdef") == 64;
	struct short_text label;

	snprintf(label.text, sizeof(label.text), "%.*s", is_id ? 12 : 48, *name ? name : "-");
	return label;
}

static uint64_t unknown_modes(const struct listed_sandbox *sandbox)
{
	uint64_t unknown = sandbox->threads - sandbox->kernel_workers - sandbox->supervisor_threads;

	array_each(count, sandbox->modes)
		unknown -= *count;
	return unknown;
}

static void add_count(struct buffer *text, uint64_t count, const char *what)
{
	if (count)
		buffer_printf(text, "%s%" PRIu64 " %s", text->size ? ", " : "", count, what);
}

static void add_modes(struct table *table, const struct listed_sandbox *sandbox)
{
	autobuffer struct buffer text = { 0 };

	for (size_t mode = 0; mode < ARRAY_SIZE(mode_names); mode++)
		add_count(&text, sandbox->modes[mode], mode_names[mode]);
	add_count(&text, unknown_modes(sandbox), "unknown");
	add_count(&text, sandbox->kernel_workers, "of the kernel's");
	add_count(&text, sandbox->supervisor_threads, "of supervisors");
	table_cell(table, sandbox->modes[SECCOMP_STATE_NONE] ? TONE_WARN : TONE_PLAIN, "%s",
		   buffer_text(&text));
}

static void add_row(struct table *table, const struct listed_sandbox *sandbox)
{
	const struct found_sandbox *found = &sandbox->found;
	const struct engine_identity *identity = &found->identity;
	autofree char *place = found->inside ? xasprintf(" (in %d)", found->inside) : NULL;
	autofree char *pod = *sandbox->pod.name ? pod_path(&sandbox->pod) : NULL;

	table_cell(table, TONE_PLAIN, "%d", found->pid);
	table_cell(table, TONE_ACCENT, "%s%s",
		   engine_label(identity->engine, sandbox_class_name(identity->class)),
		   found->role == ROLE_GOFER ? " gofer" : "");
	table_cell(table, *identity->version ? TONE_PLAIN : TONE_DIM, "%s",
		   *identity->version ? identity->version : "unknown");
	table_cell(table, TONE_PLAIN, "%s%s", pod ?: name_label(found->name).text, place ?: "");
	table_cell(table, TONE_PLAIN, "%zu", sandbox->processes.count);
	table_cell(table, TONE_PLAIN, "%" PRIu64, sandbox->threads);
	add_modes(table, sandbox);
	table_cell(table, TONE_DIM, "%s%s%s", identity->package, *identity->package ? " " : "-",
		   identity->package_version);
}

void list_print(const struct inventory *inventory, FILE *out)
{
	autotable struct table table = { 0 };

	table_right_column(&table, "PID");
	table_left_column(&table, "ENGINE");
	table_left_column(&table, "VERSION");
	table_left_column(&table, "NAME");
	table_right_column(&table, "PROCS");
	table_right_column(&table, "THREADS");
	table_left_column(&table, "SECCOMP");
	table_left_column(&table, "PACKAGE");
	vec_each(sandbox, &inventory->sandboxes)
		add_row(&table, sandbox);
	if (inventory->sandboxes.count)
		table_print(&table, out);
	else
		terminal_print(out, TONE_PLAIN, "No sandbox was found.\n");
	if (inventory->unreadable)
		terminal_print(out, TONE_WARN,
			       "Incomplete: %zu process%s could not be examined. That takes root, "
			       "or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.\n",
			       inventory->unreadable, inventory->unreadable == 1 ? "" : "es");
}

static void write_sandbox(struct json_writer *json, const struct listed_sandbox *sandbox)
{
	const struct found_sandbox *found = &sandbox->found;

	json_open_object(json, NULL);
	json_put_i64(json, "pid", found->pid);
	json_put_string(json, "name", *found->name ? found->name : NULL);
	json_put_string(json, "class", sandbox_class_name(found->identity.class));
	pod_write(json, &sandbox->pod);
	json_put_string(json, "role", found->role == ROLE_GOFER ? "gofer" : "sandbox");
	engine_write_members(json, &found->identity);
	json_put_string(json, "binary", *found->identity.binary ? found->identity.binary : NULL);
	json_put_measured(json, "inside", found->inside, found->inside);
	json_open_array(json, "pids");
	vec_each(pid, &sandbox->processes)
		json_put_i64(json, NULL, *pid);
	json_close_array(json);
	if (found->wrapper) {
		json_put_string(json, "command", *found->name ? found->name : NULL);
		json_open_array(json, "supervisors");
		vec_each(pid, &sandbox->supervisors)
			json_put_i64(json, NULL, *pid);
		json_close_array(json);
	}
	json_put_u64(json, "threads", sandbox->threads);
	json_open_row(json, "seccomp");
	for (size_t mode = 0; mode < ARRAY_SIZE(mode_names); mode++)
		json_put_u64(json, mode_names[mode], sandbox->modes[mode]);
	json_put_u64(json, "unknown", unknown_modes(sandbox));
	json_put_u64(json, "kernel_workers", sandbox->kernel_workers);
	if (found->wrapper)
		json_put_u64(json, "supervisors", sandbox->supervisor_threads);
	json_close_object(json);
	json_close_object(json);
}

void list_write_json(const struct inventory *inventory, FILE *out)
{
	struct json_writer json = { .out = out };

	document_open(&json, NULL, "list");
	json_put_bool(&json, "complete", !inventory->unreadable);
	json_put_u64(&json, "unreadable_processes", inventory->unreadable);
	json_open_array(&json, "sandboxes");
	vec_each(sandbox, &inventory->sandboxes)
		write_sandbox(&json, sandbox);
	json_close_array(&json);
	json_close_object(&json);
}
