/* A policy file, and what it makes of an audit in every format that shows it. */
#include "base/embed.h"
#include "report/render.h"

EMBED_FILE(sample_text, "tests/samples/report/clean.json");

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *out;
	autofree char *text = xstrndup((const char *)data, size);
	autopolicy struct audit_policy policy = { 0 };
	autoreport struct report report = { 0 };
	cJSON *audit;

	out = out ?: fopen("/dev/null", "we");
	if (audit_policy_parse("policy", text, &policy) < 0)
		return 0;
	if (json_parse(sample_text, EMBEDDED_SIZE(sample_text), &audit) < 0 ||
	    report_add_document(&report, "audit", audit) < 0)
		abort();
	report_apply_policy(&report, &policy);
	report_write_json(&report, out);
	report_write_junit(&report, out);
	report_write_sarif(&report, out);
	return 0;
}
