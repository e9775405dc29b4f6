#include "audit/plan.h"

#include <strings.h>

#include "base/phrase.h"

#define PLACE(bit, member, type, flag, letter, ...)                            \
	{ TAKES_##bit, flag, letter, offsetof(struct sandbox_options, member), \
	  sizeof(option_field_##type) },

static const struct option_place {
	enum adapter_option bit;
	const char *flag;
	char letter;
	size_t offset, size;
} option_places[] = { ADAPTER_OPTIONS(PLACE) };

static bool is_given(const struct sandbox_options *options, const struct option_place *place)
{
	static const struct sandbox_options none;

	return memcmp((const char *)options + place->offset, &none, place->size) != 0;
}

bool audit_plan_names_sandbox(const struct sandbox_options *options)
{
	array_each(place, option_places)
		if (is_given(options, place))
			return true;
	return options->variant;
}

static int choose_variant(const struct adapter *adapter, const char *wanted, const char **variant)
{
	autobuffer struct buffer names = { 0 };

	for (const char *const *name = adapter->variants; name && *name; name++) {
		if (!wanted || strcasecmp(*name, wanted) == 0) {
			*variant = *name;
			return 0;
		}
		buffer_printf(&names, "%s%s", names.size ? ", " : "", *name);
	}
	if (!wanted)
		return 0;
	if (!names.size)
		return fail_input(EINVAL, "%s has no variants", adapter->name);
	return fail_input(EINVAL, "%s has no variant '%s'; it has %s", adapter->name, wanted,
			  names.data);
}

static void drop_untaken_options(struct planned_audit *planned)
{
	array_each(place, option_places)
		if (!(planned->adapter->takes & place->bit))
			memset((char *)&planned->options + place->offset, 0, place->size);
}

static void uses_free(use_list *uses)
{
	vec_each(use, uses)
		use_free(use);
	vec_free(uses);
}

static int find_uses(const struct planned_audit *product, use_list *uses)
{
	TRY(product->adapter->find(&product->options, uses));
	if (uses->count > USE_LIMIT)
		return fail_input(E2BIG, "%s has more than the limit of %d sandboxes here",
				  product->adapter->name, USE_LIMIT);
	return 0;
}

static void add_use(const struct planned_audit *product, struct use use, audit_plan *plan)
{
	struct planned_audit *planned = vec_push(plan);

	*planned = (struct planned_audit){ product->adapter, product->options, .use = use };
	if (use.member)
		planned->name = xasprintf("%s/%s", product->adapter->name, use.member);
	planned->options.member = use.member;
	planned->options.config = use.config ?: planned->options.config;
	planned->options.obstacle = use.obstacle;
}

/* All of them if `wanted` is NULL. */
static int add_members(const struct planned_audit *product, const char *wanted, audit_plan *plan)
{
	scoped(uses_free) use_list uses = { 0 };
	autovec name_list others = { 0 };
	size_t before = plan->count;

	TRY(find_uses(product, &uses));
	vec_each(use, &uses)
		if (wanted && !streq(use->member, wanted))
			*vec_push(&others) = use->member ?: "one with no name";
		else if (use->note)
			notice("%s %s: %s", product->adapter->members, use->member, use->note);
		else
			add_use(product, take(*use), plan);
	if (plan->count > before)
		return 0;
	/* A file that could not be read stands in its members' place. */
	vec_each(use, &uses)
		if (use->obstacle && use->member && use->config &&
		    streq(basename(use->config), basename(use->member)))
			return fail_input(EINVAL, "%s", use->obstacle);
	if (others.count == uses.count && uses.count)
		return fail_input(ENOENT, "there is no %s '%s', only %s", product->adapter->members,
				  wanted, name_some(&others, 8).text);
	return fail_input(ENOENT, "there is no %s to audit in %s", product->adapter->members,
			  product->options.config ?: "this directory; name its file with --config");
}

static int add_subject(const char *operand, const struct sandbox_options *options, audit_plan *plan)
{
	autofree char *copy = xstrdup(operand);
	char *variant = copy;
	struct planned_audit planned = { .options = *options };

	TRY(adapter_find(strsep(&variant, "/"), &planned.adapter));
	planned.options.variant = NULL;
	drop_untaken_options(&planned);
	if (planned.adapter->members)
		return add_members(&planned, variant, plan);
	TRY(choose_variant(planned.adapter,
			   variant
				   ?: planned.adapter->variants ? options->variant
								: NULL,
			   &planned.options.variant));
	vec_each(earlier, plan)
		if (earlier->adapter == planned.adapter &&
		    earlier->options.variant == planned.options.variant)
			return fail_input(EINVAL, "%s is named twice", operand);
	*vec_push(plan) = planned;
	return 0;
}

static int refuse_option(const struct option_place *place)
{
	autovec adapter_list all = { 0 };
	autobuffer struct buffer takers = { 0 };

	adapters_in_order(&all);
	vec_each(adapter, &all)
		if ((*adapter)->takes & place->bit)
			buffer_printf(&takers, "%s%s", takers.size ? ", " : "", (*adapter)->name);
	if (place->letter)
		return fail_input(EINVAL, "-%c is only for these adapters: %s", place->letter,
				  buffer_text(&takers));
	return fail_input(EINVAL, "--%s is only for these adapters: %s", place->flag,
			  buffer_text(&takers));
}

static int check_options_are_used(const struct audit_settings *settings, const audit_plan *plan)
{
	const struct sandbox_options *options = &settings->sandbox;
	bool variant_used = false, one_adapter = true;
	unsigned int taken = 0;

	vec_each(planned, plan) {
		taken |= planned->adapter->takes;
		variant_used |= options->variant && planned->options.variant &&
				strcasecmp(planned->options.variant, options->variant) == 0;
		one_adapter &= planned->adapter == plan->items->adapter;
	}
	array_each(place, option_places)
		if (is_given(options, place) && !(taken & place->bit))
			return refuse_option(place);
	if (options->variant && !variant_used && strcasecmp(options->variant, "default") != 0)
		return fail_input(EINVAL, "--variant %s applies to none of the adapters named",
				  options->variant);
	if (!one_adapter &&
	    (options->binary || settings->engine || settings->version || settings->pinned_since))
		return fail_input(EINVAL,
				  "--binary, --engine, --version and --pinned-since describe "
				  "one engine; name one adapter");
	if (streq(options->config, "-") && (plan->count > 1 || settings->stack))
		return fail_input(EINVAL,
				  "--config is read at each start, so it must be a file here");
	return 0;
}

int audit_plan_make(const string_list *operands, const struct audit_settings *settings,
		    audit_plan *plan)
{
	struct sandbox_options options = settings->sandbox;
	const char *implied = options.wrap	   ? "wrap"
			      : options.exec	   ? "exec"
			      : options.pod	   ? "pod"
			      : options.pids.count ? "process"
						   : NULL;

	options.needs_host_tools = settings->heavy || settings->workload;
	vec_each(operand, operands)
		TRY(add_subject(*operand, &options, plan));
	if (!operands->count && !implied)
		return fail_input(EINVAL, "name an adapter, as in 'sandgauge audit runc'; "
					  "see 'sandgauge audit --help'");
	if (!operands->count)
		TRY(add_subject(implied, &options, plan));
	return check_options_are_used(settings, plan);
}

int audit_plan_project(const struct audit_settings *settings, audit_plan *plan)
{
	autovec adapter_list all = { 0 };

	adapters_in_order(&all);
	vec_each(adapter, &all) {
		struct planned_audit product = { *adapter, settings->sandbox };
		scoped(uses_free) use_list uses = { 0 };

		product.options.needs_host_tools = settings->heavy || settings->workload;
		product.options.variant = (*adapter)->variants ? (*adapter)->variants[0] : NULL;
		drop_untaken_options(&product);
		if ((*adapter)->find && find_uses(&product, &uses) < 0) {
			add_use(&product, (struct use){ .obstacle = xstrdup(error_message()) },
				plan);
			continue;
		}
		vec_each(use, &uses)
			add_use(&product, take(*use), plan);
	}
	return 0;
}

void audit_plan_free(audit_plan *plan)
{
	vec_each(planned, plan) {
		free(planned->name);
		use_free(&planned->use);
	}
	vec_free(plan);
}
