/* The layers, in a report and on a terminal. */
#include "audit/view.h"
#include "axes/stackability/stack.h"
#include "page/json_table.h"

static const char *text_of(const cJSON *object, const char *key)
{
	return json_string(object, key) ?: "";
}

static void print_layers(const cJSON *layers, FILE *out)
{
	autotable struct table table = { .indent = 2 };

	for (int column = 0; column < 4; column++)
		table_left_column(&table, "");
	json_each(layer, layers) {
		table_cell(&table, TONE_PLAIN, "%s", text_of(layer, "id"));
		table_cell(&table, tone_of(text_of(layer, "result")), "%s",
			   text_of(layer, "result"));
		table_cell(&table, TONE_DIM, "%s", text_of(layer, "basis"));
		table_cell(&table, TONE_PLAIN, "%.400s", text_of(layer, "detail"));
	}
	terminal_print(out, TONE_BOLD, "\nLayers\n");
	table_print(&table, out);
}

static void print_indented(const char *heading, const char *text, FILE *out)
{
	autofree char *copy = xstrdup(text);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line; heading = "") {
		terminal_print(out, TONE_ACCENT, "  %-14s", heading);
		terminal_print(out, TONE_PLAIN, "%s\n", line);
	}
}

static void print_remedies(const cJSON *layers, FILE *out)
{
	bool any = false;

	json_each(layer, layers) {
		if (!json_string(layer, "remedy"))
			continue;
		if (!any)
			terminal_print(out, TONE_BOLD, "\nTo turn on what worked\n");
		any = true;
		print_indented(text_of(layer, "id"), text_of(layer, "remedy"), out);
		print_indented("  with", text_of(layer, "policy"), out);
	}
}

/* Only where the layers are what the user asked about. */
static void summarise(FILE *out, const struct saved_audit *audit, const cJSON *axis)
{
	if (cJSON_IsTrue(json_path(audit->json, "settings.stack")) ||
	    cJSON_GetArraySize(json_object(audit->json, "axes")) == 1 ||
	    streq(json_text(audit->json, "subject.adapter"), "process")) {
		print_layers(json_array(axis, "layers"), out);
		print_remedies(json_array(axis, "layers"), out);
	}
}

static void show_layers(struct page *page, const struct saved_audit *audit, const cJSON *axis)
{
	(void)audit;
	page_json_rows(page, json_array(axis, "layers"),
		       FIELDS({ "Layer", "id" }, { "Result", "result" }, { "Basis", "basis" },
			      { "Detail", "detail" }, { "Setting", "how" },
			      { "What worked", "remedy" }));
}

const struct axis_view stackability_view = { .evidence = show_layers, .summarise = summarise };
