/*
 * What a hostile guest can send on its serial line. A fuzzer cannot guess checksums, so the input
 * is records: a type, an id and a length, then that many bytes. Type 0 is sent as it stands.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "adapters/drivers/microvm/channel.h"
#include "base/clock.h"
#include "base/file.h"

#define OUTPUT_LIMIT 600

static int record_line(const uint8_t *data, size_t size)
{
	int line = memfd_create("line", MFD_CLOEXEC);

	while (size >= 3 && size - 3 >= data[2]) {
		uint8_t wire[FRAME_WIRE_LIMIT];
		size_t length = data[2];

		if (data[0])
			fd_write_all(line, wire,
				     frame_encode(data[0], data[1], data + 3, length, wire));
		else
			fd_write_all(line, data + 3, length);
		data += 3 + length;
		size -= 3 + length;
	}
	fd_write_all(line, data, size);
	lseek(line, 0, SEEK_SET);
	return line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(channel_close) struct channel channel = CHANNEL_CLOSED;
	scoped(child_result_free) struct child_result result = { 0 };
	const struct guest_command command = { ARGV("program"), SECOND, OUTPUT_LIMIT };
	autofree char *greeting = NULL;

	channel.from_guest = record_line(data, size);
	channel.ended = dup(channel.from_guest);
	if (size % 2)
		channel_greet(&channel, SECOND, &greeting);
	else if (channel_run(&channel, &command, &result) == 0 &&
		 result.status != (result.status & 255))
		abort();
	if (result.out.size > OUTPUT_LIMIT || result.err.size > OUTPUT_LIMIT)
		abort();
	return 0;
}
