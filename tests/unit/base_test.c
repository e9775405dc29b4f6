#include "tests/lib/unit.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/document.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/phrase.h"
#include "base/signals.h"
#include "model/ioctl_names.h"

static int parse_text(const char *text, cJSON **json)
{
	return json_parse(text, strlen(text), json);
}

static void escapes_for_each_style(void **state)
{
	static const struct {
		enum escape_style style;
		const char *text, *escaped;
	} cases[] = {
		{ ESCAPE_TERMINAL, "a\033[2J\n\xff\xc2\x9b é", "a\\x1b[2J\\x0a\\xff\\u009b é" },
		{ ESCAPE_JSON, "\"\\\n\xff", "\\\"\\\\\\u000a\\\\xff" },
		{ ESCAPE_HTML, "<a b='&'>", "&#60;a b=&#39;&#38;&#39;&#62;" },
		{ ESCAPE_MARKDOWN, "a|b _x_ io_uring", "a\\|b \\_x\\_ io_uring" },
		{ ESCAPE_PROMETHEUS, "\"\n", "\\\"\\\\x0a" },
	};

	array_each(example, cases) {
		autofree char *escaped = escape_text(example->style, example->text);

		assert_string_equal(escaped, example->escaped);
	}
}

static void widths_are_those_of_a_terminal(void **state)
{
	assert_int_equal(text_width("abc"), 3);
	assert_int_equal(text_width("e\u0301a\u0323\u0308"), 2);
	assert_int_equal(text_width("\u65e5\u672c\u231a"), 6);
}

static void long_lists_end_in_a_count(void **state)
{
	static const char *const expected[] = { "", "a", "a and b", "a, b and c",
						"a, b and 2 more" };
	const char *letters[] = { "a", "b", "c", "d" };

	for (size_t count = 0; count < ARRAY_SIZE(expected); count++)
		assert_string_equal(name_some(&(name_list){ letters, count }, 2).text,
				    expected[count]);
}

static void random_bytes_give_valid_json_and_no_controls(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		char text[12] = { 0 };
		autofree char *quoted = NULL, *in_json = NULL, *on_terminal = NULL, *again = NULL;
		autojson cJSON *json = NULL;

		for (size_t i = 0; i < sizeof(text) - 1; i++)
			text[i] = (char)(1 + random_below(&seed, 255));
		in_json = escape_text(ESCAPE_JSON, text);
		quoted = xasprintf("\"%s\"", in_json);
		assert_ok(parse_text(quoted, &json));
		on_terminal = escape_text(ESCAPE_TERMINAL, text);
		for (const char *c = on_terminal; *c; c++)
			assert_true((unsigned char)*c >= 0x20 && *c != 0x7f);
		again = escape_text(ESCAPE_TERMINAL, cJSON_GetStringValue(json));
		assert_string_equal(again, on_terminal);
	}
}

static void json_keeps_64_bit_numbers(void **state)
{
	uint64_t seed = 2, value;

	for (int round = 0; round < 1000; round++) {
		uint64_t number = random_next(&seed) >> random_below(&seed, 16);
		autofree char *text =
			xasprintf("{\"a-1\": [\"2\\\"3\", -4.5e1, true], \"n\": %llu}",
				  (unsigned long long)number);
		autojson cJSON *json = NULL;

		assert_ok(parse_text(text, &json));
		assert_ok(json_need_u64(json, "n", &value));
		assert_true(value == number);
	}
}

static void json_errors_name_the_cause(void **state)
{
	static const char *const cases[][2] = {
		{ " \n", "empty" },
		{ "{\"a\": [1,", "truncated" },
		{ "{\n\"a\": nope}", "line 2" },
		{ "{} {}", "more text follows" },
		{ "{\"a\": 1, \"a\": 2}", "appears twice" },
		{ "[\"a\\u0000b\"]", "NUL" },
	};
	char deep[JSON_DEPTH_LIMIT + 2] = { 0 };
	cJSON *json;

	array_each(example, cases)
		assert_fails_with(parse_text((*example)[0], &json), (*example)[1]);
	memset(deep, '[', sizeof(deep) - 1);
	assert_fails_with(parse_text(deep, &json), "nested deeper");
}

static void documents_of_another_kind_or_version_are_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "[]", "not a sandgauge document" },
		{ "{\"schema\": \"sandgauge.audit/1\"}", "kind \"audit\"" },
		{ "{\"schema\": \"sandgauge.trace/2\"}", "newer" },
	};

	array_each(example, cases) {
		autojson cJSON *json = NULL;

		assert_ok(parse_text((*example)[0], &json));
		assert_fails_with(document_check(json, "trace"), (*example)[1]);
	}
}

static void text_is_read_as_people_save_it(void **state)
{
	static const struct {
		const char *bytes;
		size_t size;
	} cases[] = {
		{ "\xef\xbb\xbfx\r\ny", 7 },
		{ "\xff\xfex\0\r\0\n\0y\0", 10 },
		{ "\xfe\xff\0x\0\n\0y", 8 },
	};
	autobuffer struct buffer unmarked = { 0 };

	array_each(example, cases) {
		autobuffer struct buffer text = { 0 };

		buffer_append(&text, example->bytes, example->size);
		assert_ok(text_normalise(&text));
		assert_string_equal(text.data, "x\ny");
	}
	buffer_append(&unmarked, "x\0y\0", 4);
	assert_fails_with(text_normalise(&unmarked), "byte order mark");
}

static void durations(void **state)
{
	static const struct {
		const char *text;
		uint64_t nanoseconds;
	} good[] = { { "2", 2 * SECOND },
		     { "0.3s", 300 * MILLISECOND },
		     { "10ms", 10 * MILLISECOND },
		     { "1h30m", 5400 * SECOND },
		     { "5 min", 300 * SECOND } };
	static const char *const bad[] = { "",	   "s",	     "-1s", "0",   "1x",
					   "1m30", "1.2.3s", "nan", "1e9d" };
	uint64_t value;

	array_each(example, good) {
		assert_ok(parse_duration(example->text, &value));
		assert_true(value == example->nanoseconds);
	}
	array_each(text, bad)
		assert_fails_with(parse_duration(*text, &value), "duration");
}

static void names(void **state)
{
	assert_string_equal(syscall_label(ABI_I386, 20).text, "getpid");
	assert_string_equal(syscall_label(ABI_X86_64, 20).text, "writev");
	assert_string_equal(syscall_label(ABI_X86_64, 999).text, "syscall_999");
	assert_string_equal(ioctl_label(ABI_X86_64, 0xae80).text, "KVM_RUN");
	assert_string_equal(ioctl_label(ABI_X86_64, 0x3b71).text,
			    "VFIO_DEVICE_PCI_HOT_RESET or VFIO_IOMMU_MAP_DMA");
	assert_string_equal(ioctl_label(ABI_AARCH64, 0x4020aeae).text, "KVM_ARM_VCPU_INIT");
	assert_string_equal(ioctl_label(ABI_X86_64, 0xc0087a12).text, "_IOWR('z', 0x12, 8)");
	for (size_t i = 0; i < syscall_table_size; i++) {
		const struct syscall_entry *entry = &syscall_table[i];

		assert_ptr_equal(syscall_find(entry->name), entry);
		for (int abi = 0; abi < ABI_COUNT; abi++)
			if (entry->nr[abi] >= 0)
				assert_string_equal(syscall_name(abi, entry->nr[abi]), entry->name);
	}
}

static void children_are_bounded(void **state)
{
	scoped(child_result_free) struct child_result result = { 0 };
	autofree char *input = xcalloc(1, 1 << 20);
	struct child_spec copy = { ARGV("cat"), .input = input, .input_size = 1 << 20 };
	struct child_spec hung = { ARGV("sleep", "60"), .timeout = 50 * MILLISECOND };
	struct child_spec endless = { ARGV("yes") };
	struct child_spec failing = { ARGV("sh", "-c", "echo why >&2; exit 7") };
	struct child_spec absent = { ARGV("no-such-program") };

	signals_ignore_write_faults();
	assert_ok(child_run(&copy, &result));
	assert_int_equal(result.out.size, 1 << 20);
	assert_int_equal(child_run_checked(&hung, NULL), -ETIMEDOUT);
	assert_int_equal(child_run_checked(&endless, NULL), -EFBIG);
	assert_fails_with(child_run_checked(&failing, NULL), "status 7: why");
	assert_fails_with(child_run_checked(&absent, NULL), "not installed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escapes_for_each_style),
		cmocka_unit_test(widths_are_those_of_a_terminal),
		cmocka_unit_test(long_lists_end_in_a_count),
		cmocka_unit_test(random_bytes_give_valid_json_and_no_controls),
		cmocka_unit_test(json_keeps_64_bit_numbers),
		cmocka_unit_test(json_errors_name_the_cause),
		cmocka_unit_test(documents_of_another_kind_or_version_are_refused),
		cmocka_unit_test(text_is_read_as_people_save_it),
		cmocka_unit_test(durations),
		cmocka_unit_test(names),
		cmocka_unit_test(children_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
