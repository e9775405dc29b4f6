#include "report/doctor.h"

#include "base/document.h"
#include "page/table.h"

static const struct {
	const char *name;
	enum tone tone;
} results[] = {
	[CHECK_OK] = { "ok", TONE_GOOD },
	[CHECK_LIMITED] = { "limited", TONE_WARN },
	[CHECK_FAILED] = { "failed", TONE_BAD },
	[CHECK_SKIPPED] = { "skipped", TONE_DIM },
};

void doctor_print(const host_checks *checks, FILE *out)
{
	autotable struct table table = { 0 };

	for (int column = 0; column < 3; column++)
		table_left_column(&table, "");
	vec_each(check, checks) {
		table_cell(&table, results[check->result].tone, "%s", results[check->result].name);
		table_cell(&table, TONE_PLAIN, "%s", check->id);
		table_cell(&table, TONE_PLAIN, "%s", check->detail);
		if (!check->remedy)
			continue;
		table_cell(&table, TONE_PLAIN, "%s", "");
		table_cell(&table, TONE_PLAIN, "%s", "");
		table_cell(&table, TONE_ACCENT, "remedy: %s", check->remedy);
	}
	table_print(&table, out);
	terminal_print(out, TONE_BOLD, "\nThis host %s trace.\n",
		       doctor_can_trace(checks) ? "can" : "cannot");
}

void doctor_write_json(const host_checks *checks, FILE *out)
{
	struct json_writer json = { .out = out };

	document_open(&json, NULL, "doctor");
	json_put_bool(&json, "can_trace", doctor_can_trace(checks));
	json_open_array(&json, "checks");
	vec_each(check, checks) {
		json_open_row(&json, NULL);
		json_put_string(&json, "id", check->id);
		json_put_string(&json, "result", results[check->result].name);
		json_put_string(&json, "detail", check->detail);
		json_put_string(&json, "remedy", check->remedy);
		json_close_object(&json);
	}
	json_close_array(&json);
	json_close_object(&json);
}
