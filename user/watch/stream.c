#include "watch/stream.h"

#include <stdio_ext.h>

#include "watch/document.h"

/* With this much unread, intervals are folded into one until the reader catches up. */
#define UNREAD_LIMIT (8 << 20)

int watch_stream_open(struct watch_stream *stream, int fd, enum stream_style style)
{
	stream->style = style;
	return write_queue_open(&stream->queue, fd);
}

static int send_interval(struct watch_stream *stream, const struct interval *interval)
{
	autofree char *text = NULL;
	size_t size = 0;
	FILE *out = xopen_memstream(&text, &size);

	__fsetlocking(out, FSETLOCKING_BYCALLER);
	if (stream->style == STREAM_JSON)
		watch_write_json(interval, out);
	else
		watch_print_interval(interval, stream->style == STREAM_TEXT, out);
	if (fclose(out) != 0)
		return fail_host_errno("cannot write the result");
	return write_queue_put(&stream->queue, text, size);
}

static int send_backlog(struct watch_stream *stream)
{
	scoped(interval_free) struct interval backlog = take(stream->backlog);

	return backlog.span ? send_interval(stream, &backlog) : 0;
}

int watch_stream_put(struct watch_stream *stream, const struct interval *interval)
{
	if (stream->queue.unwritten > UNREAD_LIMIT && !stream->queue.error) {
		interval_fold(&stream->backlog, interval);
		return 0;
	}
	TRY(send_backlog(stream));
	return send_interval(stream, interval);
}

static int send_summary(struct watch_stream *stream, const struct fleet *fleet)
{
	autofree char *text = NULL;
	size_t size = 0;
	FILE *out = xopen_memstream(&text, &size);

	watch_print_summary(fleet, out);
	fclose(out);
	return write_queue_put(&stream->queue, text, size);
}

int watch_stream_close(struct watch_stream *stream, const struct fleet *fleet)
{
	TRY(send_backlog(stream));
	if (stream->style != STREAM_JSON)
		TRY(send_summary(stream, fleet));
	return write_queue_close(&stream->queue);
}

void watch_stream_abandon(struct watch_stream *stream)
{
	interval_free(&stream->backlog);
	write_queue_stop(&stream->queue);
}
