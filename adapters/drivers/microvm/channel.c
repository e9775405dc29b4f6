#include "adapters/drivers/microvm/channel.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"

#define LAST_WORDS_KEPT 4096
#define LAST_WORDS_SHOWN 400
#define CHUNK_SIZE 16384
/* Linux reads 256 bytes for each interrupt. This fits, all escaped and behind a cancelling ping. */
#define SHORT_PAYLOAD_LIMIT 100

/* Lines after which no answer will come, though the VMM lives on. */
static const char *const fatal_words[] = {
	"Kernel panic",
	"KVM internal error",
	"KVM: entry failed",
	"error: kvm run failed",
};

/* One wait for the guest. */
struct exchange {
	uint64_t deadline;
	uint8_t wire[FRAME_WIRE_LIMIT];
	size_t wire_size, wire_sent;

	char **greeting;	     /* if set, FRAME_READY is awaited and not FRAME_DONE */
	struct child_result *result; /* if set, output is expected */
	size_t output_limit;
	struct frame_outcome outcome;
	bool answered;
};

/* The last lines put on one, after a colon; or "". */
static char *last_words(const struct channel *channel)
{
	const char *start = buffer_text(&channel->last_words);
	const char *end = start + channel->last_words.size;
	autobuffer struct buffer line = { 0 };

	if (end - start > LAST_WORDS_SHOWN) {
		start = end - LAST_WORDS_SHOWN;
		start = memchr(start, '\n', LAST_WORDS_SHOWN / 2) ?: start;
	}
	for (size_t length; start < end; start += length + 1) {
		length = strcspn(start, "\n");
		if (length)
			buffer_printf(&line, "%s%.*s", line.size ? " | " : ": ", (int)length,
				      start);
	}
	return xstrdup(buffer_text(&line));
}

static void give_up(struct channel *channel, const char *why)
{
	autofree char *words = last_words(channel);

	channel->failure = channel->failure ?: xasprintf("%s%s", why, words);
}

static void note_text(struct channel *channel, char byte)
{
	struct buffer *words = &channel->last_words;
	const char *line;

	if (byte == '\0' || byte == '\r')
		return;
	if (words->size == LAST_WORDS_KEPT) {
		words->size /= 2;
		memmove(words->data, words->data + words->size, words->size);
	}
	buffer_append(words, &byte, 1);
	if (byte != '\n')
		return;
	line = memrchr(words->data, '\n', words->size - 1) ?: words->data;
	array_each(fatal, fatal_words)
		if (strstr(line, *fatal))
			give_up(channel, "the guest crashed");
}

static int accept_frame(struct channel *channel, struct exchange *exchange)
{
	const struct frame *frame = &channel->decoder.frame;
	size_t size = frame_payload_size(&channel->decoder);
	struct child_result *result = exchange->result;

	channel->heard |= frame->type == FRAME_READY;
	if (frame->type == FRAME_READY && channel->greeted)
		give_up(channel, "the guest restarted");
	if (exchange->answered)
		return 0;
	if (frame->type == FRAME_READY && exchange->greeting) {
		*exchange->greeting = xstrndup(frame->payload, size);
		exchange->answered = true;
	}
	if (frame->id != channel->id || !exchange->wire_size)
		return 0;
	if (frame->type == FRAME_DONE && size == sizeof(exchange->outcome)) {
		memcpy(&exchange->outcome, frame->payload, size);
		exchange->answered = true;
	}
	if (result && (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR)) {
		struct buffer *into = frame->type == FRAME_STDOUT ? &result->out : &result->err;

		if (into->size + size > exchange->output_limit)
			return fail_host(EFBIG, "the guest printed more than the limit of %zu KiB",
					 exchange->output_limit >> 10);
		buffer_append(into, frame->payload, size);
	}
	return 0;
}

/* Closes the descriptor at its end. */
static size_t read_chunk(int *fd, uint8_t chunk[CHUNK_SIZE])
{
	ssize_t size = *fd < 0 ? 0 : read(*fd, chunk, CHUNK_SIZE);

	if (size == 0 || (size < 0 && errno != EAGAIN))
		close_fd(fd);
	return size > 0 ? size : 0;
}

static void receive_log(struct channel *channel)
{
	uint8_t chunk[CHUNK_SIZE];
	size_t size = read_chunk(&channel->log, chunk);

	for (size_t i = 0; i < size; i++)
		note_text(channel, chunk[i]);
}

static int receive_frames(struct channel *channel, struct exchange *exchange)
{
	uint8_t chunk[CHUNK_SIZE];
	size_t size = read_chunk(&channel->from_guest, chunk);

	for (size_t i = 0; i < size; i++) {
		enum decoded decoded = frame_decode(&channel->decoder, chunk[i]);

		if (decoded == DECODED_TEXT)
			note_text(channel, chunk[i]);
		if (decoded == DECODED_FRAME)
			TRY(accept_frame(channel, exchange));
	}
	return 0;
}

static void send_some(struct channel *channel, struct exchange *exchange)
{
	ssize_t sent = write(channel->to_guest, exchange->wire + exchange->wire_sent,
			     exchange->wire_size - exchange->wire_sent);

	if (sent > 0)
		exchange->wire_sent += sent;
	else if (errno != EAGAIN)
		close_fd(&channel->to_guest);
}

static int step(struct channel *channel, struct exchange *exchange, uint64_t time_left)
{
	struct timespec wait = clock_timespec(time_left);
	struct pollfd fds[] = {
		{ exchange->wire_sent < exchange->wire_size ? channel->to_guest : -1, POLLOUT },
		{ channel->from_guest, POLLIN },
		{ channel->log, POLLIN },
		{ channel->ended, POLLIN },
		{ signals_fd(), POLLIN },
	};

	if (ppoll(fds, ARRAY_SIZE(fds), &wait, NULL) < 0 && errno != EINTR)
		return fail_host_errno("cannot wait for the guest");
	if (signals_received())
		return fail_host(EINTR, "interrupted");
	if (fds[0].revents)
		send_some(channel, exchange);
	if (fds[2].revents)
		receive_log(channel);
	if (fds[1].revents) {
		TRY(receive_frames(channel, exchange));
		/* A VMM's end closes the line too, and is the better explanation. */
		if (channel->from_guest < 0 && poll(&fds[3], 1, 1000) <= 0)
			give_up(channel, "the line to the guest was cut");
	} else if (fds[3].revents && !fds[2].revents) {
		autofree char *why = xasprintf("%s ended", channel->peer ?: "the VMM");

		give_up(channel, why);
	}
	return 0;
}

static int await_answer(struct channel *channel, struct exchange *exchange)
{
	while (!exchange->answered) {
		uint64_t now = clock_now();

		if (channel->failure)
			return fail_host(ECONNRESET, "%s", channel->failure);
		if (now >= exchange->deadline)
			return fail_host(ETIMEDOUT, "the guest did not answer in time");
		TRY(step(channel, exchange, exchange->deadline - now));
	}
	return 0;
}

static int request(struct channel *channel, enum frame_type type, const struct buffer *payload,
		   struct exchange *exchange)
{
	size_t sent = 0, limit = channel->short_frames ? SHORT_PAYLOAD_LIMIT : FRAME_PAYLOAD_LIMIT;

	channel->id++;
	do {
		bool last = payload->size - sent <= limit;
		size_t size = last ? payload->size - sent : limit;

		exchange->wire_size =
			frame_encode(last ? type : FRAME_MORE, channel->id,
				     buffer_text(payload) + sent, size, exchange->wire);
		exchange->wire_sent = 0;
		exchange->answered = false;
		TRY(await_answer(channel, exchange));
		if (exchange->outcome.status < -4095 || exchange->outcome.status > 255)
			return fail_host(EPROTO, "the guest gave an impossible exit status");
		if (exchange->outcome.status < 0)
			return fail_host(EREMOTEIO, "the guest refused: %s",
					 strerror(-exchange->outcome.status));
		sent += size;
	} while (sent < payload->size);
	return 0;
}

int channel_greet(struct channel *channel, uint64_t timeout, char **greeting)
{
	struct exchange exchange = { .deadline = clock_now() + timeout, .greeting = greeting };
	int rc = await_answer(channel, &exchange);

	exchange.greeting = NULL;
	if (rc == 0)
		rc = request(channel, FRAME_PING, &(struct buffer){ 0 }, &exchange);
	if (rc == -ETIMEDOUT) {
		autofree char *words = last_words(channel);

		return fail_host(ETIMEDOUT, "the guest did not start within %g s%s",
				 (double)timeout / SECOND, words);
	}
	channel->greeted = rc == 0;
	return rc;
}

int channel_pause(struct channel *channel, uint64_t duration)
{
	struct exchange exchange = { .deadline = clock_now() + duration };
	int rc = await_answer(channel, &exchange);

	return rc == -ETIMEDOUT ? 0 : rc;
}

int channel_put(struct channel *channel, const char *name, const void *data, size_t size,
		uint64_t timeout)
{
	struct exchange exchange = { .deadline = clock_now() + timeout };
	autobuffer struct buffer payload = { 0 };
	int rc;

	buffer_append(&payload, name, strlen(name) + 1);
	if (data)
		buffer_append(&payload, data, size);
	rc = request(channel, data ? FRAME_PUT : FRAME_PUT_SELF, &payload, &exchange);
	return rc < 0 ? fail_context(rc, "cannot put %s into the guest", name) : 0;
}

/* Without waiting: the answer, and any output before it, will bear an old id. */
static void cancel_command(struct channel *channel)
{
	struct exchange exchange = { 0 };

	exchange.wire_size = frame_encode(FRAME_PING, ++channel->id, NULL, 0, exchange.wire);
	send_some(channel, &exchange);
}

int channel_run(struct channel *channel, const struct guest_command *command,
		struct child_result *result)
{
	struct exchange exchange = { .deadline = clock_now() + command->timeout,
				     .result = result,
				     .output_limit = command->output_limit };
	autobuffer struct buffer payload = { 0 };
	int rc;

	*result = (struct child_result){ .status = -1 };
	for (const char *const *word = command->argv; *word; word++)
		buffer_append(&payload, *word, strlen(*word) + 1);
	rc = request(channel, FRAME_RUN, &payload, &exchange);
	if (rc < 0)
		cancel_command(channel);
	if (rc == -ETIMEDOUT)
		return fail_host(ETIMEDOUT, "%s did not finish within %g s", command->argv[0],
				 (double)command->timeout / SECOND);
	TRY(rc);
	if (exchange.outcome.sent[0] != result->out.size ||
	    exchange.outcome.sent[1] != result->err.size)
		return fail_host(EPROTO, "part of the guest's output was lost on the serial line");
	result->status = exchange.outcome.status;
	return 0;
}

void channel_close(struct channel *channel)
{
	close_fd(&channel->to_guest);
	close_fd(&channel->from_guest);
	close_fd(&channel->log);
	close_fd(&channel->ended);
	buffer_free(&channel->last_words);
	free(channel->failure);
	*channel = CHANNEL_CLOSED;
}
