/*
 * What the host and a microVM's agent say over the guest's first serial port: the one channel that
 * every VMM has and that needs no kernel module.
 *
 * The kernel's messages share the port, so a frame is delimited and has a checksum, and all else is
 * console text. Line ends are escaped because Cloud Hypervisor turns a lone LF into CR.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* What the host puts into the initramfs and the agent looks for. */
#define AGENT_PROGRAM "/init"
#define AGENT_MODULES "/modules"     /* only where the host lends its tools */
#define AGENT_SHARE_TAG "host-tools" /* a virtio-fs with `usr` and `etc` */
#define AGENT_FILES "/sandgauge"     /* for files, under its directory */

/* In a wrapper's sandbox the agent also offers pipes under these numbers (probes/resident.c). */
#define RESIDENT_INPUT 230
#define RESIDENT_OUTPUT 231

enum frame_type {
	/* From the host, which awaits FRAME_DONE for each. Any of them ends a running command. */
	FRAME_MORE = 1, /* a piece that goes before the next payload with the same id */
	FRAME_PING,
	FRAME_PUT,	/* a name, NUL, the content */
	FRAME_PUT_SELF, /* a name, NUL; the content is the agent's own program */
	FRAME_RUN,	/* arguments, each with its NUL */
	/* From the agent. */
	FRAME_READY, /* repeated until a frame comes; says why the host's tools are missing */
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_DONE, /* a struct frame_outcome */
};

/* Both ends have one architecture, and so one byte order. */
struct frame_outcome {
	int64_t status;	  /* as a shell gives it, or a negative errno value */
	uint64_t sent[2]; /* bytes of standard output and error, so that a lost frame shows */
};

/* Less than a terminal's input buffer, since the port has no flow control. */
#define FRAME_PAYLOAD_LIMIT 1536

struct frame {
	uint32_t checksum; /* of all that follows, up to the end of the payload */
	uint16_t id;	   /* of the request */
	uint16_t type;
	char payload[FRAME_PAYLOAD_LIMIT];
};

#define FRAME_HEADER_SIZE offsetof(struct frame, payload)
#define FRAME_WIRE_LIMIT (2 * sizeof(struct frame) + 2)

enum {
	WIRE_START = 0x02,
	WIRE_END = 0x03,
	WIRE_ESCAPE = 0x10,
	WIRE_FLIP = 0x40
};

/* FNV-1a. */
static inline uint32_t frame_checksum(const struct frame *frame, size_t payload_size)
{
	const uint32_t prime = 16777619U;
	uint32_t hash = ((2166136261U ^ frame->id) * prime ^ frame->type) * prime;

	for (size_t i = 0; i < payload_size; i++)
		hash = (hash ^ (uint8_t)frame->payload[i]) * prime;
	return hash;
}

/* Returns the size on the wire. */
static inline size_t frame_encode(enum frame_type type, uint16_t id, const void *payload,
				  size_t size, uint8_t wire[FRAME_WIRE_LIMIT])
{
	struct frame frame = { .id = id, .type = type };
	uint8_t bytes[sizeof(frame)];
	size_t length = 0;

	if (size)
		memcpy(frame.payload, payload, size);
	frame.checksum = frame_checksum(&frame, size);
	memcpy(bytes, &frame, sizeof(frame));
	wire[length++] = WIRE_START;
	for (size_t i = 0; i < FRAME_HEADER_SIZE + size; i++) {
		uint8_t byte = bytes[i];

		if (byte == WIRE_START || byte == WIRE_END || byte == WIRE_ESCAPE || byte == '\n' ||
		    byte == '\r') {
			wire[length++] = WIRE_ESCAPE;
			byte ^= WIRE_FLIP;
		}
		wire[length++] = byte;
	}
	wire[length++] = WIRE_END;
	return length;
}

/* Zero-initialised it is between frames. */
struct frame_decoder {
	struct frame frame;
	size_t filled;
	bool inside, escaped;
};

enum decoded {
	DECODED_NOTHING,
	DECODED_TEXT,
	DECODED_FRAME
};

static inline size_t frame_payload_size(const struct frame_decoder *decoder)
{
	return decoder->filled - FRAME_HEADER_SIZE;
}

static inline bool frame_is_whole(const struct frame_decoder *decoder)
{
	return decoder->filled >= FRAME_HEADER_SIZE &&
	       decoder->frame.checksum ==
		       frame_checksum(&decoder->frame, frame_payload_size(decoder));
}

/* A damaged frame is dropped. A decoded one lasts until the next call. */
static inline enum decoded frame_decode(struct frame_decoder *decoder, uint8_t byte)
{
	if (byte == WIRE_START) {
		decoder->inside = true;
		decoder->escaped = false;
		decoder->filled = 0;
		return DECODED_NOTHING;
	}
	if (decoder->inside && byte == WIRE_END) {
		decoder->inside = false;
		return frame_is_whole(decoder) ? DECODED_FRAME : DECODED_NOTHING;
	}
	if (byte == '\n' || decoder->filled == sizeof(decoder->frame))
		decoder->inside = false;
	if (!decoder->inside)
		return DECODED_TEXT;
	if (byte != WIRE_ESCAPE)
		((uint8_t *)&decoder->frame)[decoder->filled++] =
			decoder->escaped ? byte ^ WIRE_FLIP : byte;
	decoder->escaped = byte == WIRE_ESCAPE;
	return DECODED_NOTHING;
}
