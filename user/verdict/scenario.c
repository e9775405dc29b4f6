#include "verdict/scenario.h"

#include "base/buffer.h"

#define ITEMS_NAMED 3

static const struct scenario_type types[] = {
	{ "takeover",
	  "Takeover",
	  { LINK_TAKEOVER },
	  SEVERITY_HIGH,
	  { "The guest can take the host over through " },
	  ".",
	  QUESTION(ACCESS) | QUESTION(ESCAPE),
	  QUESTION(DATA) | QUESTION(RESOURCES) | QUESTION(SEPARATION) },
	{ "persistence",
	  "Persistence",
	  { LINK_PERSISTENCE },
	  SEVERITY_HIGH,
	  { "The guest can plant code in " },
	  ", which the host later runs.",
	  QUESTION(ACCESS) },
	{ "theft",
	  "Theft",
	  { LINK_SECRET, LINK_WAY_OUT },
	  SEVERITY_MEDIUM,
	  { "The guest can take ", ", and send that out through " },
	  ".",
	  QUESTION(DATA) },
};

/* A way out is named by its kind, since its item may be an interface or nothing. */
static const char *link_name(const struct evidence *row)
{
	return row->rule->noun ?: row->item ?: row->rule->id;
}

static bool feeds(const struct evidence *row, enum scenario_link link, enum severity least)
{
	/* Who takes the host over has its network. */
	if (row->rule->feeds == LINK_TAKEOVER && link == LINK_WAY_OUT)
		return row->severity == SEVERITY_HIGH;
	return row->rule->feeds == link &&
	       row->severity <= (row->rule->is_share ? SEVERITY_HIGH : least);
}

static void find_link(const struct reading *reading, enum scenario_link link,
		      struct scenario *scenario, name_list *names)
{
	vec_each(axis, &reading->audit->axes)
		vec_each(row, &axis->evidence) {
			if (!row->rule || !feeds(row, link, scenario->type->least) ||
			    !reading_counts(reading, row))
				continue;
			*vec_push(&scenario->rows) = row;
			if (!reading->with_unknown && !name_list_has(names, link_name(row)))
				*vec_push(names) = link_name(row);
		}
}

static bool complete_chain(const struct reading *reading, struct scenario *scenario)
{
	const struct scenario_type *type = scenario->type;
	autobuffer struct buffer text = { 0 };

	for (size_t i = 0; i < SCENARIO_LINKS && type->links[i]; i++) {
		autovec name_list names = { 0 };
		size_t before = scenario->rows.count;

		find_link(reading, type->links[i], scenario, &names);
		if (type->links[i] == LINK_WAY_OUT && reading->audit->serves_agent)
			*vec_push(&names) = "what it prints for the agent's model";
		else if (scenario->rows.count == before)
			return false;
		buffer_printf(&text, "%s%s", type->words[i], name_some(&names, ITEMS_NAMED).text);
	}
	buffer_printf(&text, "%s", type->ending);
	scenario->text = take(text.data);
	return true;
}

void scenarios_find(const struct reading *reading, scenario_list *scenarios)
{
	array_each(type, types) {
		struct scenario scenario = { .type = type };

		if (complete_chain(reading, &scenario))
			*vec_push(scenarios) = scenario;
		else
			vec_free(&scenario.rows);
	}
}

void scenarios_make(const struct saved_audit *audit, scenario_list *scenarios)
{
	scenarios_find(&(struct reading){ audit }, scenarios);
}

void scenarios_free(scenario_list *scenarios)
{
	vec_each(scenario, scenarios) {
		vec_free(&scenario->rows);
		free(scenario->text);
	}
	vec_free(scenarios);
}

unsigned int scenario_failures(enum scenario_link link)
{
	unsigned int failed = 0;

	array_each(type, types)
		array_each(own, type->links)
			failed |= link && *own == link ? type->fails : 0;
	return failed;
}

static void write_scenario(struct json_writer *json, const struct scenario *scenario)
{
	scoped(string_list_free) string_list ids = { 0 };

	vec_each(row, &scenario->rows)
		if (!string_list_has(&ids, (*row)->rule->id))
			string_list_add(&ids, (*row)->rule->id);
	json_open_object(json, NULL);
	json_put_string(json, "id", scenario->type->id);
	json_put_string(json, "text", scenario->text);
	json_put_strings(json, "findings", &ids);
	json_open_array(json, "links");
	vec_each(row, &scenario->rows) {
		json_open_row(json, NULL);
		json_put_string(json, "id", (*row)->rule->id);
		json_put_string(json, "item", (*row)->item);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

void scenarios_write(struct json_writer *json, const scenario_list *scenarios)
{
	json_open_array(json, "scenarios");
	vec_each(scenario, scenarios)
		write_scenario(json, scenario);
	json_close_array(json);
}
