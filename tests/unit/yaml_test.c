#include "tests/lib/unit.h"

#include "base/buffer.h"
#include "base/yaml.h"

static int parse(const char *text, cJSON **json)
{
	return yaml_parse(text, strlen(text), json);
}

static void scalars_are_typed_as_in_yaml_1_2(void **state)
{
	autojson cJSON *json = NULL;
	autofree char *printed = NULL;

	assert_ok(
		parse("[no, 010, '7', 2026-01-02, 1.2.3, 0x10, -2, 1.5, True, ~, nan, &a [x], *a]",
		      &json));
	printed = cJSON_PrintUnformatted(cJSON_GetArrayItem(json, 12));
	assert_string_equal(printed, "[\"x\"]");
	for (int i = 0; i < 5; i++)
		assert_true(cJSON_IsString(cJSON_GetArrayItem(json, i)));
	assert_true(cJSON_GetArrayItem(json, 5)->valuedouble == 16);
	assert_true(cJSON_GetArrayItem(json, 6)->valuedouble == -2);
	assert_true(cJSON_GetArrayItem(json, 7)->valuedouble == 1.5);
	assert_true(cJSON_IsTrue(cJSON_GetArrayItem(json, 8)));
	assert_true(cJSON_IsNull(cJSON_GetArrayItem(json, 9)));
	assert_true(cJSON_IsString(cJSON_GetArrayItem(json, 10)));
}

static void every_64_bit_number_comes_through_exactly(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		unsigned long long written = random_next(&seed) >> random_below(&seed, 64);
		autofree char *text = xasprintf(round % 2 ? "%llu" : "%#llx", written);
		autojson cJSON *json = NULL;
		uint64_t read = 0;

		assert_ok(parse(text, &json));
		assert_true(json_as_u64(json, &read));
		assert_int_equal(read, written);
	}
}

static void nodes_know_their_lines_in_yaml_and_in_json(void **state)
{
	static const char *const texts[] = {
		"# note\nlist:\n  - 1\n  - two\nlast: x\n",
		"{\n\t\"list\": [\n\t\t1,\n\t\t\"two\"],\n\t\"last\":\"x\"}",
	};

	array_each(text, texts) {
		autojson cJSON *json = NULL;

		assert_ok(parse(*text, &json));
		assert_int_equal(yaml_line(json_member(json, "list")), 2);
		assert_int_equal(yaml_line(json_member(json, "list")->child->next), 4);
		assert_int_equal(yaml_line(json_member(json, "last")), 5);
	}
}

static void what_cannot_be_read_is_refused_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "a: 1\nb: 2\na: 3", "line 3: the key \"a\" is also on line 1" },
		{ "a:\n\t- 1", "line 2, column 1" },
		{ "a: 1\n---\nb: 2", "line 3: a second document" },
		{ "a: 1\nb: \xff", "line 2" },
		{ "a: &x [*x]", "names no anchor" },
		{ "a: &x {b: 1}\nc:\n  <<: *x", "line 3: the merge key" },
		{ "a: !x 1", "the tag" },
		{ "a: \"\\0\"", "NUL" },
		{ "[1]: 2", "a key must be plain text" },
		{ "# nothing", "empty" },
	};
	cJSON *json;

	array_each(row, cases)
		assert_fails_with(parse((*row)[0], &json), (*row)[1]);
}

static void depth_and_aliases_are_bounded(void **state)
{
	autobuffer struct buffer deep = { 0 }, doubling = { 0 };
	cJSON *json;

	buffer_printf(&doubling, "- &a0 x\n");
	for (int level = 0; level < 100; level++) {
		buffer_printf(&deep, "[");
		buffer_printf(&doubling, "- &a%d [*a%d, *a%d]\n", level + 1, level, level);
	}
	assert_fails_with(parse(deep.data, &json), "nested deeper");
	assert_fails_with(parse(doubling.data, &json), "past the limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scalars_are_typed_as_in_yaml_1_2),
		cmocka_unit_test(every_64_bit_number_comes_through_exactly),
		cmocka_unit_test(nodes_know_their_lines_in_yaml_and_in_json),
		cmocka_unit_test(what_cannot_be_read_is_refused_with_its_line),
		cmocka_unit_test(depth_and_aliases_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
