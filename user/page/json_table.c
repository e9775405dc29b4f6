#include "page/json_table.h"

#include "base/phrase.h"

#define MOST_ROWS 400

static void add_value(struct table *table, const cJSON *value)
{
	autovec name_list words = { 0 };
	const char *text = cJSON_GetStringValue(value);

	json_each(item, value)
		*vec_push(&words) = cJSON_GetStringValue(item) ?: "?";
	if (words.count)
		table_text(table, TONE_PLAIN, name_some(&words, 6).text);
	else if (cJSON_IsNumber(value))
		table_cell(table, TONE_PLAIN, "%.15g", cJSON_GetNumberValue(value));
	else if (cJSON_IsBool(value))
		table_text(table, TONE_PLAIN, cJSON_IsTrue(value) ? "yes" : "no");
	else
		table_text(table, tone_of(text), text && *text ? text : NULL);
}

void page_json_rows(struct page *page, const cJSON *items, const struct json_field *fields)
{
	autotable struct table table = { 0 };
	int64_t rows = 0;

	for (const struct json_field *field = fields; field->heading; field++)
		table_left_column(&table, field->heading);
	json_each(item, items) {
		if (++rows > MOST_ROWS)
			continue;
		for (const struct json_field *field = fields; field->heading; field++)
			add_value(&table, json_path(item, field->path));
	}
	page_table(page, &table);
	if (rows > MOST_ROWS)
		page_paragraph(page, TONE_DIM, "The document has %s.",
			       counted(rows - MOST_ROWS, "more row", "more rows").text);
}

void page_json_fields(struct page *page, const cJSON *object, const struct json_field *fields)
{
	autotable struct table table = { 0 };

	table_columns(&table, "Fact", "Value");
	for (const struct json_field *field = fields; object && field->heading; field++) {
		table_text(&table, TONE_DIM, field->heading);
		add_value(&table, json_path(object, field->path));
	}
	page_table(page, &table);
}
