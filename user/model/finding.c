#include "model/finding.h"

#include "base/json_lookup.h"
#include "base/phrase.h"

const char *const severity_names[SEVERITY_COUNT] = { "high", "medium", "low" };

static char *copy_of(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

struct finding *findings_add(finding_list *findings, const struct rule *rule,
			     enum severity severity, const char *item, const char *format, ...)
{
	struct finding *finding = vec_push(findings);

	*finding =
		(struct finding){ xstrdup(rule->id), severity, formatted(format), copy_of(item) };
	return finding;
}

void findings_free(finding_list *findings)
{
	vec_each(finding, findings) {
		free(finding->id);
		free(finding->text);
		free(finding->item);
		string_list_free(&finding->subjects);
	}
	vec_free(findings);
}

void findings_write(struct json_writer *json, const finding_list *findings)
{
	json_open_array(json, "findings");
	vec_each(finding, findings) {
		json_open_row(json, NULL);
		json_put_string(json, "id", finding->id);
		json_put_string(json, "severity", severity_names[finding->severity]);
		json_put_string(json, "text", finding->text);
		json_put_string(json, "item", finding->item);
		json_close_object(json);
	}
	json_close_array(json);
}

void findings_read(const cJSON *axis, finding_list *findings)
{
	json_each(row, json_array(axis, "findings"))
		*vec_push(findings) = (struct finding){
			.id = copy_of(json_string(row, "id")),
			.severity = json_enum(row, "severity", severity_names),
			.text = xstrdup(json_string(row, "text") ?: ""),
			.item = copy_of(json_string(row, "item")),
		};
}
