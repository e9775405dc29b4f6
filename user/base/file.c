#include "base/file.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_SIZE 65536

static int fail_too_large(size_t limit)
{
	if (limit >= 1 << 20)
		return fail_input(EFBIG, "larger than the limit of %zu MiB", limit >> 20);
	return fail_input(EFBIG, "larger than the limit of %zu bytes", limit);
}

int fd_read_all(int fd, size_t limit, struct buffer *into)
{
	char chunk[CHUNK_SIZE];
	size_t total = 0;

	for (;;) {
		ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

		if (size < 0)
			return fail_input_errno("cannot read");
		total += size;
		if (total > limit)
			return fail_too_large(limit);
		buffer_append(into, chunk, size);
		if (size == 0)
			return 0;
	}
}

int file_read(const char *path, size_t limit, struct buffer *into)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;
	int rc;

	if (fd < 0)
		return fail_input_errno("%s", path);
	/* sysfs gives every file the size of a page, whatever it holds. */
	if (fstat(fd, &status) == 0 && status.st_size > CHUNK_SIZE &&
	    (size_t)status.st_size > limit)
		rc = fail_too_large(limit);
	else
		rc = fd_read_all(fd, limit, into);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}

int fd_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return fail_host_errno("cannot write");
		done += written;
	}
	return 0;
}

static void end_inflate(z_stream *stream)
{
	inflateEnd(stream);
}

static int gunzip(struct buffer *data)
{
	scoped(end_inflate)
		z_stream stream = { .next_in = (Bytef *)data->data, .avail_in = data->size };
	autobuffer struct buffer plain = { 0 };
	int status = inflateInit2(&stream, 16 + MAX_WBITS);

	while (status == Z_OK) {
		Bytef chunk[CHUNK_SIZE];

		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = inflate(&stream, Z_NO_FLUSH);
		buffer_append(&plain, chunk, sizeof(chunk) - stream.avail_out);
		if (plain.size > DOCUMENT_SIZE_LIMIT)
			return fail_context(fail_too_large(DOCUMENT_SIZE_LIMIT), "once unpacked");
		if (status == Z_STREAM_END && stream.avail_in)
			status = inflateReset(&stream);
	}
	if (status != Z_STREAM_END)
		return fail_input(EINVAL, "the gzip data is damaged or cut short");
	buffer_free(data);
	*data = take(plain);
	return 0;
}

static bool begins_with_bytes(const struct buffer *data, const char *bytes)
{
	return data->size >= strlen(bytes) && memcmp(data->data, bytes, strlen(bytes)) == 0;
}

int input_read_bytes(const char *path, struct buffer *into)
{
	int rc;

	if (streq(path, "-")) {
		rc = fd_read_all(STDIN_FILENO, DOCUMENT_SIZE_LIMIT, into);
		if (rc < 0)
			return fail_context(rc, "standard input");
	} else {
		TRY(file_read(path, DOCUMENT_SIZE_LIMIT, into));
	}
	rc = begins_with_bytes(into, "\x1f\x8b") ? gunzip(into) : 0;
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}

static const char *utf16_encoding(const struct buffer *text)
{
	if (begins_with_bytes(text, "\xff\xfe"))
		return "UTF-16LE";
	return begins_with_bytes(text, "\xfe\xff") ? "UTF-16BE" : NULL;
}

static int convert_to_utf8(struct buffer *text, const char *encoding)
{
	size_t capacity = text->size / 2 * 3 + 1, out_left = capacity - 1, in_left = text->size;
	autofree char *converted = xcalloc(capacity, 1);
	char *in = text->data, *out = converted;
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t result;

	if ((intptr_t)converter == -1)
		return fail_input(EINVAL,
				  "%s text, which this host cannot convert; save it as UTF-8",
				  encoding);
	result = iconv(converter, &in, &in_left, &out, &out_left);
	iconv_close(converter);
	if (result == (size_t)-1)
		return fail_input(EINVAL, "damaged %s text at byte %zu", encoding,
				  text->size - in_left);
	buffer_free(text);
	text->size = out - converted;
	text->capacity = capacity;
	text->data = take(converted);
	return 0;
}

int text_normalise(struct buffer *text)
{
	const char *encoding = utf16_encoding(text);
	size_t kept = 0;

	buffer_append(text, "", 0);
	if (encoding)
		TRY(convert_to_utf8(text, encoding));
	for (size_t i = begins_with_bytes(text, "\xef\xbb\xbf") ? 3 : 0; i < text->size; i++) {
		if (text->data[i] == '\0')
			return fail_input(
				EINVAL,
				"not text: byte %zu is NUL (UTF-16 needs its byte order mark)", i);
		if (text->data[i] != '\r' || text->data[i + 1] != '\n')
			text->data[kept++] = text->data[i];
	}
	text->size = kept;
	text->data[kept] = '\0';
	return 0;
}

int input_read_text(const char *path, struct buffer *into)
{
	int rc;

	TRY(input_read_bytes(path, into));
	rc = text_normalise(into);
	return rc < 0 ? fail_context(rc, "%s", path) : 0;
}
