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
	  1U << QUESTION_ACCESS | 1U << QUESTION_ESCAPE,
	  1U << QUESTION_DATA | 1U << QUESTION_RESOURCES },
	{ "persistence",
	  "Persistence",
	  { LINK_PERSISTENCE },
	  SEVERITY_HIGH,
	  { "The guest can plant code in " },
	  ", which the host later runs.",
	  1U << QUESTION_ACCESS },
	{ "theft",
	  "Theft",
	  { LINK_SECRET, LINK_WAY_OUT },
	  SEVERITY_MEDIUM,
	  { "The guest can take ", ", and send that out through " },
	  ".",
	  1U << QUESTION_DATA },
};

/* A way out is named by its kind, since its item may be an interface or nothing. */
static const char *link_name(const struct rule *rule, const struct finding *finding)
{
	return rule->noun ?: finding->item ?: rule->id;
}

static void find_link(const struct saved_audit *audit, enum scenario_link link,
		      struct scenario *scenario, name_list *names)
{
	vec_each(axis, &audit->axes)
		vec_each(finding, &axis->findings) {
			const struct rule *rule = rule_find(finding->id);

			if (!rule || rule->feeds != link ||
			    finding->severity > scenario->type->least)
				continue;
			*vec_push(&scenario->findings) = finding;
			if (!name_list_has(names, link_name(rule, finding)))
				*vec_push(names) = link_name(rule, finding);
		}
}

static bool complete_chain(const struct saved_audit *audit, struct scenario *scenario)
{
	const struct scenario_type *type = scenario->type;
	autobuffer struct buffer text = { 0 };

	for (size_t i = 0; i < SCENARIO_LINKS && type->links[i]; i++) {
		autovec name_list names = { 0 };

		find_link(audit, type->links[i], scenario, &names);
		if (!names.count)
			return false;
		buffer_printf(&text, "%s%s", type->words[i], name_some(&names, ITEMS_NAMED).text);
	}
	buffer_printf(&text, "%s", type->ending);
	scenario->text = take(text.data);
	return true;
}

void scenarios_make(const struct saved_audit *audit, scenario_list *scenarios)
{
	array_each(type, types) {
		struct scenario scenario = { .type = type };

		if (complete_chain(audit, &scenario))
			*vec_push(scenarios) = scenario;
		else
			vec_free(&scenario.findings);
	}
}

void scenarios_free(scenario_list *scenarios)
{
	vec_each(scenario, scenarios) {
		vec_free(&scenario->findings);
		free(scenario->text);
	}
	vec_free(scenarios);
}

/* A question that no axis speaks to must stay unknown. */
static bool is_asked(const ground_list *grounds, enum question question)
{
	vec_each(ground, grounds)
		if (ground->question == question)
			return true;
	return false;
}

void scenarios_add_grounds(const struct saved_audit *audit, ground_list *grounds)
{
	scoped(scenarios_free) scenario_list scenarios = { 0 };

	scenarios_make(audit, &scenarios);
	vec_each(scenario, &scenarios)
		for (enum question question = 0; question < QUESTION_COUNT; question++)
			if (scenario->type->fails & 1U << question)
				grounds_add(grounds, question, VERDICT_FAILS, -1, "%s",
					    scenario->text);
			else if (scenario->type->spoils & 1U << question &&
				 is_asked(grounds, question))
				grounds_add(grounds, question, VERDICT_CAVEATS, -1,
					    "A guest that takes the host over can get round this.");
}

static void write_scenario(struct json_writer *json, const struct scenario *scenario)
{
	scoped(string_list_free) string_list ids = { 0 };

	vec_each(finding, &scenario->findings)
		if (!string_list_has(&ids, (*finding)->id))
			string_list_add(&ids, (*finding)->id);
	json_open_object(json, NULL);
	json_put_string(json, "id", scenario->type->id);
	json_put_string(json, "text", scenario->text);
	json_put_strings(json, "findings", &ids);
	json_open_array(json, "links");
	vec_each(finding, &scenario->findings) {
		json_open_row(json, NULL);
		json_put_string(json, "id", (*finding)->id);
		json_put_string(json, "item", (*finding)->item);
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
