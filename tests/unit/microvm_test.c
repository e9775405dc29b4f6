/* The line to a microVM's agent, against the real agent on a pair of pipes and against liars. */
#include <fcntl.h>
#include <unistd.h>

#include "adapters/drivers/microvm/channel.h"
#include "adapters/drivers/microvm/initramfs.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/file_write.h"
#include "base/signals.h"
#include "sandbox/probe_image.h"
#include "tests/lib/unit.h"

#define PATIENCE (120 * SECOND)
#define autoresult scoped(child_result_free)

struct line {
	struct channel channel;
	int guest_input, guest_output;
	pid_t agent;
	char *directory;
};

static int open_line(void **state)
{
	struct line *line = *state = xnew(struct line);
	int down[2], up[2];

	if (pipe2(down, O_CLOEXEC) < 0 || pipe2(up, O_CLOEXEC) < 0)
		return -1;
	*line = (struct line){ CHANNEL_CLOSED, down[0], up[1] };
	line->directory = xasprintf("%s/microvm_test.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(line->directory))
		return -1;
	line->channel.to_guest = down[1];
	line->channel.from_guest = up[0];
	return fcntl(down[1], F_SETFL, O_NONBLOCK) | fcntl(up[0], F_SETFL, O_NONBLOCK);
}

static int close_line(void **state)
{
	autofree struct line *line = *state;
	autofree char *directory = line->directory;

	channel_close(&line->channel);
	close_fd(&line->guest_input);
	close_fd(&line->guest_output);
	child_kill(line->agent);
	return directory_remove(directory);
}

static struct channel *start_agent(struct line *line)
{
	autofree char *built =
		xasprintf("%s/sandgauge-probe", getenv("SANDGAUGE_BUILD") ?: "build");
	autofree char *probe = realpath(built, NULL);
	const struct child_spec spec = { ARGV(probe, "agent"), .directory = line->directory };
	autofree char *greeting = NULL;

	assert_ok(child_start(&spec, (int[]){ line->guest_input, line->guest_output, -1 },
			      &line->agent));
	assert_ok(channel_greet(&line->channel, PATIENCE, &greeting));
	assert_string_equal(greeting, "");
	return &line->channel;
}

static int run(struct channel *channel, const char *const *argv, struct child_result *result)
{
	child_result_free(result);
	return channel_run(channel, &(struct guest_command){ argv, PATIENCE, 1 << 20 }, result);
}

static void guest_sends(struct line *line, enum frame_type type, const void *payload, size_t size)
{
	uint8_t wire[FRAME_WIRE_LIMIT];

	assert_ok(fd_write_all(line->guest_output, wire,
			       frame_encode(type, line->channel.id + 1, payload, size, wire)));
}

static void guest_prints(struct line *line, const char *text)
{
	assert_ok(fd_write_all(line->guest_output, text, strlen(text)));
}

static void any_payload_survives_the_wire_and_no_damage_passes(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		uint8_t payload[FRAME_PAYLOAD_LIMIT], wire[FRAME_WIRE_LIMIT];
		size_t size = round ? random_below(&seed, sizeof(payload)) : sizeof(payload),
		       length;
		struct frame_decoder decoder = { 0 };

		for (size_t i = 0; i < size; i++)
			payload[i] = random_below(&seed, round % 2 ? 256 : WIRE_ESCAPE + 1);
		length = frame_encode(FRAME_STDOUT, round, payload, size, wire);
		assert_null(memchr(wire, '\n', length));
		for (size_t i = 0; i < length; i++)
			assert_int_equal(frame_decode(&decoder, wire[i]),
					 i + 1 < length ? DECODED_NOTHING : DECODED_FRAME);
		assert_int_equal(decoder.frame.id, round);
		assert_int_equal(frame_payload_size(&decoder), size);
		assert_memory_equal(decoder.frame.payload, payload, size);
		assert_int_equal(frame_decode(&decoder, 'x'), DECODED_TEXT);

		wire[random_below(&seed, length)] ^= 1 << random_below(&seed, 8);
		for (size_t i = 0; i < length; i++)
			assert_int_not_equal(frame_decode(&decoder, wire[i]), DECODED_FRAME);
	}
}

static void a_command_gives_its_streams_and_status(void **state)
{
	struct channel *channel = start_agent(*state);
	autoresult struct child_result result = { 0 };

	assert_ok(
		run(channel,
		    ARGV("sh", "-c", "cat; echo \"$1|$2\"; echo no >&2; exit 7", "sh", "", "a\nb"),
		    &result));
	assert_string_equal(buffer_text(&result.out), "|a\nb\n");
	assert_string_equal(buffer_text(&result.err), "no\n");
	assert_int_equal(result.status, 7);
	assert_ok(run(channel, ARGV("sh", "-c", "kill -9 $$"), &result));
	assert_int_equal(result.status, 137);
	assert_ok(run(channel, ARGV("/no/such/program"), &result));
	assert_int_equal(result.status, 127);
	assert_contains(buffer_text(&result.err), "/no/such/program: No such file");
}

static void long_arguments_and_output_come_whole(void **state)
{
	struct channel *channel = start_agent(*state);
	autoresult struct child_result result = { 0 };
	autofree char *word = xasprintf("%0*d", 100000, 1);

	assert_ok(run(channel, ARGV("printf", "%s", word), &result));
	assert_string_equal(buffer_text(&result.out), word);
}

static void short_frames_fit_what_linux_reads_for_one_interrupt(void **state)
{
	struct line *line = *state;
	autoresult struct child_result result = { 0 };
	char word[4 * FRAME_PAYLOAD_LIMIT] = "", wire[sizeof(word)];
	const struct guest_command unanswered = { ARGV(word), 50 * MILLISECOND, 1 };

	memset(word, '\n', sizeof(word) - 1);
	line->channel.short_frames = true;
	assert_int_equal(channel_run(&line->channel, &unanswered, &result), -ETIMEDOUT);
	assert_in_range(read(line->guest_input, wire, sizeof(wire)), 1, 256);
	assert_ok(run(start_agent(line), ARGV("printf", "%s", word), &result));
	assert_string_equal(buffer_text(&result.out), word);
}

static void a_file_arrives_whole_or_with_the_reason_why_not(void **state)
{
	struct channel *channel = start_agent(*state);
	autoresult struct child_result result = { 0 };
	char content[3 * FRAME_PAYLOAD_LIMIT];

	for (size_t i = 0; i < sizeof(content); i++)
		content[i] = i;
	assert_fails_with(channel_put(channel, "file", "", 0, PATIENCE), "refused: No such file");
	assert_ok(run(channel, ARGV("mkdir", "sandgauge"), &result));
	assert_ok(channel_put(channel, "file", content, sizeof(content), PATIENCE));
	assert_ok(run(channel, ARGV("sh", "-c", "test -x sandgauge/file && cat sandgauge/*"),
		      &result));
	assert_int_equal(result.out.size, sizeof(content));
	assert_memory_equal(result.out.data, content, sizeof(content));
}

static void the_line_outlasts_an_endless_or_hung_command(void **state)
{
	struct channel *channel = start_agent(*state);
	autoresult struct child_result result = { 0 };
	const struct guest_command hung = { ARGV("sleep", "1000"), 50 * MILLISECOND, 1 };

	assert_int_equal(run(channel, ARGV("yes"), &result), -EFBIG);
	child_result_free(&result);
	assert_int_equal(channel_run(channel, &hung, &result), -ETIMEDOUT);
	assert_ok(run(channel, ARGV("echo", "well"), &result));
	assert_string_equal(buffer_text(&result.out), "well\n");
}

static void a_command_ends_though_its_child_holds_the_pipes(void **state)
{
	struct channel *channel = start_agent(*state);
	autoresult struct child_result result = { 0 };

	assert_ok(run(channel, ARGV("sh", "-c", "(while echo >&2; do sleep 0.01; done) & exit 3"),
		      &result));
	assert_int_equal(result.status, 3);
}

static void lost_output_is_an_error(void **state)
{
	struct line *line = *state;
	autoresult struct child_result result = { 0 };
	const struct frame_outcome outcome = { .sent = { 10 } };

	guest_sends(line, FRAME_STDOUT, "half", 4);
	guest_sends(line, FRAME_DONE, &outcome, sizeof(outcome));
	assert_fails_with(run(&line->channel, ARGV("x"), &result), "output was lost");
	assert_int_equal(result.status, -1);
}

static void an_impossible_status_is_an_error(void **state)
{
	static const int64_t statuses[] = { 256, 1LL << 32, INT64_MIN };
	struct line *line = *state;
	autoresult struct child_result result = { 0 };

	array_each(status, statuses) {
		guest_sends(line, FRAME_DONE, &(struct frame_outcome){ *status },
			    sizeof(struct frame_outcome));
		assert_fails_with(run(&line->channel, ARGV("x"), &result),
				  "impossible exit status");
	}
}

static void a_cut_line_is_no_success(void **state)
{
	struct line *line = *state;
	autoresult struct child_result result = { 0 };

	guest_sends(line, FRAME_STDOUT, "all", 3);
	guest_prints(line, "last\r\nwords\r\n");
	close_fd(&line->guest_output);
	assert_fails_with(run(&line->channel, ARGV("x"), &result), "was cut: last | words");
	assert_int_equal(result.status, -1);
}

static void a_crash_ends_the_wait_at_once(void **state)
{
	struct line *line = *state;
	autofree char *greeting = NULL;

	for (int i = 0; i < 1000; i++)
		guest_prints(line, "chatter\n");
	guest_prints(line, "[1.0] Kernel panic - not syncing: why\r\nCall Trace:\n");
	assert_int_equal(channel_greet(&line->channel, PATIENCE, &greeting), -ECONNRESET);
	assert_true(ends_with(error_message(), "chatter | [1.0] Kernel panic - not syncing: why"));
}

static void a_restart_is_noticed(void **state)
{
	struct line *line = *state;
	autoresult struct child_result result = { 0 };

	start_agent(line);
	child_kill(take(line->agent));
	guest_sends(line, FRAME_READY, "", 0);
	assert_fails_with(run(&line->channel, ARGV("x"), &result), "the guest restarted");
}

static void a_bzimage_gives_its_payload_only_if_it_fits(void **state)
{
	uint8_t image[2048] = { [0x1f1] = 1, [0x202] = 'H', 'd',	  'r',
				'S',	     [0x248] = 16,  [0x24c] = 100 };
	size_t offset, size;

	assert_true(bzimage_payload(image, 1140, &offset, &size));
	assert_int_equal(offset, 1040);
	assert_int_equal(size, 96);
	image[1040] = 0x1f;
	image[1041] = 0x8b;
	assert_true(bzimage_payload(image, 1140, &offset, &size));
	assert_int_equal(size, 100);
	for (size_t cut = 0; cut < 1140; cut++)
		assert_false(bzimage_payload(image, cut, &offset, &size));
	memset(image + 0x248, 0xff, 8);
	assert_false(bzimage_payload(image, sizeof(image), &offset, &size));
}

static void another_program_reads_the_initramfs(void **state)
{
	autobuffer struct buffer archive = { 0 };
	autoresult struct child_result result = { 0 };
	autofree char *cpio = program_find("cpio");
	struct child_spec spec = { .argv = ARGV("cpio", "-i", "--to-stdout", "init") };
	size_t size;
	const void *probe = probe_image(&size);

	if (!cpio)
		skip();
	assert_ok(initramfs_build(&(struct guest_kernel){ .path = "/kernel" }, true, &archive));
	spec.input = archive.data;
	spec.input_size = archive.size;
	assert_ok(child_run_checked(&spec, &result));
	assert_int_equal(result.out.size, size);
	assert_memory_equal(result.out.data, probe, size);
}

#define line_test(name) cmocka_unit_test_setup_teardown(name, open_line, close_line)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_payload_survives_the_wire_and_no_damage_passes),
		line_test(a_command_gives_its_streams_and_status),
		line_test(long_arguments_and_output_come_whole),
		line_test(short_frames_fit_what_linux_reads_for_one_interrupt),
		line_test(a_file_arrives_whole_or_with_the_reason_why_not),
		line_test(the_line_outlasts_an_endless_or_hung_command),
		line_test(a_command_ends_though_its_child_holds_the_pipes),
		line_test(lost_output_is_an_error),
		line_test(an_impossible_status_is_an_error),
		line_test(a_cut_line_is_no_success),
		line_test(a_crash_ends_the_wait_at_once),
		line_test(a_restart_is_noticed),
		cmocka_unit_test(a_bzimage_gives_its_payload_only_if_it_fits),
		cmocka_unit_test(another_program_reads_the_initramfs),
	};

	signals_ignore_write_faults();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
