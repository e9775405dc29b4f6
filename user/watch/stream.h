/* Writes a watch's intervals to a reader that may be slow, without ever waiting for it. */
#pragma once

#include "watch/fleet.h"
#include "watch/write_queue.h"

enum stream_style {
	STREAM_JSON,
	STREAM_TEXT,
	STREAM_EVENTS, /* text, without each interval's totals */
};

struct watch_stream {
	struct write_queue queue;
	enum stream_style style;
	struct interval backlog;
};

int watch_stream_open(struct watch_stream *stream, int fd, enum stream_style style);
/* Fails if the reader has gone or the disk is full. */
int watch_stream_put(struct watch_stream *stream, const struct interval *interval);
/* Ends text with the fleet's totals, and waits for the reader as write_queue_close() does. */
int watch_stream_close(struct watch_stream *stream, const struct fleet *fleet);
/* For a watch that failed: releases the stream, and leaves the error message alone. */
void watch_stream_abandon(struct watch_stream *stream);
