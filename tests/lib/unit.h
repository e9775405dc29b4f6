/* What every cmocka program includes. They run from the top of the checkout. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/memory.h"

#define assert_ok(call)                                                        \
	do {                                                                   \
		if ((call) < 0)                                                \
			unit_fail(#call, error_message(), __FILE__, __LINE__); \
	} while (0)

#define assert_contains(text, part) unit_check_contains((text), (part), __FILE__, __LINE__)

#define assert_fails_with(call, part)                   \
	do {                                            \
		assert_true((call) < 0);                \
		assert_contains(error_message(), part); \
	} while (0)

/* cmocka does not say that a failure never returns, and the analyzer needs to know. */
__attribute__((noreturn)) static inline void unit_fail(const char *what, const char *why,
						       const char *file, int line)
{
	print_error("%s: %s\n", what, why);
	_fail(file, line);
	abort();
}

static inline void unit_check_contains(const char *text, const char *part, const char *file,
				       int line)
{
	if (!text || !strstr(text, part))
		unit_fail(part, text ?: "(null)", file, line);
}

/*
 * For a property test that is slow under the sanitizers, which then run its first tenth.
 * tests/cli/properties.bats runs all of it without them.
 */
#ifdef __SANITIZE_ADDRESS__
#define MANY_ROUNDS(count) ((count) / 10)
#else
#define MANY_ROUNDS(count) (count)
#endif

/* For property tests: the same seed gives the same numbers everywhere. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed = *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;

	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
	return mixed ^ mixed >> 32;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	return random_next(seed) % bound;
}
